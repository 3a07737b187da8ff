"""The latest vote on every subject. Each server keeps a copy, which it brings up to date from the stream when asked."""

from bisect import bisect_left, insort
from collections.abc import Container, Iterator
from datetime import UTC, datetime
from typing import Any

from isyarat.consumers.web.live.database import Database
from isyarat.consumers.web.live.mirror import Mirror
from isyarat.events import Counts, Signal, decode


class Votes:
    """The latest signal of each subject and window. Those that have run out are kept, as in Redis, but never given."""

    def __init__(self) -> None:
        self._by_subject: dict[str, dict[str, Signal]] = {}
        self._names: list[tuple[str, str, str]] = []

    def __len__(self) -> int:
        return len(self._names)

    def add(self, signal: Signal) -> None:
        windows = self._by_subject.setdefault(signal.ticker, {})
        if signal.window not in windows:
            insort(self._names, (f"{signal.ticker}|{signal.window}", signal.ticker, signal.window))
        windows[signal.window] = signal

    def current(self, subject: str) -> dict[str, Signal]:
        """By window."""
        return {window: signal for window, signal in self._by_subject.get(subject, {}).items() if _holds(signal)}

    def named(self, start: str, subjects: Container[str] | None) -> Iterator[tuple[str, Signal]]:
        """Each with its name in Redis, in order of name from `start` on."""
        for name, subject, window in self._names[bisect_left(self._names, (start,)) :]:
            if (subjects is None or subject in subjects) and _holds(signal := self._by_subject[subject][window]):
                yield name, signal


def _holds(signal: Signal) -> bool:
    return signal.expires_at > datetime.now(UTC) and signal.counts != Counts()


class Signals(Mirror):
    def __init__(self, database: Database) -> None:
        super().__init__(database, Signal.topic)
        self._votes = Votes()

    async def latest(self) -> Votes:
        await self._update()
        return self._votes

    def _add(self, event: Signal) -> None:
        self._votes.add(event)

    async def _load(self) -> None:
        values, self._votes = await self._db.redis.hvals(self._values), Votes()
        for value in values:
            self._add(decode(self._topic, value))

    def _ask(self, pipeline: Any) -> None:
        pipeline.hlen(self._values)

    def _agrees(self, answers: list[Any]) -> bool:
        return answers == [len(self._votes)]
