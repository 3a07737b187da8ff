import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.build import HERE as CORPUS
from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.sentiment.cleaning import clean
from isyarat.models.sentiment.outputs import GROUPS
from isyarat.models.sentiment.reader import HeadlineReader
from isyarat.models.training.sentiment.evaluate import figures
from isyarat.models.training.sentiment.labelled import count_trained_on, read_labelled
from isyarat.settings import Settings
from isyarat.settings.sentiment import SentimentSettings

WORDS = ["saham", "naik", "<issuer>", "<ihsg>", "<again>", ",", "rp", "1.2,3", "9" * 400, "%"]


@pytest.fixture(scope="module")
def model():
    return SentimentModel()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "copy")


def labels(model, *texts):
    return [LABELS[i] for i in model.predict(texts).argmax(1)]


def edit_manifest(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("cleaning", "text", "cleaned"),
    [
        ("paper", "Laba  Naik Besar-Besar - US$ 5 Juta!", "laba naik besar-besar us 5 juta"),
        ("paper", "Ｓａｈａｍ\u00a0Me\u00adle\u200bsat 🚀", "saham melesat"),
        ("market", "Rupiah ke Rp16.340, Turun -0,5%!!!", "rupiah ke rp 5, turun minus 5%!"),
        ("market", "Tumbuh 4%-5% di 2024-2025", "tumbuh 5%- 5% di 5- 5"),
        ("market", "@budi $BBRI mantaaap https://contoh.id/a?b=1 kuartal III", "bbri mantap kuartal iii"),
        ("news", "Laba dari Rp5 T Jadi Rp 800 Miliar pada 2025", "laba dari rp5 jadi rp1 pada 2020"),
        ("news", "NPL 2,9% ke 10.1 persen, lalu 10,1%", "npl 5% ke 9%, lalu 5%"),
        ("news", "Rp16.340 ke Rp 9.999,5 atau US$1,200.5 juta dan $2 billion", "rp5 ke rp1 atau $5 dan $9"),
        ("news", "0,125% jadi 0,5%, Rp1,234 triliun jadi Rp1,5 T", "5% jadi 9%, rp5 jadi rp9"),
        ("news", "from $1.2B to $900M, or US$1.250 bn", "from $5 to $1, or $9"),
        ("news", "IHSG 12 Mei dari 7.200 ke 6.900,25", "ihsg 5 mei dari 5 ke 1"),
        ("news", "Pefindo : <issuer> , idBBB- mantaaap -3%!!", "pefindo: <issuer>, idbbb- mantap minus 5%!"),
        ("none", "Saham \ud83d", "Saham ?"),
    ],
)
def test_cleaning(cleaning, text, cleaned):
    assert clean(text, cleaning) == cleaned


def test_plain_headlines_get_their_labels(model):
    texts = "Laba Emiten Semen Anjlok 40%", "Begini Cara Membuka Rekening Saham", "Laba Emiten Semen Melesat 40%"
    assert labels(model, *texts) == list(LABELS)


def test_the_sign_of_a_percentage_is_read(model):
    assert labels(model, "<issuer> -5%", "<issuer> \u22122,5 persen", "<issuer> +5%") == [
        "negative",
        "negative",
        "positive",
    ]


def test_text_without_words_is_neutral(model):
    assert model.predict(["", "   ", "🚀🚀🚀", "?!", "123"]).tolist() == [[0, 1, 0]] * 5
    assert model.predict([]).shape == (0, 3)


def test_capitals_change_nothing(model):
    upper, title = model.predict(["IHSG AMBRUK, ASING KABUR", "IHSG Ambruk, Asing Kabur"])
    assert upper.tolist() == title.tolist()


def test_very_long_text_is_read_from_its_start(model):
    assert labels(model, "Saham anjlok parah. " * 100_000) == ["negative"]


@given(st.lists(st.text(max_size=40) | st.lists(st.sampled_from(WORDS)).map(" ".join), max_size=12))
def test_any_text_gets_the_same_probabilities_alone_and_in_company(model, texts):
    together = model.read(texts)
    assert all(np.allclose(table[:, group].sum(1), 1, atol=1e-6) for table in together for group in GROUPS)
    assert [table.tolist() for table in together] == [model.read([text])[0].tolist() for text in texts]


@pytest.mark.parametrize(("batch_size", "runs"), [(None, [4]), (3, [3, 1])])
def test_texts_of_different_lengths_share_a_run(monkeypatch, batch_size, runs):
    model, fed = SentimentModel(batch_size=batch_size), []
    run = onnxruntime.InferenceSession.run
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", lambda *args: fed.append(args[2]) or run(*args))
    model.predict(["saham " * words for words in (4, 1, 3, 2)])
    assert [inputs["groups"][:, 0].sum() for inputs in fed] == runs
    assert sum(len(inputs["input_ids"]) for inputs in fed) == 10 + 4


def test_real_headlines_are_bit_for_bit_alike_at_any_batch_size(shared):
    texts = [row.text for row in read_labelled(shared / "headlines/cnbc/dataset.csv")]
    alone, batched = (
        HeadlineReader(Settings(sentiment=SentimentSettings(batch_size=size, threads=threads))).read(texts[::5])
        for size, threads in ((1, 1), (64, 2))
    )
    assert all(np.array_equal(one.table, other.table) for one, other in zip(alone, batched, strict=True))


def test_bundled_model_is_accurate_and_calibrated_on_the_papers_rows(shared):
    rows = read_labelled(shared / "headlines/cnbc/90-10-test.csv")
    scores = figures(HeadlineReader(Settings()).read([row.text for row in rows]), rows)
    assert scores["accuracy"] >= 0.885
    assert scores["calibration_error"] <= 0.03
    assert count_trained_on(BUNDLED, rows) == 0


def test_bundled_model_reads_hard_cases_that_it_has_not_seen():
    rows = read_labelled(CORPUS / "hard-cases.csv", companies=True)
    scores = figures(HeadlineReader(Settings()).read([row.text for row in rows]), rows)
    assert scores["company_accuracy"] >= 0.95
    assert scores["event_accuracy"] >= 0.94
    assert count_trained_on(BUNDLED, rows) == 0


def test_bundled_model_is_small():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) <= 35e6


def test_weights_cannot_saturate_without_vnni():
    graph = onnx.load(BUNDLED / "cpu.onnx").graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    largest = max(np.abs(onnx.numpy_helper.to_array(tensors[node.input[1]]).astype(int)).max() for node in products)
    assert 2 * 255 * largest < 2**15


def test_serving_and_evaluating_import_no_training_library():
    code = (
        "import sys, isyarat.cli.sentiment_training; from isyarat.models.sentiment import SentimentModel;"
        "SentimentModel(); print({'torch', 'transformers', 'sklearn', 'onnx', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_cuda_without_its_provider_is_an_error(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(IsyaratError, match=r"no CUDA provider.*\[gpu\]"):
        SentimentModel(device="cuda")


def test_a_silent_fall_back_to_the_cpu_is_an_error(monkeypatch):
    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda path, *_, **__: real(path, providers=["CPUExecutionProvider"])
    )
    with pytest.raises(IsyaratError, match="could only start CPUExecutionProvider"):
        SentimentModel(device="cuda")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 4, "labels": "changed"}, "newer Isyarat"),
        ({"cleaning": "other"}, "cleaning"),
        ({"reads_subjects": False}, "25 outputs but 3 labels"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(IsyaratError, match=message):
        SentimentModel(folder)


@pytest.mark.parametrize("name", ["model.json", "tokenizer.json", "cpu.onnx", "weights.bin"])
def test_a_damaged_or_missing_file_is_a_clear_error(folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(IsyaratError, match="copy"):
        SentimentModel(folder)
    path.unlink()
    with pytest.raises(IsyaratError, match="copy"):
        SentimentModel(folder)


def test_a_checkpoint_is_pointed_to_export(odd_base):
    with pytest.raises(IsyaratError, match="isyarat export"):
        SentimentModel(odd_base)
