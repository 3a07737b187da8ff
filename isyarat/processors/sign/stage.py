"""The sign stage: it keeps each camera's clock, word and visit, and tells what was read."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from isyarat.events import Command, Event, Frame, Landmarks, Tick, derive_id, to_ms
from isyarat.models.sign.features import NO_LETTER
from isyarat.models.sign.spelling import Speller, raw_letters
from isyarat.processors.sign.emitter import Emitter
from isyarat.processors.sign.samples import Classify, measure
from isyarat.processors.sign.state import Behind, Camera, Reading, Sample, SignState
from isyarat.processors.sign.voting import ABSENT_MS, settled, vote_fixed, vote_windows
from isyarat.processors.stage import Batch
from isyarat.settings.sign import SignSettings

# Votes are taken about 15 times a second, which is enough to follow a Z.
VOTE_MS = 60
VANISHED_MS = 3_000
EXPIRED_MS = 600_000
MAX_SIGNS = 40
# Repeats come in a burst. Frames that keep coming from behind for this long are from a clock that was set back.
_BEHIND_MS = 2_000
_LONGEST_FRAME_MS = 130
# A hand that rests in view, showing no letter, closes the word after this many gaps.
_RESTING_GAPS = 2.5
# How many ids of commands, and earlier runs of a camera, are remembered so that their repeats are known.
_COMMANDS, _RUNS = 16, 4

_Batch = Batch[Landmarks | Command | Tick, SignState]


class SignStage:
    state_type = SignState

    def __init__(self, classify: Classify, speller: Speller, settings: SignSettings) -> None:
        self._classify, self._speller, self._correct = classify, speller, settings.correct_words
        self._gap_ms, self._idle_ms = round(1000 * settings.word_gap_seconds), round(1000 * settings.idle_seconds)
        self._absent_ms = min(ABSENT_MS, self._gap_ms)
        self._fixed = settings.vote == "fixed"
        self._vote: Callable[[Reading, Sample], None] = (
            partial(vote_fixed, window=round(1000 * settings.fixed_seconds))
            if self._fixed
            else partial(vote_windows, windows=sorted(round(1000 * window) for window in settings.windows_seconds))
        )

    def step(self, batches: Sequence[_Batch]) -> list[Event]:
        likely = list(_likely_votes(batches))
        measured = iter(measure([vote for vote in likely if vote], self._classify))
        samples = iter([vote and next(measured) for vote in likely])
        out: list[Event] = []
        for received, state in batches:
            for event, at in received:
                if isinstance(event, Tick):
                    self._on_tick(state, at, out)
                elif isinstance(event, Landmarks):
                    camera = state.cameras.get(event.camera) or state.cameras.setdefault(event.camera, Camera(at))
                    own = list(islice(samples, len(event.frames)))
                    self._on_frames(Emitter(event.camera, camera, at, out), event, own)
                elif event.camera in state.cameras:
                    self._on_command(Emitter(event.camera, state.cameras[event.camera], at, out), event)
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
                    self._stop_reading(Emitter(name, camera, at, out), camera.t)
                elif camera.visit:
                    Emitter(name, camera, at, out).clear("idle")
                else:
                    del state.cameras[name]

    def _on_frames(self, emitter: Emitter, record: Landmarks, samples: list[Sample | None]) -> None:
        camera = emitter.camera
        if not self._keep_time(emitter, record):
            return
        camera.heard_at, camera.sample = emitter.at, record.sample
        for frame, foreseen in zip(record.frames, samples, strict=True):
            if frame.t_ms <= camera.t:
                continue
            camera.t, reading = frame.t_ms, camera.reading
            since = frame.t_ms - reading.hand_t if reading else VOTE_MS
            if reading and since >= self._absent_ms:
                self._on_absence(emitter, reading, since)
            if frame.hand and since >= VOTE_MS:
                sample = foreseen or measure([(record, frame)], self._classify)[0]
                sample.ms = min(since, _LONGEST_FRAME_MS)
                self._on_hand(emitter, sample)
        if record.end:
            self._stop_reading(emitter, camera.t)
        elif camera.visit and emitter.at - camera.active_at >= self._idle_ms and not emitter.has_word():
            emitter.clear("idle")

    def _keep_time(self, emitter: Emitter, record: Landmarks) -> bool:
        """Follow the camera's clock through restarts. False for a record that is repeated or overtaken."""
        camera, run = emitter.camera, to_ms(record.started_at)
        t = record.frames[-1].t_ms if record.frames else None
        if run in camera.earlier_runs or (run == camera.run and t is not None and t <= camera.t):
            behind = camera.behind
            if t is None:
                return False
            if behind is None or t <= behind.t or emitter.at - behind.last_at > _BEHIND_MS:
                behind = camera.behind = Behind(emitter.at, emitter.at, t)
            behind.last_at, behind.t = emitter.at, t
            if emitter.at - behind.first_at <= _BEHIND_MS:
                return False
        elif run == camera.run:
            camera.behind = None
            return True
        self._stop_reading(emitter, camera.t)
        camera.earlier_runs = [other for other in (*camera.earlier_runs, camera.run) if other != run][-_RUNS:]
        camera.run, camera.t, camera.behind = run, -1, None
        return True

    def _on_hand(self, emitter: Emitter, sample: Sample) -> None:
        camera = emitter.camera
        reading = camera.reading
        if reading is None:
            reading = camera.reading = Reading(sign_t=sample.t)
        reading.hand_t = sample.t
        signs = len(reading.slots)
        self._vote(reading, sample)
        if sample.letter != NO_LETTER and (sample.steady or self._fixed or len(reading.slots) > signs):
            reading.sign_t, camera.active_at = sample.t, emitter.at
        if len(reading.slots) > reading.told:
            emitter.letters(reading, len(reading.slots) if self._fixed else settled(reading, sample.t), sample.t)
        if reading.slots and (
            len(reading.slots) >= MAX_SIGNS or sample.t - reading.sign_t >= _RESTING_GAPS * self._gap_ms
        ):
            self._close_word(emitter, reading, sample.t)

    def _on_absence(self, emitter: Emitter, reading: Reading, absent_ms: int) -> None:
        if absent_ms >= self._gap_ms:
            self._stop_reading(emitter, reading.hand_t + self._gap_ms)
        else:
            emitter.letters(reading, len(reading.slots), emitter.camera.t)
            reading.recent, reading.hold, reading.trail = [], None, None

    def _stop_reading(self, emitter: Emitter, t: int) -> None:
        if emitter.camera.reading:
            self._close_word(emitter, emitter.camera.reading, t)
            emitter.camera.reading = None

    def _close_word(self, emitter: Emitter, reading: Reading, t: int) -> None:
        emitter.letters(reading, len(reading.slots), t)
        if raw := raw_letters(reading.slots):
            ranked = self._speller.rank(reading.slots)
            word = ranked[0] if self._correct else raw
            emitter.word(t, raw, word, [other for other in ranked if other != word])
        reading.slots, reading.told = [], 0

    def _on_command(self, emitter: Emitter, command: Command) -> None:
        camera = emitter.camera
        if command.id:
            if (key := derive_id(command.id)) in camera.commands:
                return
            camera.commands = [*camera.commands[1 - _COMMANDS :], key]
        if camera.visit is None:
            return
        camera.active_at = emitter.at
        if command.action == "clear":
            emitter.clear("visitor")
            if camera.reading:
                camera.reading.slots, camera.reading.told = [], 0
            return
        if command.action == "delete" and command.word_id is None and camera.reading:
            self._close_word(emitter, camera.reading, camera.t)
        word_id = command.word_id or (camera.words[-1] if camera.words else "")
        if word_id not in camera.words:
            return
        if command.action == "delete":
            camera.words.remove(word_id)
            emitter.edit(word_id, None)
        elif command.word and command.word.strip():
            emitter.edit(word_id, command.word.strip())


def _likely_votes(batches: Sequence[_Batch]) -> Iterator[tuple[Landmarks, Frame] | None]:
    """Every frame in order, or None for one that should cast no vote: at 30 a second, half of the inference.

    It leaves restarts and repeats aside. A wrong guess costs time, and never changes a result.
    """
    for received, state in batches:
        voted_t: dict[str, int] = {}
        for record, _ in received:
            if not isinstance(record, Landmarks):
                continue
            last = voted_t.get(record.camera)
            if last is None:
                camera = state.cameras.get(record.camera)
                last = camera.reading.hand_t if camera and camera.reading else -VOTE_MS
            for frame in record.frames:
                if frame.hand and not 0 <= frame.t_ms - last < VOTE_MS:
                    last = frame.t_ms
                    yield record, frame
                else:
                    yield None
            voted_t[record.camera] = last
