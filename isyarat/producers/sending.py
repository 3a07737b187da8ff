"""Getting headlines to the broker, however long it is away."""

import threading
from collections.abc import Sequence

from isyarat.events import Event
from isyarat.infra.bus import BusError, BusTimeoutError, Publisher
from isyarat.infra.runtime import health

_PART = "sending"
_RETRY_S = 1


def send_surely(publisher: Publisher, events: Sequence[Event], stop: threading.Event) -> bool:
    """True once the broker holds them all; false if `stop` comes first. Some may arrive twice, under the same id."""
    queued = 0
    while True:
        health.beat(_PART, 120)
        try:
            while queued < len(events):
                publisher.send(events[queued])
                queued += 1
            publisher.flush()
        except BusError as error:
            # After a timeout the records are still queued. After a loss there is no telling which of them arrived.
            if queued == len(events) and not isinstance(error, BusTimeoutError):
                queued = 0
            health.report(_PART, f"headlines are waiting, and none is dropped: {error}")
            if stop.wait(_RETRY_S):
                return False
        else:
            health.report(_PART, None)
            health.forget(_PART)
            return True
