"""More hands than were photographed: other bones, other cameras, and shapes that are no letter."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from isyarat.models.sign.features import (
    INDEX_BASE,
    LETTERS,
    LITTLE_BASE,
    MIDDLE_BASE,
    PARENTS,
    TIPS,
    WRIST,
    Floats,
    normalise,
)

Labels = NDArray[np.int64]

# For each finger from the thumb on, the letters that show it folded and those that show it stretched.
_DONORS = (("BIUVW", "LY"), ("AIY", "BLVW"), ("AILY", "BFVW"), ("AILUVY", "BFW"), ("ALUV", "BFIY"))
# Which fingers the letters stretch, from the thumb on.
_LETTER_SHAPES = {"00000", "10000", "01000", "11000", "01100", "01110", "01111", "00111", "10111", "00001", "10001"}
_OTHER_SHAPES = np.array([bits for bits in product((0, 1), repeat=5) if "".join(map(str, bits)) not in _LETTER_SHAPES])
# Upside down, other letters would be P and Q.
_HANGING = "BCFW"
_DEPTH = 0.35


def standardise(hands: Floats) -> Floats:
    """Normalised hands, all mirrored into the same hand, with depth on the scale of x and y where there is any."""
    hands = normalise(np.nan_to_num(hands))
    depth = hands[:, :, 2].std(axis=1)
    # Files that hold x and y in pixels often leave z as a share of the picture's unknown width.
    lost = (depth > 0) & (depth < 0.02)
    hands[lost, :, 2] *= _DEPTH / depth[lost, None]
    hands[depth > 2, :, 2] = 0
    hands[is_other_hand(hands), :, 0] *= -1
    return hands


def is_other_hand(hands: Floats) -> NDArray[np.bool_]:
    """Fingers bend towards the palm, which tells left from right. A flat hand is taken to face the camera."""
    normal = np.cross(hands[:, INDEX_BASE] - hands[:, WRIST], hands[:, LITTLE_BASE] - hands[:, WRIST])
    bend = hands[:, TIPS].mean(axis=1) - hands[:, WRIST] - np.outer(~hands[:, :, 2].any(axis=1), [0, 0, 1])
    return np.asarray((normal * bend).sum(axis=1) < 0)


def turn(hands: Floats, angles: NDArray[np.floating], first: int = 0, second: int = 1) -> Floats:
    """Rotate each hand about the origin, in the plane of two axes."""
    cos, sin = np.cos(angles).astype(np.float32)[:, None], np.sin(angles).astype(np.float32)[:, None]
    turned = hands.copy()
    turned[:, :, first] = cos * hands[:, :, first] - sin * hands[:, :, second]
    turned[:, :, second] = sin * hands[:, :, first] + cos * hands[:, :, second]
    return turned


def vary(hands: Floats, rng: Generator) -> Floats:
    """The same signs by other people before other cameras. Mirroring needs no examples: `describe` undoes it."""
    count = len(hands)

    def spread(width: float, *shape: int) -> Floats:
        return rng.standard_normal((count, *shape), np.float32) * np.float32(width)

    bones = (hands[:, 1:] - hands[:, PARENTS]).reshape(count, 5, 4, 3)
    bones *= 1 + spread(0.05, 5, 1, 1) + spread(0.06, 5, 4, 1)
    fingers = bones[:, :, 1:].reshape(-1, 3, 3)
    bones[:, :, 1:] = turn(fingers, spread(0.05, 5).ravel()).reshape(count, 5, 3, 3)
    varied = np.zeros_like(hands)
    varied[:, 1:] = bones.cumsum(axis=2).reshape(count, 20, 3)
    varied[:, :, 2] *= np.exp(spread(0.25, 1))
    varied = turn(turn(varied, spread(0.45), 0, 2), spread(0.35), 1, 2)
    varied = turn(varied, spread(0.27))
    varied[:, :, 0] = varied[:, :, 0] * np.exp(spread(0.25, 1)) + varied[:, :, 1] * spread(0.06, 1)
    return np.asarray(varied + spread(1, 21, 3) * rng.uniform(0.005, 0.05, (count, 1, 1)), np.float32)


def invent_non_letters(hands: Floats, labels: Labels, count: int, rng: Generator) -> Floats:
    """Hands put together from the fingers of letters, in ways that no letter has them, hanging hands and thumbs."""

    def pick(letters: str, size: int) -> Floats:
        rows = np.flatnonzero(np.isin(labels, [LETTERS.index(letter) for letter in letters]))
        return np.take(hands, rng.choice(rows, size), axis=0)

    present = {LETTERS[label] for label in np.unique(labels) if label < len(LETTERS)}
    if not all(present & set(letters) for pair in _DONORS for letters in pair):
        return hands[:0]
    hanging = turn(pick(_HANGING, count // 8), rng.normal(np.pi, 0.3, count // 8))
    thumbs = _thumbs(_upright(pick("A", count // 5)), _upright(pick("LY", count // 5)), rng)
    count -= len(hanging) + len(thumbs)
    shapes = _OTHER_SHAPES[rng.integers(len(_OTHER_SHAPES), size=count)]
    shapes[: count // 6] = 1
    made = _upright(pick("BILUVWY", count))
    for finger, donors in enumerate(_DONORS):
        base, joints = 1 + 4 * finger, slice(1 + 4 * finger, 5 + 4 * finger)
        for stretched, letters in enumerate(donors):
            rows = np.flatnonzero(shapes[:, finger] == stretched)
            donor = _upright(pick(letters, len(rows)))
            chain = donor[:, joints] - donor[:, base, None]
            if stretched and finger:
                chain = turn(chain, (finger - 2.2) * rng.uniform(0, 0.2, len(rows)))
            made[rows, joints] = made[rows, base, None] + chain
    return standardise(np.concatenate([turn(made, rng.normal(0, 0.2, count)), hanging, thumbs]))


def _thumbs(fists: Floats, donors: Floats, rng: Generator) -> Floats:
    """Thumbs up and down: a fist with its thumb stretched out, turned until that points so, and seen from any side."""
    fists[:, 1:5] += (donors[:, 1:5] - fists[:, 1:5]) * rng.uniform(0.6, 1, (len(fists), 1, 1))
    fists = standardise(fists)
    across = fists[:, INDEX_BASE] - fists[:, LITTLE_BASE]
    # The knuckles stand one above the other, where those of an A lie side by side.
    angles = -np.arctan2(across[:, 0], -across[:, 1]) + rng.normal(0, 0.2, len(fists))
    turned = turn(fists, angles + np.pi * (rng.random(len(fists)) < 0.25))
    return turn(turned, rng.uniform(-np.pi, np.pi, len(fists)), 0, 2)


def _upright(hands: Floats) -> Floats:
    """With the wrist at 0, the palm pointing up and of length 1, and the index finger on the left."""
    hands = hands - hands[:, WRIST, None]
    x, y = hands[:, MIDDLE_BASE, 0], hands[:, MIDDLE_BASE, 1]
    hands = turn(hands, -np.arctan2(x, -y))
    hands /= np.maximum(np.hypot(x, y), 0.5)[:, None, None]
    hands[hands[:, INDEX_BASE, 0] > hands[:, LITTLE_BASE, 0], :, 0] *= -1
    return hands
