"""The latest vote on every subject."""

import asyncio
import time
from datetime import UTC, datetime

from isyarat.consumers.web.database import START, Database
from isyarat.events import Counts, Signal, decode

# An emptied Redis is filled again under the old stream ids, so even an unmoved stream is trusted only this long.
_TRUSTED_S = 1


class Signals:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._decoded: dict[bytes, Signal] = {}
        self._position, self._read_at = START, 0.0
        self._reading = asyncio.Lock()

    async def current(self) -> dict[str, dict[str, Signal]]:
        """By subject and window, without those that have run out."""
        asked_at = time.monotonic()
        async with self._reading:
            # Requests that queued behind a read share the next one.
            if self._read_at < asked_at:
                await self._read()
        now = datetime.now(UTC)
        found: dict[str, dict[str, Signal]] = {}
        for signal in self._decoded.values():
            if signal.expires_at > now and signal.counts != Counts():
                found.setdefault(signal.ticker, {})[signal.window] = signal
        return found

    async def _read(self) -> None:
        started, position = time.monotonic(), await self._db.stream_end(self._db.key("stream", "signals"))
        if position != self._position or started > self._read_at + _TRUSTED_S:
            values = await self._db.redis.hvals(self._db.key("signals"))
            self._decoded = {value: self._decoded.get(value) or decode("signals", value) for value in values}
            self._position, self._read_at = position, started
