"""The delivery guarantee, shared by both hosts. `Worker.checkpoint` is the heart of it.

A state is a pure function of its input partition up to some offset, so any copy of it, however old and whoever made it,
is a right place to go on from. The worker therefore never trusts its host's position: it skips records that a state
has already applied, and fetches for itself any that the host skipped. A rebalance can cost time, but not a result.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from prometheus_client import Histogram

from isyarat.events import TICK_KEY, DeadLetter, Tick, derive_id, encode
from isyarat.infra.bus import Bus, BusError, BusTimeoutError, Partition, Record, rewritten
from isyarat.infra.runtime import health, metrics
from isyarat.processors import snapshots
from isyarat.processors.apply import apply
from isyarat.processors.snapshots import Position
from isyarat.settings import Settings
from isyarat.topology import PIPELINES

log = logging.getLogger(__name__)

BATCH_RECORDS = 1_000
# A worker that is silent for longer than this is stuck.
STALL_S = 60.0
# An idle host takes a turn this often, to write ticks and checkpoints.
IDLE_TURN_S = 0.5
_CHECKPOINT_S = 1.0
_TICK_LOOK_S, _TICK_AGAIN_S = 0.25, 2.0
_STEP_SECONDS = Histogram(
    "isyarat_inference_seconds", "Time that a stage takes over a batch", ["stage"], buckets=metrics.SECONDS
)


@dataclass
class _Held:
    state: Any
    position: Position
    saved: Position
    stored_keys: set[bytes]
    next_tick: float = 0.0


class Worker:
    """Runs one pipeline's stages. For one thread; after an exception it must not be used again."""

    def __init__(self, pipeline: str, settings: Settings, bus: Bus) -> None:
        self.name = f"process {pipeline}"
        self.routes = {route.reads: route for route in PIPELINES[pipeline]}
        self._stages = {topic: route.build(settings) for topic, route in self.routes.items()}
        self._bus = bus
        self._publisher = bus.publisher()
        self._held: dict[Partition, _Held] = {}
        self._next_checkpoint = 0.0

    def turn(self, records: Iterable[Record], owned: Collection[Partition]) -> dict[Partition, int]:
        """Handle a batch, which may be empty. Returns the offsets that the host may now ack, if any."""
        for partition in set(owned) - self._held.keys():
            self._load(partition)
        self._process(records)
        for partition in self._held.keys() - set(owned):
            del self._held[partition]
        self._write_due_ticks()
        return self.checkpoint() if time.monotonic() >= self._next_checkpoint else {}

    def checkpoint(self) -> dict[Partition, int]:
        """Results, then state, then the ack. A crash between any two steps can only repeat results."""
        changed = {partition: held for partition, held in self._held.items() if held.position != held.saved}
        if not changed:
            return {}
        try:
            # 1. The broker holds every result so far.
            self._publisher.flush()
            # 2. It holds each state, with the offset that the state has applied.
            self._write_snapshots(changed)
            self._publisher.flush()
        except BusTimeoutError as error:
            health.report(self.name, f"{error}; no input is acked until it does")
            return {}
        health.report(self.name, None)
        # 3. Only now may older snapshots go, and the input be acked.
        for partition, held in changed.items():
            held.saved = held.position
            self._delete_older_snapshots(partition, held)
        return {partition: held.saved.offset for partition, held in changed.items()}

    def release(self) -> dict[Partition, int]:
        """Hand all partitions back, saved, so that their next owner repeats nothing."""
        offsets = self.checkpoint()
        self._held.clear()
        return offsets

    def offsets(self) -> dict[Partition, int]:
        return {partition: held.position.offset for partition, held in self._held.items()}

    def close(self) -> None:
        self._publisher.close()

    def _write_snapshots(self, changed: Mapping[Partition, _Held]) -> None:
        started = time.thread_time()
        for (topic, number), held in changed.items():
            for key, chunk in snapshots.write(held.state, held.position).items():
                self._publisher.write(self.routes[topic].state_topic, key, chunk, number)
                held.stored_keys.add(key)
        # A large state is saved less often, so that saving never takes more than a fiftieth of the time.
        self._next_checkpoint = time.monotonic() + max(_CHECKPOINT_S, 50 * (time.thread_time() - started))

    def _delete_older_snapshots(self, partition: Partition, held: _Held) -> None:
        topic, number = partition
        for key in snapshots.older(held.stored_keys, held.saved):
            self._publisher.write(self.routes[topic].state_topic, key, None, number)
            held.stored_keys.remove(key)

    def _load(self, partition: Partition) -> _Held:
        topic, number = partition
        records = self._bus.read(self.routes[topic].state_topic, number)
        state, position, keys = snapshots.read(records, self._stages[topic].state_type)
        held = self._held.get(partition)
        if held is None or held.position < position:
            held = self._held[partition] = _Held(state, position, position, keys)
            self._catch_up_rewritten(partition, held)
        return held

    def _process(self, records: Iterable[Record]) -> None:
        by_topic: defaultdict[str, defaultdict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for record in records:
            by_topic[record.topic][record.partition].append(record)
        for topic, by_number in by_topic.items():
            if runs := [new for run in by_number.values() if (new := self._line_up(run))]:
                self._apply(topic, runs)

    def _line_up(self, run: list[Record]) -> list[Record]:
        """Bring a partition's state up to these records, and return those that it has yet to apply."""
        first = run[0]
        partition = first.topic, first.partition
        held = self._held.get(partition)
        if held is None or first.offset > held.position.offset:
            held = self._load(partition)
        if any(record.offset < held.position.offset and record.at > held.position.clock for record in run):
            self._catch_up_rewritten(partition, held)
        if first.offset > held.position.offset:
            self._catch_up(self._bus.read(*partition, held.position.offset, first.offset))
        return [record for record in run if record.offset >= held.position.offset]

    def _catch_up_rewritten(self, partition: Partition, held: _Held) -> None:
        self._catch_up(rewritten(self._bus, partition, held.position.offset, held.position.clock))

    def _catch_up(self, records: Iterator[Record]) -> None:
        while page := list(islice(records, BATCH_RECORDS)):
            self._apply(page[0].topic, [page])

    def _apply(self, topic: str, runs: list[list[Record]]) -> None:
        route = self.routes[topic]
        work = [(run, self._held[topic, run[0].partition]) for run in runs]
        with _STEP_SECONDS.labels(route.name).time():
            events = apply(route, self._stages[topic], [(run, held.state) for run, held in work])
        for event in events:
            self._publisher.send(event)
        if dead := [event for event in events if isinstance(event, DeadLetter)]:
            metrics.DEAD_LETTERS.labels(topic).inc(len(dead))
            log.warning("%d of `%s` could not be decoded; see `isyarat dead-letters`", len(dead), topic)
        for run, held in work:
            held.position = Position(max(held.position.clock, *(record.at for record in run)), run[-1].offset + 1)
        metrics.count_batch(route.name, sum(map(len, runs)), min(run[0].at for run in runs))
        health.beat(self.name, STALL_S)

    def _write_due_ticks(self) -> None:
        now = time.time()
        for (topic, number), held in self._held.items():
            if now < held.next_tick:
                continue
            # Finding the deadline looks at every key, which is too much to do for each small batch.
            held.next_tick = now + _TICK_LOOK_S
            due = self._stages[topic].deadline(held.state)
            if due is not None and due <= now * 1000:
                # A tick that cannot be written is still due, and is tried again.
                with suppress(BusError):
                    self._publisher.write(topic, TICK_KEY, encode(Tick(id=derive_id(topic, number, due))), number)
                # The tick joins the back of the queue. While it waits there, more would only lengthen the queue.
                held.next_tick = now + _TICK_AGAIN_S
