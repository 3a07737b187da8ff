"""The sign stage: it keeps each camera's clock, word and visit, and tells what was read.

Which frames are read, and when a hand has gone, depends on times alone. So records are first planned, as steps. Then
the models run on all the steps at once, and last the answers are read, in the order of the log.
"""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from isyarat.events import Command, Event, Landmarks, Tick, derive_id, to_ms
from isyarat.hands import RECONNECT_MS
from isyarat.models.sign import SignModel
from isyarat.models.sign.motion import ABSENT_MS, EMPTY_STEP_MS, EMPTY_STEPS, STEP_MS
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.sign.spelling import Speller, raw_letters
from isyarat.processors.sign.decoder import Decoder
from isyarat.processors.sign.emitter import Emitter
from isyarat.processors.sign.state import Behind, Camera, Reading, SignState
from isyarat.processors.sign.steps import NO_HAND, Step, measure
from isyarat.processors.sign.voting import vote_fixed
from isyarat.processors.stage import Batch
from isyarat.settings.sign import SignSettings

VANISHED_MS = 3_000
EXPIRED_MS = 600_000
MAX_SIGNS = 40
# Repeats come in a burst. Frames that keep coming from behind for this long are from a clock that was set back.
_BEHIND_MS = 2_000
# The outage of a link that comes back counts as no longer than a tracker's.
_DROPOUT_MS = 250
# A hand that rests in view, showing no letter, closes the word after this many gaps.
_RESTING_GAPS = 2.5
# How many ids of commands, and earlier runs of a camera, are remembered so that their repeats are known.
_COMMANDS, _RUNS = 16, 4

_Batch = Batch[Landmarks | Command | Tick, SignState]


class _Gone(Struct, gc=False):
    """The hand has left, and its word closes at `t`."""

    reading: Reading
    t: int


class _Plan(Struct, gc=False):
    """What a record holds, and the camera's reading and time after it."""

    emitter: Emitter
    moves: list[Step | _Gone]
    reading: Reading | None
    t: int


class SignStage:
    state_type = SignState

    def __init__(self, model: SignModel, sequence: SequenceModel, speller: Speller, settings: SignSettings) -> None:
        self._model, self._speller, self._correct = model, speller, settings.correct_words
        self._gap_ms, self._idle_ms = round(1000 * settings.word_gap_seconds), round(1000 * settings.idle_seconds)
        self._sequence = None if settings.method == "fixed" else sequence
        windows = [round(1000 * window) for window in settings.windows_seconds]
        self._read: Callable[[Reading, Step], None] = (
            partial(vote_fixed, window=round(1000 * settings.fixed_seconds))
            if settings.method == "fixed"
            else Decoder(windows, held_only=settings.method == "windows").read
        )

    def step(self, batches: Sequence[_Batch]) -> list[Event]:
        out: list[Event] = []
        plans: list[_Plan] = []
        for received, state in batches:
            for event, at in received:
                if isinstance(event, Landmarks):
                    camera = state.cameras.get(event.camera) or state.cameras.setdefault(event.camera, Camera(at))
                    if self._keep_time(camera, event, at, plans, out):
                        camera.heard_at, camera.sample = at, event.sample
                        plans.append(self._plan(Emitter(event.camera, camera, at, out), event))
                    continue
                # Ticks and touches act on what has been read so far.
                self._carry_out(plans)
                if isinstance(event, Tick):
                    self._on_tick(state, at, out)
                elif event.camera in state.cameras:
                    self._on_command(Emitter(event.camera, state.cameras[event.camera], at, out), event)
        self._carry_out(plans)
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
                    self._stop_reading(Emitter(name, camera, at, out))
                elif camera.visit:
                    Emitter(name, camera, at, out).clear("idle", camera.t)
                else:
                    del state.cameras[name]

    def _keep_time(self, camera: Camera, record: Landmarks, at: int, plans: list[_Plan], out: list[Event]) -> bool:
        """Follow the camera's clock through restarts. False for a record that is repeated or overtaken."""
        run = to_ms(record.started_at)
        t = record.frames[-1].t_ms if record.frames else None
        if run in camera.earlier_runs or (run == camera.run and t is not None and t <= camera.t):
            behind = camera.behind
            if t is None:
                return False
            if behind is None or t <= behind.t or at - behind.last_at > _BEHIND_MS:
                behind = camera.behind = Behind(at, at, t)
            behind.last_at, behind.t = at, t
            if at - behind.first_at <= _BEHIND_MS:
                return False
        elif run == camera.run:
            camera.behind = None
            return True
        if camera.run >= 0:
            # Ids are made from the run.
            self._carry_out(plans)
        outage = record.frames[0].t_ms - camera.t if record.frames else 0
        if camera.reading and 0 < outage <= RECONNECT_MS:
            # A browser's link has come back as a new run, but the page's clock went on.
            _pass_over(camera.reading, max(outage - _DROPOUT_MS, 0))
        elif camera.reading:
            self._stop_reading(Emitter(record.camera, camera, at, out))
        camera.earlier_runs = [other for other in (*camera.earlier_runs, camera.run) if other != run][-_RUNS:]
        camera.run, camera.t, camera.behind = run, -1, None
        return True

    def _plan(self, emitter: Emitter, record: Landmarks) -> _Plan:
        camera = emitter.camera
        moves: list[Step | _Gone] = []
        for frame in record.frames:
            t, hand, reading = frame.t_ms, frame.hand, camera.reading
            if t <= camera.t:
                continue
            camera.t = t
            if reading and t - reading.hand_t >= self._gap_ms:
                moves += _leave(camera, reading, reading.hand_t + self._gap_ms)
                reading = None
            # Some trackers send zeros for no hand.
            if not hand or hand == NO_HAND:
                moves += _empty_steps(reading, t) if reading else ()
            elif reading is None or t - reading.hand_t >= STEP_MS:
                reading = camera.reading = reading or Reading(t, sign_t=t)
                if reading.empty_steps == EMPTY_STEPS and t - reading.hand_t >= ABSENT_MS:
                    reading.hand = b""
                ms = t - reading.hand_t if reading.hand else 0
                moves.append(Step(reading, t, ms, hand, reading.hand or hand, record.width, record.height))
                reading.hand_t, reading.hand, reading.empty_steps = t, hand, 0
        if record.end and camera.reading:
            moves += _leave(camera, camera.reading, camera.t)
        return _Plan(emitter, moves, camera.reading, camera.t)

    def _carry_out(self, plans: list[_Plan]) -> None:
        measure([move for plan in plans for move in plan.moves if isinstance(move, Step)], self._model, self._sequence)
        for plan in plans:
            emitter, camera = plan.emitter, plan.emitter.camera
            for move in plan.moves:
                if isinstance(move, Step):
                    self._on_step(emitter, move.reading, move)
                else:
                    self._close_word(emitter, move.reading, move.t)
            idle = camera.visit and emitter.at - camera.active_at >= self._idle_ms
            if idle and not (plan.reading and raw_letters(plan.reading.signs)):
                emitter.clear("idle", plan.t)
        plans.clear()

    def _on_step(self, emitter: Emitter, reading: Reading, step: Step) -> None:
        self._read(reading, step)
        if reading.sign_t == step.t and step.ms:
            emitter.camera.active_at = emitter.at
        if len(reading.signs) > reading.told:
            emitter.letters(reading, step.t)
        if reading.signs and (
            len(reading.signs) >= MAX_SIGNS or step.t - reading.sign_t >= _RESTING_GAPS * self._gap_ms
        ):
            self._close_word(emitter, reading, step.t)

    def _stop_reading(self, emitter: Emitter) -> None:
        camera = emitter.camera
        if camera.reading:
            self._carry_out([_Plan(emitter, _leave(camera, camera.reading, camera.t), None, camera.t)])

    def _close_word(self, emitter: Emitter, reading: Reading, t: int) -> None:
        emitter.letters(reading, t)
        if raw := raw_letters(reading.signs):
            ranked = self._speller.rank(reading.signs)
            word = ranked[0] if self._correct else raw
            emitter.word(t, raw, word, [other for other in ranked if other != word])
        reading.signs, reading.told = [], 0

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
            emitter.clear("visitor", camera.t)
            if camera.reading:
                camera.reading.signs, camera.reading.told = [], 0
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


def _empty_steps(reading: Reading, t: int) -> list[Step]:
    """Those that are due by `t`, now that the hand is out of view."""
    done, reading.empty_steps = reading.empty_steps, min((t - reading.hand_t) // EMPTY_STEP_MS, EMPTY_STEPS)
    return [
        Step(reading, reading.hand_t + EMPTY_STEP_MS * step, is_last=step == EMPTY_STEPS)
        for step in range(done + 1, reading.empty_steps + 1)
    ]


def _leave(camera: Camera, reading: Reading, t: int) -> list[Step | _Gone]:
    """The sequence model takes all its empty steps before the word closes, since it may still owe a letter."""
    steps, camera.reading = _empty_steps(reading, reading.hand_t + EMPTY_STEP_MS * EMPTY_STEPS), None
    for step in steps:
        step.t = min(step.t, t)
    return [*steps, _Gone(reading, t)]


def _pass_over(reading: Reading, ms: int) -> None:
    """Move the reading's times on, as if `ms` had not passed."""
    reading.hand_t += ms
    reading.elected_t += ms
    reading.last_t += ms
    reading.sign_t += ms
    for vote in reading.votes:
        vote.t += ms
