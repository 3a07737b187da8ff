"""A script for a hand: what it shows at which time, and the letters that a reader should write. Times are in ms."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from isyarat.models.sign.features import LETTERS, Floats

I, D = map(LETTERS.index, "ID")  # noqa: E741
# How long after a letter is formed it must have been written.
_ANSWER_MS, _FIRST_ANSWER_MS = 400, 460
# Only what follows tells a brief first letter from a shape on the way to the first.
_BRIEF_MS, _BRIEF_ANSWER_MS = 300, 620
# A held letter is not written before the windows have voted on it. An I or D waits longer: it may become a J or Z.
_VOTING_MS, WAITING_MS = 290, {I: 850, D: 600}


class Cue(NamedTuple):
    """A letter is shown from `start` to `end`, and is to be written between `earliest` and `latest`."""

    letter: int
    start: float
    end: float
    earliest: float
    latest: float


@dataclass
class Script:
    """`eased` says for each pose whether the way to it is made up, and not the next frame of a film."""

    times: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    eased: list[bool] = field(default_factory=list)
    cues: list[Cue] = field(default_factory=list)
    letter_ms: float = inf

    @property
    def now(self) -> float:
        return self.times[-1] if self.times else 0.0

    def go(self, pose: Floats, ms: float, *, eased: bool = True) -> None:
        self.times.append(self.now + max(ms, 1) if self.times else 0.0)
        self.poses.append(pose)
        self.eased.append(eased)

    def cue_held(self, letter: int, start: float, end: float) -> None:
        held, answer = end - start, _ANSWER_MS if self.cues else _FIRST_ANSWER_MS
        earliest, latest = start + min(_VOTING_MS, 0.8 * held), start + answer
        if letter in WAITING_MS:
            earliest = start + min(WAITING_MS[letter], 1.3 * held, held + 150)
            latest = max(latest, min(earliest + 250, end + answer))
        if self.cues:
            latest = max(latest, min(self.cues[-1].latest + 60, start + _BRIEF_ANSWER_MS))
        elif held < _BRIEF_MS:
            latest = max(latest, start + _BRIEF_ANSWER_MS)
        self.cues.append(Cue(letter, start, end, earliest - 20, latest))
