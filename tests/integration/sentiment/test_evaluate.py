import json

import numpy as np
import pytest
from sklearn import metrics

from isyarat.models.sentiment import BUNDLED
from isyarat.models.sentiment.folder import read_manifest
from isyarat.models.training import report
from isyarat.models.training.sentiment.calibration import calibrated
from isyarat.models.training.sentiment.task import Example


@pytest.fixture
def evaluate(run, trained, tmp_path):
    def call(table, *options):
        (tmp_path / "rows.csv").write_text(table)
        status, output, errors = run("evaluate", "sentiment", tmp_path / "rows.csv", "--model", trained, *options)
        return errors if status else [json.loads(line) for line in output.splitlines()]

    return call


TABLE = """Judul;Tanggal;Sentimen
Rupiah Naik Lagi;2024/02/01;Positif
Rupiah Turun Lagi;2024/03/31; NEGATIVE
Kredit Dibahas Pagi;2024/04/01;netral
Kredit Anjlok Pagi;;positive
"""


def test_labels_may_be_indonesian_or_english(evaluate):
    [scores] = evaluate(TABLE)
    assert (scores["rows"], scores["accuracy"]) == (4, 0.75)


def test_scores_by_period_and_by_label(evaluate):
    quarters = [(line["quarter"], line["rows"], line["accuracy"]) for line in evaluate(TABLE, "--by", "quarter")]
    assert quarters == [("2024-Q1", 2, 1), ("2024-Q2", 1, 1), ("undated", 1, 0)]
    assert [line["recall"] for line in evaluate(TABLE, "--by", "label")] == [1, 1, 0.5]


def test_rows_that_the_model_was_trained_on_are_pointed_out(evaluate, labelled, caplog):
    evaluate("title,label\nSesuatu yang baru,netral\n")
    assert "trained on" not in caplog.text
    evaluate(labelled.read_text())
    assert "trained on 321 of these 384 rows" in caplog.text


COMPANIES = """title,label,off_topic,companies
"BBRI Melesat, GOTO Malah Ambruk",netral,FALSE,"bbri : Positif : Price_Move; GOTO:positive:earnings"
Laba BCA Tumbuh 12%,positif,,BBCA:positive ZZZZ:neutral:other
Timnas Menang 3-0 atas Vietnam,positif,ya,
"""


def test_companies_are_scored_where_they_are_labelled_and_linked(evaluate):
    [scores] = evaluate(COMPANIES)
    expected = {"companies": 3, "companies_linked": 0.75, "company_accuracy": 0.6667, "company_opposite": 0.3333}
    assert scores.items() >= (expected | {"event_accuracy": 0.5, "off_topic_recall": 1}).items()
    [moves] = (line for line in evaluate(COMPANIES, "--by", "event") if line["event"] == "price_move")
    assert (moves["rows"], moves["precision"], moves["recall"]) == (1, 0.5, 1)
    wrong = {(line["ticker"], line["label"], line["predicted"]) for line in evaluate(COMPANIES, "--mistakes")}
    assert {each for each in wrong if each[0]} == {("GOTO", "positive", "negative"), ("GOTO", "earnings", "price_move")}
    assert "add the column `companies`" in evaluate(TABLE, "--by", "event")


def test_mistakes_are_listed(evaluate):
    [line] = evaluate(TABLE, "--mistakes")
    assert (line["title"], line["label"], line["predicted"]) == ("Kredit Anjlok Pagi", "positive", "negative")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("title,label\nSaham naik,2\n", "line 2: '2' is not a label"),
        ("title,label\nSaham naik,\n", "line 2: the label is empty"),
        ("title,label\n,positif\n", "line 2: the headline is empty"),
        ("title,label\n", "no labelled rows"),
        ("title,label,companies\nBBRI naik,positif,BBRI\n", "line 2: cannot read 'BBRI' in `companies`"),
        ("title,label,companies\nBBRI naik,positif,BBRI:up\n", "line 2: 'up' is not a label"),
        ("title,label,companies\nBBRI naik,positif,BBRI:pos:laba\n", "line 2: 'laba' is not an event"),
        ("title,label,companies\nBBRI naik,positif,BBRI:pos bbri:neg\n", "line 2: a ticker stands twice"),
        ("title,label,off_topic\nBBRI naik,positif,maybe\n", "line 2: `off_topic` is 'maybe'"),
        ("title\nSaham naik\n", "`label`"),
    ],
)
def test_a_bad_table_names_its_fault(evaluate, table, message):
    assert message in evaluate(table)


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn(seed):
    truth, predicted = np.random.default_rng(seed).integers(4, size=(2, 12))
    scores = report.score(report.confusion(truth, predicted, 5))
    expected = metrics.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)[:3]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)
    assert scores.accuracy == metrics.accuracy_score(truth, predicted)


def test_the_interval_and_the_calibration_error_match_worked_examples():
    assert report.wilson_interval(90, 100) == pytest.approx((0.8256, 0.9448), abs=1e-4)
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    assert report.calibration_error(probabilities, [0, 1, 1, 1]) == pytest.approx((0.45 + 0.35) / 2)


def test_calibration_recovers_a_known_temperature():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(4000, 3))
    truth = np.eye(3, dtype=np.float32)[(logits + random.gumbel(size=logits.shape)).argmax(1)]
    # Each text has one subject, whose logits are half as sure as they should be.
    tables, targets = np.float32(logits.reshape(-1, 2, 3) * [[3], [0.5]]), truth.reshape(-1, 2, 3)
    fitted = calibrated(read_manifest(BUNDLED), list(tables), [Example("", target) for target in targets])
    assert (fitted.temperature, fitted.subject_temperature) == pytest.approx((3, 0.5), rel=0.1)
