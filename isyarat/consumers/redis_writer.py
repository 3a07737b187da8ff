"""Results into Redis. The writer's offsets live in Redis too, so whatever Redis loses is read again from the topics."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.resources import files
from itertools import islice
from typing import Any

from redis import RedisError

from isyarat.errors import IsyaratError
from isyarat.events import TICK_KEY, Sentiment, UndecodableError, decode, encode, to_ms
from isyarat.infra.bus import Bus, BusTimeoutError, Partition, Publisher, Record, rewritten
from isyarat.infra.redis.keys import LAYOUT
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime import health, metrics
from isyarat.settings import Settings
from isyarat.topology import HOUR_MS, PUBLIC_RESULTS, RESULT_TOPICS

log = logging.getLogger(__name__)

NAME = "consume redis"
# Redis serves no one else while a script runs, so a batch is kept to some milliseconds.
_BATCH_RECORDS = 250
_STALL_S = 60


class Writer:
    def __init__(self, settings: Settings, store: Store, dead_letters: Publisher) -> None:
        self._store, self._dead_letters = store, dead_letters
        self._script = store.redis.register_script(files("isyarat.infra.redis").joinpath("write.lua").read_text())
        self._job = {
            "keys": store.keys.for_script(),
            "public": PUBLIC_RESULTS,
            "layout": LAYOUT,
            "max_headlines": settings.redis.max_headlines,
            "max_alerts": settings.redis.max_alerts,
            "max_signs": settings.redis.max_signs,
            "max_signals": 20_000,
            "max_stream": 10_000,
            "sign_ms": round(settings.retention.sign_hours * HOUR_MS),
        }
        self._offsets: dict[Partition, int] = {}
        self._clocks: dict[Partition, int] = {}

    def resume(self) -> None:
        """Learn where Redis has come to in each partition."""
        redis, keys = self._store.redis, self._store.keys
        keys.check_layout(redis.hget(keys.meta, "layout"))
        offsets, clocks = redis.pipeline().hgetall(keys.offsets).hgetall(keys.clocks).execute()
        self._offsets, self._clocks = _unnamed(offsets), _unnamed(clocks)

    def start(self, bus: Bus) -> dict[Partition, int]:
        """Where to read from: Redis's offsets, or earlier in a log that is no longer the one that they were in."""
        self.resume()
        for partition, offset in self._offsets.items():
            if first := next(rewritten(bus, partition, offset, self._clocks.get(partition, 0)), None):
                self._offsets[partition] = first.offset
        return dict(self._offsets)

    def write(self, records: Sequence[Record]) -> bool:
        """The events and the offsets that they reach, in one step. False, with nothing written, if Redis is behind."""
        values: list[Any] = []
        arrivals = []
        reached: dict[Partition, int] = {}
        clocks: dict[Partition, int] = {}
        for record in records:
            partition = record.topic, record.partition
            reached[partition] = record.offset + 1
            clocks[partition] = max(record.at, clocks.get(partition) or self._clocks.get(partition, 0))
            if event := self._decode(record):
                is_news = isinstance(event, Sentiment)
                when = event.time if is_news else event.at
                values += (record.topic, record.at, record.offset, to_ms(when), encode(event))
                arrivals.append(event.received_at if is_news else when)
        job = self._job | {"from": _named(self._offsets), "to": _named(reached), "clocks": _named(clocks)}
        if not self._script(args=[encode(job), *values]):
            return False
        self._offsets |= reached
        self._clocks |= clocks
        if arrivals:
            metrics.count_batch("redis", len(arrivals), to_ms(min(arrivals)))
        return True

    def _decode(self, record: Record) -> Any:
        if record.key == TICK_KEY:
            return None
        try:
            event = decode(record.topic, record.value)
            if not event.id:
                raise UndecodableError("a result must have an `id`")
        except UndecodableError as error:
            self._dead_letters.send(record.dead_letter(str(error)))
            self._dead_letters.flush()
            metrics.DEAD_LETTERS.labels(record.topic).inc()
            return None
        return event


def _named(offsets: Mapping[Partition, int]) -> dict[str, int]:
    return {f"{topic}/{number}": offset for (topic, number), offset in offsets.items()}


def _unnamed(stored: Mapping[bytes, bytes]) -> dict[Partition, int]:
    split = ((name.decode().partition("/"), value) for name, value in stored.items())
    return {(topic, int(number)): int(value) for (topic, _, number), value in split}


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    with Store(settings.redis) as store, closing(bus.publisher()) as dead_letters:
        writer = Writer(settings, store, dead_letters)
        while not stop.is_set():
            try:
                _follow(writer, bus, stop)
            except (RedisError, BusTimeoutError) as error:
                health.beat(NAME, _STALL_S)
                health.report(NAME, f"results wait in their topics, as they cannot be written: {error}")
                stop.wait(1)


def _follow(writer: Writer, bus: Bus, stop: threading.Event) -> None:
    next_report = 0.0
    with closing(bus.subscribe(RESULT_TOPICS, start=writer.start(bus))) as subscription:
        while not stop.is_set():
            if not writer.write(subscription.poll(1, _BATCH_RECORDS)):
                log.warning("Redis has lost results; writing them again from the topics")
                return
            health.beat(NAME, _STALL_S)
            health.report(NAME, None)
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + 1
                metrics.set_lag("redis", subscription.lag())


def rebuild(settings: Settings, bus: Bus) -> int:
    """Write all that the result topics hold now. Returns the number of records read."""
    count = 0
    with Store(settings.redis) as store, closing(bus.publisher()) as dead_letters:
        writer = Writer(settings, store, dead_letters)
        try:
            for topic in RESULT_TOPICS:
                records = bus.read(topic)
                while batch := list(islice(records, _BATCH_RECORDS)):
                    # A writer that is running too may have moved the offsets since the last batch.
                    writer.resume()
                    while not writer.write(batch):
                        writer.resume()
                    count += len(batch)
        except RedisError as error:
            raise IsyaratError(f"cannot write to Redis: {error}") from error
    return count
