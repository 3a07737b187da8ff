"""The landmark file that `record` writes."""

import csv
import io
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.readers.landmarks import COORDINATES, read_landmarks

HEADER = ",".join(("source", "label", "signer", "width", "height", *COORDINATES))


class Recording:
    """A landmark file that grows by whole letters, so that a sitting which breaks off keeps what it had."""

    def __init__(self, path: Path, source: str, signer: str | None) -> None:
        self._path, self._source = path, source
        self._sizes: list[int] = []
        self.letters: list[tuple[str, int]] = []
        if not path.absolute().parent.is_dir():
            raise IsyaratError(f"{path.parent}: no such folder")
        before = path.read_bytes() if path.exists() else b""
        if before and before.removeprefix(b"\xef\xbb\xbf").splitlines()[0] != HEADER.encode():
            raise IsyaratError(f"{path} exists, and its columns are not those of a recording; name another file")
        taken = {row.signer for row in read_landmarks(path)} if before else set()
        self.signer = signer or next(name for n in count(1) if (name := f"signer-{n}") not in taken)
        self._opening = "" if before.endswith(b"\n") else "\n" if before else f"{HEADER}\n"

    def add(self, label: str, frames: Sequence[HandFrame]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [self._source, label, self.signer, frame.width, frame.height, *(f"{n:.5f}" for n in frame.points.flat)]
            for frame in frames
            if frame.points is not None
        )
        with self._path.open("ab") as file:
            self._sizes.append(file.tell())
            file.write((("" if self.letters else self._opening) + text.getvalue()).encode())
        self.letters.append((label, len(frames)))

    def take_back(self) -> None:
        """Remove the letter that was added last."""
        with self._path.open("ab") as file:
            file.truncate(self._sizes.pop())
        self.letters.pop()
