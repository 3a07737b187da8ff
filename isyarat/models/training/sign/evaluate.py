"""Figures that judge a sign model. A letter that is rejected counts as wrong."""

from typing import Any

import numpy as np

from isyarat.models.sign.features import CLASSES, MOVING, NO_LETTER, Floats
from isyarat.models.training import report
from isyarat.models.training.sign.data import Hands

Line = dict[str, Any]


def figures(probabilities: Floats, hands: Hands) -> Line:
    """`accuracy` is of the rows that show a letter, `still` leaves out J and Z, and `rejected` is of non-letters."""
    right, letters = probabilities.argmax(axis=1) == hands.labels, hands.labels != NO_LETTER
    parts = {"accuracy": letters, "still": letters & ~np.isin(hands.labels, MOVING), "rejected": ~letters}
    shares = {part: round(float(right[rows].mean()), 4) if rows.any() else None for part, rows in parts.items()}
    miscalibration = round(report.calibration_error(probabilities, hands.labels), 4)
    return {"rows": len(hands), **shares, "calibration_error": miscalibration}


def by_source(probabilities: Floats, hands: Hands) -> list[Line]:
    """A line for each source and, if there are several, their plain mean."""
    lines = [
        {"source": source} | figures(probabilities[hands.sources == source], hands[hands.sources == source])
        for source in np.unique(hands.sources).tolist()
    ]
    if len(lines) > 1:
        mean: Line = {"source": "mean", "rows": len(hands)}
        for column in list(lines[0])[2:]:
            known = [line[column] for line in lines if line[column] is not None]
            mean[column] = round(sum(known) / len(known), 4) if known else None
        lines.append(mean)
    return lines


def by_letter(probabilities: Floats, hands: Hands) -> list[Line]:
    matrix = report.confusion(hands.labels, probabilities.argmax(axis=1), len(CLASSES))
    precision, recall, f1 = (values.round(4).tolist() for values in report.per_label(matrix))
    mistakes = matrix - np.diag(np.diag(matrix))
    return [
        {
            "letter": CLASSES[label],
            "rows": int(matrix[label].sum()),
            "precision": precision[label],
            "recall": recall[label],
            "f1": f1[label],
            "taken_for": CLASSES[mistakes[label].argmax()] if mistakes[label].any() else None,
        }
        for label in np.unique(hands.labels)
    ]
