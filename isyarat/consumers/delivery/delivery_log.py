"""What one endpoint has been given, and the alerts that it turned down."""

import time
from pathlib import Path

from isyarat.events import Alert, decode, encode
from isyarat.infra.sqlite import SqliteFile

_SCHEMA = """
CREATE TABLE IF NOT EXISTS delivered (id TEXT PRIMARY KEY, at REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS delivered_by_time ON delivered (at);
CREATE TABLE IF NOT EXISTS parked (id TEXT UNIQUE, alert BLOB)
"""


class DeliveryLog:
    def __init__(self, file: Path, remember_days: int) -> None:
        self._file = SqliteFile(file, _SCHEMA, version=1)
        self._remember_s = remember_days * 86_400

    def knows(self, alert: Alert) -> bool:
        with self._file.transaction() as db:
            query = "SELECT 1 FROM delivered WHERE id = :id UNION ALL SELECT 1 FROM parked WHERE id = :id"
            return db.execute(query, {"id": alert.id}).fetchone() is not None

    def mark_delivered(self, alert: Alert) -> None:
        with self._file.transaction() as db:
            db.execute("INSERT OR REPLACE INTO delivered VALUES (?, ?)", (alert.id, time.time()))
            db.execute("DELETE FROM parked WHERE id = ?", (alert.id,))
            db.execute("DELETE FROM delivered WHERE at < ?", (time.time() - self._remember_s,))

    def park(self, alert: Alert) -> None:
        """Put it at the back of the parked alerts."""
        with self._file.transaction() as db:
            db.execute("INSERT OR REPLACE INTO parked VALUES (?, ?)", (alert.id, encode(alert)))

    def first_parked(self) -> Alert | None:
        with self._file.transaction() as db:
            row = db.execute("SELECT alert FROM parked ORDER BY rowid LIMIT 1").fetchone()
        return decode(Alert.topic, row[0]) if row else None

    def count_parked(self) -> int:
        with self._file.transaction() as db:
            return int(db.execute("SELECT count(*) FROM parked").fetchone()[0])

    def close(self) -> None:
        self._file.close()
