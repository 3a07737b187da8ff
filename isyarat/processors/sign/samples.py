"""All that voting needs to know of a batch's hands, worked out on whole arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from isyarat.events import Landmarks
from isyarat.models.sign.features import CLASSES, LETTERS, TIPS, Floats
from isyarat.models.sign.spelling import to_costs
from isyarat.processors.sign.state import Sample

Classify = Callable[[Floats], Floats]

D, I, J, Z = (LETTERS.index(letter) for letter in "DIJZ")  # noqa: E741
NO_FINGER, INDEX, LITTLE = 0, 1, 2
# `shape` holds the five fingertips around the palm, a byte for each coordinate. This distance between two shapes means
# that the tips lie one palm apart, as a root mean square.
_STEPS = 32
SHAPE_PALM = _STEPS * 5**0.5
_SHAPE = 10
_ROW = _SHAPE + len(CLASSES)
# A still pose is J or Z only beyond doubt. Short of that it is I or D, until a movement says otherwise.
_SURE = 0.93


class Samples:
    """The hands of many records, in order, from one inference."""

    def __init__(self, records: Sequence[Landmarks], classify: Classify) -> None:
        hands = [[frame.hand for frame in record.frames if frame.hand] for record in records]
        joined = b"".join([hand for some in hands for hand in some])
        if not joined:
            return
        sizes = np.array([(record.width, record.height) for record in records], np.float32)
        points = np.frombuffer(joined, "<f4").reshape(-1, 21, 3)[:, :, :2]
        points = points * np.repeat(sizes, [len(some) for some in hands], axis=0)[:, None]
        chances = classify(points)

        x, y = np.ascontiguousarray(points.transpose(2, 1, 0))
        palm_x, palm_y = (x[0] + x[5] + x[9] + x[17]) / 4, (y[0] + y[5] + y[9] + y[17]) / 4
        tips_x, tips_y = x[TIPS] - palm_x, y[TIPS] - palm_y
        reach = _length(tips_x, tips_y)
        # A palm seen end-on looks short, but then it looks wide or its fingers long.
        length = _length(x[5:18:4] - x[0], y[5:18:4] - y[0]).max(axis=0)
        size = np.maximum(np.maximum(length, 1.3 * _length(x[5] - x[17], y[5] - y[17])), 0.6 * reach.max(axis=0)) + 1e-6

        best, sure = chances.argmax(axis=1), chances.max(axis=1) >= _SURE
        letter = np.where((best == J) & ~sure, I, np.where((best == Z) & ~sure, D, best))
        for moving, still in ((J, I), (Z, D)):
            chances[:, still] = np.where(letter == still, chances[:, still] + chances[:, moving], chances[:, still])
        index = (reach[1] > reach[2:].max(axis=0) + 0.4 * size) | (letter == D) | (letter == Z)
        little = (reach[4] > reach[1:4].max(axis=0) + 0.25 * size) | (letter == I) | (letter == J)
        finger = np.where(little, LITTLE, np.where(index, INDEX, NO_FINGER))

        shape = np.clip(np.concatenate([tips_x, tips_y]) / size * _STEPS + 128.5, 0, 255).astype(np.uint8)
        self._bytes = np.concatenate([shape.T, to_costs(chances)], axis=1).tobytes()
        self._places = np.array([palm_x, palm_y, size]).T.tolist()
        self._letters, self._fingers = letter.tolist(), finger.tolist()

    def get(self, row: int, t: int, ms: int) -> Sample:
        x, y, size = self._places[row]
        start = row * _ROW
        shape, costs = self._bytes[start : start + _SHAPE], self._bytes[start + _SHAPE : start + _ROW]
        return Sample(t, ms, x, y, size, self._letters[row], self._fingers[row], shape, costs)


def reach_of(sample: Sample, finger: int) -> tuple[float, float]:
    """From the palm to the tip of the index or little finger, in palms."""
    tip = 1 if finger == INDEX else 4
    return (sample.shape[tip] - 128) / _STEPS, (sample.shape[5 + tip] - 128) / _STEPS


def _length(x: Floats, y: Floats) -> Floats:
    return np.sqrt(x * x + y * y)
