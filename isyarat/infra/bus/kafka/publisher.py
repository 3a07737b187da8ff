"""Writing to Kafka, with a bounded backlog and no silent loss."""

import threading

from kafka import KafkaProducer
from kafka.errors import KafkaError

from isyarat.infra.bus import MAX_RECORD_BYTES, BusError, BusTimeoutError, Publisher, check_size
from isyarat.infra.bus.kafka.client import client_options, unreachable
from isyarat.settings.core import KafkaSettings

# kafka-python 3 queues without limit, so the limit is ours. Each record also holds a future of about this size.
_BACKLOG_BYTES = 16 << 20
_RECORD_OVERHEAD = 1_000
_WAIT_S = 10
_DELIVERY_S = 120


class KafkaPublisher(Publisher):
    def __init__(self, settings: KafkaSettings) -> None:
        self._prefix = settings.prefix
        self._room = threading.Condition()
        self._queued = 0
        self._losses = 0
        self._last_loss: Exception | None = None
        # Every thread's next flush hears of a loss, since any of them may have written the record.
        self._heard = threading.local()
        try:
            self._producer = KafkaProducer(
                **client_options(settings),
                acks="all",
                enable_idempotence=True,
                allow_auto_create_topics=False,
                metrics_enabled=False,
                batch_size=128 << 10,
                max_request_size=MAX_RECORD_BYTES + 40_000,
                max_block_ms=_WAIT_S * 1000,
                delivery_timeout_ms=_DELIVERY_S * 1000,
            )
        except KafkaError as error:
            raise BusError(unreachable(settings, error)) from error

    def write(self, topic: str, key: bytes | None, value: bytes | None, partition: int | None = None) -> None:
        size = check_size(topic, key, value) + _RECORD_OVERHEAD
        with self._room:
            if not self._room.wait_for(lambda: self._queued < _BACKLOG_BYTES, _WAIT_S):
                raise BusError("Kafka is not taking records, and the backlog is full")
            self._queued += size
        try:
            sent = self._producer.send(self._prefix + topic, value, key, partition=partition)
        except KafkaError as error:
            self._settle(size, None)
            raise BusError(f"Kafka did not take a record for {self._prefix}{topic}: {error}") from error
        sent.add_both(self._settle, size)

    def _settle(self, size: int, outcome: object) -> None:
        with self._room:
            self._queued -= size
            if isinstance(outcome, Exception):
                self._losses, self._last_loss = self._losses + 1, outcome
            if self._queued + size >= _BACKLOG_BYTES:
                self._room.notify_all()

    def flush(self) -> None:
        try:
            self._producer.flush(_WAIT_S)
        except KafkaError as error:
            raise BusTimeoutError(f"Kafka has not answered for {_WAIT_S} s") from error
        if (losses := self._losses) > getattr(self._heard, "losses", 0):
            self._heard.losses = losses
            raise BusError(f"Kafka did not take a record: {self._last_loss}")

    def close(self) -> None:
        try:
            self._producer.close(timeout=1)
        except KafkaError:
            # With the broker away, kafka-python gives up closing, and would leave its thread sending.
            self._producer._sender.force_close()
