"""The headlines or the alerts in Redis. A search there would stall it, so each server keeps an index of its own."""

import asyncio
from contextlib import suppress
from itertools import islice
from typing import Any

from redis import RedisError

from isyarat.consumers.web.live.broadcaster import Broadcaster
from isyarat.consumers.web.live.database import START, Database, parse_position, show_position
from isyarat.consumers.web.live.search import Index, IndexRow, Place, Search, place_of
from isyarat.events import decode

_READ = 500
# A search gives way to other clients after this many rows, which take a few milliseconds.
_LONGEST_STEP = 5_000


class ResultIndex:
    def __init__(self, database: Database, name: str, topic: str) -> None:
        self._db, self._topic = database, topic
        self._values, self._order = database.key(name), database.key(name, "by-time")
        self._stream = database.key("stream", topic)
        self._index, self._position = Index(), START
        self._updating = asyncio.Lock()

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

    async def _update(self) -> None:
        async with self._updating:
            if not await self._catch_up():
                await self._reload()
                await self._catch_up()

    async def _catch_up(self) -> bool:
        """False if the result is not what Redis holds, as after a start, a long absence or an emptied Redis."""
        while True:
            entries, size, oldest = await (
                self._db.redis.pipeline()
                .xrange(self._stream, f"({show_position(self._position)}", count=_READ)
                .zcard(self._order)
                .zrange(self._order, 0, 0)
                .execute()
            )
            for name, fields in entries:
                self._index.add(IndexRow.of(decode(self._topic, fields[b"event"])))
                self._position = parse_position(name.decode())
            if len(entries) < _READ:
                self._index.keep_newest(size)
                return len(self._index) == size and (not size or self._index.oldest.id == oldest[0].decode())

    async def _reload(self) -> None:
        position, index = await self._db.stream_end(self._stream), Index()
        ids = await self._db.redis.zrange(self._order, 0, -1)
        for start in range(0, len(ids), _READ):
            for value in filter(None, await self._db.redis.hmget(self._values, ids[start : start + _READ])):
                index.add(IndexRow.of(decode(self._topic, value)))
        self._index, self._position = index, position
