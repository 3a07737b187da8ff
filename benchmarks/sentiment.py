"""Headlines for each CPU-second: our sentiment models beside the usual ways to run them, in one run on one thread.

    python -m benchmarks.sentiment HEADLINES [--model DIR --checkpoint DIR/pytorch]

The peers' weights are rebuilt from the model folder if it holds a BERT; any other architecture needs `--checkpoint`.
Needs the train extra.
"""

import argparse
import itertools
import logging
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import BertConfig, BertForSequenceClassification, BertForTokenClassification

from benchmarks.large import bert_large
from benchmarks.texts import marked
from benchmarks.timing import cpu_seconds
from isyarat.cli.output import Printer
from isyarat.models.runtime import open_session
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning, clean
from isyarat.models.sentiment.model import open_tokenizer
from isyarat.models.training.sentiment.labelled import read_unlabelled
from isyarat.models.training.sentiment.pretrained import load_classifier

BATCH = 32
COMMAND = "isyarat classify, whole command"
Work = Callable[[Sequence[str]], object]


def batched(folder: Path, cleaning: Cleaning, run: Callable[[Any, Any], object]) -> Work:
    """Padded batches in order of arrival, cut by the same tokenizer as our model's."""
    tokenizer = open_tokenizer(folder / "tokenizer.json", 128)
    tokenizer.enable_padding()

    def work(texts: Sequence[str]) -> None:
        for start in range(0, len(texts), BATCH):
            batch = tokenizer.encode_batch([clean(text, cleaning) for text in texts[start : start + BATCH]])
            run(torch.tensor([one.ids for one in batch]), torch.tensor([one.attention_mask for one in batch]))

    return work


def rebuild(folder: Path) -> Any:
    """A servable BERT as a Hugging Face model again, with its weights as rounding left them."""
    graph = onnx.load(folder / "cuda.onnx").graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)).float() for tensor in graph.initializer}
    attention = [node for node in graph.node if node.op_type == "MultiHeadAttention"]
    config = BertConfig(
        vocab_size=len(stored["words"]),
        hidden_size=stored["words"].shape[1],
        num_hidden_layers=len(attention),
        num_attention_heads=attention[0].attribute[0].i,
        intermediate_size=stored["encoder.layer.0.intermediate.dense"].shape[1],
        max_position_embeddings=len(stored["positions.weight"]),
        num_labels=len(stored["classifier.bias"]),
    )
    kind = BertForSequenceClassification if "pooler.dense" in stored else BertForTokenClassification
    model = kind(config).eval().requires_grad_(False)
    embeddings = model.bert.embeddings
    embeddings.word_embeddings.weight.copy_(stored["words"] * stored.get("words.scale", 1))
    embeddings.position_embeddings.weight.copy_(stored["positions.weight"])
    embeddings.token_type_embeddings.weight.zero_()
    spread = 1
    for name, module in [*model.bert.named_modules(), ("classifier", model.classifier)]:
        if isinstance(module, torch.nn.LayerNorm) or name == "classifier":
            spread = stored.get(f"{name}.spread", 1)
            weight, bias = (stored[f"{name}.{part}"] * spread for part in ("weight", "bias"))
            # Only the last norm's mean is stored: the others' are folded into the biases that follow.
            module.load_state_dict({"weight": weight, "bias": bias + stored.get(f"{name}.mean", 0)})
        elif isinstance(module, torch.nn.Linear):
            weight, bias = (stored[name] * stored.get(f"{name}.scale", 1)).T, stored[f"{name}.bias"]
            if not name.endswith("output.dense"):
                weight = weight / spread
            module.load_state_dict({"weight": weight, "bias": bias})

    ours, text = SentimentModel(folder), "laba bank naik tipis"
    ids = open_tokenizer(folder / "tokenizer.json", 128).encode(text).ids
    first = model(torch.tensor([ids])).logits.flatten(0, -2)[0]
    assert abs(first.numpy() - ours.logits([text])[0]).max() < 0.2, "not the same model"
    return model


def plain_export(folder: Path, scratch: Path, checkpoint: str | None = None) -> Path:
    """The same weights as PyTorch exports them: float32, with the inputs `input_ids` and `attention_mask`."""
    model = load_classifier(checkpoint)[0] if checkpoint else rebuild(folder)
    model.set_attn_implementation("eager")
    ids = torch.full((2, 9), 5)
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.onnx.export(model, (ids, torch.ones_like(ids)), dynamic_shapes=(axes, axes), verbose=False)
    plain = program.model_proto
    # The quantiser infers shapes again, and stumbles over those that the exporter wrote.
    plain.graph.ClearField("value_info")
    onnx.save(plain, scratch / "plain.onnx")
    return scratch / "plain.onnx"


def stock_int8(plain: Path) -> Callable[[Any, Any], object]:
    quantize_dynamic(plain, plain.with_name("stock.onnx"), weight_type=QuantType.QInt8)
    session = open_session(plain.with_name("stock.onnx"))
    return lambda ids, mask: session.run(None, {"input_ids": ids.numpy(), "attention_mask": mask.numpy()})


def classify_command(folder: Path, scratch: Path) -> Work:
    def work(texts: Sequence[str]) -> None:
        (scratch / "headlines.txt").write_text("\n".join(texts), encoding="utf-8")
        command = [sys.executable, "-m", "isyarat", "classify", scratch / "headlines.txt", "--model", folder]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        assert output.count(b"\n") == len(texts)

    return work


def measure(
    texts: Sequence[str], folder: Path = BUNDLED, repeats: int = 3, checkpoint: str | None = None, *, large: bool = True
) -> dict[str, list[float]]:
    """Each way's headlines for each CPU-second, once a repeat. Slow ways are timed on an even sample of the texts."""
    torch.set_num_threads(1)
    ours = SentimentModel(folder)
    peer = partial(batched, folder, ours.manifest.cleaning)
    with tempfile.TemporaryDirectory() as temporary, warnings.catch_warnings(action="ignore"):
        scratch = Path(temporary)
        ways: dict[str, tuple[Work, int]] = {
            COMMAND: (classify_command(folder, scratch), 1),
            "our inference": (ours.predict, 5),
            "our inference, 32 at a time": (
                lambda some: [ours.predict(some[i : i + BATCH]) for i in range(0, len(some), BATCH)],
                5,
            ),
            "same weights, stock int8": (peer(stock_int8(plain_export(folder, scratch, checkpoint))), 5),
            "same weights, PyTorch": (peer(load_classifier(checkpoint)[0] if checkpoint else rebuild(folder)), 10),
        }
        if large:
            vocabulary = open_tokenizer(folder / "tokenizer.json", 128).get_vocab_size()
            ways["BERT-large shape, PyTorch"] = peer(bert_large(vocabulary)), 105

        rates: dict[str, list[float]] = {name: [] for name in ways}
        # The command links and marks for itself. The rest are timed from there on.
        inputs = [marked(text) for text in texts] if ours.manifest.reads_subjects else texts
        for _ in range(repeats):
            for name, (work, step) in ways.items():
                sample, start = (texts if name == COMMAND else inputs)[::step], cpu_seconds()
                with torch.inference_mode():
                    work(sample)
                rates[name].append(len(sample) / (cpu_seconds() - start))
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("headlines", type=Path)
    parser.add_argument("--model", type=Path, default=BUNDLED)
    parser.add_argument("--checkpoint", help="the hub name or folder that --model was exported from")
    parser.add_argument("--count", type=int, default=10_000, help="headlines for our model; peers get fewer")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-large", action="store_true", help="leave out the BERT-large-shaped model")
    args = parser.parse_args()
    logging.disable(logging.WARNING)

    texts = list(itertools.islice(itertools.cycle(read_unlabelled(args.headlines)), args.count))
    rates = measure(texts, args.model, args.repeats, args.checkpoint, large=not args.no_large)
    slowest = min(map(statistics.median, rates.values()))
    Printer("table").write(
        {
            "way".ljust(32): name,
            "median": statistics.median(found),
            "lowest": min(found),
            "highest": max(found),
            "over slowest": statistics.median(found) / slowest,
        }
        for name, found in rates.items()
    )


if __name__ == "__main__":
    main()
