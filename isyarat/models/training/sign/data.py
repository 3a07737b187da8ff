"""Labelled hands, as arrays."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CLASSES, Floats, is_hand, to_pixels
from isyarat.readers.landmarks import SPLITS, LandmarkRow


@dataclass(frozen=True)
class Hands:
    """`points` are in pixels and `labels` index CLASSES. Rows of one source are never split to judge a model."""

    points: Floats
    labels: NDArray[np.int64]
    sources: NDArray[np.str_]
    splits: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def held_out(self) -> NDArray[np.bool_]:
        """The rows that their own file marks for validation or testing."""
        return np.isin(self.splits, ["validation", "test"])

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


def join(parts: Iterable[Hands]) -> Hands:
    parts = list(parts)
    return Hands(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Hands)))


def source_name(text: str) -> str:
    """One signer under two spellings would be on both sides when a source is left out."""
    return unicodedata.normalize("NFKC", text).casefold().strip(" .")


def gather(path: Path, rows: Iterable[LandmarkRow]) -> Hands:
    """The rows that show a hand. A row with no source takes its signer for one, or else the file's name."""
    kept = [row for row in rows if row.frame.points is not None]
    hands = Hands(
        to_pixels([row.frame for row in kept]),
        np.array([_label(path, row) for row in kept], np.int64),
        np.array([source_name(row.source or row.signer or path.stem) for row in kept], np.str_),
        np.array([split_of(path, row) for row in kept], np.str_),
    )
    hands = hands[is_hand(hands.points)]
    if not len(hands):
        raise IsyaratError(f"{path}: no hand was found in it")
    return hands


def _label(path: Path, row: LandmarkRow) -> int:
    label = (row.label or "").strip().upper()
    if label not in CLASSES:
        found = f"the label {row.label!r}" if label else "no label"
        raise IsyaratError(f"{path}, line {row.line}: found {found}; a label is a letter from A to Z, or NONE")
    return CLASSES.index(label)


def split_of(path: Path, row: LandmarkRow) -> str:
    """An unknown name may mark rows that are meant for testing, so it is never taken for training."""
    split = SPLITS.get((row.split or "train").lower())
    if split is None:
        raise IsyaratError(f"{path}, line {row.line}: the split {row.split!r} is not train, validation, test or blank")
    return split
