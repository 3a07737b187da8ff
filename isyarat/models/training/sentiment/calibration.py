"""Fitting a model's confidence to labelled rows that it has not seen."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from isyarat.events import LABELS
from isyarat.models.sentiment.folder import Manifest
from isyarat.models.sentiment.outputs import LABEL, Table, to_probabilities
from isyarat.models.training.sentiment.task import Example

_TEMPERATURES = np.geomspace(0.1, 10, 401)


def calibrated(manifest: Manifest, logits: Sequence[Table], examples: Sequence[Example]) -> Manifest:
    """Subjects share the headlines' temperature unless some of them are labelled."""
    found = np.concatenate(logits)[:, : len(manifest.labels)]
    wanted = np.concatenate([each.target[: len(table), LABEL] for each, table in zip(examples, logits, strict=True)])
    whole = np.concatenate([np.arange(len(table)) == 0 for table in logits])
    tone = _fit_temperature(found[whole], wanted[whole], manifest.labels)
    known = ~whole & wanted.any(1)
    subjects = _fit_temperature(found[known], wanted[known], manifest.labels) if known.any() else tone
    return replace(manifest, temperature=tone, subject_temperature=subjects)


def _fit_temperature(logits: Table, truth: Table, labels: Sequence[str]) -> float:
    """The divisor of the logits that makes the true labels likeliest."""
    # Platt's smoothing: a few rows that are all right must not make the model certain.
    targets = (truth * len(truth) + 1) / (len(truth) + len(LABELS))

    def loss(temperature: float) -> float:
        return float(-(targets * np.log(to_probabilities(logits / temperature, labels) + 1e-300)).sum())

    return round(float(min(_TEMPERATURES, key=loss)), 4)
