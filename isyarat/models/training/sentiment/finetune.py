"""Fine-tuning an encoder on labelled headlines, from the split to a servable folder with its report."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.export.sentiment import export, require_vacant
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.marking import read_positions
from isyarat.models.training import report
from isyarat.models.training.sentiment import evaluate
from isyarat.models.training.sentiment.labelled import TRAINED_ON, record_trained_on
from isyarat.models.training.sentiment.loop import CHECKPOINT, Examples, fit
from isyarat.models.training.sentiment.pretrained import CLEANING_KEY, load_base, marker_ids, tokenise
from isyarat.models.training.sentiment.progress import progress
from isyarat.models.training.sentiment.recipe import Schedule
from isyarat.models.training.sentiment.splits import Split, jaccard
from isyarat.models.training.sentiment.task import Example, Task
from isyarat.models.training.sentiment.teachers import require_unseen

log = logging.getLogger(__name__)

REPORT = "report.json"
PYTORCH = "pytorch"


def train(split: Split, base: str, task: Task, schedule: Schedule, out: Path) -> dict[str, Any]:
    require_vacant(out)
    model, tokenizer, history = fine_tune(split, base, task, schedule, out)
    return publish(model, tokenizer, split, task, history, out, {"base": base, **asdict(schedule)})


def fine_tune(
    split: Split, base: str, task: Task, schedule: Schedule, out: Path
) -> tuple[Any, Any, list[dict[str, float]]]:
    model, tokenizer = load_unseen_base(base, split, task, schedule.seed)
    log.info("%s", ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in describe(split, tokenizer).items()))
    training, development = (
        tokenised(model, tokenizer, task.examples(rows), task) for rows in (split.train, split.development)
    )
    with progress("training") as advance:
        return model, tokenizer, fit(model, training, development, schedule, out, advance)


def load_unseen_base(base: str, split: Split, task: Task, seed: int) -> tuple[Any, Any]:
    if earlier := _earlier_model(base):
        require_unseen(earlier, split)
    if task.linker and not any(example.target[1:].any() for example in map(task.example, split.train)):
        raise IsyaratError("no training row labels a company that its headline names; add the column `companies`")
    return load_base(base, seed, companies=bool(task.linker))


def _earlier_model(base: str) -> Path | None:
    """The folder of one of our own runs, if the base is its checkpoint."""
    checkpoint = Path(base).absolute()
    return checkpoint.parent if checkpoint.is_dir() and (checkpoint.parent / TRAINED_ON).exists() else None


def tokenised(model: Any, tokenizer: Any, examples: Sequence[Example], task: Task) -> Examples:
    tokens, markers = tokenise(model, tokenizer, [each.text for each in examples], task.cleaning), marker_ids(model)
    # A long text loses its last subjects with its last tokens.
    targets = [each.target[: len(read_positions(ids, markers))] for each, ids in zip(examples, tokens, strict=True)]
    return Examples(tokens, targets)


def describe(split: Split, tokenizer: Any) -> dict[str, float]:
    """The paper's Jaccard figure counts IndoBERT's tokens, over all rows that are not test rows."""
    others = [*split.train, *split.development, *split.repeats]
    return {
        "training_rows": len(split.train),
        "development_rows": len(split.development),
        "test_rows": len(split.test),
        "repeats_of_test_rows_dropped": len(split.repeats),
        "jaccard_of_words": round(jaccard(others, split.test), 3),
        "jaccard_of_tokens": round(jaccard(others, split.test, tokenizer.tokenize), 3),
    }


def publish(
    model: Any,
    tokenizer: Any,
    split: Split,
    task: Task,
    history: list[dict[str, float]],
    out: Path,
    recipe: dict[str, Any],
) -> dict[str, Any]:
    """Export the model, and score what will be served. Only here are the test rows' labels read."""
    setattr(model.config, CLEANING_KEY, task.cleaning)
    model.save_pretrained(out / PYTORCH)
    tokenizer.save_pretrained(out / PYTORCH)
    record_trained_on(out, split.train, _earlier_model(recipe["base"]))
    export(model, tokenizer, out, labels=LABELS, cleaning=task.cleaning, calibration=task.examples(split.development))

    served = SentimentModel(out)
    development, test = (task.answers(served, rows) for rows in (split.development, split.test))
    result = {
        "model": served.name,
        "recipe": recipe,
        "split": describe(split, tokenizer),
        "history": history,
        "development": evaluate.figures(development, split.development),
        "test": evaluate.figures(test, split.test),
    }
    (out / REPORT).write_text(json.dumps(result, indent=2) + "\n")
    report.plot_curves(history, out / "curves.png", served.name)
    report.plot_confusion(evaluate.confusion(test, split.test), LABELS, out / "confusion.png", served.name)
    (out / CHECKPOINT).unlink()
    log.info("wrote %s; try it with `isyarat classify FILE --model %s`", served.name, out)
    return result
