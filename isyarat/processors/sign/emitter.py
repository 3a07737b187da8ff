"""The events of the `signs` topic, with their ids and visits."""

from typing import Any, Literal

from isyarat.events import Clear, Edit, Event, Letter, Word, derive_id, from_ms
from isyarat.models.sign.features import LETTERS, NO_LETTER
from isyarat.models.sign.spelling import raw_letters
from isyarat.processors.sign.state import Camera, Reading

# How many of a visit's words can still be edited.
_WORDS = 64


class Emitter:
    """Writes the events of one camera, at one time on the broker."""

    __slots__ = ("_name", "_out", "_sample", "at", "camera")

    def __init__(self, name: str, camera: Camera, at: int, out: list[Event]) -> None:
        self._name, self.camera, self.at, self._out, self._sample = name, camera, at, out, camera.sample

    def letters(self, reading: Reading, t: int) -> None:
        """Announce the letters that have not been announced yet."""
        while reading.told < len(reading.signs):
            sign = reading.signs[reading.told]
            reading.told += 1
            if sign.letter != NO_LETTER:
                letter, raw = LETTERS[sign.letter], raw_letters(reading.signs[: reading.told])
                self._out.append(Letter(**self._next("letter", t), letter=letter, confidence=sign.chance, raw=raw))

    def word(self, t: int, raw: str, word: str, alternatives: list[str]) -> None:
        event = Word(**self._next("word", t), raw=raw, word=word, alternatives=alternatives)
        self.camera.words = [*self.camera.words[1 - _WORDS :], event.id]
        self._out.append(event)

    def edit(self, word_id: str, word: str | None) -> None:
        self._out.append(Edit(**self._next("edit", self.camera.t), word_id=word_id, word=word))

    def clear(self, reason: Literal["visitor", "idle"], t: int) -> None:
        camera = self.camera
        self._out.append(Clear(**self._next("clear", t), reason=reason))
        camera.visit, camera.words = None, []

    def _next(self, kind: str, t: int) -> dict[str, Any]:
        camera = self.camera
        if camera.visit is None:
            camera.visit, camera.active_at = derive_id(self._name, camera.run, t, camera.told), self.at
        # One frame may settle two letters, and a clock that was set back gives a time twice.
        camera.told += 1
        return {
            "id": derive_id(self._name, camera.visit, kind, t, camera.told),
            "camera": self._name,
            "sample": self._sample,
            "visit": camera.visit,
            "t_ms": max(t, 0),
            "at": from_ms(self.at),
        }
