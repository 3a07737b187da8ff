"""Headlines for each CPU-second: our sentiment models beside the usual ways to run them, in one run on one thread.

    python -m benchmarks.sentiment HEADLINES [--model DIR --checkpoint DIR/pytorch]

With `--checkpoint`, the same weights are also timed in PyTorch and under ONNX Runtime's stock int8. Needs the train
extra.
"""

import argparse
import itertools
import logging
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import BertConfig, BertForSequenceClassification

from isyarat.cli.output import Printer
from isyarat.models.runtime import open_session
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning, clean
from isyarat.models.sentiment.model import open_tokenizer
from isyarat.models.training.sentiment.labelled import read_unlabelled
from isyarat.models.training.sentiment.pretrained import load_classifier

BATCH = 32
Work = Callable[[Sequence[str]], object]


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def batched(folder: Path, cleaning: Cleaning, run: Callable[[Any, Any], object]) -> Work:
    """Padded batches in order of arrival, cut by the same tokenizer as our model's."""
    tokenizer = open_tokenizer(folder / "tokenizer.json", 128)
    tokenizer.enable_padding()

    def work(texts: Sequence[str]) -> None:
        for start in range(0, len(texts), BATCH):
            batch = tokenizer.encode_batch([clean(text, cleaning) for text in texts[start : start + BATCH]])
            run(torch.tensor([one.ids for one in batch]), torch.tensor([one.attention_mask for one in batch]))

    return work


def bert_large(vocabulary: int = 30_522) -> Callable[[Any, Any], object]:
    """Random weights take as long as trained ones."""
    shape = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
    model = BertForSequenceClassification(BertConfig(vocab_size=vocabulary, num_labels=3, **shape)).eval()
    return lambda ids, mask: model(ids % vocabulary, mask)


def stock_int8(model: Any, scratch: Path) -> Callable[[Any, Any], object]:
    ids = torch.full((2, 9), 5)
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    model.set_attn_implementation("eager")
    program = torch.onnx.export(model, (ids, torch.ones_like(ids)), dynamic_shapes=(axes, axes), verbose=False)
    plain = program.model_proto
    # The quantiser infers shapes again, and stumbles over those that the exporter wrote.
    plain.graph.ClearField("value_info")
    onnx.save(plain, scratch / "plain.onnx")
    quantize_dynamic(scratch / "plain.onnx", scratch / "stock.onnx", weight_type=QuantType.QInt8)
    session = open_session(scratch / "stock.onnx")
    return lambda ids, mask: session.run(None, {"input_ids": ids.numpy(), "attention_mask": mask.numpy()})


def classify_command(folder: Path, scratch: Path) -> Work:
    def work(texts: Sequence[str]) -> None:
        (scratch / "headlines.txt").write_text("\n".join(texts), encoding="utf-8")
        command = [sys.executable, "-m", "isyarat", "classify", scratch / "headlines.txt", "--model", folder]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        assert output.count(b"\n") == len(texts)

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("headlines", type=Path)
    parser.add_argument("--model", type=Path, default=BUNDLED)
    parser.add_argument("--checkpoint", help="the hub name or folder that --model was exported from")
    parser.add_argument("--count", type=int, default=10_000, help="headlines for our model; peers get fewer")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-large", action="store_true", help="leave out the BERT-large-shaped model")
    args = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    texts = list(itertools.islice(itertools.cycle(read_unlabelled(args.headlines)), args.count))
    ours = SentimentModel(args.model)
    cleaning = ours.manifest.cleaning
    with tempfile.TemporaryDirectory() as scratch:
        # Each way, and one in how many headlines it is timed on.
        ways: dict[str, tuple[Work, int]] = {
            "isyarat classify, whole command": (classify_command(args.model, Path(scratch)), 1),
            "our inference": (ours.predict, 5),
            "our inference, 32 at a time": (
                lambda some: [ours.predict(some[i : i + BATCH]) for i in range(0, len(some), BATCH)],
                5,
            ),
        }
        if args.checkpoint:
            model, _ = load_classifier(args.checkpoint)
            ways["same weights, stock int8"] = batched(args.model, cleaning, stock_int8(model, Path(scratch))), 5
            model.set_attn_implementation("sdpa")
            ways["same weights, PyTorch"] = batched(args.model, cleaning, model), 10
        if not args.no_large:
            ways["BERT-large shape, PyTorch"] = batched(args.model, cleaning, bert_large()), 105

        rates: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(args.repeats):
            for name, (work, step) in ways.items():
                sample, start = texts[::step], cpu_seconds()
                work(sample)
                rates[name].append(len(sample) / (cpu_seconds() - start))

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
