"""A small SQLite file in which a role remembers what it has done."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isyarat.errors import IsyaratError


class SqliteFile:
    """Threads may share one."""

    def __init__(self, file: Path, schema: str, version: int) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file, self._lock = file, threading.Lock()
        with self._errors():
            self._db = sqlite3.connect(file, timeout=30, check_same_thread=False)
        with self.transaction() as db:
            if db.execute("PRAGMA user_version").fetchone()[0] > version:
                raise IsyaratError(f"{file} was written by a newer Isyarat")
            db.executescript(
                f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {schema}; PRAGMA user_version={version}"
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise IsyaratError(f"{self._file}: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), self._lock, self._db:
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()
