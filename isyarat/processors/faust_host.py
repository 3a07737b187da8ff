"""The host on Kafka: a Faust app whose agent hands each batch to a `Worker`, on a thread of its own.

Faust gives group membership, heartbeats, rebalancing and fetching. Its tables and acks are not used: table recovery
can resume before it has sought, which skips input, and acks stall for good at a gap in offsets.
"""

import asyncio
import logging
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import mode
import uvloop

from isyarat.errors import IsyaratError
from isyarat.infra import health, metrics
from isyarat.infra.bus import Bus, Partition, Record
from isyarat.infra.settings import Settings
from isyarat.processors.faust_app import BatchApp
from isyarat.processors.worker import STALL_S, Worker

log = logging.getLogger(__name__)

_STOP_WAIT_S = 10


def run(pipeline: str, settings: Settings, bus: Bus, stop: threading.Event) -> None:
    with (
        closing(Worker(pipeline, settings, bus)) as worker,
        tempfile.TemporaryDirectory(prefix="isyarat-faust-") as scratch,
        ThreadPoolExecutor(1, thread_name_prefix="worker") as thread,
    ):
        uvloop.run(
            _host(lambda: BatchApp.build(pipeline, list(worker.routes), settings.kafka, scratch), worker, thread, stop)
        )


async def _host(
    make_app: Callable[[], BatchApp], worker: Worker, thread: ThreadPoolExecutor, stop: threading.Event
) -> None:
    app = make_app()
    failures: list[BaseException] = []

    def guarded(call: Callable[..., dict[Partition, int]], *args: Any) -> dict[Partition, int]:
        # After a failure the state may be half updated, so nothing more may be saved or acked.
        if failures:
            return {}
        try:
            return call(*args)
        except BaseException as error:
            failures.append(error)
            return {}

    async def work_then_ack(call: Callable[..., dict[Partition, int]], *args: Any) -> None:
        await app.ack(await asyncio.get_running_loop().run_in_executor(thread, guarded, call, *args))

    def turn(records: list[Record], ends: dict[Partition, int | None]) -> dict[Partition, int]:
        nonlocal next_report
        offsets = worker.turn(records, ends)
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + 1
            applied = worker.offsets()
            metrics.set_lag(worker.name, {where: max(0, (end or 0) - applied[where]) for where, end in ends.items()})
        health.beat(worker.name, STALL_S)
        return offsets

    next_report = 0.0

    @app.agent(app.batches, name="stages", supervisor_strategy=mode.CrashingSupervisor)
    async def stages(batches: Any) -> None:
        async for records in batches:
            if app.joined:
                await work_then_ack(turn, records, app.owned())

    @app.on_partitions_revoked.connect
    async def hand_over(*args: Any, **kwargs: Any) -> None:
        await work_then_ack(worker.release)

    starting = asyncio.ensure_future(app.start())
    try:
        while not (stop.is_set() or failures or app.crash_reason):
            if starting.done():
                starting.result()
            await asyncio.sleep(0.25)
        with suppress(TimeoutError):
            await asyncio.wait_for(work_then_ack(worker.release), _STOP_WAIT_S)
    finally:
        starting.cancel()
        # Leaving the group lets the others take over at once, rather than after the session timeout.
        with suppress(Exception):
            await asyncio.wait_for(app.stop(), _STOP_WAIT_S)
    if failures:
        raise failures[0]
    if app.crash_reason:
        raise IsyaratError(f"Faust stopped: {app.crash_reason!r}")
