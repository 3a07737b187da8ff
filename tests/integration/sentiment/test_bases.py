"""The checkpoints that IndoBERT's family comes in."""

import os
import shutil

import pytest
import torch
import transformers

from isyarat.errors import IsyaratError
from isyarat.models.training.sentiment.old_checkpoint import read_old_checkpoint
from isyarat.models.training.sentiment.pretrained import load_base


def save_old(weights, path):
    torch.save(weights, path, _use_new_zipfile_serialization=False)
    return path


def test_an_old_checkpoint_gives_the_weights_that_were_saved(tmp_path):
    whole = torch.randn(4, 6)
    weights = {"whole": whole, "view": whole.T[1:, 2:], "half": whole.half(), "ids": torch.arange(3).expand(2, 3)}
    found = read_old_checkpoint(save_old(weights, tmp_path / "old.bin"))
    assert {name: array.tolist() for name, array in found.items()} == {n: w.tolist() for n, w in weights.items()}


def test_a_base_in_the_old_format_loads_its_own_weights(odd_base):
    saved = read_old_checkpoint(odd_base / "pytorch_model.bin")["encoder.layer.1.output.dense.weight"]
    assert load_base(str(odd_base), 1)[0].bert.encoder.layer[1].output.dense.weight.tolist() == saved.tolist()


def test_code_in_an_old_checkpoint_is_refused_and_never_run(odd_base, tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(odd_base, tmp_path / "base")
    save_old({"weight": Code()}, folder / "pytorch_model.bin")
    with pytest.raises(IsyaratError, match="mkdir, which is not a weight"):
        load_base(str(folder), 0)
    assert not (tmp_path / "ran").exists()


def test_an_old_checkpoint_that_is_cut_short_is_refused(tmp_path):
    path = save_old({"weight": torch.ones(100)}, tmp_path / "old.bin")
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(IsyaratError, match="cannot read the weights"):
        read_old_checkpoint(path)


def test_a_head_whose_labels_say_nothing_starts_afresh(trained, tmp_path):
    model, tokenizer = load_base(str(trained / "pytorch"), 0)
    model.config.id2label = {i: f"LABEL_{i}" for i in range(3)}
    model.classifier.weight.data.fill_(7)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert load_base(str(tmp_path), 0)[0].classifier.weight.abs().max() < 1


def test_an_albert_with_a_berts_vocabulary_loads(odd_base, vocabulary, tmp_path):
    shape = {"embedding_size": 8, "hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.AlbertModel(transformers.AlbertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(tmp_path)
    shutil.copy(odd_base / "vocab.txt", tmp_path)
    model, tokenizer = load_base(str(tmp_path), 0)
    assert (model.config.model_type, tokenizer.tokenize("Saham Naik")) == ("albert", ["saham", "naik"])
