"""Searching headlines or alerts in memory, where each is one short row."""

import heapq
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from sys import intern
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from isyarat.events import Alert, Label, Sentiment, to_ms

# Rows sort as they do in Redis: by time, then by id.
Place = tuple[int, str]
place_of = attrgetter("time", "id")

Shelf = tuple[Literal["all", "sample", "subject", "origin"], str]
_ALL: Shelf = ("all", "")
_SAMPLES: Shelf = ("sample", "")


# Hidden from the garbage collector, whose every full pass would otherwise stall all clients to visit them.
class IndexRow(Struct, gc=False):
    """`origin` is a headline's source or an alert's rule. It and `text` are in folded case."""

    time: int
    id: str
    label: Label
    subjects: dict[str, Label]
    origin: str
    text: str
    sample: bool

    @classmethod
    def of(cls, event: Sentiment | Alert) -> Self:
        if isinstance(event, Sentiment):
            subjects = {intern(mention.ticker): mention.label for mention in event.tickers}
            time, origin, texts = event.time, event.source or "", [event.title]
        else:
            subjects = {intern(event.ticker): event.label}
            time, origin, texts = event.at, event.rule, [event.reason, *(cited.title for cited in event.headlines)]
        text = " ".join([*texts, *subjects]).casefold()
        return cls(to_ms(time), event.id, event.label, subjects, intern(origin.casefold()), text, event.sample)

    def shelves(self) -> Iterator[Shelf]:
        yield _ALL
        yield "origin", self.origin
        for subject in self.subjects:
            yield "subject", subject
        if self.sample:
            yield _SAMPLES


class Search(NamedTuple):
    """With `subjects`, `label` is the one that was given to any of them. Every one of `words` must occur."""

    since: Place
    before: Place
    words: Collection[str] = ()
    subjects: Collection[str] | None = None
    label: Label | None = None
    origin: str | None = None
    only_samples: bool = False

    def matches(self, rows: Iterable[IndexRow]) -> Iterable[IndexRow]:
        """By all but their time."""
        _, _, words, subjects, label, origin, only_samples = self
        if only_samples:
            rows = (row for row in rows if row.sample)
        if subjects is not None:
            rows = (
                row
                for row in rows
                if any(name in subjects and label in (None, its) for name, its in row.subjects.items())
            )
        elif label:
            rows = (row for row in rows if row.label == label)
        if origin is not None:
            rows = (row for row in rows if row.origin == origin)
        if words:
            longest, *others = sorted(set(words), key=len, reverse=True)
            rows = (row for row in rows if longest in row.text and all(word in row.text for word in others))
        return rows


class Index:
    """A row stands on several shelves, each in order, so a search for something rare passes over nothing else."""

    def __init__(self) -> None:
        self._shelves: dict[Shelf, list[IndexRow]] = {}

    def __len__(self) -> int:
        return len(self._rows(_ALL))

    def __contains__(self, shelf: Shelf) -> bool:
        return shelf in self._shelves

    @property
    def oldest(self) -> IndexRow:
        return self._rows(_ALL)[0]

    def add(self, row: IndexRow) -> None:
        rows, place = self._rows(_ALL), place_of(row)
        if not rows or place > place_of(rows[-1]):
            for shelf in row.shelves():
                self._shelves.setdefault(shelf, []).append(row)
        elif rows[_find(rows, place)].id != row.id:
            for shelf in row.shelves():
                insort(self._shelves.setdefault(shelf, []), row, key=place_of)

    def keep_newest(self, count: int) -> None:
        dropped = self._rows(_ALL)[: max(0, len(self) - count)]
        for shelf, number in Counter(shelf for row in dropped for shelf in row.shelves()).items():
            del self._shelves[shelf][:number]
            if not self._shelves[shelf]:
                del self._shelves[shelf]

    def candidates(self, search: Search) -> Iterator[IndexRow]:
        """The rows of the search's time on the shortest shelves that hold all its matches, the newest first."""
        choices: list[list[Shelf]] = [[_SAMPLES if search.only_samples else _ALL]]
        if search.subjects is not None:
            choices.append([("subject", subject) for subject in search.subjects])
        if search.origin is not None:
            choices.append([("origin", search.origin)])
        shelves = min(choices, key=lambda choice: sum(len(self._rows(shelf)) for shelf in choice))
        runs = [_backwards(self._rows(shelf), search.since, search.before) for shelf in shelves]
        if len(runs) == 1:
            return runs[0]
        # A headline on two of the subjects comes twice running.
        return (row for row, _ in groupby(heapq.merge(*runs, key=place_of, reverse=True)))

    def _rows(self, shelf: Shelf) -> list[IndexRow]:
        return self._shelves.get(shelf, [])


def _find(rows: list[IndexRow], place: Place) -> int:
    return bisect_left(rows, place, key=place_of)


def _backwards(rows: list[IndexRow], since: Place, before: Place) -> Iterator[IndexRow]:
    """Unlike a slice, this copies nothing."""
    return map(rows.__getitem__, reversed(range(_find(rows, since), _find(rows, before))))
