"""Judging and calibrating a servable model on labelled rows. Nothing here needs PyTorch."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isyarat.events import LABELS, WIB
from isyarat.models.sentiment.model import to_probabilities
from isyarat.models.training import report
from isyarat.models.training.sentiment.labelled import Row

PERIODS: dict[str, Callable[[datetime], str]] = {
    "year": lambda date: f"{date:%Y}",
    "quarter": lambda date: f"{date:%Y}-Q{(date.month + 2) // 3}",
    "month": lambda date: f"{date:%Y-%m}",
}

_TEMPERATURES = np.geomspace(0.1, 10, 401)


def confusion(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> NDArray[np.int64]:
    return report.confusion([row.label for row in rows], probabilities.argmax(1), len(LABELS))


def figures(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> dict[str, Any]:
    scores = asdict(report.score(confusion(probabilities, rows)))
    scores["calibration_error"] = report.calibration_error(probabilities, [row.label for row in rows])
    return {name: round(value, 4) for name, value in scores.items()}


def by_label(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> list[dict[str, Any]]:
    matrix = confusion(probabilities, rows)
    precision, recall, f1 = (values.round(4).tolist() for values in report.per_label(matrix))
    return [
        {"label": label, "rows": int(matrix[i].sum()), "precision": precision[i], "recall": recall[i], "f1": f1[i]}
        | {f"called_{other}": int(count) for other, count in zip(LABELS, matrix[i], strict=True)}
        for i, label in enumerate(LABELS)
    ]


def by_period(probabilities: NDArray[np.float32], rows: Sequence[Row], period: str) -> list[dict[str, Any]]:
    places: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        places.setdefault(PERIODS[period](row.date.astimezone(WIB)) if row.date else "undated", []).append(place)
    return [
        {period: name, **figures(probabilities[found], [rows[place] for place in found])}
        for name, found in sorted(places.items())
    ]


def mistakes(probabilities: NDArray[np.float32], rows: Sequence[Row]) -> list[dict[str, Any]]:
    said, sure = probabilities.argmax(1), probabilities.max(1).astype(float).round(4).tolist()
    return [
        {"label": LABELS[rows[i].label], "predicted": LABELS[said[i]], "confidence": sure[i], "title": rows[i].text}
        for i in np.argsort(-probabilities.max(1), kind="stable")
        if said[i] != rows[i].label
    ]


def fit_temperature(logits: NDArray[np.float32], labels: Sequence[str], rows: Sequence[Row]) -> float:
    """The divisor of the logits that makes the true labels likeliest."""
    # Platt's smoothing: a few rows that are all right must not make the model certain.
    targets = (np.eye(len(LABELS))[[row.label for row in rows]] * len(rows) + 1) / (len(rows) + len(LABELS))

    def loss(temperature: float) -> float:
        return float(-(targets * np.log(to_probabilities(logits, labels, temperature) + 1e-300)).sum())

    return round(float(min(_TEMPERATURES, key=loss)), 4)
