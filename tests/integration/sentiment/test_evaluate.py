import json

import numpy as np
import pytest
from sklearn import metrics

from isyarat.events import LABELS
from isyarat.models.training import report
from isyarat.models.training.sentiment.evaluate import fit_temperature
from isyarat.models.training.sentiment.labelled import Row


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
    rows = [Row("", label) for label in (logits + random.gumbel(size=logits.shape)).argmax(1)]
    assert fit_temperature(np.float32(3 * logits), LABELS, rows) == pytest.approx(3, rel=0.08)
