import csv
import json
from pathlib import Path

import numpy as np
import pytest

from isyarat.cli.main import main
from isyarat.models.export.sign import export
from isyarat.models.runtime import open_session
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import CLASSES, LETTERS, describe
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.poses import read_poses
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.training.sign import fit as fitting
from isyarat.models.training.sign import sequence
from isyarat.models.training.sign.data import gather
from isyarat.models.training.sign.network import Recipe
from isyarat.readers.landmarks import COORDINATES, read_landmarks
from tests.support.signing import POSES, at, perform


@pytest.fixture(autouse=True)
def short_epochs(monkeypatch):
    monkeypatch.setattr(fitting, "EPOCH_HANDS", 4096)


@pytest.fixture
def isyarat(capfd):
    """In this process, which has paid for importing torch already. Gives the lines printed, or the error."""

    def run(*args):
        status, (out, err) = main([*map(str, args), "--format", "jsonl"]), capfd.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines()]

    return run


def save(name, poses, count=8, split=""):
    rng = np.random.default_rng(list(f"{name}{split}".encode()))
    with Path(name).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["label", "split", *COORDINATES])
        for label, pose in poses.items():
            table.writerows([label, split, *(pose + rng.normal(0, 0.003, (21, 3))).ravel()] for _ in range(count))
    return Path(name)


def save_clips(name, clips, signer="", *, numbered=True):
    with Path(name).open("a", newline="") as file:
        table = csv.writer(file)
        table.writerow(["label", "signer", "clip" if numbered else "note", "t_ms", "width", "height", *COORDINATES])
        for number, (label, frames) in enumerate(clips.items()):
            for t_ms, points, *size in frames:
                table.writerow([label, signer, number, t_ms, *size, *([] if points is None else points.ravel())])
    return Path(name)


def signed(text):
    return list(sample_signing(text, seed=0))


def some(letters):
    return {letter: POSES[letter] for letter in letters}


def test_the_graph_agrees_with_scikit_learn_and_never_gives_a_missing_letter():
    hands = gather(path := save("few.csv", some("ALVY")), read_landmarks(path))
    fitted = fitting.fit(hands, Recipe(filters=16, kernel=5), epochs=2)
    export(fitted, hands, {}, Path("model"), {})
    described = describe(hands.points)
    chances, scores = open_session(Path("model/model.onnx")).run(None, {"hands": described})
    expected = fitted.svm.decision_function(fitted.network.features(described))
    assert np.allclose(scores[:, fitted.svm.classes_], expected, atol=1e-4)
    assert np.allclose(chances[:, fitted.svm.classes_].sum(axis=1), 1)
    assert chances.argmax(axis=1).tolist() == hands.labels.tolist()


def test_calibration_finds_the_sharpness_that_made_the_labels():
    hands = gather(path := save("many.csv", POSES, 60), read_landmarks(path))
    scores = np.random.default_rng(0).normal(0, 1, (len(hands), len(CLASSES)))
    # Under a softmax of sharpness s, normal scores have the true class's mean raised by s.
    scores[np.arange(len(hands)), hands.labels] += 2.5
    assert fitting.calibrate(scores, hands) == pytest.approx(2.5, abs=0.25)


def test_train_searches_exports_and_is_judged_by_leaving_sources_out(isyarat):
    files = [save("one.csv", some("ABLV")), save("two.csv", some("ABLV"))]
    lines = isyarat("train", "sign", *files, save("kept.csv", some("AB"), split="Test"), "--trials", 2, "--epochs", 2)
    assert [(line["part"], line["rows"], line["accuracy"]) for line in lines] == [
        ("training", 64, 1),
        ("held out", 16, 1),
    ]
    training = json.loads(Path("sign-model/model.json").read_text())["training"]
    assert (training["rows"], len(training["search"])) == ({"one": 32, "two": 32}, 2)

    lines = isyarat("evaluate", "sign", *files, "--model", "sign-model", "--leave-out", "folds", "--plot", "matrix.png")
    assert [(line["source"], line["accuracy"]) for line in lines] == [("one", 1), ("two", 1), ("mean", 1)]
    assert json.loads(Path("folds/without-one/model.json").read_text())["training"]["rows"] == {"two": 32}
    assert Path("matrix.png").read_bytes().startswith(b"\x89PNG")


def test_adapting_learns_a_venues_own_sign_and_keeps_the_rest(isyarat):
    horns = POSES["I"].copy()
    horns[5:9] = POSES["V"][5:9] - POSES["V"][5] + horns[5]
    lines = isyarat("train", "sign", save("venue.csv", {"t": horns}, 30), "--adapt")
    assert [(line["model"], line["accuracy"]) for line in lines] == [("before", 0), ("new", 1)]
    adapted = SignModel(Path("sign-model"))
    assert adapted.probabilities(np.array(list(POSES.values()))).argmax(axis=1).tolist() == list(range(26))
    spelled = [(POSES["B"], 700), (POSES["A"], 200), (POSES["A"], 600), (horns, 200), (horns, 600)]
    save_clips("word.csv", {"BAT": perform(*spelled, (POSES["U"], 200), (POSES["U"], 600))})
    assert isyarat("evaluate", "sign", "word.csv", "--model", "sign-model", "--by", "clip")[0]["raw"] == "BATU"
    assert len(read_poses(Path("sign-model"))["T"]) > len(read_poses(BUNDLED)["T"])


def test_evaluate_counts_a_rejected_letter_as_wrong(isyarat):
    hanging = -POSES["B"]
    path = save("mixed.csv", {"A": POSES["A"], "B": hanging, "J": POSES["J"], "C": POSES["C"], "none": hanging})
    (line,) = isyarat("evaluate", "sign", path)
    assert (line["accuracy"], line["still"], line["rejected"]) == (0.75, 0.6667, 1)
    assert isyarat("evaluate", "sign", path, "--by", "letter")[1]["taken_for"] == "NONE"


@pytest.mark.parametrize("numbered", [True, False])
def test_evaluate_scores_word_clips(isyarat, numbered):
    clips = {"Apa kabar": signed("APA KABAR"), "kabar": signed("KAEBAR"), "none": signed("YA")}
    path = save_clips("clips.csv", clips | {"NONE": perform((at("B", turn=180), 900))}, numbered=numbered)
    (line,) = isyarat("evaluate", "sign", path)
    shares = {"letters_right": round(12 / 13, 4), "words_right": 1, "wrote_any": 0.5, "wrote_two": 0.5}
    assert line == {"source": "clips", "clips": 4, "letters": 13, **shares}
    slip = isyarat("evaluate", "sign", path, "--by", "clip", "--speed", 2, "--fps", 15)[1]
    assert (slip["text"], slip["raw"], slip["word"], slip["errors"]) == ("KABAR", "KAEBAR", "KABAR", 1)
    assert isyarat("evaluate", "sign", path, "--gestures")[0]["wrote_any"] == 0.75


def test_clips_that_cannot_be_scored_are_refused(isyarat):
    clips, stills = save_clips("clips.csv", {"YA": signed("YA")}), save("stills.csv", some("A"))
    assert "score them apart" in isyarat("evaluate", "sign", clips, stills)
    assert "for still letters" in isyarat("evaluate", "sign", clips, "--by", "letter")
    assert "add --clips" in isyarat("evaluate", "sign", stills, "--fps", 5)
    assert "line 2: found the label 'B2'" in isyarat("evaluate", "sign", save_clips("digit.csv", {"B2": signed("B")}))
    assert "sort each clip" in isyarat("evaluate", "sign", save_clips("back.csv", {"YA": signed("YA")[::-1]}))


def test_a_corpus_trains_both_models_on_all_but_its_test_signers(isyarat, monkeypatch):
    monkeypatch.setattr(sequence, "_ROUND_SCRIPTS", 128)
    save("letters.csv", POSES | {"NONE": -POSES["B"]})
    save_clips("words.csv", {"HALO": signed("HALO"), "JADI": signed("JADI")}, "ani")
    save_clips("words.csv", {"APA": signed("APA")}, "budi")
    save_clips("waves.csv", {"HALO": perform((at("B"), 1), (at("B", 1), 300), (at("B"), 300))})
    listing = """tables = [
        {files = ["letters.csv"]},
        {files = ["words.csv"], holds = "words", test = ["Budi"]},
        {files = ["waves.csv"], holds = "gestures"},
    ]"""
    Path("corpus.toml").write_text(listing)
    isyarat("train", "sign", ".", "--corpus", "corpus.toml", "--trials", 1, "--epochs", 2, "--rounds", 2)
    notes = json.loads(Path("sign-model/model.json").read_text())["training"]["sequence"]
    assert (notes["clips"], notes["rounds"]) == ({"waves": 1, "words": 2}, 2)
    (line,) = isyarat("evaluate", "sign", ".", "--corpus", "corpus.toml", "--model", "sign-model")
    assert (line["source"], line["letters"]) == ("words budi", 3)

    Path("isyarat.toml").write_text('[sign]\nmodel = "sign-model"\n')
    isyarat("train", "sign", save("venue.csv", some("A")), "--adapt", "--epochs", 1, "--out", "adapted")
    assert Path("adapted/sequence.onnx").read_bytes() == Path("sign-model/sequence.onnx").read_bytes()
    Path("corpus.toml").write_text(listing.replace("Budi", "Bdui"))
    assert "no signer 'bdui'" in isyarat("train", "sign", ".", "--corpus", "corpus.toml", "--out", "other")


def test_a_source_is_one_however_it_is_spelled(isyarat):
    lines = isyarat("evaluate", "sign", save("Sari.csv", some("A")), save("SARI .csv", some("B")))
    assert [(line["source"], line["rows"]) for line in lines] == [("sari", 16)]


@pytest.mark.parametrize("blank", ["", "NA", "-"])
def test_signers_stay_apart_when_the_source_is_blank(blank):
    header, *rows = (path := save("rows.csv", some("A"), 2)).read_text().splitlines()
    path.write_text(f"source,signer,{header}\n{blank},ani,{rows[0]}\n{blank},budi,{rows[1]}\n")
    assert [(row.source, row.signer) for row in read_landmarks(path)] == [(None, "ani"), (None, "budi")]


@pytest.mark.parametrize(
    ("split", "held_out"), [("", False), ("NA", False), ("-", False), ("Latih", False), ("DEV", True), ("uji", True)]
)
def test_rows_are_held_out_by_any_name_of_their_split(split, held_out):
    path = save("rows.csv", some("A"), 1, split)
    assert gather(path, read_landmarks(path)).held_out.tolist() == [held_out]


def test_bad_input_is_refused_before_any_training(isyarat):
    assert "line 2: found the label '7'" in isyarat("train", "sign", save("digit.csv", {"7": POSES["A"]}))
    assert "add --adapt" in isyarat("train", "sign", save("two.csv", some("AB")))
    assert "nothing to train on" in isyarat("train", "sign", save("test.csv", some("ABC"), split="test"))
    assert "line 2: the split 'eval'" in isyarat("train", "sign", save("eval.csv", some("ABC"), split="eval"))
    assert "no source is named 'three'" in isyarat("train", "sign", "two.csv", "--same", "two,three")
    assert "is not empty" in isyarat("train", "sign", "two.csv", "--out", ".")
    assert "`split`" in isyarat("sweep", "sign", "two.csv")


def test_sweep_runs_the_eight_experiments(isyarat):
    files = [save(f"{split}.csv", some(LETTERS[:6]), 4, split) for split in ("train", "validation", "test")]
    lines = isyarat("sweep", "sign", *files, "--trials", 2, "--epochs", 3)
    assert [(line["data"], line["rows"]) for line in lines] == [("plain", 24)] * 4 + [("augmented", 48)] * 4
    assert (lines[2]["model"], lines[2]["accuracy"]) == ("SVM", 1)
    assert len(list(Path("sign-sweep").glob("*-curves.png"))) == 4
    assert "24 train, 24 validation and 24 test" in Path("sign-sweep/results.md").read_text()


def test_the_papers_split_is_learnt_from_its_training_rows(isyarat, shared):
    lines = isyarat("train", "sign", shared / "sign/landmarks/lemlitbang.csv", "--trials", 1, "--epochs", 14)
    assert [(line["part"], line["rows"]) for line in lines][1] == ("held out", 238)
    assert lines[1]["accuracy"] >= 0.95
