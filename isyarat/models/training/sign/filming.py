"""Scripts as cameras would film them: from some side, at some frame rate, with jitter and lost frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from isyarat.models.sign.features import CLASSES, MOVING, NO_LETTER, Floats
from isyarat.models.sign.motion import EMPTY_STEP_MS, EMPTY_STEPS
from isyarat.models.training.sign.script import Script
from isyarat.models.training.sign.skeleton import HINGED, PARTS, PLACE, UP, put_together

Indices = NDArray[np.intp]

# What PyTorch's cross-entropy passes over.
UNKNOWN = -100

_RATES = np.array([36, 30, 25, 20, 15, 10, 7, 5, 3])
_RATE_SHARES = np.array([2, 42, 10, 5, 15, 8, 5, 8, 8])
# Long scripts are filmed at low rates, which teaches as much for less.
_MOST_FRAMES = 190


class Film(NamedTuple):
    """`rows` has each step's hand, or -1 for an empty step. `allowed` says which classes each step may write."""

    rows: Indices
    letters: list[int]
    allowed: NDArray[np.bool_]
    shown: Indices


class Footage(NamedTuple):
    """The hands of several films, end to end. `ms` is the time since the hand before, and 0 for a film's first."""

    hands: Floats
    ms: Indices
    films: list[Film]


def film(scripts: Sequence[Script], rng: Generator) -> Footage:
    films, places, since, poses, hands = [], [], [], 0, 0
    for script in scripts:
        times, steps, is_hand = _frame_times(script, rng)
        rows = np.where(is_hand, hands + np.cumsum(is_hand) - 1, -1)
        films.append(Film(rows, *_targets(script, times, steps)))
        places.append(poses + np.interp(times, script.times, np.arange(len(script.times))))
        since.append(np.diff(times, prepend=times[0]))
        poses, hands = poses + len(script.times), hands + len(times)
    owner, ms = np.repeat(np.arange(len(scripts)), [len(part) for part in places]), np.concatenate(since)
    skeletons = _between(scripts, np.concatenate(places), rng)
    return Footage(_photograph(skeletons, owner, np.cumsum(ms), rng), ms, films)


def _frame_times(script: Script, rng: Generator) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """The times of the frames with a hand, the times of all steps, and which of those steps have one."""
    fit = (_RATES * script.letter_ms > 1_700) & (_RATES * script.now < 1000 * _MOST_FRAMES)
    shares = np.cumsum(_RATE_SHARES * fit)
    interval = 1000 / _RATES[np.searchsorted(shares, rng.random() * shares[-1], "right") % len(_RATES)]
    unsteady, lossy, outage, link = rng.random(4)
    count = int(script.now / interval) + 2
    steps = interval * (1 + (0.25 if unsteady < 0.3 else 0.02) * rng.uniform(-1, 1, count))
    times = np.rint(np.cumsum(steps) - steps[0] + rng.random() * min(interval, script.now)).astype(np.intp)
    seen = (times <= script.now + 1) & (rng.random(count) > (0.6 * lossy if lossy < 0.3 else 0))
    sent = np.ones(count, bool)
    if outage < 0.15 and script.now > 600:
        start = rng.uniform(0, script.now)
        # A link that drops sends nothing, and a tracker that fails sends empty frames.
        frames, longest = (sent, 700) if link < 0.4 else (seen, 400)
        frames[(times > start) & (times < start + rng.uniform(100, longest))] = False
    seen[0] = sent[0] = True
    all_steps, is_hand, last, empties = [], [], 0, 0
    for t, hand in zip([*times[sent].tolist(), 2**40], [*seen[sent].tolist(), False], strict=True):
        if hand:
            all_steps.append(t)
            is_hand.append(True)
            last, empties = t, 0
        while not hand and empties < min((t - last) // EMPTY_STEP_MS, EMPTY_STEPS):
            empties += 1
            all_steps.append(last + empties * EMPTY_STEP_MS)
            is_hand.append(False)
    return times[sent & seen], np.array(all_steps), np.array(is_hand)


def _targets(script: Script, times: Indices, steps: Indices) -> tuple[list[int], NDArray[np.bool_], Indices]:
    allowed = np.zeros((len(steps), len(CLASSES)), bool)
    allowed[:, NO_LETTER], letters = True, []
    shown = np.full(len(steps), NO_LETTER)
    for letter, start, end, earliest, latest in script.cues:
        slack = min(0.3 * script.letter_ms, 60)
        first, beyond = times.searchsorted((start - slack, end + slack))
        if first == beyond:
            continue
        since, until = steps.searchsorted((earliest, latest))
        # However slow the camera, the reader may look at a second frame before it answers.
        allowed[min(since, len(steps) - 2) : max(until, steps.searchsorted(times[first]) + 2, since + 1), letter] = True
        letters.append(letter)
        edges = steps.searchsorted((start - slack, start - slack / 2, end + slack / 2, end + slack))
        shown[edges[0] : edges[3]] = UNKNOWN
        if letter not in MOVING:
            shown[edges[1] : edges[2]] = letter
    return letters, allowed, shown


def _between(scripts: Sequence[Script], places: NDArray[np.float64], rng: Generator) -> Floats:
    """The skeletons at places between the scripts' poses. On a made-up way, each part starts and stops by itself."""
    poses = np.array([pose for script in scripts for pose in script.poses], np.float32)
    eased = np.concatenate([script.eased for script in scripts])
    before = places.astype(np.intp)
    after, share = np.minimum(before + 1, len(poses) - 1), (places - before).astype(np.float32)[:, None]
    lags = rng.random((2, len(poses), PARTS.max() + 1), np.float32) * rng.random((len(poses), 1), np.float32) * 0.45
    lags[:, :, -2:] *= 0.3
    start, end = lags[0, after], 1 - lags[1, after]
    own = ((share - start) / (end - start)).clip(0, 1)
    own = np.where((eased & (rng.random(len(poses)) < 0.9))[after, None], own * own * (3 - 2 * own), share)
    skeletons = poses[before]
    skeletons += (poses[after] - skeletons) * own[:, PARTS, None]
    return np.asarray(skeletons)


def _photograph(skeletons: Floats, owner: Indices, times: Indices, rng: Generator) -> Floats:
    """Give each film's hand other bones, a sway and a camera, and then the tracker's errors."""
    count = owner[-1] + 1

    def spread(width: float | Sequence[float], *shape: int) -> Floats:
        return rng.standard_normal((count, *shape), np.float32) * np.asarray(width, np.float32)

    bones = np.repeat(1 + spread(0.05, 5, 1, 1) + spread(0.05, 5, 4, 1), 3, axis=3).reshape(count, UP, 3)
    bones[:, HINGED, 2] = 1 + spread(0.04, 1)
    skeletons[:, :UP] *= bones[owner]
    for slowest, quickest, width in ((0.1, 0.6, 0.12), (0.8, 4, 0.02)):
        phases = rng.uniform(slowest, quickest, (count, 2))[owner] * times[:, None] * (2 * np.pi / 1000)
        skeletons[:, PLACE, :2] += np.sin(phases) * (spread(width, 2) * rng.random((count, 1)))[owner]

    angles = spread((0.38, 0.28, 0.22), 3)
    picture = Rotation.from_euler("z", angles[:, 2:]).as_matrix().astype(np.float32)
    picture[:, :, 0] = picture[:, :, 0] * np.exp(spread(0.16, 1)) + picture[:, :, 1] * spread(0.05, 1)
    view = Rotation.from_euler("yx", angles[:, :2]).as_matrix().astype(np.float32) @ picture
    view[:, 2] *= np.exp(spread(0.25, 1))
    skeletons[:, PLACE, :2] = (skeletons[:, PLACE, None, :2] @ picture[owner, :2, :2])[:, 0]
    hands = put_together(skeletons, view[owner])

    jitter = np.exp(rng.uniform(np.log(0.002), np.log(0.028), count)).astype(np.float32)[owner, None, None]
    noise = rng.standard_normal((4_096, 21, 3), np.float32)
    hands += noise[rng.integers(len(noise), size=len(hands))] * jitter
    # From some sides the tracker cannot make out the fingers, and they flutter for a second or so.
    spells = (times // 900 + owner * 31) % 4_096
    unsure = np.flatnonzero((rng.random(4_096) < 0.08)[spells])
    flutter = noise[rng.integers(len(noise), size=len(unsure))]
    flutter[:, 1:] = 0.5 * flutter[:, 1:].reshape(-1, 5, 4, 3).cumsum(axis=2).reshape(-1, 20, 3)
    hands[unsure] += flutter * rng.uniform(0.02, 0.11, 4_096)[spells[unsure], None, None]
    # For 0.1 s or less, the tracker gets the fingers wrong, or leaps to the other hand.
    moments = (times // 100 + owner * 31) % 4_096
    chosen = (rng.random(4_096) < 0.06)[moments] & (times % 100 < rng.uniform(30, 150, 4_096)[moments])
    faulty = np.flatnonzero(chosen & (rng.random(count) < 0.2)[owner])
    others, kind = hands[rng.integers(len(hands), size=4_096)[moments[faulty]]], rng.random(4_096)[moments[faulty]]
    wrong, leapt = faulty[kind < 0.7], faulty[kind > 0.5]
    hands[wrong] = (others - others[:, :1])[kind < 0.7] + hands[wrong, :1]
    hands[leapt] += (3.5 * noise[:, :1] / np.linalg.norm(noise[:, :1, :2], axis=2, keepdims=True))[moments[leapt]]
    return hands
