"""Majority votes over the CNN-SVM's readings of a camera's last frames."""

from collections import Counter
from collections.abc import Sequence
from math import exp

from isyarat.models.sign.features import NO_LETTER
from isyarat.models.sign.motion import ABSENT_MS
from isyarat.models.sign.spelling import COST_STEPS, Sign, from_costs, mean_costs, to_costs
from isyarat.processors.sign.state import Reading, Vote
from isyarat.processors.sign.steps import NO_HAND, Step

# Votes are taken about 15 times a second.
VOTE_MS = 60
_LONGEST_FRAME_MS = 340
# By a frame's cost: its confidence, with a full vote for any that is clear.
_WEIGHTS = [min(exp(-cost / COST_STEPS) / 0.85, 1) for cost in range(256)]


def cast(reading: Reading, step: Step, window: int) -> bool:
    """Add the frame's vote, if one is due, and drop those that are older than `window`."""
    votes = reading.votes
    since = step.t - votes[-1].t if votes else VOTE_MS
    if since < VOTE_MS:
        return False
    if since >= ABSENT_MS:
        votes.clear()
        reading.elected, since = NO_LETTER, VOTE_MS
    votes.append(Vote(step.t, min(since, _LONGEST_FRAME_MS), step.letter, step.costs, step.x, step.y))
    while step.t - votes[0].t >= window:
        del votes[0]
    return True


def has_majority(votes: Sequence[Vote], letter: int, windows: Sequence[int], share: float = 0.5) -> bool:
    """Of every window. A frame votes with its time, times its confidence, so a clear sign wins sooner."""
    now = votes[-1].t
    own = [(now - vote.t, vote.ms * _WEIGHTS[vote.costs[letter]]) for vote in votes if vote.letter == letter]
    return all(sum([weight for age, weight in own if age < window]) > share * window for window in windows)


def as_sign(votes: Sequence[Vote], letter: int | None = None) -> Sign:
    """What the votes for `letter`, or all of them, say of each letter."""
    chances = from_costs(mean_costs(b"".join([vote.costs for vote in votes if letter in (None, vote.letter)])))[:-1]
    return Sign(int(chances.argmax()) if letter is None else letter, to_costs(chances / chances.sum()).tobytes(), 0.0)


def vote_fixed(reading: Reading, step: Step, window: int) -> None:
    """The paper's vote: the most frequent letter of a window that slides, each time that it changes."""
    votes = reading.votes
    if not (step.hand is not NO_HAND and cast(reading, step, window)):
        return
    if step.letter != NO_LETTER:
        reading.sign_t = step.t
    if step.t - votes[0].t + votes[-1].ms < window - VOTE_MS / 2:
        return
    letter, count = Counter(vote.letter for vote in votes).most_common(1)[0]
    if 2 * count > len(votes) and letter != reading.elected:
        reading.elected = letter
        if letter != NO_LETTER:
            reading.signs.append(as_sign(votes, letter))
