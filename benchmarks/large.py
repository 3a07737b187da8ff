"""A stand-in for the paper's IndoBERT-large."""

from typing import Any

from transformers import BertConfig, BertForSequenceClassification


def bert_large(vocabulary: int) -> Any:
    """Its shape, with random weights, which take as long as trained ones."""
    shape = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
    return BertForSequenceClassification(BertConfig(vocab_size=vocabulary, num_labels=3, **shape)).eval()
