"""The latest vote on every subject. Each server keeps a copy, which it brings up to date from the stream when asked."""

import asyncio
from bisect import bisect_left, insort
from collections.abc import Container, Iterator
from datetime import UTC, datetime

from isyarat.consumers.web.live.database import START, Database, parse_position, show_position
from isyarat.events import Counts, Signal, decode

# Well under what the stream keeps, so a copy that is less far behind than this has missed nothing.
_CATCH_UP = 2_000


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


class Signals:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._values, self._stream = database.key("signals"), database.key("stream", "signals")
        self._votes, self._position = Votes(), START
        self._updating = asyncio.Lock()

    async def latest(self) -> Votes:
        async with self._updating:
            if not await self._catch_up():
                await self._reload()
        return self._votes

    async def _catch_up(self) -> bool:
        """False if the copy is not what Redis holds, as after a start, a long absence or an emptied Redis."""
        news = self._db.redis.pipeline().xrange(self._stream, f"({show_position(self._position)}", count=_CATCH_UP)
        entries, size = await news.hlen(self._values).execute()
        for name, fields in entries:
            self._votes.add(decode("signals", fields[b"event"]))
            self._position = parse_position(name.decode())
        return len(entries) < _CATCH_UP and size == len(self._votes)

    async def _reload(self) -> None:
        position, values = await self._db.stream_end(self._stream), await self._db.redis.hvals(self._values)
        self._votes, self._position = Votes(), position
        for value in values:
            self._votes.add(decode("signals", value))
