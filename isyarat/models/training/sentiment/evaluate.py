"""Judging and calibrating a servable model on labelled rows. Nothing here needs PyTorch."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isyarat.events import LABELS
from isyarat.models.sentiment.model import to_probabilities
from isyarat.models.training import report
from isyarat.models.training.sentiment.labelled import Row

_TEMPERATURES = np.geomspace(0.1, 10, 401)


def confusion(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> NDArray[np.int64]:
    return report.confusion([row.label for row in rows], probabilities.argmax(1), len(LABELS))


def figures(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> dict[str, Any]:
    scores = asdict(report.score(confusion(probabilities, rows)))
    scores["calibration_error"] = report.calibration_error(probabilities, [row.label for row in rows])
    return {name: round(value, 4) for name, value in scores.items()}


def fit_temperature(logits: NDArray[np.float32], labels: Sequence[str], rows: Sequence[Row]) -> float:
    """The divisor of the logits that makes the true labels likeliest."""
    # Platt's smoothing: a few rows that are all right must not make the model certain.
    targets = (np.eye(len(LABELS))[[row.label for row in rows]] * len(rows) + 1) / (len(rows) + len(LABELS))

    def loss(temperature: float) -> float:
        return float(-(targets * np.log(to_probabilities(logits, labels, temperature) + 1e-300)).sum())

    return round(float(min(_TEMPERATURES, key=loss)), 4)
