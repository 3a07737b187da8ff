from datetime import UTC, datetime

import numpy as np
import pytest

from isyarat.events import Headline, decode, encode, from_ms
from isyarat.identity import headline_id
from isyarat.models.scorer import HeadlineScorer
from isyarat.processors import score
from isyarat.processors.stage import Batch, NoState, Received
from isyarat.settings import Settings

NOW = datetime(2027, 1, 4, 3, tzinfo=UTC)


@pytest.fixture(scope="module")
def scorer():
    return HeadlineScorer(Settings())


def labels(result):
    return {mention.ticker: mention.label for mention in result.tickers}


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("BBRI Melesat, GOTO Malah Ambruk", {"BBRI": "positive", "GOTO": "negative"}),
        ("GOTO Melesat, BBRI Malah Ambruk", {"GOTO": "positive", "BBRI": "negative"}),
        ("IHSG Anjlok, Saham Telkom Justru Menguat", {"IHSG": "negative", "TLKM": "positive"}),
    ],
)
def test_each_company_gets_its_own_label_from_the_bundled_model(scorer, title, expected):
    assert labels(scorer.score([Headline(title=title)], [NOW])[0]) == expected


def test_results_keep_order_repeats_and_fields(scorer):
    first = Headline(id="theirs", title=" Laba  BCA Naik ", url="https://example.com/a", source="x", backlog=True)
    second = Headline(title="Cuaca Cerah", published_at=datetime(2199, 1, 1, tzinfo=UTC), sample=True)
    headlines = [first, second, first]
    for headline, result in zip(headlines, scorer.score(headlines, [NOW] * 3), strict=True):
        assert all(getattr(result, name) == getattr(headline, name) for name in {*Headline.__struct_fields__} - {"id"})
        assert (result.id, result.received_at, result.model) == (headline_id(headline, NOW), NOW, scorer.model.name)
        assert decode("sentiment", encode(result)) == result
    assert scorer.score([], []) == []


def test_figures_are_rounded_and_a_lone_company_costs_no_second_inference(scorer, monkeypatch):
    asked = []

    def predict(texts):
        asked.extend(texts)
        return np.array([[0.123456, 0.2, 0.676544]] * len(texts), np.float32)

    monkeypatch.setattr(scorer.model, "predict", predict)
    (result,) = scorer.score([Headline(title="Laba BCA Tumbuh 12%")], [NOW])
    assert asked == ["Laba BCA Tumbuh 12%"]
    assert (result.probabilities.negative, result.probabilities.positive, result.score) == (0.1235, 0.6765, 0.553)
    assert [(m.ticker, m.label, m.relevance, m.score) for m in result.tickers] == [("BBCA", "positive", 1.0, 0.553)]


def test_the_stage_dates_each_headline_by_its_own_record(scorer):
    batches = [Batch([Received(Headline(title=f"Kabar {at}"), at)], NoState()) for at in (5_000, 1_000)]
    results = score.ScoreStage(scorer).step(batches)
    assert [(item.title, item.received_at) for item in results] == [(f"Kabar {at}", from_ms(at)) for at in (5000, 1000)]
