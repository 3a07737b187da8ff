"""A hand as the network sees it: the same wherever it stands, however large it is, and whichever hand it is."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isyarat.hands import HandFrame

Floats = NDArray[np.float32]

LETTERS = ascii_uppercase
NO_LETTER, NO_LETTER_LABEL = len(LETTERS), "NONE"
CLASSES = (*LETTERS, NO_LETTER_LABEL)
MOVING = [LETTERS.index("J"), LETTERS.index("Z")]
CHANNELS = 12

WRIST, THUMB_TIP, INDEX_BASE, INDEX_TIP, MIDDLE_BASE, LITTLE_BASE = 0, 4, 5, 8, 9, 17
TIPS = [4, 8, 12, 16, 20]
PARENTS = np.array([0 if joint % 4 == 1 else joint - 1 for joint in range(1, 21)])
# Each joint's twin on the next finger, which shows fingers that are spread, joined or crossed.
_BESIDE = [joint + 4 if joint < 17 else joint - 4 for joint in range(1, 21)]
# Each joint is seen from four places.
_ORIGINS = np.array([[WRIST] * 20, PARENTS, _BESIDE, [THUMB_TIP] * 20])
# These bring the channels to about the same range.
_GAINS = np.array([1, 1, 1, 1, 2, 2, 2, 2, 3, 1, 1, 1], np.float32)[:, None, None]
_OFFSETS = np.array([0, 0, 1.5, 0, 0, 0, 1, 0, 0, 0, 0, 1], np.float32)[:, None, None]
_TINY = np.float32(1e-12)


def to_pixels(frames: Sequence[HandFrame]) -> Floats:
    """The hands of frames that all have one, in square pixels. MediaPipe's z is on the scale of x."""
    points = np.array([frame.points for frame in frames], np.float32).reshape(-1, 21, 3)
    sizes = np.array([(frame.width, frame.height, frame.width) for frame in frames], np.float32)
    return points * sizes.reshape(-1, 1, 3)


def normalise(hands: Floats) -> Floats:
    """Centre hands, and scale each to a root-mean-square radius of 1 in the picture's plane."""
    centred = hands - hands.mean(axis=1, keepdims=True)
    radius = np.sqrt((centred[:, :, 0] ** 2 + centred[:, :, 1] ** 2).mean(axis=1))
    return np.asarray(centred / (radius[:, None, None] + _TINY), np.float32)


def describe(hands: Floats) -> Floats:
    """Twelve numbers for each of the 20 finger joints. Depth is left out: files disagree on it, and some have none."""
    plane = _centred(hands, np.float32)
    squares = plane * plane
    plane *= 1 / (np.sqrt((squares[0] + squares[1]).sum(axis=1, keepdims=True) / 21) + _TINY)
    # From here a row is one joint of every hand, so that each step runs over long, contiguous rows.
    x, y = plane = np.ascontiguousarray(plane.transpose(0, 2, 1))
    dx, dy = steps = plane[:, None, 1:] - plane.take(_ORIGINS, axis=1)
    index, up, little = (steps[:, 0, joint - 1] for joint in (INDEX_BASE, MIDDLE_BASE, LITTLE_BASE))
    # Mirroring every palm to face one way makes left and right hands, mirrored or not, the very same input.
    side = np.where(index[0] * little[1] > index[1] * little[0], np.float32(-1), np.float32(1))
    dx *= side
    # A palm that points at the camera has no direction, and these channels then fade.
    up_x, up_y = up / np.sqrt(up[0] * up[0] + up[1] * up[1] + 0.1)
    along, across, far = dx * up_x + dy * up_y, dx * up_y - dy * up_x, np.sqrt(dx * dx + dy * dy)
    wrist, bone, beside, thumb = ((along[origin], across[origin], far[origin]) for origin in range(4))
    channels = np.array([x[1:] * side, y[1:], *wrist[:2], *bone, *beside[:2], *thumb])
    channels *= _GAINS
    channels -= _OFFSETS
    return np.ascontiguousarray(channels.transpose(2, 0, 1))


def is_hand(hands: Floats) -> NDArray[np.bool_]:
    """False where the points lie on one spot or one line, as those of a tracker that writes zeros for no hand do."""
    plane = _centred(hands, np.float64)
    (xx, xy), (_, yy) = np.einsum("anj,bnj->abn", plane, plane)
    spread = xx + yy
    return np.asarray((xx * yy - xy * xy > 1e-4 * spread * spread) & (spread > 1e-12))


def _centred(hands: Floats, kind: type[np.floating]) -> NDArray[Any]:
    """All the x and then all the y, a row for each hand, around the hand's mean."""
    plane = np.ascontiguousarray(hands[:, :, :2].transpose(2, 0, 1), kind)
    return np.asarray(plane - plane.sum(axis=2, keepdims=True) / 21)
