"""The headlines or the alerts in Redis. A search there would stall it, so each server keeps an index of its own."""

import asyncio
from contextlib import suppress
from itertools import islice
from typing import Any

from redis import RedisError

from isyarat.consumers.web.live.broadcaster import Broadcaster
from isyarat.consumers.web.live.database import Database
from isyarat.consumers.web.live.mirror import PAGE, Mirror
from isyarat.consumers.web.live.search import Index, IndexRow, Place, Search, place_of
from isyarat.events import decode

# A search gives way to other clients after this many rows, which take a few milliseconds.
_LONGEST_STEP = 5_000


class ResultIndex(Mirror):
    def __init__(self, database: Database, topic: str) -> None:
        super().__init__(database, topic)
        self._order, self._index = database.keys.by_time(topic), Index()

    async def run(self, broadcaster: Broadcaster) -> None:
        """Keeps up between requests, so that none has much to catch up on."""
        await broadcaster.tried.wait()
        with broadcaster.listening(self._topic) as news:
            while True:
                news.clear()
                with suppress(RedisError):
                    await self._update()
                await asyncio.sleep(1)
                await news.wait()

    async def get(self, event_id: str) -> Any:
        value = await self._db.redis.hget(self._values, event_id)
        return value and decode(self._topic, value)

    async def has_subject(self, subject: str) -> bool:
        await self._update()
        return ("subject", subject) in self._index

    async def has_origin(self, origin: str) -> bool:
        await self._update()
        return ("origin", origin) in self._index

    async def find(self, search: Search, limit: int) -> tuple[list[Any], Place | None]:
        """The newest events that match, and the place to go on from if there are more."""
        rows = await self.rows(search, limit + 1)
        page = rows[:limit]
        values = await self._db.redis.hmget(self._values, [row.id for row in page]) if page else []
        return [decode(self._topic, value) for value in values if value], place_of(page[-1]) if rows[limit:] else None

    async def rows(self, search: Search, limit: int) -> list[IndexRow]:
        await self._update()
        found: list[IndexRow] = []
        step = limit
        while True:
            candidates = list(islice(self._index.candidates(search), step))
            found += islice(search.matches(candidates), limit - len(found))
            if len(found) == limit or len(candidates) < step:
                return found
            search, step = search._replace(before=place_of(candidates[-1])), min(4 * step, _LONGEST_STEP)
            await asyncio.sleep(0)

    def _add(self, event: Any) -> None:
        self._index.add(IndexRow.of(event))

    async def _load(self) -> None:
        ids, index = await self._db.redis.zrange(self._order, 0, -1), Index()
        for start in range(0, len(ids), PAGE):
            for value in filter(None, await self._db.redis.hmget(self._values, ids[start : start + PAGE])):
                index.add(IndexRow.of(decode(self._topic, value)))
        self._index = index

    def _ask(self, pipeline: Any) -> None:
        pipeline.zcard(self._order).zrange(self._order, 0, 0)

    def _agrees(self, answers: list[Any]) -> bool:
        size, oldest = answers
        self._index.keep_newest(size)
        return len(self._index) == size and (not size or self._index.oldest.id == oldest[0].decode())
