"""One endpoint's loop. An alert is committed only after the endpoint has it, or after it is parked on disk."""

import logging
import re
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace
from prometheus_client import Counter, Gauge, Histogram

from isyarat.consumers.delivery.delivery_log import DeliveryLog
from isyarat.consumers.delivery.endpoint import Endpoint, RejectedError
from isyarat.events import Alert, UndecodableError, decode, derive_id, from_ms, to_ms
from isyarat.infra.bus import Bus, BusError, Record, Subscription
from isyarat.infra.http import HttpError, backoff
from isyarat.infra.runtime import health
from isyarat.settings import Settings

log = logging.getLogger(__name__)

FIRST_RETRY_S = 1.0
LONGEST_RETRY_S = 60.0
REJECTIONS = 3
PARKED_RETRY_S = 60.0
# A new endpoint starts this far back, since the roles of a stack start side by side and clocks differ.
HEAD_START = timedelta(minutes=1)

ATTEMPTS = Counter("isyarat_delivery_attempts", "Requests, by outcome: delivered or failed", ["endpoint", "outcome"])
SKIPPED = Counter("isyarat_delivery_skipped", "Records not sent: repeat or undecodable", ["endpoint", "reason"])
LAG = Gauge("isyarat_delivery_lag", "Alerts that wait behind the one in hand", ["endpoint"])
PARKED = Gauge("isyarat_delivery_parked", "Alerts that the endpoint turned down, kept for another try", ["endpoint"])
DELAY = Histogram(
    "isyarat_delivery_delay_seconds", "From firing to delivery", ["endpoint"], buckets=(0.1, 0.5, 2, 10, 60, 900, 3600)
)


class Dispatcher:
    def __init__(self, endpoint: Endpoint, settings: Settings, bus: Bus) -> None:
        self._endpoint, self._label, self._bus = endpoint, endpoint.label, bus
        self._patience_s = settings.delivery.timeout_s + 120
        file = settings.local.data_dir / "delivery" / f"{endpoint.id}-{settings.kafka.prefix}db"
        self._delivery_log = DeliveryLog(file, settings.retention.market_days)
        self._retry_parked_at = 0.0

    def run(self, stop: threading.Event) -> None:
        group, since_ms = f"delivery.{self._endpoint.id}", to_ms(datetime.now(UTC) - HEAD_START)
        with closing(self._delivery_log):
            while not stop.is_set():
                health.beat(self._label, self._patience_s)
                try:
                    self._bus.enrol(group, Alert.topic, since_ms)
                    with closing(self._bus.subscribe([Alert.topic], group=group)) as alerts:
                        self._show_state()
                        self._follow(alerts, stop)
                except BusError as error:
                    health.report(self._label, str(error))
                    stop.wait(2)
        health.forget(self._label)

    def _follow(self, alerts: Subscription, stop: threading.Event) -> None:
        while not stop.is_set():
            health.beat(self._label, self._patience_s)
            # One at a time, since a commit covers all that was polled.
            for record in alerts.poll(0.5 if time.monotonic() < self._retry_parked_at else 0, limit=1):
                LAG.labels(self._label).set(sum(alerts.lag().values()))
                if (alert := self._read(record)) and not self._insist(alert, stop):
                    return
                alerts.commit()
            if time.monotonic() >= self._retry_parked_at:
                self._retry_parked()

    def _read(self, record: Record) -> Alert | None:
        try:
            alert: Alert = decode(Alert.topic, record.value)
        except UndecodableError as error:
            SKIPPED.labels(self._label, "undecodable").inc()
            log.warning("%s: skipped offset %d, which is no alert: %.200s", self._label, record.offset, error)
            return None
        # Anyone may write to the topic, and the id goes into a header.
        if not re.fullmatch(r"[\w-]{1,128}", alert.id, re.ASCII):
            alert = replace(alert, id=derive_id(alert.id or record.value))
        if self._delivery_log.knows(alert):
            SKIPPED.labels(self._label, "repeat").inc()
            return None
        # A time at the calendar's edge would overflow when it is shown in WIB.
        written = from_ms(record.at)
        return alert if from_ms(0) <= alert.at <= written + timedelta(days=1) else replace(alert, at=written)

    def _insist(self, alert: Alert, stop: threading.Event) -> bool:
        """Try until the alert is delivered or parked. False if `stop` came first."""
        failures = rejections = 0
        while error := self._attempt(alert):
            failures += 1
            rejections += isinstance(error, RejectedError)
            if rejections == REJECTIONS:
                log.warning("%s: alert %s is parked, so that those behind it can go", self._label, alert.id)
                self._delivery_log.park(alert)
                self._retry_parked_at = time.monotonic() + PARKED_RETRY_S
                break
            health.report(self._label, f"{error}; its alerts are waiting")
            wait_s = max(backoff(failures, FIRST_RETRY_S, LONGEST_RETRY_S), error.retry_after_s)
            health.beat(self._label, wait_s + self._patience_s)
            if stop.wait(wait_s):
                return False
        self._show_state()
        return True

    def _retry_parked(self) -> None:
        """One at each turn, so that many of them cost no more than one. After a success the next goes at once."""
        alert = self._delivery_log.first_parked()
        error = self._attempt(alert) if alert else None
        if alert and error:
            self._delivery_log.park(alert)
        if not alert or error:
            self._retry_parked_at = time.monotonic() + max(PARKED_RETRY_S, error.retry_after_s if error else 0)
        self._show_state()

    def _attempt(self, alert: Alert) -> HttpError | None:
        delay = max(datetime.now(UTC) - alert.at, timedelta())
        try:
            self._endpoint.deliver(alert, delay)
        except HttpError as error:
            ATTEMPTS.labels(self._label, "failed").inc()
            return error
        self._delivery_log.mark_delivered(alert)
        ATTEMPTS.labels(self._label, "delivered").inc()
        DELAY.labels(self._label).observe(delay.total_seconds())
        log.debug("%s: delivered alert %s", self._label, alert.id)
        return None

    def _show_state(self) -> None:
        parked = self._delivery_log.count_parked()
        PARKED.labels(self._label).set(parked)
        health.report(self._label, "it turned down some alerts, which are kept and tried again" if parked else None)
