"""Signing made from still poses: the demo's sample input, and the words on which reading is measured."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.models.sign.features import INDEX_TIP, LETTERS, MIDDLE_BASE, WRIST, Floats, normalise
from isyarat.models.sign.poses import average_poses

WIDTH, HEIGHT = 640, 480
_RADIUS, _PALM = 55, 110
RAISE_MS = 250
_GAP_MS = 1_300
_DRAW_MS = {"J": 600, "Z": 900}
_STARTS = {"J": "I", "Z": "D"}


class Pace(NamedTuple):
    """`noise` is each point's jitter, in hand radii. `bounce` is the share of double letters that are signed twice."""

    hold_ms: int = 600
    move_ms: int = 200
    noise: float = 0.015
    bounce: float = 1.0


def sample_signing(text: str, *, seed: int, fps: int = 30, start_ms: int = 0) -> Iterator[HandFrame]:
    """Spell the words of `text` from the average poses. Each is followed by enough empty frames to close it."""
    poses, rng = average_poses(), np.random.default_rng(seed)
    if unknown := set("".join(text.upper().split())) - set(LETTERS):
        raise IsyaratError(f"only A to Z can be spelled, not {min(unknown)!r}")
    for word in text.upper().split():
        frames = sign_word(word, poses.__getitem__, rng, fps=fps, start_ms=start_ms)
        start_ms = frames[-1].t_ms + round(1000 / fps)
        yield from frames


def sign_word(
    word: str,
    pose_of: Callable[[str], Floats],
    rng: Generator,
    *,
    fps: int = 30,
    start_ms: int = 0,
    pace: Pace | None = None,
) -> list[HandFrame]:
    """Raise a hand, hold each letter, glide between them, and lower it. J and Z are drawn from the poses of I and D."""
    pace = pace or Pace()
    keys: list[tuple[float, Floats]] = []
    t = float(RAISE_MS)
    for place, letter in enumerate(word):
        if place and letter == word[place - 1] and letter not in _STARTS:
            pose = keys[-1][1]
            if rng.random() < pace.bounce:
                keys += [(t - pace.move_ms + 130, _shift(pose, 0, 0.6)), (t - pace.move_ms + 260, pose)]
                t += 260 - pace.move_ms
        else:
            pose = _shift(normalise(pose_of(_STARTS.get(letter, letter))[None])[0] * _RADIUS, *rng.normal(0, 0.05, 2))
            keys.append((t, pose))
        if letter in _STARTS:
            path = draw(letter, pose, rng)
            keys += zip(t + 200 + np.linspace(0, _DRAW_MS[letter], len(path)), path, strict=True)
            t += 200 + _DRAW_MS[letter] + 100
        else:
            t += pace.hold_ms
        keys.append((t, keys[-1][1]))
        t += pace.move_ms
    end = keys[-1][0] + RAISE_MS
    keys = [(0, _shift(keys[0][1], 0, 1.5)), *keys, (end, _shift(keys[-1][1], 0, 1.5))]

    times = np.arange(0, end + _GAP_MS, 1000 / fps)
    places = np.interp(times[times < end], [time for time, _ in keys], np.arange(len(keys)))
    poses, before = np.array([pose for _, pose in keys]), places.astype(int)
    hands = poses[before] + (poses[before + 1] - poses[before]) * (places - before)[:, None, None]
    hands += rng.normal(0, pace.noise * _RADIUS, hands.shape)
    points = ((hands + np.array([WIDTH / 2, HEIGHT * 0.42, 0])) / [WIDTH, HEIGHT, WIDTH]).astype(np.float32)
    return [
        HandFrame(start_ms + round(time), points[index] if index < len(points) else None, WIDTH, HEIGHT)
        for index, time in enumerate(times)
    ]


def draw(letter: str, pose: Floats, rng: Generator) -> list[Floats]:
    """The hand's way through a J or a Z, of a size drawn at random."""
    side = 1 if pose[INDEX_TIP, 0] > pose[MIDDLE_BASE, 0] else -1
    width, height = rng.uniform(0.9, 1.5, 2)
    if letter == "Z":
        return [_shift(pose, side * width * x, height * y) for x, y in ((0, 0), (-1, 0), (0, 0.9), (-1, 0.9))]
    twist = side * rng.uniform(0, 0.5)
    hook = ((0, 0), (0, 0.35), (0, 0.7), (0.15, 0.95), (0.4, 1.05), (0.65, 0.95), (0.8, 0.7))
    return [
        _shift(_twist(pose, twist * step / len(hook)), side * width * x, height * y) for step, (x, y) in enumerate(hook)
    ]


def _shift(pose: Floats, right: float, down: float) -> Floats:
    return pose + np.array([right * _PALM, down * _PALM, 0], np.float32)


def _twist(pose: Floats, angle: float) -> Floats:
    cos, sin = np.cos(angle), np.sin(angle)
    rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return np.asarray((pose - pose[WRIST]) @ rotation + pose[WRIST], np.float32)
