"""Judging a model's readings of labelled rows. Nothing here needs PyTorch."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.events import EVENT_KINDS, LABELS, WIB
from isyarat.models.sentiment.outputs import EVENT, LABEL, TOPIC, Table
from isyarat.models.sentiment.reader import Reading
from isyarat.models.training import report
from isyarat.models.training.sentiment.labelled import Row, Subject

PERIODS: dict[str, Callable[[datetime], str]] = {
    "year": lambda date: f"{date:%Y}",
    "quarter": lambda date: f"{date:%Y}-Q{(date.month + 2) // 3}",
    "month": lambda date: f"{date:%Y-%m}",
}

Line = dict[str, Any]


class _Answer(NamedTuple):
    """The model's row for a labelled company that was linked."""

    title: str
    truth: Subject
    shares: Table


def confusion(readings: Sequence[Reading], rows: Sequence[Row]) -> NDArray[np.int64]:
    return report.confusion([row.label for row in rows], _tones(readings).argmax(1), len(LABELS))


def figures(readings: Sequence[Reading], rows: Sequence[Row]) -> Line:
    """The tone's figures, and those of whatever else the rows have labels for."""
    scores = asdict(report.score(confusion(readings, rows)))
    scores["calibration_error"] = report.calibration_error(_tones(readings), [row.label for row in rows])
    if answers := _answers(readings, rows):
        shares, truth = np.array([each.shares[LABEL] for each in answers]), [each.truth.label for each in answers]
        steps_off = np.abs(shares.argmax(1) - truth)
        scores |= {
            "companies": len(answers),
            "companies_linked": len(answers) / sum(len(row.subjects) for row in rows),
            "company_accuracy": float(np.mean(steps_off == 0)),
            "company_opposite": float(np.mean(steps_off == 2)),
            "company_calibration_error": report.calibration_error(shares, truth),
        }
    if (events := _event_confusion(answers)).any():
        scores["event_accuracy"] = report.score(events).accuracy
    pairs = zip(readings, rows, strict=True)
    if topics := [(row.off_topic, each.table[0, TOPIC].argmax()) for each, row in pairs if row.off_topic is not None]:
        true, said = np.array(topics).T
        precision, recall, _ = report.per_label(report.confusion(true, said, 2))
        scores |= {"off_topic_precision": float(precision[1]), "off_topic_recall": float(recall[1])}
    return {name: round(value, 4) for name, value in scores.items()}


def by_label(readings: Sequence[Reading], rows: Sequence[Row]) -> list[Line]:
    matrix = confusion(readings, rows)
    return [
        line | {f"called_{other}": int(count) for other, count in zip(LABELS, called, strict=True)}
        for line, called in zip(_per_class("label", LABELS, matrix), matrix, strict=True)
    ]


def by_event(readings: Sequence[Reading], rows: Sequence[Row]) -> list[Line]:
    if not (matrix := _event_confusion(_answers(readings, rows))).any():
        raise IsyaratError("no row gives the event of a company that it names; add the column `companies`")
    return _per_class("event", EVENT_KINDS, matrix)


def by_period(readings: Sequence[Reading], rows: Sequence[Row], period: str) -> list[Line]:
    places: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        places.setdefault(PERIODS[period](row.date.astimezone(WIB)) if row.date else "undated", []).append(place)
    lines = [
        {period: name, **figures([readings[place] for place in found], [rows[place] for place in found])}
        for name, found in sorted(places.items())
    ]
    # Every line has the same columns, though one period may have no labelled company.
    blank = dict.fromkeys(name for line in lines for name in line)
    return [blank | line for line in lines]


def mistakes(readings: Sequence[Reading], rows: Sequence[Row]) -> list[Line]:
    """Surest first. A line with a `ticker` is about that company's label or event."""
    answers = _answers(readings, rows)
    cases = [(row.text, "", LABELS, row.label, tone) for row, tone in zip(rows, _tones(readings), strict=True)]
    cases += [(title, truth.ticker, LABELS, truth.label, shares[LABEL]) for title, truth, shares in answers]
    lines = [
        {"label": names[true], "predicted": names[said], "confidence": round(float(shares.max()), 4), "title": title}
        | ({"ticker": ticker} if answers else {})
        for title, ticker, names, true, shares in cases
        if (said := int(shares.argmax())) != true
    ]
    lines += [
        {"label": EVENT_KINDS[true], "predicted": EVENT_KINDS[said], "confidence": round(float(shares[EVENT].max()), 4)}
        | {"title": title, "ticker": truth.ticker}
        for title, truth, shares in answers
        if truth.event is not None and (true := _kind(truth.event)) != (said := _kind(shares[EVENT].argmax()))
    ]
    return sorted(lines, key=lambda line: -line["confidence"])


def _tones(readings: Sequence[Reading]) -> Table:
    return np.array([reading.table[0, LABEL] for reading in readings])


def _answers(readings: Sequence[Reading], rows: Sequence[Row]) -> list[_Answer]:
    return [
        _Answer(row.text, truth, shares)
        for reading, row in zip(readings, rows, strict=True)
        for link, shares in zip(reading.subjects, reading.table[1:], strict=True)
        for truth in row.subjects
        if truth.ticker == link.ticker
    ]


def _kind(event: int | np.intp) -> int:
    """As results name it: a company in passing is `other`."""
    return int(event) if event < len(EVENT_KINDS) else EVENT_KINDS.index("other")


def _event_confusion(answers: Sequence[_Answer]) -> NDArray[np.int64]:
    pairs = [
        (_kind(truth.event), _kind(shares[EVENT].argmax())) for _, truth, shares in answers if truth.event is not None
    ]
    return report.confusion([true for true, _ in pairs], [said for _, said in pairs], len(EVENT_KINDS))


def _per_class(column: str, names: Sequence[str], matrix: NDArray[np.int64]) -> list[Line]:
    precision, recall, f1 = (values.round(4).tolist() for values in report.per_label(matrix))
    return [
        {column: name, "rows": int(matrix[i].sum()), "precision": precision[i], "recall": recall[i], "f1": f1[i]}
        for i, name in enumerate(names)
    ]
