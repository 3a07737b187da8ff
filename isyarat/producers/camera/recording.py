"""Walking a signer through the alphabet, and saving their hands as a landmark file."""

import csv
import io
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.infra.landmark_files import COORDINATES, read_landmarks

NO_LETTER = "NONE"
HEADER = ",".join(("source", "label", "signer", "width", "height", *COORDINATES))
READY_MS = 2_000
# Neighbouring frames are near copies, and teach a model nothing more.
ROW_MS = 100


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


class Lesson:
    """For each label, a moment to form it and then its rows. Its clock runs only while a hand is in view."""

    def __init__(self, labels: Sequence[str], seconds: float, recording: Recording) -> None:
        self.labels, self._recording = labels, recording
        self._wanted = max(1, round(1000 * seconds / ROW_MS))
        self._saved: list[int] = []
        self._last_ms = self._hand_ms = self.step = 0
        self.rows: list[HandFrame] = []
        self.paused = False

    @property
    def label(self) -> str | None:
        """What to sign now; None at the end."""
        return self.labels[self.step] if self.step < len(self.labels) else None

    @property
    def ready(self) -> bool:
        return self._hand_ms >= READY_MS

    @property
    def progress(self) -> float:
        return len(self.rows) / self._wanted if self.ready else 1 - self._hand_ms / READY_MS

    def see(self, frame: HandFrame) -> None:
        passed, self._last_ms = min(frame.t_ms - self._last_ms, 2 * ROW_MS), frame.t_ms
        if self.paused or self.label is None:
            return
        if frame.points is None:
            # A hand that was lowered needs time to form the letter again. One that flickered does not.
            self._hand_ms = max(0, min(self._hand_ms, READY_MS) - 2 * passed)
            return
        self._hand_ms += passed
        if self.ready and (not self.rows or frame.t_ms // ROW_MS > self.rows[-1].t_ms // ROW_MS):
            self.rows.append(frame)
        if len(self.rows) == self._wanted:
            self._recording.add(self.label, self.rows)
            self._saved.append(self.step)
            self._begin(self.step + 1)

    def pause(self) -> None:
        self.paused = not self.paused
        self._begin(self.step)

    def skip(self) -> None:
        self._begin(self.step + 1)

    def back(self) -> None:
        """Sign the letter before this one again, in place of what was saved for it."""
        step = max(0, self.step - 1)
        if self._saved and self._saved[-1] == step:
            self._saved.pop()
            self._recording.take_back()
        self._begin(step)

    def _begin(self, step: int) -> None:
        self.step, self._hand_ms, self.rows = step, 0, []
