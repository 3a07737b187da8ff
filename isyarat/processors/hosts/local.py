"""The host with no Kafka: one thread, which owns every partition."""

import threading
from contextlib import closing

from isyarat.infra.bus import Bus
from isyarat.infra.runtime import health, metrics
from isyarat.processors.worker import BATCH_RECORDS, IDLE_TURN_S, STALL_S, Worker
from isyarat.settings import Settings


def run(pipeline: str, settings: Settings, bus: Bus, stop: threading.Event) -> None:
    with closing(Worker(pipeline, settings, bus)) as worker:
        owned = [(topic, 0) for topic in worker.routes]
        worker.turn([], owned)
        # The snapshots say where to go on from, so there is nothing else to ack.
        with closing(bus.subscribe(list(worker.routes), start=worker.offsets())) as subscription:
            while not stop.is_set():
                health.beat(worker.name, STALL_S)
                worker.turn(subscription.poll(IDLE_TURN_S, BATCH_RECORDS), owned)
                metrics.set_lag(worker.name, subscription.lag())
        worker.release()
