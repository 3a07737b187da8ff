"""A hand as the network sees it: the same wherever it stands, however large it is, and whichever hand it is."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from isyarat.hands import HandFrame

Floats = NDArray[np.float32]

LETTERS = ascii_uppercase
NO_LETTER = len(LETTERS)
CLASSES = (*LETTERS, "NONE")
MOVING = [LETTERS.index("J"), LETTERS.index("Z")]
CHANNELS = 12

WRIST, THUMB_TIP, INDEX_BASE, INDEX_TIP, MIDDLE_BASE, MIDDLE_TIP, LITTLE_BASE, LITTLE_TIP = 0, 4, 5, 8, 9, 12, 17, 20
TIPS = [4, 8, 12, 16, 20]
PARENTS = np.array([0 if joint % 4 == 1 else joint - 1 for joint in range(1, 21)])
# Each joint's twin on the next finger, which shows fingers that are spread, joined or crossed.
_BESIDE = np.array([joint + 4 if joint < 17 else joint - 4 for joint in range(1, 21)])
_TINY = np.float32(1e-12)


def to_pixels(frames: Sequence[HandFrame]) -> Floats:
    """The hands of frames that all have one, in square pixels. MediaPipe's z is on the scale of x."""
    points = np.array([frame.points for frame in frames], np.float32).reshape(-1, 21, 3)
    return points * np.array([(frame.width, frame.height, frame.width) for frame in frames], np.float32).reshape(
        -1, 1, 3
    )


def normalise(hands: Floats) -> Floats:
    """Centre hands, and scale each to a root-mean-square radius of 1 in the picture's plane."""
    centred = hands - hands.mean(axis=1, keepdims=True)
    radius = np.sqrt((centred[:, :, 0] ** 2 + centred[:, :, 1] ** 2).mean(axis=1))
    return np.asarray(centred / (radius[:, None, None] + _TINY), np.float32)


def describe(hands: Floats) -> Floats:
    """Twelve numbers for each of the 20 finger joints. Depth is left out: files disagree on it, and some have none."""
    x, y = (np.ascontiguousarray(hands[:, :, axis]) for axis in (0, 1))
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    scale = 1 / (np.sqrt((x * x + y * y).mean(axis=1, keepdims=True)) + _TINY)
    # From here a row is one joint of every hand, so that each step runs over long, contiguous rows.
    x, y = np.ascontiguousarray((x * scale).T), np.ascontiguousarray((y * scale).T)
    from_x, from_y = x - x[WRIST], y - y[WRIST]
    # Mirroring every palm to face one way makes left and right hands, mirrored or not, the very same input.
    side = np.where(from_x[INDEX_BASE] * from_y[LITTLE_BASE] > from_y[INDEX_BASE] * from_x[LITTLE_BASE], -1, 1)
    x, from_x = x * side.astype(np.float32), from_x * side.astype(np.float32)
    up_x, up_y = from_x[MIDDLE_BASE], from_y[MIDDLE_BASE]
    # A palm that points at the camera has no direction, and these channels then fade.
    length = np.sqrt(up_x * up_x + up_y * up_y + 0.1)
    up_x, up_y = up_x / length, up_y / length
    bone_x, bone_y = x[1:] - x[PARENTS], y[1:] - y[PARENTS]
    beside_x, beside_y = x[1:] - x[_BESIDE], y[1:] - y[_BESIDE]
    thumb_x, thumb_y = x[1:] - x[THUMB_TIP], y[1:] - y[THUMB_TIP]
    channels = [
        x[1:],
        y[1:],
        from_x[1:] * up_x + from_y[1:] * up_y - 1.5,
        from_x[1:] * up_y - from_y[1:] * up_x,
        2 * (bone_x * up_x + bone_y * up_y),
        2 * (bone_x * up_y - bone_y * up_x),
        2 * np.sqrt(bone_x * bone_x + bone_y * bone_y) - 1,
        2 * (beside_x * up_x + beside_y * up_y),
        3 * (beside_x * up_y - beside_y * up_x),
        thumb_x * up_x + thumb_y * up_y,
        thumb_x * up_y - thumb_y * up_x,
        np.sqrt(thumb_x * thumb_x + thumb_y * thumb_y) - 1,
    ]
    return np.ascontiguousarray(np.array(channels, np.float32).transpose(2, 0, 1))


def is_hand(hands: Floats) -> NDArray[np.bool_]:
    """False where the points lie on one spot or one line, as those of a tracker that writes zeros for no hand do."""
    x, y = (np.ascontiguousarray(hands[:, :, axis], np.float64) for axis in (0, 1))
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    xx, yy, xy = (x * x).sum(axis=1), (y * y).sum(axis=1), (x * y).sum(axis=1)
    return np.asarray((xx * yy - xy * xy > 1e-4 * (xx + yy) ** 2) & (xx + yy > 1e-12))
