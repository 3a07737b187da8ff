"""From the kiosks to the bus. Its calls block, so one thread makes them all."""

import threading
from contextlib import closing, suppress
from queue import Empty, Full, Queue

from prometheus_client import Counter

from isyarat.events import Command, Landmarks
from isyarat.infra.bus import Bus
from isyarat.infra.bus.sender import Sender

DROPPED = Counter("isyarat_web_dropped_records", "Records of kiosks that the broker could not take")
_BACKLOG = 5_000
# The broker answers in milliseconds. A kiosk that has waited this long should tell its visitor.
_PATIENCE_S = 3


class KioskProducer:
    def __init__(self, bus: Bus) -> None:
        self._waiting: Queue[Landmarks | Command] = Queue(_BACKLOG)
        self._connect = bus.publisher
        self._sender: Sender | None = None
        self._failing = False

    @property
    def works(self) -> bool:
        return not self._failing and (self._sender is None or self._sender.waited_s < _PATIENCE_S)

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
        self._sender = Sender(self._connect, stop, "sending for kiosks", "kiosks' frames are dropped")
        with closing(self._sender) as sender:
            while (batch := self._take()) or not stop.is_set():
                # After a loss no kiosk's frames are taken, so an empty batch finds out when the broker is back.
                if batch or self._failing:
                    self._failing = not sender.send(batch)
                    if self._failing:
                        DROPPED.inc(len(batch))
                        sender.disconnect()

    def _take(self) -> list[Landmarks | Command]:
        try:
            first = self._waiting.get(timeout=0.5)
        except Empty:
            return []
        return [first, *(self._waiting.get_nowait() for _ in range(self._waiting.qsize()))]
