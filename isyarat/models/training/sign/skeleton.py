"""A hand as joint angles, a palm's bearing and a place. Between two of these lies a hand that a person could make.

A skeleton is 23 rows of three numbers: the 20 bones in the palm's own axes, two of those axes, and the place.
"""

import numpy as np
from numpy.typing import NDArray

from isyarat.models.sign.features import INDEX_BASE, LITTLE_BASE, PARENTS, WRIST, Floats

# UP runs from the wrist to the knuckles, and ACROSS from the little finger to the index. PLACE is x, y and log size.
UP, ACROSS, PLACE = 20, 21, 22
BEARING = slice(UP, PLACE)
# The part that moves each row: five fingers from the thumb on, the wrist, and the arm.
PARTS = np.array([*np.repeat(np.arange(5), 4), 5, 5, 6])
# These bones swing about one axis, and are kept as their sideways reach, their length and their angle.
HINGED = np.array([bone for bone in range(4, 20) if bone % 4])
_MOST_BENT_BACK = 1.2
_TINY = np.float32(1e-9)


def take_apart(hands: Floats) -> Floats:
    """Places come out in the hands' own unit."""
    bones = hands[:, 1:] - hands[:, PARENTS]
    up, across = bones[:, 4::4].mean(axis=1), hands[:, INDEX_BASE] - hands[:, LITTLE_BASE]
    size = 0.7 * np.linalg.norm(up, axis=1) + 0.5 * np.linalg.norm(across, axis=1) + _TINY
    axes = _axes(up, across)
    local = bones @ axes.transpose(0, 2, 1) / size[:, None, None]
    along, inward = local[:, HINGED, 1], local[:, HINGED, 2]
    local[:, HINGED, 1] = np.hypot(along, inward)
    local[:, HINGED, 2] = (np.arctan2(inward, along) + _MOST_BENT_BACK) % (2 * np.pi) - _MOST_BENT_BACK
    place = np.column_stack([hands[:, WRIST, :2], np.log(size)])
    return np.concatenate([local, axes[:, [1, 0]], place[:, None]], axis=1, dtype=np.float32)


def put_together(skeletons: Floats, view: NDArray[np.floating]) -> Floats:
    """`view` holds a matrix for each hand, which turns and stretches it about its wrist."""
    local = skeletons[:, :UP].copy()
    length, angle = local[:, HINGED, 1], local[:, HINGED, 2]
    local[:, HINGED, 1], local[:, HINGED, 2] = length * np.cos(angle), length * np.sin(angle)
    fingers = local.reshape(-1, 5, 4, 3)
    for joint in range(1, 4):
        fingers[:, :, joint] += fingers[:, :, joint - 1]
    axes = _axes(skeletons[:, UP], skeletons[:, ACROSS]) * np.exp(skeletons[:, PLACE, 2, None, None])
    hands = np.zeros((len(local), 21, 3), np.float32)
    hands[:, 1:] = local @ (axes @ view)
    hands[:, :, :2] += skeletons[:, PLACE, None, :2]
    return hands


def _axes(up: Floats, across: Floats) -> Floats:
    """Across the palm, along it, and out of it on the side to which a standardised hand's fingers bend."""
    up = up / (np.linalg.norm(up, axis=1, keepdims=True) + _TINY)
    across = across - up * (across * up).sum(axis=1, keepdims=True)
    across /= np.linalg.norm(across, axis=1, keepdims=True) + _TINY
    return np.stack([across, up, np.cross(across, up)], axis=1)
