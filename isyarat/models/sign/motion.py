"""How a hand has moved since its last frame, as the sequence model sees it. Lengths are in palms."""

import numpy as np
from numpy.typing import NDArray

from isyarat.models.sign.features import INDEX_BASE, LITTLE_BASE, MIDDLE_BASE, WRIST, Floats

# The model takes a step for each frame with a hand, up to 40 a second.
STEP_MS = 25
# It answers a little after a letter is formed, so it also takes a few empty steps once the hand has gone.
EMPTY_STEP_MS, EMPTY_STEPS = 100, 4
# A hand that has been gone for this long starts afresh. A shorter absence is the tracker's doing.
ABSENT_MS = 450
# The length of a row, and its places for: a hand just come in view, the time that a frame stands for, and the speeds.
MOTION, FIRST, SECONDS, SPEEDS = 32, 1, 3, slice(4, 9)

_LONGEST_MS = 1_000
_TINY = np.float32(1e-6)


def movement(before: Floats, hands: Floats, ms: NDArray[np.integer]) -> tuple[Floats, Floats, Floats]:
    """A row for each hand, the same when mirrored. `ms` is 0, and `before` the hand itself, for one just come in view.

    Also gives each palm's middle, as a row of x and a row of y, and its length. The row of an empty step is all zeros.
    """
    both = _measure(np.concatenate([before.T[:2], hands.T[:2]], axis=2))
    was_at, was_shape, was_size, was_side = (values[..., : len(hands)] for values in both)
    place, shape, size, side = (values[..., len(hands) :] for values in both)
    ms32 = np.minimum(ms, _LONGEST_MS).astype(np.float32)
    rate = 1000 / np.maximum(ms32, STEP_MS)
    moved = (place - was_at) * 2 / (size + was_size)
    reshaped = (shape - was_shape) / size
    moved[0] *= side
    reshaped[0] *= side
    distance, grown = _length(moved), (size - was_size) / (size + was_size)
    rows = np.empty((MOTION, len(hands)), np.float32)
    rows[0], rows[FIRST], rows[2], rows[SECONDS] = 1, ms == 0, side != was_side, 1 / rate
    rows[4:6], rows[6] = _squash(moved * rate), _squash(distance * rate)
    # `sum` adds in another order for one hand than for many, and would differ in the last bit.
    rows[7], rows[8] = _squash(sum(_length(reshaped)) * rate / 10), _squash(grown * rate * 2)
    rows[9:11], rows[11] = _squash(4 * moved), np.sqrt(ms32 / 100)
    rows[12:] = _squash(reshaped * rate / 2).reshape(20, -1)
    return np.ascontiguousarray(rows.T), place, size


def _measure(plane: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The palm's middle, every second joint as seen from there, the palm's length, and the way that it faces.

    `plane` has first x or y, then the joint, then the hand.
    """
    place = (plane[:, WRIST] + plane[:, INDEX_BASE] + plane[:, MIDDLE_BASE] + plane[:, LITTLE_BASE]) / np.float32(4)
    shape, knuckles = plane[:, 2::2] - place[:, None], plane[:, INDEX_BASE::4] - plane[:, :1]
    index, little = knuckles[:, 0], knuckles[:, 3]
    # A palm seen end-on looks short, but then it looks wide or its fingers long.
    size = np.maximum(_length(knuckles).max(axis=0), 1.3 * _length(index - little))
    size = np.maximum(size, 0.6 * _length(shape).max(axis=0)) + _TINY
    return place, shape, size, np.where(index[0] * little[1] > index[1] * little[0], np.float32(-1), np.float32(1))


def _length(steps: Floats) -> Floats:
    x, y = steps * steps
    return np.asarray(np.sqrt(x + y))


def _squash(values: Floats) -> Floats:
    """Linear near 0, and never beyond 3, so that a tracker's leap is only one more large move."""
    return np.asarray(values / (1 + np.abs(values) / 3))
