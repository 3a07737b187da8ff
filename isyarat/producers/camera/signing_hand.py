"""Which of two hands to follow. The kiosk's `hands.js` has the same rule, and a test holds the two together.

MediaPipe stays with whichever hand it found first, and asked for two it costs twice as much on every frame. So one
tracker follows, a second takes a look now and then with the followed hand painted over, and the two may trade places.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
Size = tuple[int, int]
# Left, top, right and bottom, in pixels.
Box = tuple[float, float, float, float]
# Takes the tracker to use, 0 or 1, and what to paint over first.
Look = Callable[[int, Box | None], Points | None]

# Counted in frames, so that a slow device pays the same share.
_LOOK_EVERY, _LOOK_EVERY_IF_HANGING = 12, 4
_LOOKS_TO_AGREE = 2
_FRAMES_TO_FORGET = 15
_WRIST, _KNUCKLE = 0, 9


class SigningHand:
    def __init__(self) -> None:
        self._follower = self._frames_to_wait = self._agreed = self._empty_frames = 0
        self._saw_other = False
        self._idle: Points | None = None

    def find(self, look: Look, size: Size) -> Points | None:
        """Call it once for each frame.

        Once a hand has hung below a signing one, a hand that hangs as low is no hand. Or lowering would end no word.
        """
        hand = self._follow(look, size)
        self._empty_frames = self._empty_frames + 1 if hand is None else 0
        if self._empty_frames == _FRAMES_TO_FORGET:
            self._idle = None
        if hand is not None and self._idle is not None and _hangs(hand) and not outranks(hand, self._idle, size):
            return None
        return hand

    def _follow(self, look: Look, size: Size) -> Points | None:
        if (hand := look(self._follower, None)) is None:
            self._frames_to_wait = self._agreed = 0
            return None
        if self._frames_to_wait:
            self._frames_to_wait -= 1
            return hand
        other = look(1 - self._follower, _around(hand, size))
        self._agreed = self._agreed + 1 if other is not None and outranks(other, hand, size) else 0
        if other is not None and self._agreed == _LOOKS_TO_AGREE:
            self._follower, self._agreed, hand, other = 1 - self._follower, 0, other, hand
        if other is not None and _hangs(other) and outranks(hand, other, size):
            self._idle = other
        # A tracker that has just lost its hand searches the picture only on its next look.
        lost, self._saw_other = self._saw_other and other is None, other is not None
        if not (self._agreed or lost):
            self._frames_to_wait = (_LOOK_EVERY_IF_HANGING if _hangs(hand) else _LOOK_EVERY) - 1
        return hand


def outranks(other: Points, hand: Points, size: Size) -> bool:
    """It is a palm's length higher, and not so small as to be that of someone behind."""
    its_palm, own_palm = _palm(other, size), _palm(hand, size)
    rise = float(hand[_KNUCKLE, 1] - other[_KNUCKLE, 1]) * size[1]
    return rise > min(its_palm, own_palm) and its_palm > own_palm / 2


def _hangs(hand: Points) -> bool:
    return bool(hand[_KNUCKLE, 1] > hand[_WRIST, 1])


def _palm(hand: Points, size: Size) -> float:
    """Its length in pixels, judged by its width where it points at the camera."""
    pixels = hand[:, :2] * size
    return max(math.dist(pixels[_WRIST], pixels[_KNUCKLE]), 1.5 * math.dist(pixels[5], pixels[17]))


def _around(hand: Points, size: Size) -> Box:
    pixels, margin = hand[:, :2] * size, _palm(hand, size) / 3
    (left, top), (right, bottom) = pixels.min(axis=0) - margin, pixels.max(axis=0) + margin
    return left, top, right, bottom
