"""The real poses and movements from which training sequences are put together, as skeletons of one hand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.models.sign.features import INDEX_TIP, LETTERS, LITTLE_BASE, MOVING, NO_LETTER, WRIST, Floats
from isyarat.models.training.sign.alignment import Classify, Span
from isyarat.models.training.sign.augment import invent_non_letters, is_other_hand, standardise
from isyarat.models.training.sign.clips import Clip
from isyarat.models.training.sign.data import Hands
from isyarat.models.training.sign.skeleton import PLACE, take_apart

# Below this chance for its own label, a row is more likely a tracking failure than a signer's own form.
_MISTRACKED = 0.03
_POINTING = [LETTERS.index(letter) for letter in "GHPQ"]
_T = LETTERS.index("T")


class Take(NamedTuple):
    """The frames of a clip that have a hand. Places are in palms."""

    skeletons: Floats
    times: NDArray[np.float64]
    spans: list[Span]
    signer: str
    fluent: bool


class Takes:
    """Draws a signer by the root of how many takes they have, and then one of those."""

    def __init__(self, takes: Sequence[Take]) -> None:
        self._takes, counts = takes, Counter(take.signer for take in takes)
        self._weights = np.cumsum([counts[take.signer] ** -0.5 for take in takes]).tolist()
        self._by_signer = {signer: [take for take in takes if take.signer == signer] for signer in counts}

    def __bool__(self) -> bool:
        return bool(self._takes)

    def draw(self, random: Random, like: Take | None = None) -> Take:
        if like:
            return random.choice(self._by_signer[like.signer])
        return random.choices(self._takes, cum_weights=self._weights)[0]


class Repertoire:
    def __init__(self, hands: Hands, clips: Sequence[tuple[Clip, list[Span]]], classify: Classify, seed: int) -> None:
        points = standardise(hands.points)
        chances = classify(hands.points)[np.arange(len(hands)), hands.labels]
        # The classifier knows no foreign T, and a still J or Z passes for I or D.
        usable = (chances > _MISTRACKED) | np.isin(hands.labels, [_T, *MOVING])
        usable &= points[:, :, 2].any(axis=1)
        points, labels, sources = points[usable], hands.labels[usable], hands.sources[usable]
        _agree_on_hand(points, labels)
        invented = invent_non_letters(points, labels, 3_000, np.random.default_rng(seed))
        self._poses = take_apart(np.concatenate([points, invented]))
        self._poses[:, PLACE] = 0
        self._rows: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(NO_LETTER + 1)]
        for row, (label, source) in enumerate(zip(labels.tolist(), sources.tolist(), strict=True)):
            self._rows[label][source].append(row)
        self._rows[NO_LETTER][""] = list(range(len(points), len(self._poses)))
        self._sources = [[source for source, rows in by_source.items() if rows] for by_source in self._rows]
        self.letters = [letter for letter in range(NO_LETTER) if self._sources[letter]]
        counts = Counter(sources[labels != NO_LETTER].tolist())
        self._signers, self._weights = list(counts), np.cumsum(np.sqrt(list(counts.values()))).tolist()

        takes = [(_take(clip, spans), clip.text) for clip, spans in clips if clip.seen.sum() > 2]
        words = [take for take, _ in takes if any(span.sound for span in take.spans)]
        self.fluent = Takes([take for take in words if take.fluent])
        self.careful = Takes([take for take in words if not take.fluent])
        self.drawn = Takes([take for take in words if len(take.spans) == 1 and take.spans[0].letter in MOVING])
        self.gestures = Takes([take for take, text in takes if not text])
        self._fluent_poses: dict[int, list[Floats]] = defaultdict(list)
        for take in (take for take in words if take.fluent):
            for letter, first, last, sound in take.spans:
                self._fluent_poses[letter] += list(take.skeletons[(3 * first + last + 2) // 4 : last + 1]) * sound

    def fluent_pose(self, letter: int, random: Random) -> Floats:
        """A copy of a frame of fluent spelling, or of a still pose if the letter has few."""
        poses = self._fluent_poses[letter]
        if random.random() > len(poses) / 20:
            return self.pose(letter, None, random)
        pose = random.choice(poses).copy()
        pose[PLACE] = 0
        return pose

    def signer(self, random: Random) -> str:
        return str(random.choices(self._signers, cum_weights=self._weights)[0])

    def pose(self, label: int, signer: str | None, random: Random) -> Floats:
        """A copy of one of this source's poses, or of another's if it has none."""
        rows = self._rows[label].get(signer) if signer else None
        pose: Floats = self._poses[random.choice(rows or self._rows[label][random.choice(self._sources[label])])]
        return pose.copy()


def _agree_on_hand(points: Floats, labels: NDArray[np.int64]) -> None:
    """Mirror each letter so that it faces +x. Depth errs too often, and would turn a hand inside out in a word."""
    x = points[:, :, 0]
    facing = np.where(np.isin(labels, _POINTING), x[:, INDEX_TIP] - x[:, WRIST], x[:, 3] - x[:, LITTLE_BASE])
    points[(facing < 0) & (labels != NO_LETTER), :, 0] *= -1


def _take(clip: Clip, spans: list[Span]) -> Take:
    points = clip.points[clip.seen]
    if is_other_hand(points).mean() > 0.5:
        points[:, :, 0] *= -1
    skeletons = take_apart(points)
    size = np.median(skeletons[:, PLACE, 2])
    skeletons[:, PLACE, :2] /= np.exp(size)
    skeletons[:, PLACE, 2] -= size
    return Take(skeletons, clip.times[clip.seen].astype(float), spans, f"{clip.source} {clip.signer}", clip.is_fluent)
