"""The sign stage: it keeps each camera's clock, word and visit, and tells what was read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from isyarat.events import Clear, Command, Edit, Event, Landmarks, Letter, Tick, Word, derive_id, from_ms, to_ms
from isyarat.infra.settings.sign import SignSettings
from isyarat.models.sign.features import LETTERS, NO_LETTER
from isyarat.models.sign.spelling import Speller, chance_of
from isyarat.processors.sign.samples import Classify, Samples
from isyarat.processors.sign.state import Behind, Camera, Reading, Sample, SignState, Slot
from isyarat.processors.sign.voting import ABSENT_MS, settled, vote_fixed, vote_windows
from isyarat.processors.stage import Batch

# Votes are taken about 15 times a second, which is enough to follow a Z.
READ_MS = 60
VANISHED_MS = 3_000
EXPIRED_MS = 600_000
MAX_SIGNS = 40
# Repeats come in a burst. Frames that keep coming from behind for this long are from a clock that was set back.
_BEHIND_MS = 2_000
_LONGEST_FRAME_MS = 130
# A hand that rests in view, showing no letter, closes the word after this many gaps.
_RESTING_GAPS = 2.5
_WORDS, _COMMANDS, _RUNS = 64, 16, 4


class SignStage:
    state_type = SignState

    def __init__(self, classify: Classify, speller: Speller, settings: SignSettings) -> None:
        self._classify, self._speller, self._correct = classify, speller, settings.correct_words
        self._gap_ms, self._idle_ms = round(1000 * settings.word_gap_seconds), round(1000 * settings.idle_seconds)
        self._fixed = settings.vote == "fixed"
        self._vote: Callable[[Reading, Sample], None] = (
            partial(vote_fixed, window=round(1000 * settings.fixed_seconds))
            if self._fixed
            else partial(vote_windows, windows=sorted(round(1000 * window) for window in settings.windows_seconds))
        )

    def step(self, batches: Sequence[Batch[Landmarks | Command | Tick, SignState]]) -> list[Event]:
        records = [event for batch in batches for event, _ in batch.records if isinstance(event, Landmarks)]
        samples, row = Samples(records, self._classify), 0
        out: list[Event] = []
        for received, state in batches:
            for event, at in received:
                if isinstance(event, Tick):
                    self._on_tick(state, at, out)
                elif isinstance(event, Landmarks):
                    camera = state.cameras.get(event.camera) or state.cameras.setdefault(event.camera, Camera(at))
                    row = self._on_frames(_Teller(event.camera, camera, at, out), event, samples, row)
                elif event.camera in state.cameras:
                    self._on_command(_Teller(event.camera, state.cameras[event.camera], at, out), event)
        return out

    def deadline(self, state: SignState) -> int | None:
        return min(map(self._due, state.cameras.values()), default=None)

    def _due(self, camera: Camera) -> int:
        if camera.reading:
            return camera.heard_at + VANISHED_MS + self._gap_ms
        return camera.active_at + self._idle_ms if camera.visit else camera.heard_at + EXPIRED_MS

    def _on_tick(self, state: SignState, at: int, out: list[Event]) -> None:
        for name, camera in list(state.cameras.items()):
            while name in state.cameras and self._due(camera) <= at:
                if camera.reading:
                    self._stop_reading(_Teller(name, camera, at, out), camera.t)
                elif camera.visit:
                    _Teller(name, camera, at, out).clear("idle")
                else:
                    del state.cameras[name]

    def _on_frames(self, teller: "_Teller", record: Landmarks, samples: Samples, row: int) -> int:
        """Returns the row of the next record's first hand."""
        camera = teller.camera
        if not self._keep_time(teller, record):
            return row + sum(frame.hand is not None for frame in record.frames)
        camera.heard_at, camera.sample = teller.at, record.sample
        for frame in record.frames:
            t = frame.t_ms
            if t > camera.t:
                camera.t = t
                reading = camera.reading
                since = t - reading.hand_t if reading else READ_MS
                if reading and since >= min(ABSENT_MS, self._gap_ms):
                    self._on_absence(teller, reading, since)
                if frame.hand and since >= READ_MS:
                    self._on_hand(teller, samples.get(row, t, min(since, _LONGEST_FRAME_MS)))
            row += frame.hand is not None
        if record.end:
            self._stop_reading(teller, camera.t)
        elif camera.visit and teller.at - camera.active_at >= self._idle_ms and not teller.has_word():
            teller.clear("idle")
        return row

    def _keep_time(self, teller: "_Teller", record: Landmarks) -> bool:
        """Follow the camera's clock through restarts. False for a record that is repeated or overtaken."""
        camera, run = teller.camera, to_ms(record.started_at)
        t = record.frames[-1].t_ms if record.frames else None
        if run in camera.earlier_runs or (run == camera.run and t is not None and t <= camera.t):
            behind = camera.behind
            if t is None:
                return False
            if behind is None or t <= behind.t or teller.at - behind.last_at > _BEHIND_MS:
                behind = camera.behind = Behind(teller.at, teller.at, t)
            behind.last_at, behind.t = teller.at, t
            if teller.at - behind.first_at <= _BEHIND_MS:
                return False
        elif run == camera.run:
            camera.behind = None
            return True
        self._stop_reading(teller, camera.t)
        camera.earlier_runs = [other for other in (*camera.earlier_runs, camera.run) if other != run][-_RUNS:]
        camera.run, camera.t, camera.behind = run, -1, None
        return True

    def _on_hand(self, teller: "_Teller", sample: Sample) -> None:
        camera = teller.camera
        reading = camera.reading
        if reading is None:
            reading = camera.reading = Reading(sign_t=sample.t)
        reading.hand_t = sample.t
        signs = len(reading.slots)
        self._vote(reading, sample)
        if sample.letter != NO_LETTER and (sample.steady or self._fixed or len(reading.slots) > signs):
            reading.sign_t, camera.active_at = sample.t, teller.at
        if len(reading.slots) > reading.told:
            teller.letters(reading, len(reading.slots) if self._fixed else settled(reading, sample.t), sample.t)
        if reading.slots and (
            len(reading.slots) >= MAX_SIGNS or sample.t - reading.sign_t >= _RESTING_GAPS * self._gap_ms
        ):
            self._close_word(teller, reading, sample.t)

    def _on_absence(self, teller: "_Teller", reading: Reading, absent_ms: int) -> None:
        if absent_ms >= self._gap_ms:
            self._stop_reading(teller, reading.hand_t + self._gap_ms)
        else:
            teller.letters(reading, len(reading.slots), teller.camera.t)
            reading.recent, reading.hold, reading.trail = [], None, None

    def _stop_reading(self, teller: "_Teller", t: int) -> None:
        if teller.camera.reading:
            self._close_word(teller, teller.camera.reading, t)
            teller.camera.reading = None

    def _close_word(self, teller: "_Teller", reading: Reading, t: int) -> None:
        teller.letters(reading, len(reading.slots), t)
        if raw := _raw(reading.slots):
            ranked = self._speller.rank(reading.slots)
            word = ranked[0] if self._correct else raw
            teller.word(t, raw, word, [other for other in ranked if other != word])
        reading.slots, reading.told = [], 0

    def _on_command(self, teller: "_Teller", command: Command) -> None:
        camera = teller.camera
        if command.id:
            if (key := derive_id(command.id)) in camera.commands:
                return
            camera.commands = [*camera.commands[1 - _COMMANDS :], key]
        if camera.visit is None:
            return
        camera.active_at = teller.at
        if command.action == "clear":
            teller.clear("visitor")
            if camera.reading:
                camera.reading.slots, camera.reading.told = [], 0
            return
        if command.action == "delete" and command.word_id is None and camera.reading:
            self._close_word(teller, camera.reading, camera.t)
        word_id = command.word_id or (camera.words[-1] if camera.words else "")
        if word_id not in camera.words:
            return
        if command.action == "delete":
            camera.words.remove(word_id)
            teller.edit(word_id, None)
        elif command.word and command.word.strip():
            teller.edit(word_id, command.word.strip())


class _Teller:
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
                confidence, raw = chance_of(slot.costs, slot.letter), _raw(reading.slots[: reading.told])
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


def _raw(slots: Sequence[Slot]) -> str:
    return "".join([LETTERS[slot.letter] for slot in slots if slot.letter != NO_LETTER])
