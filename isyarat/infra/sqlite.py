"""An SQLite file of Isyarat's own: private, versioned, and shared by threads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from isyarat.errors import IsyaratError, check_format

_PRAGMAS = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON"


class SqliteFile:
    """What goes wrong in it is raised as `error`. What is deleted from it is overwritten."""

    def __init__(self, file: Path, schema: str, version: int, error: type[IsyaratError] = IsyaratError) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(0o600)
        self._file, self._error, self.lock = file, error, threading.RLock()
        with self._errors():
            self._db = sqlite3.connect(file, timeout=30, check_same_thread=False)
        with self.transaction() as db:
            check_format(file, db.execute("PRAGMA user_version").fetchone()[0], version)
            db.executescript(f"{_PRAGMAS}; {schema}; PRAGMA user_version={version}")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._error(f"{self._file}: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), self.lock, self._db:
            yield self._db

    def close(self) -> None:
        with self.lock:
            self._db.close()
