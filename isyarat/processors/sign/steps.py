"""Running both models on a batch's frames, in as few calls as the order of each camera's frames allows."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from isyarat.events import HAND_BYTES
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats, describe, is_hand
from isyarat.models.sign.motion import movement
from isyarat.models.sign.sequence import SequenceModel
from isyarat.models.sign.spelling import to_costs
from isyarat.processors.sign.state import Reading

NO_HAND = bytes(HAND_BYTES)
# Small enough for every array to stay in the processor's cache.
_CHUNK = 384
# A still pose is J or Z only beyond doubt. Short of that it is I or D.
_SURE = 0.93
_STILL = np.array([LETTERS.index({"J": "I", "Z": "D"}.get(letter, letter)) for letter in LETTERS] + [NO_LETTER])
# Below this chance of writing a letter, the sequence model has said nothing.
FAINT = 0.02


class Step(Struct, gc=False):
    """A frame to read. `before` is the hand of `ms` earlier. The fields after `is_last` are filled in by `measure`.

    `is_last` marks the last of the empty steps that follow a hand.

    `letter` and `costs` are the CNN-SVM's, and `written` the sequence model's chance of each letter, if it has any.
    """

    reading: Reading
    t: int
    ms: int = 0
    hand: bytes = NO_HAND
    before: bytes = NO_HAND
    width: float = 1
    height: float = 1
    is_last: bool = False
    letter: int = NO_LETTER
    costs: bytes = b""
    x: float = 0
    y: float = 0
    size: float = 1
    written: list[float] | None = None


def measure(steps: Sequence[Step], model: SignModel, sequence: SequenceModel | None) -> None:
    """Fill in each step, and move its reading's memory on."""
    for start in range(0, len(steps), _CHUNK):
        chunk = steps[start : start + _CHUNK]
        points = np.frombuffer(b"".join([step.before for step in chunk] + [step.hand for step in chunk]), "<f4")
        sizes = np.array([(step.width, step.height) for step in chunk] * 2, np.float32)
        # Laid out as x or y, then the joint, then the hand, which is how the features are worked out.
        pixels = np.multiply(points.reshape(-1, 21, 3).T[:2], sizes.T[:, None], order="C").T
        before, hands = pixels[: len(chunk)], pixels[len(chunk) :]
        real, described = is_hand(hands), describe(hands)
        chances = model.classify(described)
        motion, (xs, ys), palms = movement(before, hands, np.array([step.ms for step in chunk]))
        if not real.all():
            described[~real] = chances[~real] = motion[~real] = 0
        if sequence:
            _follow(chunk, sequence, described, chances, motion)
        letters = np.where(real, _still_letters(chances), NO_LETTER).tolist()
        costs = np.frombuffer(to_costs(chances).tobytes(), f"V{len(CLASSES)}").tolist()
        for step, *values in zip(chunk, letters, costs, xs.tolist(), ys.tolist(), palms.tolist(), strict=True):
            step.letter, step.costs, step.x, step.y, step.size = values


def _follow(steps: Sequence[Step], sequence: SequenceModel, described: Floats, chances: Floats, motion: Floats) -> None:
    """Every reading's first step goes in one call, then every second step, and so on."""
    by_reading: dict[int, list[int]] = {}
    for row, step in enumerate(steps):
        by_reading.setdefault(id(step.reading), []).append(row)
    tracks, size = sorted(by_reading.values(), key=len, reverse=True), 2 * sequence.memory_size
    readings = [steps[track[0]].reading for track in tracks]
    # A new reading has no memory, and one saved under a model of another size is of no use.
    saved = b"".join([reading.memory if len(reading.memory) == size else bytes(size) for reading in readings])
    memory, written = np.frombuffer(saved, "<f2").reshape(len(tracks), -1), np.empty_like(chances)
    for turn in range(len(tracks[0])):
        rows = np.array([track[turn] for track in tracks])
        written[rows], memory = sequence.step(described[rows], chances[rows], motion[rows], memory[: len(rows)])
        while tracks and len(tracks[-1]) == turn + 1:
            tracks.pop()
            readings[len(tracks)].memory = memory[len(tracks)].tobytes()
    said = np.flatnonzero(written[:, NO_LETTER] < 1 - FAINT)
    for row, letters in zip(said.tolist(), written[said, :NO_LETTER].tolist(), strict=True):
        steps[row].written = letters


def _still_letters(chances: Floats) -> NDArray[np.intp]:
    """Each hand's letter. An I or D that might be the start of a J or Z is given that chance too."""
    best, chance = chances.argmax(axis=1), chances.max(axis=1)
    letters: NDArray[np.intp] = np.where(chance >= _SURE, best, _STILL[best])
    doubtful = np.flatnonzero(letters != best)
    chances[doubtful, letters[doubtful]] += chance[doubtful]
    return letters
