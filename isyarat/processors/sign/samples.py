"""All that voting needs to know of a batch's hands, worked out on whole arrays."""

from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from isyarat.events import Frame, Landmarks
from isyarat.models.sign.features import CLASSES, LETTERS, Floats
from isyarat.models.sign.spelling import to_costs
from isyarat.processors.sign.state import Sample

Classify = Callable[[Floats], Floats]

D, I, J, Z = (LETTERS.index(letter) for letter in "DIJZ")  # noqa: E741
NO_FINGER, INDEX, LITTLE = 0, 1, 2
# `shape` holds the five fingertips around the palm, a byte for each coordinate. This distance between two shapes means
# that the tips lie one palm apart, as a root mean square.
_STEPS = 32
SHAPE_PALM = _STEPS * 5**0.5
# A still pose is J or Z only beyond doubt. Short of that it is I or D, until a movement says otherwise.
_SURE = 0.93
_STILL = np.array([{J: I, Z: D}.get(label, label) for label in range(len(CLASSES))])
# The finger that each letter raises alone, where it can draw another letter.
FINGERS = {I: LITTLE, J: LITTLE, D: INDEX, Z: INDEX}
_FINGER_OF = np.array([FINGERS.get(label, NO_FINGER) for label in range(len(CLASSES))])


def measure(frames: Sequence[tuple[Landmarks, Frame]], classify: Classify) -> list[Sample]:
    """A sample of each of these frames, which all have a hand, from one inference. Its `ms` is left to the stage."""
    if not frames:
        return []
    points = np.frombuffer(b"".join([frame.hand or b"" for _, frame in frames]), "<f4").reshape(-1, 21, 3)
    sizes = np.array([(record.width, record.height) for record, _ in frames], np.float32)
    # First x or y, then the joint, then the hand.
    plane = np.multiply(points.T[:2], sizes.T[:, None], order="C")
    chances = classify(plane.T)
    letter = _settle_letters(chances)

    palm = (plane[:, 0] + plane[:, 5] + plane[:, 9] + plane[:, 17]) / 4
    tips = plane[:, 4::4] - palm[:, None]
    reach = _length(tips)
    # A palm seen end-on looks short, but then it looks wide or its fingers long.
    length, width = _length(plane[:, 5::4] - plane[:, :1]).max(axis=0), _length(plane[:, 5] - plane[:, 17])
    size = np.maximum(np.maximum(length, 1.3 * width), 0.6 * reach.max(axis=0)) + 1e-6

    finger = _FINGER_OF[letter]
    finger[(reach[1] > reach[2:].max(axis=0) + 0.4 * size) & (finger == NO_FINGER)] = INDEX
    finger[reach[4] > reach[1:4].max(axis=0) + 0.25 * size] = LITTLE

    shape = (tips.reshape(10, -1) / size * _STEPS + 128.5).clip(0, 255).astype(np.uint8)
    times = [frame.t_ms for _, frame in frames]
    columns = (
        *palm.tolist(),
        size.tolist(),
        letter.tolist(),
        finger.tolist(),
        _rows(shape.T),
        _rows(to_costs(chances)),
    )
    return list(map(Sample, times, repeat(0), *columns))


def reach_of(sample: Sample, finger: int) -> tuple[float, float]:
    """From the palm to the tip of the index or little finger, in palms."""
    tip = 1 if finger == INDEX else 4
    return (sample.shape[tip] - 128) / _STEPS, (sample.shape[5 + tip] - 128) / _STEPS


def _settle_letters(chances: Floats) -> NDArray[np.intp]:
    """Each hand's letter. Where that is I or D, it is also given the chance of J or Z."""
    best = chances.argmax(axis=1)
    letter: NDArray[np.intp] = np.where(chances.max(axis=1) >= _SURE, best, _STILL[best])
    for moving, still in ((J, I), (Z, D)):
        chances[:, still] += chances[:, moving] * (letter == still)
    return letter


def _length(steps: Floats) -> Floats:
    x, y = steps * steps
    return np.asarray(np.sqrt(x + y))


def _rows(table: NDArray[np.uint8]) -> list[bytes]:
    rows: list[bytes] = np.frombuffer(table.tobytes(), f"V{table.shape[1]}").tolist()
    return rows
