"""The log that every role talks to: Kafka, or a file when there is no broker. Topics go by their bare names."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from isyarat.errors import IsyaratError
from isyarat.events import DeadLetter, Event, derive_id, encode, from_ms

MAX_RECORD_BYTES = 1_000_000
# Base64 makes a dead letter a third larger than its record, and the two share a limit.
_KEPT_BYTES = 600_000


class BusError(IsyaratError):
    """The broker is out of reach, or did not take a record."""


class BusTimeoutError(BusError):
    """The broker is slow or away. Nothing is lost yet: what was queued is still being tried."""


Partition = tuple[str, int]
Start = Literal["earliest", "latest"] | Mapping[Partition, int]


class Record(NamedTuple):
    """`at` is the broker's time, in milliseconds since 1970."""

    topic: str
    partition: int
    offset: int
    at: int
    key: bytes | None
    value: bytes | None

    def dead_letter(self, reason: str) -> DeadLetter:
        if self.value and len(self.value) > _KEPT_BYTES:
            reason += f" (only the first {_KEPT_BYTES} of its {len(self.value)} bytes are kept)"
        return DeadLetter(
            id=derive_id(self.topic, self.partition, self.offset, self.at),
            origin=self.topic,
            partition=self.partition,
            offset=self.offset,
            at=from_ms(self.at),
            reason=reason if len(reason) <= 500 else f"{reason[:300]} … {reason[-197:]}",
            record_key=self.key and self.key[:1024],
            value=self.value and self.value[:_KEPT_BYTES],
        )


def wire(event: Event) -> tuple[str, bytes | None, bytes]:
    """An event's topic, key and value."""
    key = event.record_key if isinstance(event, DeadLetter) else event.key.encode() or None
    return event.topic, key, encode(event)


def check_size(topic: str, key: bytes | None, value: bytes | None) -> int:
    size = len(key or b"") + len(value or b"")
    if size > MAX_RECORD_BYTES:
        raise BusError(f"a record of {size} bytes for `{topic}` is over the limit of {MAX_RECORD_BYTES}")
    return size


class Publisher(Protocol):
    """Threads may share one. Records with the same key stay in order."""

    def write(self, topic: str, key: bytes | None, value: bytes | None, partition: int | None = None) -> None:
        """Queue a record, which leaves at once. Blocks while the queue is full, and raises BusError if it stays so."""

    def flush(self) -> None:
        """Return once the broker holds every record queued so far. Raise BusError if any was lost."""

    def close(self) -> None:
        """Let go of the connection. Whatever was not flushed may be lost."""

    def send(self, event: Event) -> None:
        self.write(*wire(event))


class Subscription(Protocol):
    """For one thread alone."""

    def poll(self, timeout: float, limit: int = 1_000) -> list[Record]:
        """Whatever is waiting, as soon as there is any; nothing after `timeout` seconds. Ticks are among it."""

    def commit(self) -> None:
        """Everything polled so far is done: the group will not be given it again."""

    def lag(self) -> dict[Partition, int]:
        """How many records wait in each partition, as far as is known."""

    def close(self) -> None:
        """Leave, without a commit."""


class Bus(Protocol):
    def publisher(self) -> Publisher: ...

    def subscribe(self, topics: Sequence[str], *, group: str | None = None, start: Start = "earliest") -> Subscription:
        """A group goes on from its last commit. A new group, or a reader with none, begins at `start`.

        A reader with no group may give offsets as `start`; partitions that they leave out begin at the earliest.
        """

    def enrol(self, group: str, topic: str, since_ms: int) -> None:
        """Where a group has no commit yet, give it one at this broker time, so that it misses nothing from then on."""

    def read(
        self, topic: str, partition: int | None = None, start: int = 0, end: int | None = None
    ) -> Iterator[Record]:
        """What a topic holds now, or one partition of it, from offset `start` up to but not including `end`."""


def rewritten(bus: Bus, partition: Partition, offset: int, clock: int) -> Iterator[Record]:
    """New records at offsets that a reader has passed, given the latest broker time that it had seen by then.

    There are none unless the log lost its tail in a power cut, or was made anew, and has been written to since.
    """
    last = next(bus.read(*partition, offset - 1, offset), None) if offset else None
    if offset and (last is None or last.at > clock):
        yield from (record for record in bus.read(*partition, 0, offset) if record.at > clock)
