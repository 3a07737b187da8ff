"""Users' headlines with labels in Indonesian or English, and which of them a model was trained on."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from isyarat.errors import IsyaratError
from isyarat.events import LABELS, MAX_TITLE, Label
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
}
_SPELLINGS: dict[Label, tuple[str, ...]] = {
    "negative": ("negative", "negatif", "neg", "bearish"),
    "neutral": ("neutral", "netral", "neu", "net"),
    "positive": ("positive", "positif", "pos", "bullish"),
}
_LABEL_OF = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


class Row(NamedTuple):
    """`label` is an index into `LABELS`."""

    text: str
    label: int
    date: datetime | None = None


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


def read_labelled(path: Path, *, dated: bool = False) -> list[Row]:
    rows = []
    for row in read_rows(path, _COLUMNS, required=("title", "label", "date") if dated else ("title", "label")):
        text, name = row.values["title"], row.values["label"]
        if not text:
            raise row.error("the headline is empty")
        if len(text) > MAX_TITLE:
            raise row.error(f"the headline has over {MAX_TITLE:,} characters")
        if not (label := label_named(name)):
            found = f"{name[:40]!r} is not a label" if name else "the label is empty"
            raise row.error(f"{found}; write positif, netral or negatif, or positive, neutral or negative")
        try:
            date = parse_date(row.values["date"]) if dated and row.values["date"] else None
        except ValueError as error:
            raise row.error(error) from error
        rows.append(Row(text, LABELS.index(label), date))
    if not rows:
        raise IsyaratError(f"{name_of(path)} has no labelled rows")
    return rows


def read_unlabelled(path: Path) -> list[str]:
    rows = read_rows(path, {"title": _TEXT}, required=("title",), plain="title")
    return [text for row in rows if (text := row.values["title"])]
