"""Figures that judge a sign model. A letter that is rejected counts as wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from isyarat.events import Event, Word
from isyarat.models.sign.features import CLASSES, MOVING, NO_LETTER, Floats
from isyarat.models.training import report
from isyarat.models.training.sign.clips import Clip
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


def by_clip(clips: Sequence[Clip], events: Sequence[Sequence[Event]]) -> list[Line]:
    """What each clip spells, what was read, and how many letters would have to change for the two to agree."""
    lines = []
    for clip, own in zip(clips, events, strict=True):
        words = [event for event in own if isinstance(event, Word)]
        raw, word = " ".join(word.raw for word in words), " ".join(word.word for word in words)
        errors = edit_distance(clip.text.replace(" ", ""), raw.replace(" ", ""))
        source = f"{clip.source} {clip.signer}".strip()
        lines.append(
            {"source": source, "clip": clip.name, "text": clip.text, "raw": raw, "word": word, "errors": errors}
        )
    return lines


def clip_figures(lines: Sequence[Line]) -> Line:
    """Of lines from `by_clip`. Letters count before the dictionary. `wrote_*` are of clips that spell nothing."""
    spelled, written = [line for line in lines if line["text"]], [line["errors"] for line in lines if not line["text"]]
    letters = sum(len(line["text"].replace(" ", "")) for line in spelled)
    shares = {
        "letters_right": (max(letters - sum(line["errors"] for line in spelled), 0), letters),
        "words_right": (sum(line["word"] == line["text"] for line in spelled), len(spelled)),
        "wrote_any": (sum(count > 0 for count in written), len(written)),
        "wrote_two": (sum(count > 1 for count in written), len(written)),
    }
    rounded = {name: round(part / whole, 4) if whole else None for name, (part, whole) in shares.items()}
    return {"clips": len(lines), "letters": letters, **rounded}


def clips_by_source(lines: Sequence[Line]) -> list[Line]:
    """A line for each source and signer and, if there are several, one for all their clips together."""
    groups = {name: [line for line in lines if line["source"] == name] for name in sorted({x["source"] for x in lines})}
    pooled = [("all", lines)] if len(groups) > 1 else []
    return [{"source": name} | clip_figures(own) for name, own in [*groups.items(), *pooled]]


def edit_distance(wanted: str, got: str) -> int:
    row = list(range(len(got) + 1))
    for letter in wanted:
        above, row = row, [row[0] + 1]
        for place, other in enumerate(got):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (letter != other)))
    return row[-1]
