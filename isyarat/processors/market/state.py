"""All that the market stage remembers. It is saved whole, so every part has a bound. Times are in ms since 1970."""

from collections import defaultdict, deque
from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from isyarat.events import Label

MARKET = "MARKET"
DIGEST_BYTES = 6

Kind = Literal["ticker", "sector", "market"]


class Slice(Struct, array_like=True, gc=False):
    """The votes of one sixtieth of a window. `number` counts such slices from 1970; `score` is a sum of thousandths."""

    number: int
    negative: int = 0
    neutral: int = 0
    positive: int = 0
    score: int = 0


class Tally(Struct, array_like=True):
    """One subject's votes in one window: the slices that have any, oldest first, and their sum."""

    slices: list[Slice] = field(default_factory=list)
    total: Slice = field(default_factory=lambda: Slice(0))
    sample_until: int = 0


class Subject(Struct, array_like=True):
    """A ticker, a sector or the market. It is forgotten when its windows are empty and its cool-downs are over.

    For each flip rule, `majorities` has the latest positive or negative majority and when it last gained a vote.
    """

    kind: Kind
    since: int
    due: int
    tallies: dict[str, Tally] = field(default_factory=dict)
    majorities: dict[str, tuple[Label, int]] = field(default_factory=dict)
    quiet_until: dict[str, int] = field(default_factory=dict)


class Citation(Struct, array_like=True, gc=False):
    """What an alert needs to cite an earlier headline."""

    id: str
    title: str
    url: str | None
    source: str | None


class Story(Struct, array_like=True):
    """A piece of news, as its first headline told it. `live` says that it was fresh when it came."""

    time: int
    arrived: int
    live: bool
    terms: tuple[str, ...]
    signature: int
    labels: dict[str, Label]
    citation: Citation | None
    alerted: list[str] = field(default_factory=list)


class MarketState(Struct, dict=True):
    """`now` is the latest broker time, `due` when something next expires, and `seen` the digests of the latest ids.

    The cached properties are indexes. They are not saved: a loaded state builds them again.
    """

    v: Literal[1] = 1
    now: int = 0
    due: int | None = None
    revision: int = 0
    seen: bytearray = field(default_factory=bytearray)
    stories: list[Story] = field(default_factory=list)
    subjects: dict[str, Subject] = field(default_factory=dict)

    @cached_property
    def stories_of(self) -> defaultdict[str, deque[Story]]:
        """`stories` by subject, oldest first."""
        index: defaultdict[str, deque[Story]] = defaultdict(deque)
        for story in self.stories:
            for name in story.labels:
                index[name].append(story)
        return index

    @cached_property
    def seen_set(self) -> set[bytes]:
        return {bytes(self.seen[start : start + DIGEST_BYTES]) for start in range(0, len(self.seen), DIGEST_BYTES)}

    def subject(self, name: str, kind: Kind) -> Subject:
        if name not in self.subjects:
            self.subjects[name] = Subject(kind, since=self.now, due=self.now)
        return self.subjects[name]

    def call_at(self, time: int) -> None:
        if self.due is None or time < self.due:
            self.due = time
