"""From the kiosks to the bus. Its calls block, so one thread makes them all."""

import threading
import time
from contextlib import closing, suppress
from queue import Empty, Full, Queue

from prometheus_client import Counter

from isyarat.events import Command, Landmarks
from isyarat.infra.bus import Bus, BusError, BusTimeoutError, Publisher
from isyarat.infra.runtime import health

DROPPED = Counter("isyarat_web_dropped_records", "Records of kiosks that the broker could not take")
_PART = "sending for kiosks"
_BACKLOG = 5_000
# The broker answers in milliseconds. A kiosk that has waited this long should tell its visitor.
_PATIENCE_S = 3


class KioskProducer:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._waiting: Queue[Landmarks | Command] = Queue(_BACKLOG)
        self._busy_since: float | None = None
        self._failing = False

    @property
    def works(self) -> bool:
        since = self._busy_since
        return not self._failing and (since is None or time.monotonic() - since < _PATIENCE_S)

    def send(self, event: Landmarks | Command) -> bool:
        """False if it was dropped. Nothing is saved up during an outage: by its end the visitor has gone."""
        if self.works:
            with suppress(Full):
                self._waiting.put_nowait(event)
                return True
        DROPPED.inc()
        return False

    def run(self, stop: threading.Event) -> None:
        """For a thread of its own. It connects when there is first something to send."""
        while not stop.is_set():
            if not (batch := self._take()) and not self._failing:
                continue
            try:
                self._busy_since = time.monotonic()
                with closing(self._bus.publisher()) as publisher:
                    self._deliver(publisher, batch, stop)
                    while (batch := self._take()) or not stop.is_set():
                        if batch:
                            self._deliver(publisher, batch, stop)
            except BusError as error:
                DROPPED.inc(len(batch))
                self._failing = True
                health.report(_PART, str(error))

    def _take(self) -> list[Landmarks | Command]:
        try:
            first = self._waiting.get(timeout=0.5)
        except Empty:
            return []
        return [first, *(self._waiting.get_nowait() for _ in range(self._waiting.qsize()))]

    def _deliver(self, publisher: Publisher, batch: list[Landmarks | Command], stop: threading.Event) -> None:
        self._busy_since = time.monotonic()
        for event in batch:
            publisher.send(event)
        while True:
            try:
                publisher.flush()
                break
            except BusTimeoutError as error:
                health.report(_PART, str(error))
                if stop.is_set():
                    raise
        self._busy_since, self._failing = None, False
        health.report(_PART, None)
