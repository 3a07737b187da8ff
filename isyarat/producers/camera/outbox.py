"""The bounded backlog between the cameras and the bus."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Counter, Gauge

from isyarat.events import Landmarks
from isyarat.infra.bus import Bus, BusError, BusTimeoutError, Publisher
from isyarat.infra.runtime import health

log = logging.getLogger(__name__)

DROPPED = Counter(
    "isyarat_camera_dropped_frames",
    "Live frames passed over (skipped), or held too long while the broker was away (stale)",
    ["camera", "reason"],
)
BACKLOG = Gauge("isyarat_camera_backlog_records", "Landmark records that the broker has not yet acknowledged")

_PART = "camera backlog"
_FILE_RECORDS = 2_000
_SLOW_S = 3.0
_RETRY_S = 0.5


class _Waiting(NamedTuple):
    record: Landmarks
    since: float


class Outbox:
    """Cameras put records in, and one thread sends them. A record is kept until the broker has acknowledged it."""

    def __init__(self, bus: Bus, backlog_s: float, halt: threading.Event) -> None:
        self._bus, self._backlog_s, self._halt = bus, backlog_s, halt
        self._changed = threading.Condition()
        self._live: deque[_Waiting] = deque()
        self._from_files: deque[_Waiting] = deque()
        self._in_flight = 0
        self._trying_since: float | None = None
        self._closed = False
        self._publisher: Publisher | None = None

    def put_live(self, record: Landmarks) -> None:
        """Never waits: what has grown stale makes room."""
        with self._changed:
            self._live.append(_Waiting(record, time.monotonic()))
            self._drop_stale()
            self._changed.notify_all()

    def put_from_file(self, record: Landmarks) -> None:
        """Never drops: a full backlog holds up the file."""
        with self._changed:
            while len(self._from_files) + self._in_flight >= _FILE_RECORDS and not self._halt.is_set():
                self._changed.wait(0.1)
            self._from_files.append(_Waiting(record, time.monotonic()))
            self._changed.notify_all()

    def size(self) -> int:
        with self._changed:
            return len(self._live) + len(self._from_files) + self._in_flight

    def report(self) -> None:
        """Say whether the broker keeps up. The sending thread cannot, since it is the one that waits."""
        BACKLOG.set(self.size())
        since = self._trying_since
        away = since is not None and time.monotonic() - since > _SLOW_S
        problem = f"the broker takes no records; files wait, and live frames are dropped after {self._backlog_s:g} s"
        health.report(_PART, problem if away else None)

    def send_until_closed(self) -> None:
        while batch := self._take():
            live, from_files = batch
            try:
                publisher = self._publisher = self._publisher or self._bus.publisher()
                for waiting in (*live, *from_files):
                    publisher.send(waiting.record)
                self._flush(publisher)
            except BusError as error:
                log.debug("could not send landmarks: %s", error)
                # Some may have arrived. The stage knows a frame that it has seen by its time.
                with self._changed:
                    self._live.extendleft(reversed(live))
                    self._from_files.extendleft(reversed(from_files))
                    self._in_flight = 0
                time.sleep(_RETRY_S)
            else:
                with self._changed:
                    self._in_flight, self._trying_since = 0, None
                    self._changed.notify_all()

    def close(self, wait_s: float) -> int:
        """Give the backlog this long to leave. Returns how many records did not."""
        with self._changed:
            self._changed.wait_for(lambda: not self.size(), wait_s)
            self._closed = True
            self._changed.notify_all()
            unsent = self.size()
        health.forget(_PART)
        if self._publisher:
            self._publisher.close()
        return unsent

    def _take(self) -> tuple[list[_Waiting], list[_Waiting]] | None:
        with self._changed:
            self._drop_stale()
            self._changed.wait_for(lambda: self._live or self._from_files or self._closed)
            if self._closed:
                return None
            live, from_files = list(self._live), list(self._from_files)
            self._live.clear()
            self._from_files.clear()
            self._in_flight = len(live) + len(from_files)
            self._trying_since = self._trying_since or time.monotonic()
            return live, from_files

    def _flush(self, publisher: Publisher) -> None:
        # After a mere timeout the client is still trying, so sending again would only double its queue.
        while not self._closed:
            with suppress(BusTimeoutError):
                return publisher.flush()
        return None

    def _drop_stale(self) -> None:
        while self._live and time.monotonic() - self._live[0].since > self._backlog_s:
            stale = self._live.popleft().record
            DROPPED.labels(stale.camera, "stale").inc(len(stale.frames))
