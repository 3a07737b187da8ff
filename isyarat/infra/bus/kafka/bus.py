"""The bus on Kafka."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing

from isyarat.infra.bus import BusError, Publisher, Record, Start
from isyarat.infra.bus.kafka.publisher import KafkaPublisher
from isyarat.infra.bus.kafka.subscription import KafkaSubscription
from isyarat.infra.runtime import health
from isyarat.settings.core import KafkaSettings

_WATCH_EVERY_S = 10


class KafkaBus:
    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings

    def publisher(self) -> Publisher:
        return KafkaPublisher(self.settings)

    def subscribe(
        self, topics: Sequence[str], *, group: str | None = None, start: Start = "earliest"
    ) -> KafkaSubscription:
        subscription = KafkaSubscription(self.settings, group, "latest" if start == "latest" else "earliest")
        try:
            if group:
                subscription.join(topics)
            else:
                subscription.assign(subscription.partitions(topics), start)
        except BaseException:
            subscription.close()
            raise
        return subscription

    def watch(self, stop: threading.Event) -> None:
        """Report while the cluster does not answer. Its clients retry in silence, which looks like a quiet topic."""
        while not stop.wait(_WATCH_EVERY_S):
            try:
                with closing(KafkaSubscription(self.settings, None, "earliest")) as reader:
                    while not stop.is_set():
                        reader.ends([("alerts", 0)])
                        health.report("broker", None)
                        stop.wait(_WATCH_EVERY_S)
            except BusError:
                health.report("broker", f"Kafka at {', '.join(self.settings.brokers)} does not answer")

    def enrol(self, group: str, topic: str, since_ms: int) -> None:
        with closing(KafkaSubscription(self.settings, group, "earliest")) as subscription:
            subscription.enrol(topic, since_ms)

    def read(
        self, topic: str, partition: int | None = None, start: int = 0, end: int | None = None
    ) -> Iterator[Record]:
        with closing(KafkaSubscription(self.settings, None, "earliest")) as reader:
            partitions = [where for where in reader.partitions([topic]) if partition in (None, where[1])]
            ends = {where: last if end is None else min(last, end) for where, last in reader.ends(partitions).items()}
            yield from reader.drain({where: last for where, last in ends.items() if start < last}, start)
