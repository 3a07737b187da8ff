import csv
import random
import string

import pytest

SUBJECTS = ["saham bank", "laba emiten", "harga emas", "rupiah", "ihsg", "ekspor nikel", "kredit", "obligasi"]
TIMES = ["hari ini", "pekan ini", "tahun lalu", "pagi", "sore", "lagi", "di asia", "jelang libur"]
VERBS = {"negatif": ["anjlok", "turun"], "netral": ["dibahas", "dijadwalkan"], "positif": ["melesat", "naik"]}


@pytest.fixture(scope="session")
def rows():
    """Invented headlines whose verb gives the label away."""
    made = [
        (f"{subject} {verb} {time}".title(), f"2024-{random.Random(subject + time).randint(1, 6):02}-15", label)
        for label, verbs in VERBS.items()
        for verb in verbs
        for subject in SUBJECTS
        for time in TIMES
    ]
    random.Random(0).shuffle(made)
    return made


@pytest.fixture(scope="session")
def labelled(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("data") / "labelled.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("judul", "tanggal", "sentimen"), *rows])
    return path


@pytest.fixture(scope="session")
def vocabulary(rows):
    words = sorted({word for text, _, _ in rows for word in text.lower().split()})
    characters = [prefix + c for prefix in ("", "##") for c in string.ascii_lowercase + string.digits]
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words]


@pytest.fixture(scope="session")
def odd_base(tmp_path_factory, vocabulary):
    """A tiny encoder saved as IndoBERT is: vocab.txt alone, spare embedding rows, old-format weights, five labels."""
    import torch
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("odd-base")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary) + 50,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.1,
        num_labels=5,
        architectures=["BertModel"],
    )
    config.save_pretrained(folder)
    torch.save(BertModel(config).state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, odd_base, labelled):
    from isyarat.cli.main import app
    from isyarat.settings import Settings

    out = tmp_path_factory.mktemp("models") / "trained"
    argv = f"train sentiment {labelled} --base {odd_base} --out {out} --learning-rate 5e-3 --epochs 10".split()
    train, given, _ = app.parse_args(argv)
    train(*given.args, **given.kwargs, settings=Settings())
    return out


@pytest.fixture
def run(capsys, monkeypatch):
    """A command in this process, which spares each test the import of PyTorch. Gives status, output and errors."""
    from isyarat.cli.main import main

    # It would leave the root logger writing to this test's captured stream.
    monkeypatch.setattr("isyarat.infra.runtime.logs.configure_logging", lambda *args, **options: None)

    def call(*args):
        capsys.readouterr()
        status = main(list(map(str, args)))
        return status, *capsys.readouterr()

    return call
