"""Teaching any base the topic, and each company's label and event."""

import csv
import itertools
import json

import numpy as np
import pytest
import torch
import transformers

from isyarat.models.export.sentiment import export_checkpoint
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.outputs import to_probabilities
from isyarat.models.training.sentiment.loop import predict_logits
from isyarat.models.training.sentiment.pretrained import CLEANING_KEY, load_base, tokenise

NEWS = {"melesat": "positive:price_move", "anjlok": "negative:earnings", "dibahas": "neutral:other"}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Two companies in each headline. The first gives the tone, and gold is off the topic."""
    path = tmp_path_factory.mktemp("data") / "companies.csv"
    tickers = itertools.permutations(("BBRI", "TLKM", "GOTO", "ASII"), 2)
    rows = [
        (f"{a} {one} {b} {two} {end}", NEWS[one].split(":")[0], end == "emas", f"{a}:{NEWS[one]} {b}:{NEWS[two]}")
        for (a, b), one, two, end in itertools.product(tickers, NEWS, NEWS, ("pagi", "sore", "emas"))
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("title", "label", "off_topic", "companies"), *rows])
    return path


def test_a_teacher_and_its_student_tell_two_companies_apart(run, table, odd_base, tmp_path):
    common = [table, "--base", odd_base, "--learning-rate", 5e-3, "--patience", 20]
    status, _, errors = run(
        "train", "sentiment", *common, "--companies", "--epochs", 12, "--no-dropout", "--out", tmp_path / "teacher"
    )
    assert status == 0, errors
    options = ["--teacher", tmp_path / "teacher", "--layers", 2, "--augment", 0, "--epochs", 12]
    status, output, errors = run("distil", *common, *options, "--out", tmp_path / "student")
    assert status == 0, errors
    scores = json.loads(output.splitlines()[-1])
    assert min(scores[name] for name in ("company_accuracy", "event_accuracy", "off_topic_recall")) >= 0.95

    (tmp_path / "news.txt").write_text("UNVR anjlok PGAS melesat pagi\n")
    _, output, _ = run("classify", tmp_path / "news.txt", "--model", tmp_path / "student")
    found = [(each["ticker"], each["label"], each["event"]) for each in json.loads(output)["tickers"]]
    assert found == [("UNVR", "negative", "earnings"), ("PGAS", "positive", "price_move")]


def test_a_file_with_no_companies_cannot_teach_them(run, labelled, odd_base, tmp_path):
    status, _, errors = run("train", "sentiment", labelled, "--companies", "--base", odd_base, "--out", tmp_path)
    assert status == 1
    assert "add the column `companies`" in errors


@pytest.mark.parametrize("kind", ["xlm-roberta", "albert"])
def test_other_architectures_are_exported_with_a_row_for_each_subject(kind, vocabulary, tmp_path):
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), pad_token_id=0, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary))
    model, tokenizer = load_base(str(tmp_path), 0, companies=True)
    torch.nn.init.normal_(model.classifier.weight, std=0.3)
    setattr(model.config, CLEANING_KEY, "news")
    model.save_pretrained(tmp_path / "tuned")
    tokenizer.save_pretrained(tmp_path / "tuned")
    again, _ = load_base(str(tmp_path / "tuned"), 1, companies=True)
    assert all(torch.equal(weight, again.state_dict()[name]) for name, weight in model.state_dict().items())
    export_checkpoint(str(tmp_path / "tuned"), tmp_path / "out", precision="float32")

    texts = ["<issuer> naik <ihsg> turun", "saham naik hari ini", "emas <idr>"]
    found = SentimentModel(tmp_path / "out").read(texts)
    expected = predict_logits(model, tokenise(model, tokenizer, texts, "news"), exact=True)
    assert [len(table) for table in found] == [3, 1, 2]
    assert np.concatenate(found) == pytest.approx(to_probabilities(np.concatenate(expected)), abs=1e-4)
