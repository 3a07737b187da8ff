"""Figures and plots that judge a classifier. Labels are given as indices into a list of names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isyarat.errors import needs_extra

CALIBRATION_BINS = 10
_Z_95 = 1.959964


@dataclass(frozen=True)
class Scores:
    """Precision, recall and F1 are plain means over the labels that occur. Accuracy lies in `low` to `high` at 95%."""

    rows: int
    accuracy: float
    low: float
    high: float
    precision: float
    recall: float
    f1: float


def confusion(truth: ArrayLike, predicted: ArrayLike, classes: int) -> NDArray[np.int64]:
    """A row for each true label, a column for each predicted one."""
    matrix = np.zeros((classes, classes), np.int64)
    np.add.at(matrix, (np.asarray(truth, np.intp), np.asarray(predicted, np.intp)), 1)
    return matrix


def per_label(matrix: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Precision, recall and F1 of each label; 0 where there is nothing to divide by."""
    right, said, true = np.diag(matrix), matrix.sum(0), matrix.sum(1)
    return right / np.maximum(said, 1), right / np.maximum(true, 1), 2 * right / np.maximum(said + true, 1)


def score(matrix: NDArray[np.int64]) -> Scores:
    rows, right = int(matrix.sum()), int(np.trace(matrix))
    occurs = matrix.sum(0) + matrix.sum(1) > 0
    precision, recall, f1 = (float(values[occurs].mean()) for values in per_label(matrix))
    return Scores(rows, right / rows, *wilson_interval(right, rows), precision, recall, f1)


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    """The 95% interval of a share. It stays sound near 0, near 1 and on few rows."""
    middle = right + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(right * (rows - right) / rows + _Z_95**2 / 4)
    return max(0.0, (middle - spread) / (rows + _Z_95**2)), min(1.0, (middle + spread) / (rows + _Z_95**2))


def calibration_error(probabilities: NDArray[np.floating[Any]], truth: ArrayLike) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over ten equal bins of confidence."""
    confidence = probabilities.max(1)
    gaps = confidence - (probabilities.argmax(1) == np.asarray(truth))
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(gaps))


def plot_curves(history: Sequence[Mapping[str, float]], path: Path, title: str = "") -> None:
    """One entry an epoch, with keys such as `train_loss` and `development_accuracy`: a panel for each last word."""
    measures = list(dict.fromkeys(key.rpartition("_")[2] for key in history[0]))
    figure = _figure(4.5 * len(measures), 3.6, title)
    for axes, measure in zip(figure.subplots(1, len(measures), squeeze=False)[0], measures, strict=True):
        for key in (key for key in history[0] if key.rpartition("_")[2] == measure):
            values = [epoch[key] for epoch in history]
            name = key.rpartition("_")[0] or key
            axes.plot(range(1, len(values) + 1), values, marker="o" if len(values) <= 30 else "", label=name)
        axes.set(xlabel="epoch", ylabel=measure)
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)


def plot_confusion(matrix: NDArray[np.int64], names: Sequence[str], path: Path, title: str = "") -> None:
    side = max(4.5, 0.36 * len(names))
    figure = _figure(side, side, title)
    axes = figure.subplots()
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true")
    size = 11 if len(names) < 10 else 7
    for row, column in np.argwhere(matrix):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, matrix[row, column], ha="center", va="center", color=colour, fontsize=size)
    figure.savefig(path)


def _figure(width: float, height: float, title: str) -> Any:
    with needs_extra("train"):
        from matplotlib.figure import Figure

    figure = Figure((width, height), dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure
