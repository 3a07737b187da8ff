"""The paper's experiment: every learning rate on every split."""

import csv
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.sentiment.reader import Reading
from isyarat.models.training import report
from isyarat.models.training.sentiment import evaluate
from isyarat.models.training.sentiment.finetune import describe, fine_tune
from isyarat.models.training.sentiment.labelled import Row
from isyarat.models.training.sentiment.loop import CHECKPOINT, best_epoch, predict_logits
from isyarat.models.training.sentiment.pretrained import tokenise
from isyarat.models.training.sentiment.recipe import Schedule
from isyarat.models.training.sentiment.splits import Split, make_split
from isyarat.models.training.sentiment.task import Task

_MEASURES = ("accuracy", "precision", "recall", "f1")


def sweep(
    rows: Sequence[Row],
    test_shares: Sequence[float],
    learning_rates: Sequence[float],
    base: str,
    cleaning: Cleaning,
    schedule: Schedule,
    out: Path,
) -> Iterator[dict[str, Any]]:
    """Yield each run's line of the table as it ends. Runs that a former call finished are not repeated."""
    splits = {f"{100 - 100 * share:.3g}:{100 * share:.3g}": make_split(rows, None, share) for share in test_shares}
    table = []
    for ratio, split in splits.items():
        for rate in learning_rates:
            folder = out / f"{ratio.replace(':', '-')}_{rate:g}"
            figures = _run(split, base, cleaning, replace(schedule, learning_rate=rate), folder)
            table.append({"split": ratio, "learning_rate": f"{rate:g}", **figures})
            _write_tables(table, out)
            yield table[-1]


def _run(split: Split, base: str, cleaning: Cleaning, schedule: Schedule, folder: Path) -> dict[str, Any]:
    path = folder / "result.json"
    data = hashlib.sha256(repr(split).encode()).hexdigest()
    recipe = {"base": base, "cleaning": cleaning, "data": data, **asdict(schedule)}
    if path.exists():
        result = json.loads(path.read_text())
        if asdict(Schedule()) | result["recipe"] != recipe:
            raise IsyaratError(f"{folder} is from a sweep with other data or options; choose another --out")
        return dict(result["figures"])

    task = Task(cleaning)
    model, tokenizer, history = fine_tune(split, base, task, schedule, folder)
    tables = predict_logits(model, tokenise(model, tokenizer, [row.text for row in split.test], cleaning))
    matrix = evaluate.confusion([Reading([], table) for table in tables], split.test)
    scores, epoch = asdict(report.score(matrix)), best_epoch(history)
    described = describe(split, tokenizer)
    figures = {
        "jaccard": described["jaccard_of_tokens"],
        "epoch": epoch,
        "development_accuracy": round(history[epoch - 1]["development_accuracy"], 4),
        **{name: round(scores[name], 4) for name in _MEASURES},
    }
    report.plot_curves(history, folder / "curves.png", folder.name)
    report.plot_confusion(matrix, LABELS, folder / "confusion.png", folder.name)
    result = {"recipe": recipe, "split": described, "history": history, "figures": figures}
    path.with_suffix(".partial").write_text(json.dumps(result, indent=2) + "\n")
    path.with_suffix(".partial").replace(path)
    (folder / CHECKPOINT).unlink()
    return figures


def _write_tables(table: list[dict[str, Any]], out: Path) -> None:
    with (out / "results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)

    cells = {(line["split"], line["learning_rate"]): line for line in table}
    ratios, rates = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
    lines = []
    for measure in _MEASURES:
        lines += [f"| {measure.capitalize()}, % | {' | '.join(rates)} |", "| --- " * (len(rates) + 1) + "|"]
        for ratio in ratios:
            values = (f"{100 * cells[ratio, rate][measure]:.2f}" if (ratio, rate) in cells else "" for rate in rates)
            lines.append(f"| {ratio} | {' | '.join(values)} |")
        lines.append("")
    (out / "results.md").write_text("\n".join(lines))
