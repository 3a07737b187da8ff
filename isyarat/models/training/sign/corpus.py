"""A corpus: a TOML file that says what each landmark file holds, and which signers are kept for testing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CLASSES
from isyarat.models.training.sign.clips import Clip, gather_clips
from isyarat.models.training.sign.data import Hands, gather, join, source_name
from isyarat.readers.landmarks import LandmarkRow, read_landmarks

BUNDLED_CORPUS = Path(__file__).with_name("corpus.toml")

Letters = Annotated[str, Meta(pattern="^[A-Z]*$")]


class Table(Struct, forbid_unknown_fields=True):
    """`without` are letters that its signers make wrongly, and `foreign` those that they make as another alphabet does.

    Only the sequence model learns foreign letters. `test` and `validation` name signers, or take all.
    """

    files: list[str]
    holds: Literal["letters", "words", "gestures"] = "letters"
    source: str | None = None
    aspect: Annotated[float, Meta(ge=0.1, le=10)] = 1.0
    without: Letters = ""
    foreign: Letters = ""
    joined: bool = True
    test: list[str] | bool = False
    validation: list[str] | bool = False


class _Listing(Struct, forbid_unknown_fields=True):
    tables: list[Table]


@dataclass(frozen=True)
class Corpus:
    """`stills` are for the CNN-SVM, and `poses` are joined into words for the sequence model.

    `without` and `foreign` are those of the clips' sources.
    """

    stills: Hands
    poses: Hands
    clips: list[Clip]
    without: dict[str, str] = field(default_factory=dict)
    foreign: dict[str, str] = field(default_factory=dict)


def read_corpus(path: Path, folder: Path) -> Corpus:
    """The files that `path` lists, which lie under `folder`."""
    try:
        tables = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_Listing).tables
    except OSError as error:
        raise IsyaratError(f"{path}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise IsyaratError(f"{path}: {error}") from error
    stills, poses, clips, without, foreign = [], [], [], {}, {}
    for table in tables:
        for file in (folder / name for name in table.files):
            if table.holds == "letters":
                hands = gather(file, _rows(file, table))
                letters = np.array(CLASSES)[hands.labels]
                stills.append(hands[~np.isin(letters, list(table.without + table.foreign))])
                poses.append(hands[~np.isin(letters, list(table.without)) & table.joined])
                continue
            for clip in gather_clips(file, _rows(file, table), spelling=table.holds == "words"):
                without[clip.source], foreign[clip.source] = table.without, table.foreign
                clips.append(clip)
    if not stills:
        raise IsyaratError(f"{path}: no table holds letters, and the CNN-SVM learns from those")
    return Corpus(join(stills), join(poses), clips, without, foreign)


def _rows(file: Path, table: Table) -> Iterator[LandmarkRow]:
    """The corpus decides the split: a source's own one often has the same signers on both sides."""
    rows = list(read_landmarks(file))
    splits: dict[str, str] = {}
    signers = {source_name(row.signer or "") for row in rows}
    for split, chosen in (("validation", table.validation), ("test", table.test)):
        named = set(map(source_name, chosen)) if isinstance(chosen, list) else signers if chosen else set()
        if named - signers:
            raise IsyaratError(f"{file} has no signer {min(named - signers)!r} to keep for {split}")
        splits |= dict.fromkeys(named, split)
    for row in rows:
        unsized = row.frame.width == row.frame.height == 1
        yield row._replace(
            frame=row.frame._replace(width=table.aspect) if unsized else row.frame,
            source=table.source or row.source,
            split=splits.get(source_name(row.signer or "")),
        )
