"""Landmark files: a table with one hand in each row, as `x0,y0,z0,…,z20`."""

import math
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame, pause
from isyarat.readers.rows import Row, is_blank
from isyarat.readers.streams import name_of
from isyarat.readers.tables import read_rows

COORDINATES = tuple(f"{axis}{point}" for point in range(21) for axis in "xyz")
# The names of the splits, in lower case, in a `split` column or as folders of photos.
SPLITS = {
    **dict.fromkeys(("train", "training", "latih"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev", "validasi"), "validation"),
    **dict.fromkeys(("test", "testing", "uji", "tes"), "test"),
}

_COLUMNS = {name: (name,) for name in COORDINATES} | {
    "width": ("width", "lebar"),
    "height": ("height", "tinggi"),
    "t_ms": ("t_ms",),
    "label": ("label", "letter", "huruf", "class"),
    "source": ("source",),
    "split": ("split",),
    "signer": ("signer",),
    "clip": ("clip", "klip"),
    "letter": ("letter",),
}
_REQUIRED = [name for name in COORDINATES if name[0] != "z"]
_NO_DEPTH = dict.fromkeys(COORDINATES[2::3], "0")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
# Both lie within what a `landmarks` record can carry.
_MAX_COORDINATE = 100_000
_MAX_T_MS = 4e12
_coordinates = itemgetter(*COORDINATES)


class LandmarkRow(NamedTuple):
    """A hand and what its file says of it. The frame's `t_ms` is 0 where the file has none.

    In a clip, `label` is what the whole clip spells, and `letter` what this frame shows.
    """

    frame: HandFrame
    label: str | None
    source: str | None
    split: str | None
    signer: str | None
    line: int
    clip: str | None = None
    letter: str | None = None


def read_landmarks(path: Path) -> Iterator[LandmarkRow]:
    """Every row by itself. An unknown z is 0, and a picture of unknown size is taken to be square."""
    for row in _rows(path):
        cells = (row.values.get(name, "") for name in ("source", "split", "signer", "clip", "letter"))
        source, split, signer, clip, letter = (None if is_blank(cell) else cell for cell in cells)
        # As a label, `none` is a class.
        yield LandmarkRow(_frame(row), row.values.get("label") or None, source, split, signer, row.line, clip, letter)


def read_sequence(path: Path) -> Iterator[HandFrame]:
    """The rows as one camera's frames, whose `t_ms` never falls.

    Where the file's clock starts again, a new take begins. It follows the one before, after a pause that ends a word.
    """
    first, shift = 0, 0
    last: HandFrame | None = None
    for row in _rows(path):
        frame, text = _frame(row), row.values.get("t_ms", "")
        if "t_ms" not in row.values:
            raise IsyaratError(
                f"{name_of(path)} has no `t_ms` column to time its rows; add one, or use `spell --frames`"
            )
        if is_blank(text):
            raise row.error("`t_ms` is blank")
        if last is None:
            first = frame.t_ms
        elif frame.t_ms < (before := last.t_ms - shift):
            if _GROUPED.fullmatch(text):
                raise row.error(f"`t_ms` is {text} after {before}; write it with no thousands separator")
            if before == first or frame.t_ms > max(first, before - 1_000):
                raise row.error(f"`t_ms` falls from {before} to {frame.t_ms}; sort the rows by time")
            gap = pause(last)
            yield from gap[:-1]
            first, shift = frame.t_ms, gap[-1].t_ms - frame.t_ms
        last = frame._replace(t_ms=frame.t_ms + shift)
        yield last


def _rows(path: Path) -> Iterator[Row]:
    """`1,120` may be about 1 or over a thousand. It is read by the decimal mark that the coordinates use."""
    decimal_mark = None
    for row in read_rows(path, _COLUMNS, _REQUIRED):
        if not decimal_mark and (found := re.search("[.,]", "".join(_coordinates(_NO_DEPTH | row.values)))):
            decimal_mark = found[0]
        for name in ("t_ms", "width", "height"):
            if grouped := _GROUPED.fullmatch(row.values.get(name, "")):
                if decimal_mark and decimal_mark != grouped[1]:
                    row.values[name] = grouped[0].replace(grouped[1], "")
                elif not decimal_mark and _points(row) is not None:
                    raise row.error(f"`{name}` is {grouped[0]}, which reads two ways; write it as a whole number")
        yield row


def _frame(row: Row) -> HandFrame:
    t_ms, width, height = (_number(row, name) for name in ("t_ms", "width", "height"))
    if t_ms is not None and not 0 <= t_ms < _MAX_T_MS:
        raise row.error(f"`t_ms` is {row.values['t_ms']}, which is no time in milliseconds")
    if width is None and height is None:
        width = height = 1.0
    elif not width or not height or not (0.01 <= min(width, height) <= max(width, height) <= 100_000):
        raise row.error("`width` and `height` must both be the picture's size in pixels, or both be blank")
    elif not 0.1 <= width / height <= 10:
        raise row.error(f"no picture is {width:g} by {height:g}; write sizes with no thousands separator")
    return HandFrame(round(t_ms or 0), _points(row), width, height)


def _points(row: Row) -> NDArray[np.float32] | None:
    try:
        points = np.array(list(map(float, _coordinates(_NO_DEPTH | row.values))))
    except ValueError:
        points = np.array([_number(row, name) for name in COORDINATES], dtype=float)
    if not np.abs(points).max() < _MAX_COORDINATE:
        blank = np.isnan(points)
        if blank[0::3].all() and blank[1::3].all():
            return None
        points[2::3][blank[2::3]] = 0
        if (wrong := np.flatnonzero(~(np.abs(points) < _MAX_COORDINATE))).size:
            name = COORDINATES[wrong[0]]
            problem = "is blank, but the rest of the hand is not" if blank[wrong[0]] else "is too large for a landmark"
            raise row.error(f"`{name}` {problem}")
    # Many collectors write zeros where they saw no hand.
    return points.astype(np.float32).reshape(21, 3) if points.any() else None


def _number(row: Row, name: str) -> float | None:
    text = row.values.get(name, "")
    if is_blank(text):
        return None
    try:
        number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise row.error(f"`{name}` is {text[:40]!r}, which is not a plain number")
    return number
