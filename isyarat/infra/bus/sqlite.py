"""The bus with no broker: one SQLite file, and one partition for each topic. It keeps what Kafka would keep."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from isyarat.infra.bus import BusError, Partition, Publisher, Record, Start, check_size
from isyarat.infra.sqlite import SqliteFile
from isyarat.settings import Settings
from isyarat.topology import STATE_PREFIX, topic_layouts

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    topic TEXT, position INTEGER, at INTEGER, key BLOB, value BLOB, PRIMARY KEY (topic, position));
CREATE TABLE IF NOT EXISTS ends (topic TEXT PRIMARY KEY, position INTEGER);
CREATE TABLE IF NOT EXISTS commits (reader TEXT, topic TEXT, position INTEGER, PRIMARY KEY (reader, topic))
"""
_PRUNE_EVERY_S = 60
# Writers in this process wake readers at once. Writers in another are noticed this late.
_LOOK_EVERY_S = 0.25


class FileBus(Publisher):
    """It is its own publisher: a write is in the file when it returns."""

    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        """Only the bus that is given `settings` deletes by their retention, so that a mere reader can lose nothing."""
        file = SqliteFile(folder / "bus.sqlite3", _SCHEMA, version=1, error=BusError)
        self.transaction, self.changed = file.transaction, threading.Condition(file.lock)
        self._topics = topic_layouts(settings) if settings else {}
        self._prune_at = 0.0

    def publisher(self) -> Publisher:
        return self

    def write(self, topic: str, key: bytes | None, value: bytes | None, partition: int | None = None) -> None:
        check_size(topic, key, value)
        with self.transaction() as db:
            if value is None and topic.startswith(STATE_PREFIX):
                db.execute("DELETE FROM records WHERE topic = ? AND key = ?", (topic, key))
                return
            db.execute(
                "INSERT INTO ends VALUES (?, 1) ON CONFLICT (topic) DO UPDATE SET position = position + 1", (topic,)
            )
            db.execute(
                "INSERT INTO records SELECT topic, position - 1, ?, ?, ? FROM ends WHERE topic = ?",
                (time.time_ns() // 1_000_000, key, value, topic),
            )
            self.changed.notify_all()

    def flush(self) -> None:
        """Nothing is ever queued."""

    def close(self) -> None:
        """The bus outlives each of its users."""

    def subscribe(
        self, topics: Sequence[str], *, group: str | None = None, start: Start = "earliest"
    ) -> "FileSubscription":
        with self.transaction() as db:
            committed = dict(db.execute("SELECT topic, position FROM commits WHERE reader = ?", (group,)))
        positions = {}
        for topic in topics:
            end = self.end(topic)
            first = start.get((topic, 0), 0) if isinstance(start, Mapping) else end if start == "latest" else 0
            # As in Kafka, an offset past the end belongs to some earlier log, so reading starts over.
            positions[topic] = committed.get(topic, first if first <= end else 0)
        return FileSubscription(self, positions, group)

    def enrol(self, group: str, topic: str, since_ms: int) -> None:
        with self.transaction() as db:
            db.execute(
                "INSERT OR IGNORE INTO commits VALUES (:group, :topic, coalesce("
                "(SELECT min(position) FROM records WHERE topic = :topic AND at >= :since), :end))",
                {"group": group, "topic": topic, "since": since_ms, "end": self.end(topic)},
            )

    def read(
        self, topic: str, partition: int | None = None, start: int = 0, end: int | None = None
    ) -> Iterator[Record]:
        end = self.end(topic) if end is None else end
        while not partition and (page := [one for one in self.page(topic, start, 1_000) if one.offset < end]):
            yield from page
            start = page[-1].offset + 1

    def end(self, topic: str) -> int:
        with self.transaction() as db:
            return int(db.execute("SELECT max(position) FROM ends WHERE topic = ?", (topic,)).fetchone()[0] or 0)

    def page(self, topic: str, start: int, limit: int) -> list[Record]:
        with self.transaction() as db:
            rows = db.execute(
                "SELECT topic, 0, position, at, key, value FROM records WHERE topic = ? AND position >= ? "
                "ORDER BY position LIMIT ?",
                (topic, start, limit),
            )
            return [Record(*row) for row in rows]

    def prune(self) -> None:
        """Delete what is past its retention, at most once a minute."""
        if not self._topics or time.monotonic() < self._prune_at:
            return
        self._prune_at = time.monotonic() + _PRUNE_EVERY_S
        with self.transaction() as db:
            for name, topic in self._topics.items():
                if topic.retention_ms:
                    # Times rise with positions, so this reads only the rows that it deletes.
                    db.execute(
                        "DELETE FROM records WHERE topic = :topic AND position < coalesce((SELECT position FROM records"
                        " WHERE topic = :topic AND at >= :oldest ORDER BY position LIMIT 1), 1 << 62)",
                        {"topic": name, "oldest": time.time() * 1000 - topic.retention_ms},
                    )
            db.commit()
            # Deleted rows would otherwise live on in the write-ahead log.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class FileSubscription:
    def __init__(self, bus: FileBus, positions: dict[str, int], group: str | None) -> None:
        self._bus, self._positions, self._group = bus, positions, group

    def poll(self, timeout: float, limit: int = 1_000) -> list[Record]:
        self._bus.prune()
        deadline = time.monotonic() + timeout
        with self._bus.changed:
            while not (records := self._take(limit)) and (left := deadline - time.monotonic()) > 0:
                self._bus.changed.wait(min(left, _LOOK_EVERY_S))
        return records

    def _take(self, limit: int) -> list[Record]:
        records: list[Record] = []
        for topic in list(self._positions):
            if page := self._bus.page(topic, self._positions[topic], limit - len(records)):
                # To the back of the queue, so that a busy topic starves no other.
                del self._positions[topic]
                self._positions[topic] = page[-1].offset + 1
                records += page
        return records

    def commit(self) -> None:
        with self._bus.transaction() as db:
            db.executemany(
                "INSERT OR REPLACE INTO commits VALUES (?, ?, ?)",
                [(self._group, topic, position) for topic, position in self._positions.items() if self._group],
            )

    def lag(self) -> dict[Partition, int]:
        return {(topic, 0): self._bus.end(topic) - position for topic, position in self._positions.items()}

    def close(self) -> None:
        """It holds nothing of its own."""
