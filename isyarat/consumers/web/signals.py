"""The latest vote on every subject. Each server keeps a copy, which it brings up to date from the stream when asked."""

import asyncio
from datetime import UTC, datetime

from isyarat.consumers.web.database import START, Database, parse_position, show_position
from isyarat.events import Counts, Signal, decode

# Well under what the stream keeps, so a copy that is less far behind than this has missed nothing.
_CATCH_UP = 2_000


class Votes(dict[str, dict[str, Signal]]):
    """By subject and window."""

    def current(self, subject: str) -> dict[str, Signal]:
        """Without those that have run out."""
        now, signals = datetime.now(UTC), self.get(subject, {})
        return {window: one for window, one in signals.items() if one.expires_at > now and one.counts != Counts()}


class Signals:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._values, self._stream = database.key("signals"), database.key("stream", "signals")
        self._votes, self._size, self._position = Votes(), 0, START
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
            self._keep(fields[b"event"])
            self._position = parse_position(name.decode())
        return len(entries) < _CATCH_UP and size == self._size

    async def _reload(self) -> None:
        position, values = await self._db.stream_end(self._stream), await self._db.redis.hvals(self._values)
        self._votes, self._size, self._position = Votes(), 0, position
        for value in values:
            self._keep(value)

    def _keep(self, value: bytes) -> None:
        signal = decode("signals", value)
        windows = self._votes.setdefault(signal.ticker, {})
        self._size += signal.window not in windows
        windows[signal.window] = signal
