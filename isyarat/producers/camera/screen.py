"""What `spell --show` puts in the window: the letter in view, and the text so far."""

import threading
from collections import deque
from collections.abc import Iterable

from isyarat.events import Clear, Event, Letter, Word
from isyarat.hands import HandFrame
from isyarat.models.sign import SignModel
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.takes import Take
from isyarat.producers.camera.window import Caption, Window

_LINGER_S = 2.0


class Screen:
    """Sets `stop` when the user quits."""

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

    def show(self, take: Take, sighting: Sighting) -> None:
        self._last = sighting
        key = self._window.show(sighting, self._caption(), live=take.is_camera)
        if take.photos and not sighting.frame.t_ms:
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
