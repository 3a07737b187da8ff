from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple

from isyarat.events import Headline, decode, encode, from_ms
from isyarat.identity import headline_id
from isyarat.models.scorer import HeadlineScorer
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.outputs import LABEL, NOTHING_SAID, TOPIC
from isyarat.processors import score
from isyarat.processors.stage import Batch, NoState, Received
from isyarat.settings import Settings
from isyarat.settings.sentiment import SentimentSettings

RELEASED = Path(__file__).parents[2] / "releases" / "0.1.0"
NOW = datetime(2027, 1, 4, 3, tzinfo=UTC)


@pytest.fixture(scope="module")
def scorer():
    return HeadlineScorer(Settings())


def read(scorer, title, **fields):
    return scorer.score([Headline(title=title, **fields)], [NOW])[0]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("BBRI Melesat, GOTO Malah Ambruk", "BBRI positive price_move, GOTO negative price_move"),
        ("GOTO Melesat, BBRI Malah Ambruk", "GOTO positive price_move, BBRI negative price_move"),
        ("IHSG Anjlok, Saham Telkom Justru Menguat", "IHSG negative price_move, TLKM positive price_move"),
        ("Rupiah Menguat Saat IHSG Melemah", "IDR positive price_move, IHSG negative price_move"),
        ("Kimia Farma Pangkas Kerugian hingga 70%", "KAEF positive earnings"),
        ("Dividen ITMG Dipangkas Separuh", "ITMG negative dividend"),
        ("BEI Cabut Suspensi Saham WSKT", "WSKT positive trading_status"),
        ("BEI Suspensi Saham WSKT", "WSKT negative trading_status"),
        ("Pefindo Turunkan Peringkat WIKA Jadi Default", "WIKA negative credit_rating"),
        ("Pabrik Japfa Terbakar, Produksi Terhenti", "JPFA negative incident"),
        ("LABA BERSIH FILM ANJLOK", "FILM negative earnings"),
        ("Harga Emas Antam Hari Ini Anjlok Rp 30.000 per Gram", "ANTM neutral other"),
    ],
)
def test_each_company_gets_its_own_label_and_event_from_the_bundled_model(scorer, title, expected):
    assert ", ".join(f"{m.ticker} {m.label} {m.event}" for m in read(scorer, title).tickers) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Laba BCA (BBCA) Naik", [1.0]),
        ("BBRI Melesat, GOTO Ambruk", [1.0, 0.8]),
        ("Saham BBRI, BMRI, BBNI dan BBCA Kompak Naik", [0.5] * 4),
        ("Harga Emas Antam Turun Tipis", [0.2]),
        ("Penjualan Emas Antam Turun 20% pada Semester I", [1.0]),
        ("Ekonom BCA: Rupiah Bisa Menguat", [0.2, 1.0]),
        ("Laba Telkomsel Naik 5%", [0.7]),
    ],
)
def test_relevance(scorer, title, expected):
    assert [mention.relevance for mention in read(scorer, title).tickers] == expected


def test_news_that_is_not_about_business_is_off_topic(scorer):
    titles = "Timnas Menang 3-0 atas Vietnam", "Resep Ayam Goreng Renyah untuk Buka Puasa", "Inflasi Mei Naik Jadi 3%"
    assert [read(scorer, title).off_topic for title in titles] == [True, True, False]


def test_a_company_that_only_the_summary_names_gets_the_titles_verdict(scorer):
    result = read(scorer, "Laba Emiten Ini Anjlok 60%", summary="PT Bukit Asam Tbk (PTBA) merilis laporan keuangan.")
    assert [(m.ticker, m.label, m.event) for m in result.tickers] == [("PTBA", "negative", "earnings")]


def test_a_verdict_does_not_depend_on_which_company_it_is(scorer):
    first, second = (read(scorer, f"{name} Raih Kontrak Baru").tickers[0] for name in ("Waskita Karya (WSKT)", "BCA"))
    assert (first.label, first.score, first.event) == (second.label, second.score, second.event)


def test_subjects_past_the_last_token_are_neutral(scorer):
    first, last = read(scorer, f"Saham BBRI Melesat {'a ' * 200} Saham GOTO Ambruk").tickers
    assert (first.ticker, last.ticker, last.label, last.score, last.relevance) == ("BBRI", "GOTO", "neutral", 0, 0.2)


def test_a_released_model_of_tone_alone_keeps_its_tone_and_borrows_the_rest(scorer):
    folder, titles = RELEASED / "sentiment-model", ["BEI Cabut Suspensi Saham WSKT", "Timnas Menang 3-0", "🚀"]
    theirs = HeadlineScorer(Settings(sentiment=SentimentSettings(model=folder)))
    for title, tone in zip(titles, SentimentModel(folder).predict(titles), strict=True):
        result, bundled = read(theirs, title), read(scorer, title)
        assert astuple(result.probabilities) == pytest.approx(tone, abs=1e-4)
        assert (result.tickers, result.off_topic, result.model) == (
            bundled.tickers,
            bundled.off_topic,
            theirs.model.name,
        )


def test_results_keep_order_repeats_and_fields(scorer):
    first = Headline(id="theirs", title=" Laba  BCA Naik ", url="https://example.com/a", source="x", backlog=True)
    second = Headline(title="Cuaca Cerah", published_at=datetime(2199, 1, 1, tzinfo=UTC), sample=True)
    headlines = [first, second, first]
    for headline, result in zip(headlines, scorer.score(headlines, [NOW] * 3), strict=True):
        assert all(getattr(result, name) == getattr(headline, name) for name in {*Headline.__struct_fields__} - {"id"})
        assert (result.id, result.received_at, result.model) == (headline_id(headline, NOW), NOW, scorer.model.name)
        assert decode("sentiment", encode(result)) == result
    assert scorer.score([], []) == []


def test_figures_are_rounded_and_all_companies_cost_one_inference(scorer, monkeypatch):
    asked = []

    def answer(texts):
        asked.extend(texts)
        table = np.tile(NOTHING_SAID, (3, 1))
        table[:, LABEL] = [[0.123456, 0.2, 0.676544], [0, 0.1, 0.9], [0.7, 0.3, 0]]
        table[0, TOPIC] = 0, 1
        return [table]

    monkeypatch.setattr(scorer.model, "read", answer)
    result = read(scorer, "Laba BCA Tumbuh, Telkom Rugi")
    assert [text.split() for text in asked] == [["Laba", "<issuer>", "Tumbuh,", "<issuer>", "Rugi"]]
    assert not result.off_topic, "good or bad news of a company is on the topic"
    assert (result.probabilities.negative, result.probabilities.positive, result.score) == (0.1235, 0.6765, 0.553)
    assert [(m.ticker, m.label, m.score) for m in result.tickers] == [
        ("BBCA", "positive", 0.9),
        ("TLKM", "negative", -0.7),
    ]


def test_the_stage_dates_each_headline_by_its_own_record(scorer):
    batches = [Batch([Received(Headline(title=f"Kabar {at}"), at)], NoState()) for at in (5_000, 1_000)]
    results = score.ScoreStage(scorer).step(batches)
    assert [(item.title, item.received_at) for item in results] == [(f"Kabar {at}", from_ms(at)) for at in (5000, 1000)]
