"""Reading from Kafka: as a member of a group, from given offsets, or up to the present end."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, KafkaError, RebalanceInProgressError

from isyarat.infra.bus import BusError, Partition, Record, Start
from isyarat.infra.bus.kafka.client import client_options, despite_a_dead_broker, unreachable
from isyarat.settings.core import KafkaSettings

# A dead member's partitions move after this long. Brokers allow 6 s at the least.
SESSION_TIMEOUT_S = 7
_WAIT_MS = 30_000
_YEAR_2100_MS = 4_102_444_800_000
# From one partition in one fetch, which bounds a reader's memory however far behind it is. A larger record still comes.
FETCH_BYTES = 256 << 10


def to_records(fetched: Mapping[Any, Sequence[Any]], prefix: str) -> list[Record]:
    """From a fetch by either client library."""
    records: list[Record] = []
    for (full_name, partition), found in fetched.items():
        topic = full_name.removeprefix(prefix)
        for one in found:
            # A topic that was made without our settings holds whatever time its producers claimed, or none.
            at = one.timestamp if 0 <= (one.timestamp or -1) < _YEAR_2100_MS else 0
            records.append(Record(topic, partition, one.offset, at, one.key, one.value))
    return records


class KafkaSubscription:
    def __init__(self, settings: KafkaSettings, group: str | None, reset: str) -> None:
        self._settings, self._in_group = settings, group is not None
        self._fetched: list[Record] = []
        with self._errors():
            self._consumer = KafkaConsumer(
                **client_options(settings),
                group_id=group and settings.prefix + group,
                auto_offset_reset=reset,
                enable_auto_commit=False,
                max_partition_fetch_bytes=FETCH_BYTES,
                fetch_max_bytes=16 * FETCH_BYTES,
                allow_auto_create_topics=False,
                metrics_enabled=False,
                session_timeout_ms=SESSION_TIMEOUT_S * 1000,
                heartbeat_interval_ms=2_000,
                # A reader may spend days on one record, such as an alert for an endpoint that is down.
                max_poll_interval_ms=2**31 - 60_000 if group else 300_000,
                # A new client waits this long for its second look at the cluster, and a handover makes several.
                retry_backoff_ms=25,
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaError as error:
            raise BusError(unreachable(self._settings, error)) from error

    def _outer(self, partition: Partition) -> Any:
        return TopicPartition(self._settings.prefix + partition[0], partition[1])

    def _inner(self, partition: Any) -> Partition:
        return partition.topic.removeprefix(self._settings.prefix), partition.partition

    @despite_a_dead_broker
    def partitions(self, topics: Sequence[str]) -> list[Partition]:
        found: list[Partition] = []
        for topic in topics:
            with self._errors():
                numbers = self._consumer.partitions_for_topic(self._settings.prefix + topic)
            if not numbers:
                raise BusError(f"the topic {self._settings.prefix}{topic} does not exist")
            found += [(topic, number) for number in sorted(numbers)]
        return found

    def ends(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        with self._errors():
            ends = self._consumer.end_offsets([self._outer(where) for where in partitions], _WAIT_MS)
        return {self._inner(where): end for where, end in ends.items()}

    def join(self, topics: Sequence[str]) -> None:
        self._consumer.subscribe([self._settings.prefix + topic for topic in topics])

    def enrol(self, topic: str, since_ms: int) -> None:
        with self._errors():
            known = self.partitions([topic])
            new = [
                where for where in known if self._consumer.committed(self._outer(where), timeout_ms=_WAIT_MS) is None
            ]
            if not new:
                return
            ends = {self._outer(where): end for where, end in self.ends(new).items()}
            firsts = self._consumer.offsets_for_times(dict.fromkeys(ends, since_ms), _WAIT_MS)
            offsets = {where: firsts[where].offset if firsts.get(where) else end for where, end in ends.items()}
            self._consumer.assign(list(offsets))
            # It fails if a peer has joined the group meanwhile, and that peer has enrolled it.
            with suppress(CommitFailedError):
                self._consumer.commit({where: OffsetAndMetadata(at, "", -1) for where, at in offsets.items()}, _WAIT_MS)

    def assign(self, partitions: Sequence[Partition], start: Start) -> None:
        # The ends are asked for now, so that nothing written after this call is missed.
        offsets = start if isinstance(start, Mapping) else self.ends(partitions) if start == "latest" else {}
        self._consumer.assign([self._outer(where) for where in partitions])
        for where in offsets.keys() & set(partitions):
            self._consumer.seek(self._outer(where), offsets[where])

    def drain(self, ends: dict[Partition, int], start: int) -> Iterator[Record]:
        """Read each partition from `start` to its end."""
        if not ends:
            return
        with self._errors():
            firsts = self._consumer.beginning_offsets([self._outer(where) for where in ends], _WAIT_MS)
        starts = {self._inner(where): max(first, start) for where, first in firsts.items()}
        left = {where for where in ends if starts[where] < ends[where]}
        self.assign(list(left), starts)
        give_up = time.monotonic() + _WAIT_MS / 1000
        while left:
            if records := self.poll(0.2, sys.maxsize):
                yield from (record for record in records if record.offset < ends[record.topic, record.partition])
                give_up = time.monotonic() + _WAIT_MS / 1000
            elif time.monotonic() > give_up:
                raise BusError(f"Kafka has sent nothing for {_WAIT_MS // 1000} s")
            # Compaction and transactions leave offsets with no record, so the position says when we are through.
            for where in [where for where in left if (self._position(self._outer(where)) or 0) >= ends[where]]:
                self._consumer.pause(self._outer(where))
                left.remove(where)

    def _position(self, partition: Any) -> int | None:
        with self._errors():
            position: int | None = self._consumer.position(partition, timeout_ms=100)
        return position

    def poll(self, timeout: float, limit: int = 1_000) -> list[Record]:
        if not self._fetched:
            # kafka-python leaves a partition that is half read out of its next fetch, which then waits on the quiet
            # ones while the busy one falls behind. So a fetch is taken whole, unless a commit would cover the rest.
            with self._errors():
                fetched = self._consumer.poll(timeout * 1000, limit if self._in_group else sys.maxsize)
            self._fetched = to_records(fetched, self._settings.prefix)
        records, self._fetched[:limit] = self._fetched[:limit], []
        return records

    def commit(self) -> None:
        with self._errors():
            try:
                self._consumer.commit(timeout_ms=_WAIT_MS)
            except (CommitFailedError, RebalanceInProgressError):
                # The partitions have moved, and their new reader goes on from the last commit: at least once.
                return

    def lag(self) -> dict[Partition, int]:
        known = {where: end for where in self._consumer.assignment() if (end := self._consumer.highwater(where))}
        lag = {self._inner(where): max(0, end - (self._position(where) or end)) for where, end in known.items()}
        for record in self._fetched:
            lag[record.topic, record.partition] += 1
        return lag

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2_000)
