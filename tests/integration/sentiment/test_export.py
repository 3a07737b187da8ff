import json

import numpy as np
import pytest
import torch
import transformers

from isyarat.errors import IsyaratError
from isyarat.models.export import bert_graph
from isyarat.models.export import sentiment as export
from isyarat.models.export.sentiment import export_checkpoint, map_labels
from isyarat.models.sentiment import SentimentModel

TEXTS = ["saham bank naik", "rupiah anjlok jelang libur", "emas", "kredit dibahas hari ini " * 60]
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
SHAPES = {
    "bert": SMALL,
    "xlm-roberta": SMALL | {"max_position_embeddings": 66},
    "distilbert": {"dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 64},
}


@pytest.fixture
def checkpoint(tmp_path, vocabulary):
    def make(kind="bert", names=("Positif", "Netral", "Negatif"), **options):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(
            kind,
            vocab_size=len(vocabulary),
            pad_token_id=0,
            initializer_range=0.15,
            id2label=dict(enumerate(names)),
            **SHAPES[kind] | options,
        )
        model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
        # Fresh biases are 0 and fresh gains 1, which would hide a graph that left one out.
        for weight in model.parameters():
            if weight.ndim == 1:
                weight.data += 0.1 * torch.randn_like(weight)
        tokenizer = transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(vocabulary)})
        model.save_pretrained(tmp_path / kind)
        tokenizer.save_pretrained(tmp_path / kind)
        limit = 65 if kind == "xlm-roberta" else 128
        batch = tokenizer(TEXTS, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        logits = model(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).logits
        return str(tmp_path / kind), logits.softmax(1).detach().numpy()

    return make


@pytest.mark.parametrize("kind", SHAPES)
def test_an_export_gives_pytorchs_probabilities_in_our_label_order(checkpoint, tmp_path, kind):
    source, expected = checkpoint(kind)
    assert export_checkpoint(source, tmp_path / "out").precision == "int8"
    assert SentimentModel(tmp_path / "out").predict(TEXTS) == pytest.approx(expected[:, ::-1], abs=0.03)


def test_float32_is_exact_and_outputs_with_one_label_add_up(checkpoint, tmp_path):
    source, expected = checkpoint(names=("1 star", "2 stars", "3 stars"))
    export_checkpoint(source, tmp_path / "out", labels="negative,negative,positive", precision="float32")
    merged = np.stack([expected[:, :2].sum(1), np.zeros(len(TEXTS)), expected[:, 2]], axis=1)
    assert SentimentModel(tmp_path / "out").predict(TEXTS) == pytest.approx(merged, abs=1e-5)


def test_int8_copes_with_a_few_huge_channels(checkpoint, tmp_path):
    source, _ = checkpoint()
    model = transformers.AutoModelForSequenceClassification.from_pretrained(source)
    norm, reader = model.bert.encoder.layer[1].output.LayerNorm, model.bert.pooler.dense
    norm.bias.data[0] += 300
    reader.bias.data -= 300 * reader.weight.data[:, 0]
    model.save_pretrained(source)
    assert export_checkpoint(source, tmp_path / "out").precision == "int8"


def test_a_mismatch_is_refused_and_leaves_nothing(checkpoint, tmp_path, monkeypatch):
    source, _ = checkpoint(hidden_act="relu")
    monkeypatch.setattr(bert_graph, "fits", lambda config: True)
    with pytest.raises(IsyaratError, match="does not match PyTorch"):
        export_checkpoint(source, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []


def test_int8_that_strays_gives_way_to_float32_unless_it_was_asked_for(checkpoint, tmp_path, monkeypatch):
    source, _ = checkpoint()
    monkeypatch.setattr("isyarat.models.export.graph.WEIGHT_LIMIT", 1)
    with pytest.raises(IsyaratError, match="int8 strays"):
        export_checkpoint(source, tmp_path / "out", precision="int8")
    assert export_checkpoint(source, tmp_path / "out").precision == "float32"


@pytest.mark.parametrize(
    "given", ["LABEL_2=negatif, LABEL_0=positive,LABEL_1=Neutral", "positive,neutral,negative", "pos, neu, neg"]
)
def test_a_mapping_is_read_by_name_or_in_order(given):
    assert map_labels(["LABEL_0", "LABEL_1", "LABEL_2"], given) == ("positive", "neutral", "negative")


@pytest.mark.parametrize(
    ("names", "given", "message"),
    [
        (["LABEL_0", "LABEL_1"], None, "cannot tell what LABEL_0, LABEL_1 means"),
        (["LABEL_0", "LABEL_1"], "negative", "one label for each"),
        (["LABEL_0", "LABEL_1"], "LABEL_0=negative,LABEL_0=positive", "one label for each"),
        (["LABEL_0", "LABEL_1"], "LABEL_1=negative,positive", "one label for each"),
        (["LABEL_0", "LABEL_1"], "negative,good", "cannot tell what good means"),
        (["POSITIVE", "NEGATIVE"], "negative,positive", "calls the output `POSITIVE` negative"),
    ],
)
def test_label_order_is_never_guessed(names, given, message):
    with pytest.raises(IsyaratError, match=message):
        map_labels(names, given)


def test_an_encoder_with_no_trained_head_is_refused(odd_base, tmp_path):
    with pytest.raises(IsyaratError, match="not a fine-tuned classifier"):
        export_checkpoint(str(odd_base), tmp_path / "out", labels="neg,neg,neu,pos,pos")


def test_a_checkpoint_with_no_tokenizer_is_refused(checkpoint, tmp_path):
    source, _ = checkpoint()
    for path in (tmp_path / "bert").glob("tokenizer*"):
        path.unlink()
    with pytest.raises(IsyaratError, match="no tokenizer"):
        export_checkpoint(source, tmp_path / "out")


def test_the_cleaning_of_training_follows_the_checkpoint(trained, tmp_path, run):
    status, _, errors = run("export", trained / "pytorch", "--out", tmp_path / "out", "--cleaning", "none")
    assert status == 1
    assert "trained with the cleaning `paper`" in errors
    assert run("export", trained / "pytorch", "--out", tmp_path / "out")[0] == 0
    assert json.loads((tmp_path / "out/model.json").read_text())["cleaning"] == "paper"


def test_no_model_is_overwritten(trained):
    with pytest.raises(IsyaratError, match="already holds"):
        export.export_checkpoint(str(trained / "pytorch"), trained)
