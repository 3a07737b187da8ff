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
from isyarat.models.sentiment.model import to_probabilities
from isyarat.models.training.sentiment.labelled import count_trained_on
from isyarat.models.training.sentiment.progress import progress
from isyarat.models.training.sentiment.splits import Split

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
    teachers: Sequence[SentimentModel], split: Split, texts: Sequence[str], cache: Path
) -> tuple[NDArray[np.float32], dict[str, Any]]:
    """The blend's logits for the texts, and a record of the blend."""
    held = len(split.development)
    texts = [*(row.text for row in split.development), *texts]
    opinions = [*(_ask(teacher, texts, cache) for teacher in teachers), _ask_linear_model(split, texts)]
    logits = np.log(np.maximum(np.stack(opinions), _LEAST_PROBABILITY))
    truth = np.array([row.label for row in split.development])
    weights = fit_weights(logits[:, :held], truth)
    blend = np.tensordot(weights, logits, 1).astype(np.float32)

    names = [*(teacher.name for teacher in teachers), "tf-idf", "blend"]
    record = {
        name: {
            "weight": round(weight, 3),
            "development_accuracy": round(float((z[:held].argmax(1) == truth).mean()), 4),
        }
        for name, weight, z in zip(names, [*weights.tolist(), 1.0], [*logits, blend], strict=True)
    }
    log.info("teachers: %s", json.dumps(record))
    return blend[held:], record


def fit_weights(logits: NDArray[np.floating[Any]], truth: NDArray[np.intp]) -> NDArray[np.float64]:
    """A weight for each teacher, none below zero, that makes the true labels likeliest."""
    even = np.full(len(logits), 1 / len(logits))
    weights, targets = even, np.eye(len(LABELS))[truth]
    for _ in range(2_000):
        errors = to_probabilities(np.tensordot(weights, logits, 1), LABELS, 1) - targets
        # The pull toward even weights matters only where there are few rows to go by.
        slope = ((logits * errors).sum((1, 2)) + 5 * (weights - even)) / (len(truth) + 5)
        weights = np.maximum(weights - 0.05 * slope, 0)
    return weights


def _ask(teacher: SentimentModel, texts: Sequence[str], cache: Path) -> NDArray[np.float32]:
    """Answers are kept chunk by chunk, so an interrupted run does not ask again."""
    cache.mkdir(parents=True, exist_ok=True)
    answers = []
    with progress(f"asking {teacher.name}") as advance:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            path = cache / f"{hashlib.sha256(repr((teacher.manifest.digest, chunk)).encode()).hexdigest()[:24]}.npy"
            if not path.exists():
                np.save(cache / "partial.npy", teacher.predict(chunk))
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
