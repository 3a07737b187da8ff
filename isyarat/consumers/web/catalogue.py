"""Finding headlines and alerts. A search would stall Redis, so each server keeps a line about each of them."""

import asyncio
from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from msgspec import Struct
from redis import RedisError

from isyarat.consumers.web.database import START, Database, parse_position, show_position
from isyarat.consumers.web.hub import Hub
from isyarat.events import Alert, Label, Sentiment, decode, to_ms

# Rows sort as they do in Redis: by time, then by id.
Place = tuple[int, str]
_place = attrgetter("time", "id")


# Hidden from the garbage collector, whose every full pass would otherwise stall all clients to visit them.
class Row(Struct, gc=False):
    """`origin` is a headline's source or an alert's rule. It and `text` are in folded case."""

    time: int
    id: str
    label: Label
    subjects: dict[str, Label]
    origin: str
    text: str
    sample: bool


class Search(NamedTuple):
    """With `subjects`, `label` is the one that was given to any of them. Every one of `words` must occur."""

    since: Place
    before: Place
    words: Collection[str] = ()
    subjects: Collection[str] | None = None
    label: Label | None = None
    origin: str | None = None
    only_samples: bool = False


def _row(event: Sentiment | Alert) -> Row:
    if isinstance(event, Sentiment):
        subjects = {intern(mention.ticker): mention.label for mention in event.tickers}
        time, origin, texts = event.time, event.source or "", [event.title]
    else:
        subjects = {intern(event.ticker): event.label}
        time, origin, texts = event.at, event.rule, [event.reason, *(cited.title for cited in event.headlines)]
    text = " ".join([*texts, *subjects]).casefold()
    return Row(to_ms(time), event.id, event.label, subjects, intern(origin.casefold()), text, event.sample)


class Catalogue:
    def __init__(self, database: Database, name: str, topic: str) -> None:
        self._db, self._topic = database, topic
        self._values, self._order = database.key(name), database.key(name, "by-time")
        self._stream = database.key("stream", topic)
        self._rows: list[Row] = []
        self._position = START
        self._has_samples = False
        self._updating = asyncio.Lock()

    async def run(self, hub: Hub) -> None:
        """Keeps up between requests, so that none has much to catch up on."""
        await hub.tried.wait()
        with hub.listening(self._topic) as news:
            while True:
                news.clear()
                with suppress(RedisError):
                    await self._update()
                await asyncio.sleep(1)
                await news.wait()

    async def get(self, event_id: str) -> Any:
        value = await self._db.redis.hget(self._values, event_id)
        return value and decode(self._topic, value)

    async def find(self, search: Search, limit: int) -> tuple[list[Any], Place | None]:
        """The newest events that match, and the place to go on from if there are more."""
        rows = await self.rows(search, limit + 1)
        page = rows[:limit]
        values = await self._db.redis.hmget(self._values, [row.id for row in page]) if page else []
        return [decode(self._topic, value) for value in values if value], _place(page[-1]) if rows[limit:] else None

    async def rows(self, search: Search, limit: int | None = None) -> list[Row]:
        await self._update()
        since, before, words, subjects, label, origin, only_samples = search
        if only_samples and not self._has_samples:
            return []
        found: Any = reversed(self._rows[self._index(since) : self._index(before)])
        if only_samples:
            found = (row for row in found if row.sample)
        if subjects is not None:
            unrelated = frozenset(subjects).isdisjoint
            found = (row for row in found if not unrelated(row.subjects))
            if label:
                found = (
                    row
                    for row in found
                    if any(row.subjects[name] == label for name in row.subjects if name in subjects)
                )
        elif label:
            found = (row for row in found if row.label == label)
        if origin is not None:
            found = (row for row in found if row.origin == origin)
        if words:
            longest, *others = sorted(set(words), key=len, reverse=True)
            found = (row for row in found if longest in row.text and all(word in row.text for word in others))
        return list(islice(found, limit))

    def _index(self, place: Place) -> int:
        return bisect_left(self._rows, place, key=_place)

    async def _update(self) -> None:
        async with self._updating:
            if not await self._catch_up():
                await self._reload()
                await self._catch_up()

    async def _catch_up(self) -> bool:
        """False if the result is not what Redis holds, as after a start, a long absence or an emptied Redis."""
        entries, size, oldest = await (
            self._db.redis.pipeline()
            .xrange(self._stream, f"({show_position(self._position)}", count=2_000)
            .zcard(self._order)
            .zrange(self._order, 0, 0)
            .execute()
        )
        for name, fields in entries:
            row = _row(decode(self._topic, fields[b"event"]))
            place = self._index(_place(row))
            if place == len(self._rows) or self._rows[place].id != row.id:
                self._rows.insert(place, row)
                self._has_samples |= row.sample
            self._position = parse_position(name.decode())
        if len(entries) == 2_000:
            return await self._catch_up()
        del self._rows[: max(0, len(self._rows) - size)]
        return len(self._rows) == size and (not size or self._rows[0].id == oldest[0].decode())

    async def _reload(self) -> None:
        position, rows = await self._db.stream_end(self._stream), []
        ids = await self._db.redis.zrange(self._order, 0, -1)
        for start in range(0, len(ids), 500):
            values = await self._db.redis.hmget(self._values, ids[start : start + 500])
            rows += [_row(decode(self._topic, value)) for value in values if value]
        self._rows, self._position, self._has_samples = rows, position, any(row.sample for row in rows)
