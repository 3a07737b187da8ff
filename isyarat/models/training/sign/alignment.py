"""Where in a clip each of its letters is shown."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from isyarat.models.sign.features import LETTERS, MOVING, NO_LETTER, Floats
from isyarat.models.sign.motion import movement
from isyarat.models.training.sign.clips import Clip
from isyarat.models.training.sign.data import Hands

Classify = Callable[[Floats], Floats]

# Palms a second, of all the joints, at which a frame is as likely to lie between letters as not.
_STEADY = 1.5
_FRAMES_A_LETTER = 8


class Span(NamedTuple):
    """A letter's first and last frame, counted among those with a hand. It is learnt from only if it is `sound`."""

    letter: int
    first: int
    last: int
    sound: bool


def align(clip: Clip, classify: Classify, without: str = "") -> list[Span]:
    """By the file's own frame labels, else by the likeliest way through the frames. Empty if there is none."""
    text, seen = clip.text.replace(" ", ""), clip.seen
    runs = [(letter, list(rows)) for letter, rows in groupby(enumerate(clip.shown[seen]), lambda row: row[1]) if letter]
    if runs:
        return [Span(LETTERS.index(letter), rows[0][0], rows[-1][0], letter not in without) for letter, rows in runs]
    if not text or seen.sum() < 2 * len(text) + 1:
        return []
    points, letters = clip.points[seen], [LETTERS.index(letter) for letter in text]
    chances = classify(points)
    shift = np.linalg.norm(np.diff(points[:, :, :2], axis=0, prepend=points[:1, :, :2]), axis=2).mean(axis=1)
    palms = movement(points, points, np.zeros(len(points), int))[2]
    speed = 1000 * shift / palms / np.maximum(np.diff(clip.times[seen], prepend=0), 1)
    between = 0.02 + 0.4 * speed**2 / (speed**2 + _STEADY**2) + 0.3 * chances[:, NO_LETTER]
    # The states are: between letters, the first letter, between letters, the second, and so on.
    scores = np.log(np.repeat(between[:, None], 2 * len(text) + 1, axis=1))
    for place, letter in enumerate(letters):
        # No pose tells of a drawn letter, so it takes all that its neighbours leave.
        scores[:, 2 * place + 1] = np.log(1.1 * between if letter in MOVING else chances[:, letter] + 0.015)
    states, spans = _best_path(scores), []
    for place, letter in enumerate(letters):
        rows = np.flatnonzero(states == 2 * place + 1)
        # Nothing here tells where one half of a double ends.
        single = text[max(place - 1, 0) : place + 2].count(text[place]) == 1
        spans.append(Span(letter, int(rows[0]), int(rows[-1]), single and len(rows) > 2 and text[place] not in without))
    return spans


def held_frames(clip: Clip, spans: list[Span], foreign: str = "") -> Hands:
    """A few frames from the middle of each letter, as still hands. Fluent signers hold none."""
    rows, labels = [], []
    for letter, first, last, sound in [] if clip.is_fluent else spans:
        if sound and letter not in MOVING and LETTERS[letter] not in foreign:
            middle = np.unique(np.rint(first + (last - first) * np.linspace(0.3, 0.8, _FRAMES_A_LETTER)))
            rows += middle.astype(int).tolist()
            labels += [letter] * len(middle)
    names = (np.full(len(rows), name) for name in (clip.source, clip.split))
    return Hands(clip.points[clip.seen][rows], np.array(labels, np.int64), *names)


def _best_path(scores: Floats) -> np.ndarray[tuple[int], np.dtype[np.intp]]:
    """Viterbi. A state between letters may be skipped, and a letter may not."""
    best = np.full(scores.shape[1], -np.inf)
    best[0], steps = 0, []
    for row in scores:
        ways = np.stack([best, np.r_[-np.inf, best[:-1]], np.r_[-np.inf, -np.inf, best[:-2]]])
        ways[2, ::2] = -np.inf
        steps.append(ways.argmax(axis=0))
        best = ways.max(axis=0) + row
    states = [len(best) - 2 + int(best[-2:].argmax())]
    for step in reversed(steps[1:]):
        states.append(states[-1] - step[states[-1]])
    return np.array(states[::-1])
