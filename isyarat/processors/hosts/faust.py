"""The host on Kafka: a Faust app whose agent hands each batch to a `Worker`, on a thread of its own.

Faust gives group membership, heartbeats, rebalancing and fetching. Its tables and acks are not used: table recovery
can resume before it has sought, which skips input, and acks stall for good at a gap in offsets.
"""

import asyncio
import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import mode
import uvloop

from isyarat.errors import IsyaratError
from isyarat.infra.bus import Bus, Partition, Record
from isyarat.infra.runtime import health, metrics
from isyarat.processors.hosts.faust_app import BatchApp
from isyarat.processors.worker import STALL_S, Worker
from isyarat.settings import Settings

Offsets = dict[Partition, int]

_STOP_WAIT_S = 10


def run(pipeline: str, settings: Settings, bus: Bus, stop: threading.Event) -> None:
    threading.excepthook = _unless_cancelled
    with closing(Worker(pipeline, settings, bus)) as worker, ThreadPoolExecutor(1, "worker") as thread:
        # Word lists and libraries stay for good; a full collection would walk them all, and hold up a batch.
        gc.freeze()
        uvloop.run(_Host(worker, thread).serve(pipeline, settings, stop))


def _unless_cancelled(failure: threading.ExceptHookArgs) -> None:
    # aiokafka lets its own cancellation escape when it is stopped with the broker away.
    if failure.exc_type is not asyncio.CancelledError:
        threading.__excepthook__(failure)


class _Host:
    def __init__(self, worker: Worker, thread: ThreadPoolExecutor) -> None:
        self._worker, self._thread = worker, thread
        self._failure: BaseException | None = None
        self._closed = False
        self._next_report = 0.0

    async def serve(self, pipeline: str, settings: Settings, stop: threading.Event) -> None:
        app = BatchApp.build(pipeline, list(self._worker.routes), settings.kafka)

        async def work_then_ack(call: Callable[..., Offsets], *args: Any) -> None:
            await app.ack(await app.loop.run_in_executor(self._thread, self._guarded, call, *args))

        @app.agent(app.batches, name="stages", supervisor_strategy=mode.CrashingSupervisor)
        async def stages(batches: Any) -> None:
            async for records in batches:
                if app.joined:
                    await work_then_ack(self._turn, records, app.owned())

        @app.on_partitions_revoked.connect
        async def hand_over(*args: Any, **kwargs: Any) -> None:
            await work_then_ack(self._worker.release)

        starting = asyncio.ensure_future(app.start())
        try:
            while not (stop.is_set() or self._failure or app.crash_reason):
                if starting.done():
                    starting.result()
                await asyncio.sleep(0.25)
            with suppress(TimeoutError):
                await asyncio.wait_for(work_then_ack(self._last_turn), _STOP_WAIT_S)
        finally:
            starting.cancel()
            # Leaving the group lets the others take over at once, rather than after the session timeout.
            with suppress(Exception):
                await asyncio.wait_for(app.stop(), _STOP_WAIT_S)
        if self._failure:
            raise self._failure
        if app.crash_reason:
            raise IsyaratError(f"Faust stopped: {app.crash_reason!r}")

    def _guarded(self, call: Callable[..., Offsets], *args: Any) -> Offsets:
        """After a failure the state may be half updated, so nothing more may be saved or acked."""
        if self._closed:
            return {}
        try:
            return call(*args)
        except BaseException as error:
            self._closed, self._failure = True, error
            return {}

    def _turn(self, records: list[Record], ends: dict[Partition, int | None]) -> Offsets:
        worker = self._worker
        offsets = worker.turn(records, ends)
        if time.monotonic() >= self._next_report:
            self._next_report, applied = time.monotonic() + 1, worker.offsets()
            metrics.set_lag(worker.name, {where: max(0, (end or 0) - applied[where]) for where, end in ends.items()})
        health.beat(worker.name, STALL_S)
        return offsets

    def _last_turn(self) -> Offsets:
        self._closed = True
        return self._worker.release()
