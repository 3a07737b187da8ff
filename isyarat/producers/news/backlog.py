"""Which stories Kafka has, and those that still wait for it. Both outlast a restart."""

import threading
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace
from prometheus_client import Gauge

from isyarat.events import WIB, Headline, decode, encode, from_ms
from isyarat.identity import headline_id
from isyarat.infra.sqlite import SqliteFile
from isyarat.readers.dates import is_date_only

MAX_WAITING = 100_000
# A story is forgotten this long after a source last listed it.
REMEMBER_DAYS = 365

WAITING = Gauge("isyarat_news_backlog", "Headlines that wait for the broker")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sent (story TEXT PRIMARY KEY, day INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS waiting (story TEXT UNIQUE, headline BLOB)
"""


class Backlog:
    def __init__(self, file: Path) -> None:
        self._file = SqliteFile(file, _SCHEMA, version=1)
        self._filled = threading.Event()
        self._filled.set()
        self._pruned_on = 0

    def add(self, headlines: Iterable[Headline]) -> tuple[int, int]:
        """Queue those that are new, in order. Returns how many were queued, and how many found no room."""
        now, today = datetime.now(UTC), _today()
        queued = turned_away = 0
        with self._file.transaction() as db:
            (waiting,) = db.execute("SELECT count(*) FROM waiting").fetchone()
            for headline in headlines:
                # With neither link nor date, a headline's id changes at midnight, but it is still the same story.
                story = headline_id(headline, from_ms(0))
                if known := db.execute("SELECT day FROM sent WHERE story = ?", (story,)).fetchone():
                    if known[0] != today:
                        db.execute("UPDATE sent SET day = ? WHERE story = ?", (today, story))
                elif waiting + queued >= MAX_WAITING:
                    turned_away += 1
                else:
                    value = encode(replace(headline, id=headline_id(headline, now), published_at=_time(headline, now)))
                    queued += db.execute("INSERT OR IGNORE INTO waiting VALUES (?, ?)", (story, value)).rowcount
            WAITING.set(waiting + queued)
        if queued:
            self._filled.set()
        return queued, turned_away

    def take(self, timeout_s: float, limit: int = 1_000) -> dict[str, Headline]:
        """The longest waiting, by story. They stay until they are marked as sent."""
        if not self._filled.wait(timeout_s):
            return {}
        with self._file.transaction() as db:
            rows = db.execute("SELECT story, headline FROM waiting ORDER BY rowid LIMIT ?", (limit,)).fetchall()
            if not rows:
                self._filled.clear()
        return {story: decode(Headline.topic, value) for story, value in rows}

    def mark_sent(self, stories: Iterable[str]) -> None:
        today = _today()
        with self._file.transaction() as db:
            for story in stories:
                db.execute("INSERT OR REPLACE INTO sent VALUES (?, ?)", (story, today))
                db.execute("DELETE FROM waiting WHERE story = ?", (story,))
            if self._pruned_on != today:
                self._pruned_on = today
                db.execute("DELETE FROM sent WHERE day < ?", (today - REMEMBER_DAYS,))
            WAITING.set(db.execute("SELECT count(*) FROM waiting").fetchone()[0])

    def close(self) -> None:
        self._file.close()


def _time(headline: Headline, now: datetime) -> datetime | None:
    """A story that has just appeared with no time of day gets ours. Its arrival in Kafka may be hours later."""
    date = headline.published_at
    timeless = date is None or (is_date_only(date) and date.astimezone(WIB).date() == now.astimezone(WIB).date())
    return now if timeless and not headline.backlog else date


def _today() -> int:
    return int(time.time() // 86_400)
