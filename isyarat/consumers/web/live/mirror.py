"""A copy in memory of one topic's results in Redis, which is brought up to date from their stream when asked."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any

from isyarat.consumers.web.live.database import START, Database, parse_position, show_position
from isyarat.events import decode

PAGE = 500


class Mirror(ABC):
    def __init__(self, database: Database, topic: str) -> None:
        self._db, self._topic = database, topic
        self._values, self._stream = database.keys.events(topic), database.keys.stream(topic)
        self._position = START
        self._updating = asyncio.Lock()

    @abstractmethod
    def _add(self, event: Any) -> None: ...

    @abstractmethod
    async def _load(self) -> None:
        """Replace the copy with what Redis holds."""

    @abstractmethod
    def _ask(self, pipeline: Any) -> None:
        """Add the commands whose answers `_agrees` takes."""

    @abstractmethod
    def _agrees(self, answers: list[Any]) -> bool:
        """Whether the copy, now at the end of the stream, holds what Redis does."""

    async def _update(self) -> None:
        async with self._updating:
            if not await self._catch_up():
                # The end is taken first, so that what comes during the load is in the stream after it.
                end = await self._db.stream_end(self._stream)
                await self._load()
                self._position = end
                await self._catch_up()

    async def _catch_up(self) -> bool:
        """False if the copy is not what Redis holds, as after a start, a long absence or an emptied Redis."""
        while True:
            pipeline = self._db.redis.pipeline().xrange(self._stream, f"({show_position(self._position)}", count=PAGE)
            self._ask(pipeline)
            entries, *answers = await pipeline.execute()
            # A stream keeps many pages, so only a copy that is a full one behind can have missed anything.
            if len(entries) == PAGE and await self._db.has_dropped(self._stream, self._position):
                return False
            for name, fields in entries:
                self._add(decode(self._topic, fields[b"event"]))
                self._position = parse_position(name.decode())
            if len(entries) < PAGE:
                return self._agrees(answers)
