"""What `spell --show` and `record` put in the window, and what their keys do."""

import threading
from collections import deque
from collections.abc import Iterable
from contextlib import closing

from isyarat.events import Clear, Event, Letter, Word
from isyarat.hands import HandFrame
from isyarat.models.sign import SignModel, average_poses
from isyarat.models.sign.features import NO_LETTER_LABEL
from isyarat.producers.camera.clips import Clip
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.recording_session import RecordingSession
from isyarat.producers.camera.window import Caption, Window

_LINGER_S = 2.0


class SpellingScreen:
    """The letter in view, and the text so far. Sets `stop` when the user quits."""

    def __init__(self, model: SignModel, stop: threading.Event) -> None:
        self._model, self._stop = model, stop
        self._window = Window()
        self._words: deque[str] = deque(maxlen=30)
        self._raw = ""
        self._last = Sighting(HandFrame(0, None, 4, 3))

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Letter):
                self._raw = event.raw
            elif isinstance(event, Word):
                self._words.append(event.word)
                self._raw = ""
            elif isinstance(event, Clear) and event.reason == "idle":
                self._words.clear()

    def show(self, clip: Clip, sighting: Sighting) -> None:
        self._last = sighting
        key = self._window.show(sighting, self._caption(), live=clip.is_camera)
        if clip.photos and not sighting.frame.t_ms:
            key = key or self._window.wait(0.5)
        if key == "c":
            self._words.clear()
        elif key == "q":
            self._stop.set()

    def linger(self) -> None:
        """Leave time to read the last word of a recording."""
        if not self._stop.is_set():
            self._window.show(self._last, self._caption(), live=False)
            self._window.wait(_LINGER_S)

    def close(self) -> None:
        self._window.close()

    def _caption(self) -> Caption:
        ((letter, confidence),) = self._model.read([self._last.frame])
        text = " ".join([*self._words, self._raw and f"{self._raw}_"])
        state = "No hand in view.   " if self._last.frame.points is None else ""
        return Caption(letter or "", text, f"{state}C clears, Q quits", confidence if letter else 0)


def show_session(session: RecordingSession, sightings: Iterable[Sighting], *, live: bool) -> None:
    """What to sign, with a pose to copy, until the sightings end or the user quits."""
    poses = average_poses()
    keys = {" ": session.pause, "b": session.back, "s": session.skip}
    with closing(Window()) as window:
        for sighting in sightings:
            label, text = session.label or "", session.prompt
            if session.paused:
                text = "Paused"
            elif sighting.frame.points is None:
                text = "Raise one hand"
            elif session.ready and label != NO_LETTER_LABEL:
                text = "Recording: turn it a little"
            hint = f"{session.step + 1} of {len(session.labels)}.   Space pauses, B goes back, S skips, Q quits"
            caption = Caption(
                "-" if label == NO_LETTER_LABEL else label, text, hint, session.progress, poses.get(label)
            )
            key = window.show(sighting, caption, live=live)
            if key == "q":
                return
            if key in keys:
                keys[key]()
