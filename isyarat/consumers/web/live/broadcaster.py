"""One reader of the Redis streams for the whole server.

Clients are given no queues. Each keeps a position, is woken when there is more, and takes it at its own pace: from
the last few seconds, which are kept here, or else from Redis. So a slow one costs no memory and delays no other.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, NamedTuple

from redis import RedisError

from isyarat.consumers.web.live.database import Database, StreamId, parse_position, show_position
from isyarat.events import Sentiment, decode
from isyarat.infra.runtime import health
from isyarat.topology import RESULT_TOPICS

# Says which camera's screen has changed for a reason other than a sign, such as a reply.
SCREENS = "screens"
_READ = 500
_KEPT, _KEPT_S = 2_000, 10
_TAKE = 200


class Entry(NamedTuple):
    """`subjects` are its tickers or its camera. A sign that has expired has no `data`."""

    id: bytes
    position: StreamId
    subjects: frozenset[str]
    data: bytes | None
    read_at: float


class _Tail:
    """The entries after `floor`, with none missing."""

    def __init__(self, floor: StreamId) -> None:
        self.floor = floor
        self.entries: deque[Entry] = deque()

    @property
    def end(self) -> StreamId:
        return self.entries[-1].position if self.entries else self.floor

    def trim(self) -> None:
        oldest = time.monotonic() - _KEPT_S
        while self.entries and (len(self.entries) > _KEPT or self.entries[0].read_at < oldest):
            self.floor = self.entries.popleft().position


def camera_channel(camera: str) -> str:
    return f"camera:{camera}"


class Broadcaster:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._keys = {topic: database.keys.stream(topic) for topic in RESULT_TOPICS}
        self._keys[SCREENS] = database.keys.screen_changes
        self._tails: dict[str, _Tail] = {}
        self._listeners: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.connected = False
        self.closed = False
        self.tried = asyncio.Event()

    async def run(self) -> None:
        while True:
            try:
                await self._read()
            except RedisError as error:
                self.connected = False
                self._wake(self._listeners)
                health.report("serve", f"cannot read Redis: {error}")
                self.tried.set()
                await asyncio.sleep(1)
            for tail in self._tails.values():
                tail.trim()

    def close(self) -> None:
        self.closed = True
        self._wake(self._listeners)

    @contextmanager
    def listening(self, *channels: str) -> Iterator[asyncio.Event]:
        """An event that is set whenever one of these topics or cameras has news."""
        event = asyncio.Event()
        for channel in channels:
            self._listeners[channel].add(event)
        try:
            yield event
        finally:
            for channel in channels:
                self._listeners[channel].discard(event)
                if not self._listeners[channel]:
                    del self._listeners[channel]

    async def ends(self, topics: Iterable[str]) -> dict[str, StreamId]:
        return {topic: await self._db.stream_end(self._keys[topic]) for topic in topics}

    async def after(self, topic: str, position: StreamId) -> tuple[list[Entry], bool]:
        """Some of what follows a position, and whether Redis has already dropped what came straight after it."""
        tail = self._tails[topic]
        if position >= tail.floor:
            newer = list(takewhile(lambda entry: entry.position > position, reversed(tail.entries)))
            return newer[::-1][:_TAKE], False
        floor = tail.floor
        rows = await self._db.redis.xrange(self._keys[topic], f"({show_position(position)}", count=_TAKE)
        if not rows:
            return [Entry(b"", floor, frozenset(), None, 0)], True
        return await self._entries(topic, rows), await self._db.has_dropped(self._keys[topic], position)

    async def _read(self) -> None:
        if not self.connected:
            await self._db.check_layout()
        if not self._tails:
            self._tails = {topic: _Tail(end) for topic, end in (await self.ends(self._keys)).items()}
        cursors = {self._keys[topic]: show_position(tail.end) for topic, tail in self._tails.items()}
        streams = await self._db.redis.xread(cursors, count=_READ, block=4_000 if self.connected else None)
        if not self.connected:
            self.connected = True
            self.tried.set()
            health.report("serve", None)
            self._wake(self._listeners)
        behind = False
        for key, rows in streams:
            topic = next(topic for topic, ours in self._keys.items() if ours == key.decode())
            entries = await self._entries(topic, rows)
            if len(rows) == _READ:
                behind = True
                if await self._db.has_dropped(self._keys[topic], self._tails[topic].end):
                    self._tails[topic] = _Tail(entries.pop(0).position)
            self._tails[topic].entries += entries
            self._wake([topic])
            if topic in ("signs", SCREENS):
                self._wake({camera_channel(camera) for entry in entries for camera in entry.subjects})
        if streams and not behind:
            # Waking a client costs the same for one event as for ten, so with many clients events travel in groups.
            await asyncio.sleep(min(0.04, len(self._listeners.get("sentiment", ())) / 5_000))

    async def _entries(self, topic: str, rows: list[Any]) -> list[Entry]:
        if topic == "signs":
            values = await self._db.redis.mget([self._db.keys.sign(fields[b"id"].decode()) for _, fields in rows])
        else:
            values = [fields.get(b"event") for _, fields in rows]
        now = time.monotonic()
        return [
            Entry(name, parse_position(name.decode()), _subjects(topic, fields), value, now)
            for (name, fields), value in zip(rows, values, strict=True)
        ]

    def _wake(self, channels: Iterable[str]) -> None:
        for channel in channels:
            for event in self._listeners.get(channel, ()):
                event.set()


def _subjects(topic: str, fields: dict[bytes, bytes]) -> frozenset[str]:
    if b"camera" in fields:
        return frozenset([fields[b"camera"].decode()])
    event = decode(topic, fields[b"event"])
    return frozenset([one.ticker for one in event.tickers] if isinstance(event, Sentiment) else [event.key])
