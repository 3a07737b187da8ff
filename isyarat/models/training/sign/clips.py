"""Labelled clips: a word being spelled, or a gesture that should write nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.models.sign.features import LETTERS, NO_LETTER_LABEL, Floats, is_hand, to_pixels
from isyarat.models.sign.words import capitals
from isyarat.models.training.sign.data import source_name, split_of
from isyarat.readers.landmarks import LandmarkRow

_UNTIMED_FPS = 30
_FLUENT_MS = 450


@dataclass(frozen=True)
class Clip:
    """`points` are in pixels, and NaN in a frame with no hand. `text` is empty where nothing is spelled.

    `shown` is each frame's letter, or "", if the file says.
    """

    name: str
    text: str
    times: NDArray[np.int64]
    points: Floats
    shown: NDArray[np.str_]
    source: str
    signer: str = ""
    split: str = "train"

    @property
    def seen(self) -> NDArray[np.bool_]:
        return is_hand(np.nan_to_num(self.points))

    @property
    def is_fluent(self) -> bool:
        return bool(self.times[-1] < _FLUENT_MS * len(self.text))

    def frames(self) -> list[HandFrame]:
        return [
            HandFrame(t, hand if seen else None, 1, 1)
            for t, hand, seen in zip(self.times.tolist(), self.points, self.seen, strict=True)
        ]

    def played(self, speed: float = 1, fps: float | None = None) -> Self:
        """The clip at another pace, as a camera with that frame rate would have filmed it."""
        times = np.rint(self.times / speed).astype(np.int64)
        # The slack keeps every frame of a clip that already has this rate, whose times are rounded.
        rows = np.unique((times + 2) * fps // 1000 if fps else times, return_index=True)[1]
        return replace(self, times=times[rows], points=self.points[rows], shown=self.shown[rows])


def gather_clips(path: Path, rows: Iterable[LandmarkRow], *, spelling: bool = True) -> list[Clip]:
    """A clip ends where `clip`, `label`, `source` or `signer` changes, or, with no `clip`, where the clock restarts."""
    runs = groupby(rows, lambda row: (row.clip, row.label, row.source, row.signer))
    clips = [_clip(path, take, spelling) for _, run in runs for take in _takes(path, list(run))]
    if not clips:
        raise IsyaratError(f"{path}: no frame was found in it")
    return clips


def are_clips(rows: Sequence[LandmarkRow]) -> bool:
    """Rows that name their clip, or that are timed and labelled with words, are no still letters."""
    timed = any(row.frame.t_ms for row in rows)
    return any(row.clip or (timed and len(spelled(row.label or "") or "") > 1) for row in rows)


def spelled(label: str) -> str | None:
    """The words of a label, as they are signed. None if it holds anything that has no letter."""
    words = capitals(label.replace("_", " "))
    return None if not words or re.search(r"\d", label) else "" if words == [NO_LETTER_LABEL] else " ".join(words)


def _takes(path: Path, rows: list[LandmarkRow]) -> Iterator[list[LandmarkRow]]:
    start = 0
    for place, (before, row) in enumerate(pairwise(rows), 1):
        if row.frame.t_ms < before.frame.t_ms:
            if row.clip or row.frame.t_ms > max(rows[start].frame.t_ms, before.frame.t_ms - 1_000):
                fall = f"`t_ms` falls from {before.frame.t_ms} to {row.frame.t_ms}"
                raise IsyaratError(f"{path}, line {row.line}: {fall}; sort each clip's rows by time")
            yield rows[start:place]
            start = place
    yield rows[start:]


def _clip(path: Path, rows: list[LandmarkRow], spelling: bool) -> Clip:
    first = rows[0]
    text = spelled(first.label or "") if spelling else ""
    if text is None:
        found = f"the label {first.label!r}" if first.label else "no label"
        where = f"{path}, line {first.line}" if first.line else path
        raise IsyaratError(f"{where}: found {found}; a clip's label is what it spells, or NONE")
    times = np.array([row.frame.t_ms for row in rows], np.int64)
    times = times - times[0] if times.any() else np.arange(len(rows)) * 1000 // _UNTIMED_FPS
    found_rows = [place for place, row in enumerate(rows) if row.frame.points is not None]
    points = np.full((len(rows), 21, 3), np.nan, np.float32)
    points[found_rows] = to_pixels([rows[place].frame for place in found_rows])
    # Where `letter` is the label's own column, it speaks of the clip and not of the frame.
    letters = [row.letter.upper() if row.letter and len(text) > 1 else "" for row in rows]
    return Clip(
        name=first.clip or first.label or path.name,
        text=text,
        times=times,
        points=points,
        shown=np.array([letter if letter in set(LETTERS) else "" for letter in letters], np.str_),
        source=source_name(first.source or path.name.partition(".")[0]),
        signer=source_name(first.signer or ""),
        split=split_of(path, first),
    )
