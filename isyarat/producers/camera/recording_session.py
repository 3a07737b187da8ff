"""Walking a signer through the alphabet."""

from collections.abc import Sequence

from isyarat.hands import HandFrame
from isyarat.models.sign.features import NO_LETTER_LABEL
from isyarat.producers.camera.recording import Recording

READY_MS = 2_000
# Neighbouring frames are near copies, and teach a model nothing more.
ROW_MS = 100

_PROMPTS = {
    "J": "Hold the end of J",
    "Z": "Hold the shape of Z",
    NO_LETTER_LABEL: "Show no letter: wave, relax",
}


class RecordingSession:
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
    def prompt(self) -> str:
        return _PROMPTS.get(self.label or "", f"Sign {self.label} and hold it")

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
