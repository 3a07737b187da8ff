"""Users' headlines with labels in Indonesian or English, and which of them a model was trained on."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from isyarat.errors import IsyaratError
from isyarat.events import LABELS, MAX_TITLE, Label
from isyarat.models.sentiment.outputs import EVENTS
from isyarat.readers.dates import parse_date
from isyarat.readers.headlines import COLUMNS, TITLE_SPELLINGS
from isyarat.readers.streams import name_of
from isyarat.readers.tables import read_rows

# In a model folder: a hash of each training headline.
TRAINED_ON = "trained-on.txt"

_TEXT = (*TITLE_SPELLINGS, "sentence", "kalimat", "tweet")
_COLUMNS = {
    "title": _TEXT,
    "label": ("label", "sentimen", "sentiment", "kelas", "class", "polarity"),
    "date": COLUMNS["date"],
    "off_topic": ("off_topic", "off topic"),
    "companies": ("companies",),
}
_SPELLINGS: dict[Label, tuple[str, ...]] = {
    "negative": ("negative", "negatif", "neg", "bearish"),
    "neutral": ("neutral", "netral", "neu", "net"),
    "positive": ("positive", "positif", "pos", "bullish"),
}
_LABEL_OF = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
_ANSWERS = dict.fromkeys(("true", "yes", "ya", "benar", "1"), True) | dict.fromkeys(
    ("false", "no", "tidak", "salah", "0"), False
)
_COMPANY = re.compile(r"(\w+) *: *(\w+)(?: *: *(\w+))?[\s,;]*")


class Subject(NamedTuple):
    """What a headline says of one company. `event` is an index into `EVENTS`."""

    ticker: str
    label: int
    event: int | None = None


class Row(NamedTuple):
    """`label` is an index into `LABELS`. What a file leaves out is not known, and is neither taught nor scored."""

    text: str
    label: int
    date: datetime | None = None
    off_topic: bool | None = None
    subjects: tuple[Subject, ...] = ()


def identity(text: str) -> str:
    """Headlines that differ only in case, marks or numbers count as one."""
    return hashlib.sha256(re.sub(r"[\W\d_]+", "", text.casefold()).encode()).hexdigest()[:16]


def record_trained_on(folder: Path, rows: Sequence[Row], earlier: Path | None = None) -> None:
    """`earlier` is the model that this one went on from, whose rows it has therefore learnt too."""
    inherited = (earlier / TRAINED_ON).read_text().split() if earlier else []
    learnt = {*inherited, *(identity(row.text) for row in rows)}
    (folder / TRAINED_ON).write_text("".join(f"{one}\n" for one in sorted(learnt)))


def count_trained_on(folder: Path, rows: Sequence[Row]) -> int | None:
    """How many of the rows the model in this folder has learnt, or None if it keeps no record."""
    if not (folder / TRAINED_ON).exists():
        return None
    trained_on = set((folder / TRAINED_ON).read_text().split())
    return sum(identity(row.text) in trained_on for row in rows)


def label_named(name: str) -> Label | None:
    return _LABEL_OF.get(name.strip().casefold())


def read_labelled(path: Path, *, dated: bool = False, companies: bool = False) -> list[Row]:
    """With `companies`, the columns `companies` and `off_topic` are read too, where the file has them."""
    rows = []
    for row in read_rows(path, _COLUMNS, required=("title", "label", "date") if dated else ("title", "label")):
        values = row.values
        if not (text := values["title"]):
            raise row.error("the headline is empty")
        if len(text) > MAX_TITLE:
            raise row.error(f"the headline has over {MAX_TITLE:,} characters")
        try:
            date = parse_date(values["date"]) if dated and values["date"] else None
            row_label = _label(values["label"])
            more = (
                (_off_topic(values.get("off_topic", "")), parse_subjects(values.get("companies", "")))
                if companies
                else ()
            )
        except ValueError as error:
            raise row.error(error) from error
        rows.append(Row(text, row_label, date, *more))
    if not rows:
        raise IsyaratError(f"{name_of(path)} has no labelled rows")
    return rows


def parse_subjects(cell: str) -> tuple[Subject, ...]:
    """As in `BBRI:positive:earnings GOTO:negative`."""
    if rest := _COMPANY.sub("", cell):
        raise ValueError(f"cannot read {rest[:40]!r} in `companies`; write each as in BBRI:positive:earnings")
    subjects = []
    for ticker, label, event in _COMPANY.findall(cell):
        if event and event.lower() not in EVENTS:
            raise ValueError(f"{event[:40]!r} is not an event; write one of {', '.join(EVENTS)}")
        subjects.append(Subject(ticker.upper(), _label(label), EVENTS.index(event.lower()) if event else None))
    if len({subject.ticker for subject in subjects}) < len(subjects):
        raise ValueError("a ticker stands twice in `companies`; give each company one label")
    return tuple(subjects)


def _label(name: str) -> int:
    if not (label := label_named(name)):
        found = f"{name[:40]!r} is not a label" if name else "the label is empty"
        raise ValueError(f"{found}; write positif, netral or negatif, or positive, neutral or negative")
    return LABELS.index(label)


def _off_topic(cell: str) -> bool | None:
    if cell and cell.casefold() not in _ANSWERS:
        raise ValueError(f"`off_topic` is {cell[:40]!r}; write true or false")
    return _ANSWERS.get(cell.casefold())


def read_unlabelled(path: Path) -> list[str]:
    rows = read_rows(path, {"title": _TEXT}, required=("title",), plain="title")
    return [text for row in rows if (text := row.values["title"])]
