"""The bounded backlog between the cameras and the bus."""

import threading
import time
from collections import deque
from typing import NamedTuple

from prometheus_client import Counter, Gauge

from isyarat.events import Landmarks
from isyarat.infra.bus import Bus
from isyarat.infra.bus.sender import Sender

DROPPED = Counter(
    "isyarat_camera_dropped_frames",
    "Live frames passed over (skipped), or held too long while the broker was away (stale)",
    ["camera", "reason"],
)
BACKLOG = Gauge("isyarat_camera_backlog_records", "Landmark records that the broker has not yet acknowledged")

_FILE_RECORDS = 2_000
_SLOW_S = 3.0


class _Waiting(NamedTuple):
    record: Landmarks
    since: float


class Outbox:
    """Cameras put records in, and one thread sends them. A record is kept until the broker has acknowledged it."""

    def __init__(self, bus: Bus, backlog_s: float, halt: threading.Event) -> None:
        self._backlog_s, self._halt = backlog_s, halt
        self._changed = threading.Condition()
        self._live: deque[_Waiting] = deque()
        self._from_files: deque[_Waiting] = deque()
        self._in_flight = 0
        self._closed = threading.Event()
        outcome = f"files wait, and live frames are dropped after {backlog_s:g} s"
        self._sender = Sender(bus.publisher, self._closed, "camera backlog", outcome)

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
        BACKLOG.set(self.size())
        self._sender.report_if_slow(_SLOW_S)

    def send_until_closed(self) -> None:
        while batch := self._take():
            live, from_files = batch
            held = self._sender.send([waiting.record for waiting in (*live, *from_files)])
            with self._changed:
                if not held:
                    # Some may have arrived. The stage knows a frame that it has seen by its time.
                    self._live.extendleft(reversed(live))
                    self._from_files.extendleft(reversed(from_files))
                self._in_flight = 0
                self._changed.notify_all()

    def close(self, wait_s: float) -> int:
        """Give the backlog this long to leave. Returns how many records did not."""
        with self._changed:
            self._changed.wait_for(lambda: not self.size(), wait_s)
            self._closed.set()
            self._changed.notify_all()
            unsent = self.size()
        self._sender.close()
        return unsent

    def _take(self) -> tuple[list[_Waiting], list[_Waiting]] | None:
        with self._changed:
            self._drop_stale()
            self._changed.wait_for(lambda: self._live or self._from_files or self._closed.is_set())
            if self._closed.is_set():
                return None
            live, from_files = list(self._live), list(self._from_files)
            self._live.clear()
            self._from_files.clear()
            self._in_flight = len(live) + len(from_files)
            return live, from_files

    def _drop_stale(self) -> None:
        while self._live and time.monotonic() - self._live[0].since > self._backlog_s:
            stale = self._live.popleft().record
            DROPPED.labels(stale.camera, "stale").inc(len(stale.frames))
