"""What a student learns from: servable models and a linear one, blended as the development rows favour."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import market
from isyarat.models.sentiment.marking import Marked
from isyarat.models.sentiment.outputs import LABEL, Table, split_rows, to_probabilities
from isyarat.models.sentiment.reader import read_marked
from isyarat.models.training.sentiment.labelled import count_trained_on
from isyarat.models.training.sentiment.progress import progress
from isyarat.models.training.sentiment.splits import Split
from isyarat.models.training.sentiment.task import Task

log = logging.getLogger(__name__)

_CHUNK = 2_000
_LEAST_PROBABILITY = 1e-6


def require_unseen(teacher: Path, split: Split) -> None:
    """A teacher that has learnt the held-out rows would pass them on, and the student's scores would be false."""
    seen = count_trained_on(teacher, [*split.development, *split.test])
    if seen is None:
        log.warning("%s keeps no record of its training rows; scores hold only if it saw no held-out row", teacher)
    elif seen:
        raise IsyaratError(
            f"{teacher} was trained on {seen} of the rows held out here; "
            "give the same DATA, and the same --test or --test-share, as when you trained it"
        )


def blended_logits(
    teachers: Sequence[SentimentModel], split: Split, task: Task, texts: Sequence[str], cache: Path
) -> tuple[list[Table], dict[str, Any]]:
    """The blend's logits for the texts, in the rows of `SentimentModel.read`, and a record of the blend.

    All teachers have a say in the tone. The rest is the mean of those that read subjects.
    """
    held = len(split.development)
    texts = [*(row.text for row in split.development), *texts]
    marked = [task.mark(text) for text in texts]
    sizes = np.array([1 + len(each.subjects) for each in marked])
    whole = np.cumsum(sizes) - sizes
    tones, readings = [], []
    for teacher in teachers:
        if teacher.manifest.reads_subjects:
            readings.append(_ask(teacher, marked, cache))
            tones.append(readings[-1][whole, LABEL])
        else:
            tones.append(_ask(teacher, [Marked(text, []) for text in texts], cache))
    logits = _log(np.stack([*tones, _ask_linear_model(split, texts)]))
    truth = np.array([row.label for row in split.development])
    weights = fit_weights(logits[:, :held], truth)
    tone = np.tensordot(weights, logits, 1)
    blend = _log(np.stack(readings)).mean(0) if task.linker else np.empty_like(logits[0])
    blend[whole, LABEL] = tone

    names = [*(teacher.name for teacher in teachers), "tf-idf", "blend"]
    record = {
        name: {
            "weight": round(weight, 3),
            "development_accuracy": round(float((z[:held].argmax(1) == truth).mean()), 4),
        }
        for name, weight, z in zip(names, [*weights.tolist(), 1.0], [*logits, tone], strict=True)
    }
    log.info("teachers: %s", json.dumps(record))
    return split_rows(blend, sizes)[held:], record


def fit_weights(logits: NDArray[np.floating[Any]], truth: NDArray[np.intp]) -> NDArray[np.float64]:
    """A weight for each teacher, none below zero, that makes the true labels likeliest."""
    even = np.full(len(logits), 1 / len(logits))
    weights, targets = even, np.eye(len(LABELS))[truth]
    for _ in range(2_000):
        errors = to_probabilities(np.tensordot(weights, logits, 1)) - targets
        # The pull toward even weights matters only where there are few rows to go by.
        slope = ((logits * errors).sum((1, 2)) + 5 * (weights - even)) / (len(truth) + 5)
        weights = np.maximum(weights - 0.05 * slope, 0)
    return weights


def _log(probabilities: Table) -> Table:
    logits: Table = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return logits


def _ask(teacher: SentimentModel, texts: Sequence[Marked], cache: Path) -> Table:
    """Answers are kept chunk by chunk, so an interrupted run does not ask again."""
    cache.mkdir(parents=True, exist_ok=True)
    answers = []
    with progress(f"asking {teacher.name}") as advance:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            path = cache / f"{hashlib.sha256(repr((teacher.manifest.digest, chunk)).encode()).hexdigest()[:24]}.npy"
            if not path.exists():
                np.save(cache / "partial.npy", np.concatenate([each.table for each in read_marked(teacher, chunk)]))
                (cache / "partial.npy").replace(path)
                advance(start + len(chunk), len(texts))
            answers.append(np.load(path))
    return np.concatenate(answers)


def _ask_linear_model(split: Split, texts: Sequence[str]) -> NDArray[np.float32]:
    """Weaker than an encoder, but wrong on other headlines, so it lifts the blend."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    model = make_pipeline(make_union(words, characters), LogisticRegression(C=10, max_iter=500))
    model.fit([market(row.text) for row in split.train], [row.label for row in split.train])
    chunks = ([market(text) for text in texts[start : start + _CHUNK]] for start in range(0, len(texts), _CHUNK))
    return np.concatenate([model.predict_proba(chunk) for chunk in chunks]).astype(np.float32)
