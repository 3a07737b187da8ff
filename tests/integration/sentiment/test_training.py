import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from isyarat.errors import IsyaratError
from isyarat.models.sentiment import SentimentModel
from isyarat.models.training.sentiment import loop, sweep
from isyarat.models.training.sentiment.augment import Augmenter
from isyarat.models.training.sentiment.finetune import tokenised
from isyarat.models.training.sentiment.labelled import Row, identity, read_labelled
from isyarat.models.training.sentiment.pretrained import load_base
from isyarat.models.training.sentiment.pruning import narrow
from isyarat.models.training.sentiment.recipe import Schedule, Student
from isyarat.models.training.sentiment.splits import make_split, near_copy_test
from isyarat.models.training.sentiment.student import make_student
from isyarat.models.training.sentiment.task import Example, Task
from isyarat.models.training.sentiment.teachers import fit_weights

TONE = Task("paper")
QUICK = Schedule(learning_rate=5e-3, epochs=2)


@pytest.fixture
def fit(odd_base, labelled):
    split = make_split(read_labelled(labelled), None, 0.1)

    def call(folder, schedule=QUICK, on_step=lambda done, total: None):
        model, tokenizer = load_base(str(odd_base), schedule.seed)
        train, development = (
            tokenised(model, tokenizer, TONE.examples(rows), TONE) for rows in (split.train, split.development)
        )
        return loop.fit(model, train, development, schedule, folder, on_step), model.state_dict()

    return call


def test_a_checkpoint_with_indoberts_oddities_trains_into_a_servable_folder(trained):
    assert SentimentModel(trained).predict(["Emas Anjlok", "Emas Dibahas", "Emas Naik"]).argmax(1).tolist() == [0, 1, 2]
    assert json.loads((trained / "report.json").read_text())["test"]["accuracy"] >= 0.95
    assert {"curves.png", "confusion.png"} <= {path.name for path in trained.iterdir()}
    assert not (trained / "checkpoint.pt").exists()


def test_a_base_with_our_labels_in_another_order_keeps_their_meaning(trained, tmp_path):
    model, tokenizer = load_base(str(trained / "pytorch"), 0)
    model.config.id2label = {0: "positif", 1: "negatif", 2: "netral"}
    model.save_pretrained(tmp_path / "other")
    tokenizer.save_pretrained(tmp_path / "other")
    assert torch.equal(load_base(str(tmp_path / "other"), 0)[0].classifier.weight, model.classifier.weight[[1, 2, 0]])


def test_an_interrupted_run_resumes_to_the_same_weights(fit, tmp_path, monkeypatch):
    def interrupt(done, total):
        if done == 14:
            raise KeyboardInterrupt

    history, weights = fit(tmp_path / "unbroken")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", on_step=interrupt)
    with pytest.raises(IsyaratError, match="other data or options"):
        fit(tmp_path / "broken", replace(QUICK, learning_rate=1e-3))

    steps = []
    resumed_history, resumed = fit(tmp_path / "broken", on_step=lambda done, total: steps.append(done))
    assert steps[0] == 15
    assert resumed_history == history
    assert all(torch.equal(weights[name], resumed[name]) for name in weights)


def test_training_stops_when_patience_runs_out_and_keeps_the_best_epoch(fit, tmp_path, monkeypatch):
    seen = []

    def worsening(model, tokens):
        seen.append(model.classifier.weight.detach().clone())
        return [np.float32([[len(seen), 0, 0]])] * len(tokens)

    monkeypatch.setattr(loop, "predict_logits", worsening)
    history, weights = fit(tmp_path, replace(QUICK, epochs=20))
    assert len(history) == 4
    assert torch.equal(weights["classifier.weight"], seen[0])


def test_the_split_is_stratified_and_no_headline_crosses_it(labelled):
    rows = read_labelled(labelled)
    split = make_split([*rows, *(row._replace(text=f"{row.text.upper()} 5%!") for row in rows)], None, 0.25)
    train, development, test = (
        {identity(row.text) for row in part} for part in (split.train, split.development, split.test)
    )
    assert not (train & development or train & test or development & test)
    assert np.bincount([row.label for row in split.test]).tolist() == [64, 64, 64]


def test_development_rows_do_not_depend_on_row_order(labelled):
    rows = read_labelled(labelled)
    assert set(make_split(rows, rows[:40], 0.1).development) == set(make_split(rows[::-1], rows[:40], 0.1).development)


@pytest.mark.parametrize("rows", [[Row("a", 0), Row("b", 1), Row("c", 2)], [Row("x" * n, n % 2) for n in range(1, 99)]])
def test_too_few_rows_of_a_label_is_a_clear_error(rows):
    with pytest.raises(IsyaratError, match="positive"):
        make_split(rows, None, 0.1)


def test_near_copies_are_found():
    is_near_copy = near_copy_test(["Laba Bank Daerah Naik 12% pada Kuartal Pertama"])
    assert is_near_copy("laba bank daerah naik 15 persen pada kuartal pertama")
    assert not is_near_copy("Laba Bank Swasta Turun")


def test_a_sweep_writes_the_table_and_repeats_no_finished_run(run, labelled, odd_base, tmp_path, monkeypatch):
    command = f"sweep sentiment {labelled} --base {odd_base} --out {tmp_path} --epochs 2 --test-shares 0.3 0.1".split()
    status, output, _ = run(*command, "--learning-rates", "1e-6", "5e-3")
    table = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert status == 0
    assert [(line["split"], line["learning_rate"]) for line in table] == [
        (split, rate) for split in ("70:30", "90:10") for rate in ("1e-06", "0.005")
    ]
    assert f"| 90:10 | {100 * float(table[2]['accuracy']):.2f} |" in (tmp_path / "results.md").read_text()
    assert len(list(tmp_path.glob("*/*.png"))) == 8

    monkeypatch.setattr(sweep, "fine_tune", None)
    assert run(*command, "--learning-rates", "1e-6", "5e-3")[:2] == (0, output)


def test_a_student_learns_from_its_teacher_and_sees_no_held_out_row(
    run, labelled, trained, odd_base, tmp_path, monkeypatch
):
    from isyarat.models.training.sentiment import distil

    parts = []
    monkeypatch.setattr(distil, "tokenised", lambda *args: parts.append(args[2]) or tokenised(*args))
    status, output, errors = run(
        *f"distil {labelled} --teacher {trained} --unlabelled {labelled} --base {odd_base} --out {tmp_path}/s".split(),
        *["--layers", 1, "--width", 48, "--augment", 2, "--learning-rate", 5e-3, "--epochs", 5],
    )
    assert status == 0, errors
    assert json.loads(output.splitlines()[-1])["accuracy"] >= 0.9
    split = make_split(read_labelled(labelled), None, 0.1)
    taught = [example.text for example in parts[0]]
    assert len(taught) > 2 * len(split.train)
    assert not {identity(text) for text in taught} & {identity(row.text) for row in (*split.test, *split.development)}


def test_a_base_that_is_small_enough_keeps_its_vocabulary(odd_base):
    model, tokenizer = load_base(str(odd_base), 0)
    assert "obligasi" in make_student(model, tokenizer, ["emas"], Student(layers=2, vocabulary=1000)).get_vocab()


def test_narrowing_drops_the_units_that_add_nothing_new(odd_base):
    model, _ = load_base(str(odd_base), 0)
    for layer in model.bert.encoder.layer:
        # All units are alike in size, and each odd one repeats its neighbour, with a tenth of its say.
        layer.intermediate.dense.bias.data.fill_(1)
        for weight in layer.intermediate.dense.parameters():
            weight.data[1::2] = weight.data[::2]
        layer.output.dense.weight.data[:, 1::2] = 0.1 * layer.output.dense.weight.data[:, ::2]
    tokens = np.random.default_rng(0).integers(5, 90, (100, 9)).tolist()
    before = model.eval().bert(torch.tensor(tokens)).last_hidden_state
    narrow(model, tokens, 32)
    assert model.bert.encoder.layer[0].intermediate.dense.weight.shape == (32, 32)
    assert (model.bert(torch.tensor(tokens)).last_hidden_state - before).abs().max() < 0.02


def test_a_teacher_that_saw_the_test_rows_is_refused(run, labelled, trained, odd_base):
    status, _, errors = run("distil", labelled, "--teacher", trained, "--base", odd_base, "--test-share", 0.4)
    assert status == 1
    assert "rows held out here" in errors


def test_a_base_that_saw_the_test_rows_is_refused(run, labelled, trained):
    status, _, errors = run("train", "sentiment", labelled, "--base", trained / "pytorch", "--test-share", 0.4)
    assert status == 1
    assert "rows held out here" in errors


def test_restating_keeps_the_direction_and_joining_keeps_each_issuers_answer():
    augmenter = Augmenter(["saham naik"], [], seed=0)
    up, down = (
        Example("<issuer> Naik", np.float32([[0, 0, 1]] * 2)),
        Example("<issuer> Turun", np.float32([[1, 0, 0]] * 2)),
    )
    words = {word for each in augmenter.restate([up] * 200) for word in each.text.split()}
    assert "melesat" in words
    assert "turun" not in words
    joined = augmenter.join([up, down], 20)
    assert len(joined) == 20
    for text, target in joined:
        assert target.tolist() == [[0, 0, 0], *([w == "Turun", 0, w == "Naik"] for w in re.findall("Naik|Turun", text))]


def test_given_development_rows_leave_training(labelled):
    rows = read_labelled(labelled)
    split = make_split(rows, rows[:40], 0.1, development=rows[30:60])
    assert (split.development, split.train) == (rows[40:60], rows[60:])


@given(st.lists(st.sets(st.sampled_from("abcdefghijkl"), min_size=1), min_size=2, max_size=6))
def test_the_search_for_near_copies_misses_none(texts):
    words, *held = texts
    expected = any(len(words & other) >= 0.7 * len(words | other) for other in held)
    assert near_copy_test(map(" ".join, held))(" ".join(words)) == expected


def test_the_blend_ignores_a_teacher_that_guesses():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=1000)
    good, guessing = 2 * np.eye(3)[truth] + random.normal(size=(1000, 3)), random.normal(size=(1000, 3))
    weights = fit_weights(np.stack([good, guessing]), truth)
    assert weights[0] > 1.5
    assert weights[1] < 0.15
