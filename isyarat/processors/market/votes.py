"""Majority votes over sliding windows of event time.

Votes are added up in sixty slices a window, so a tally's size does not grow with the rate of news. A slice leaves when
its start does: a story may leave up to a sixtieth of the window early, and never stays too long.
"""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from isyarat.events import Label
from isyarat.processors.market.state import Kind, Slice, Tally
from isyarat.settings.market import duration_ms

SLICES = 60

_number = attrgetter("number")


class Vote(NamedTuple):
    """What one headline says of one subject."""

    name: str
    kind: Kind
    label: Label
    score: float
    relevance: float = 1.0


class Window:
    def __init__(self, name: str) -> None:
        self.name = name
        self.length = duration_ms(name)
        self._step = self.length // SLICES

    def leaves_at(self, time: int) -> int:
        return time // self._step * self._step + self.length

    def next_change(self, tally: Tally) -> int:
        return tally.slices[0].number * self._step + self.length

    def runs_out(self, tally: Tally) -> int:
        return tally.slices[-1].number * self._step + self.length

    def add(self, tally: Tally, time: int, label: Label, score: float) -> None:
        number = time // self._step
        place = bisect_left(tally.slices, number, key=_number)
        if place == len(tally.slices) or tally.slices[place].number != number:
            tally.slices.insert(place, Slice(number))
        for part in (tally.slices[place], tally.total):
            setattr(part, label, getattr(part, label) + 1)
            part.score += round(score * 1000)

    def expire(self, tally: Tally, now: int) -> bool:
        """Drop the votes that have left the window, and say whether there were any."""
        before, total = len(tally.slices), tally.total
        while tally.slices and self.next_change(tally) <= now:
            gone = tally.slices.pop(0)
            total.negative -= gone.negative
            total.neutral -= gone.neutral
            total.positive -= gone.positive
            total.score -= gone.score
        return len(tally.slices) < before


def balance(labels: Sequence[Label]) -> Label:
    """Whichever of positive and negative there is more of."""
    lead = labels.count("positive") - labels.count("negative")
    return "positive" if lead > 0 else "negative" if lead else "neutral"


def size(votes: Slice) -> int:
    return votes.negative + votes.neutral + votes.positive


def majority(votes: Slice) -> Label | None:
    """The label with the most votes. A tie has none."""
    if votes.positive > votes.negative:
        if votes.positive > votes.neutral:
            return "positive"
    elif votes.negative > votes.positive and votes.negative > votes.neutral:
        return "negative"
    return "neutral" if votes.neutral > max(votes.negative, votes.positive) else None
