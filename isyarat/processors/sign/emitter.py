"""The events of the `signs` topic, with their ids and visits."""

from typing import Any, Literal

from isyarat.events import Clear, Edit, Event, Letter, Word, derive_id, from_ms
from isyarat.models.sign.features import LETTERS, NO_LETTER
from isyarat.models.sign.spelling import chance_of, raw_letters
from isyarat.processors.sign.state import Camera, Reading

# How many of a visit's words can still be edited.
_WORDS = 64


class Emitter:
    """Writes the events of one camera, at one time on the broker."""

    __slots__ = ("_name", "_out", "at", "camera")

    def __init__(self, name: str, camera: Camera, at: int, out: list[Event]) -> None:
        self._name, self.camera, self.at, self._out = name, camera, at, out

    def has_word(self) -> bool:
        return self.camera.reading is not None and self.camera.reading.told > 0

    def letters(self, reading: Reading, count: int, t: int) -> None:
        """Announce the first `count` slots, as far as that has not been done."""
        while reading.told < count:
            slot = reading.slots[reading.told]
            reading.told += 1
            if slot.letter != NO_LETTER:
                confidence, raw = chance_of(slot.costs, slot.letter), raw_letters(reading.slots[: reading.told])
                self._out.append(
                    Letter(**self._next("letter", t), letter=LETTERS[slot.letter], confidence=confidence, raw=raw)
                )

    def word(self, t: int, raw: str, word: str, alternatives: list[str]) -> None:
        event = Word(**self._next("word", t), raw=raw, word=word, alternatives=alternatives)
        self.camera.words = [*self.camera.words[1 - _WORDS :], event.id]
        self._out.append(event)

    def edit(self, word_id: str, word: str | None) -> None:
        self._out.append(Edit(**self._next("edit", self.camera.t), word_id=word_id, word=word))

    def clear(self, reason: Literal["visitor", "idle"]) -> None:
        camera = self.camera
        self._out.append(Clear(**self._next("clear", camera.t), reason=reason))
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
            "sample": camera.sample,
            "visit": camera.visit,
            "t_ms": max(t, 0),
            "at": from_ms(self.at),
        }
