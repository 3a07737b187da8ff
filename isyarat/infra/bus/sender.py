"""How every producer gets events to the broker. What to do about a loss is the producer's own choice."""

import threading
import time
from collections.abc import Callable, Sequence

from isyarat.events import Event
from isyarat.infra.bus import BusError, BusTimeoutError, Publisher
from isyarat.infra.runtime import health

RETRY_S = 0.5
_STALL_S = 120


class Sender:
    """For one thread. It connects when there is first something to send.

    While the broker fails, the `part` of this process's health says so, with the `outcome` for the user.
    """

    def __init__(self, connect: Callable[[], Publisher], stop: threading.Event, part: str, outcome: str) -> None:
        self._connect, self._stop, self._part, self._outcome = connect, stop, part, outcome
        self._publisher: Publisher | None = None
        self._trying_since: float | None = None
        self._failed = False

    @property
    def waited_s(self) -> float:
        """For how long the broker has taken nothing that it was offered. Any thread may ask."""
        since = self._trying_since
        return 0 if since is None else time.monotonic() - since

    def send(self, events: Sequence[Event]) -> bool:
        """True once the broker holds them all. False if any may have been lost, or if `stop` came first."""
        self._trying_since = self._trying_since or time.monotonic()
        try:
            publisher = self._publisher = self._publisher or self._connect()
            for event in events:
                publisher.send(event)
            self._flush(publisher)
        except BusError as error:
            self._report(error)
            self._stop.wait(RETRY_S)
            return False
        self._trying_since, self._failed = None, False
        health.report(self._part, None)
        return True

    def send_surely(self, events: Sequence[Event]) -> bool:
        """Again after any loss, so some may arrive twice, under the same id. False only if `stop` comes first."""
        while True:
            health.beat(self._part, _STALL_S)
            if (held := self.send(events)) or self._stop.is_set():
                health.forget(self._part)
                return held

    def report_if_slow(self, after_s: float) -> None:
        """For another thread, since a broker that is silent keeps this one waiting for a while."""
        if self.waited_s > after_s and not self._failed:
            self._report("the broker takes no records")

    def disconnect(self) -> None:
        """Drop whatever is still queued. The next `send` connects anew."""
        publisher, self._publisher = self._publisher, None
        if publisher:
            publisher.close()

    def close(self) -> None:
        health.forget(self._part)
        self.disconnect()

    def _report(self, cause: object) -> None:
        self._failed = True
        health.report(self._part, f"{self._outcome}: {cause}")

    def _flush(self, publisher: Publisher) -> None:
        # After a mere timeout the client is still trying, so sending again would only double its queue.
        while True:
            try:
                return publisher.flush()
            except BusTimeoutError as error:
                if self._stop.is_set():
                    raise
                self._report(error)
                health.advance()
