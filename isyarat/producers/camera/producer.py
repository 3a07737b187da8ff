"""The camera role: each camera has a thread here and a worker process, and all share one outbox."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from prometheus_client import Counter, Gauge

from isyarat.errors import IsyaratError
from isyarat.events import Landmarks
from isyarat.hands import Packer
from isyarat.infra.bus import Bus
from isyarat.infra.runtime import health
from isyarat.producers.camera.outbox import DROPPED, Outbox
from isyarat.producers.camera.worker import CameraWorker, SourceError, require_tracking
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSource

log = logging.getLogger(__name__)

FRAMES = Counter("isyarat_camera_frames", "Frames searched for a hand", ["camera"])
ONLINE = Gauge("isyarat_camera_online", "1 while a camera sends pictures", ["camera"])
FAILURES = Counter("isyarat_camera_failures", "Times that a camera would not open, ended or hung", ["camera"])

FIRST_RETRY_S = 0.5
LAST_RETRY_S = 10.0
# A worker takes a core and some 270 MB, so a long list of files waits its turn.
_FILE_WORKERS = min(4, os.cpu_count() or 1)
_GOODBYE_S = 2.0


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    """Serve the cameras in the settings until `stop` is set or, if all are files, until the broker holds them."""
    require_tracking(settings)
    sources = settings.camera.sources
    halt = threading.Event()
    outbox = Outbox(bus, settings.camera.backlog_seconds, halt)
    crashes: list[Exception] = []
    unread: list[str] = []

    def start(work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                # Once we are closing down, a thread may find its connection gone.
                if not halt.is_set():
                    crashes.append(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    files = deque(source for source in sources if source.file)
    start(outbox.send_until_closed)
    cameras = [start(partial(_serve_live, source, settings, outbox, halt)) for source in sources if not source.file]
    cameras += [start(partial(_serve_files, files, settings, outbox, halt, unread)) for _ in range(_FILE_WORKERS)]
    try:
        while not crashes and (any(camera.is_alive() for camera in cameras) or outbox.size()) and not stop.wait(0.1):
            health.beat("cameras", 30)
            outbox.report()
    finally:
        halt.set()
        deadline = time.monotonic() + _GOODBYE_S
        for camera in cameras:
            camera.join(max(0, deadline - time.monotonic()))
        if unsent := outbox.close(_GOODBYE_S):
            log.warning("stopped with %d records that the broker has not acknowledged", unsent)
        for part in ("cameras", *map(_part, sources)):
            health.forget(part)
    if crashes:
        raise crashes[0]
    if unread and not stop.is_set():
        raise IsyaratError(f"could not read {', '.join(unread)}")


def _serve_live(source: CameraSource, settings: Settings, outbox: Outbox, halt: threading.Event) -> None:
    wait_s = FIRST_RETRY_S
    with CameraWorker(settings, halt) as worker:
        while not halt.is_set():
            began = time.monotonic()
            try:
                _relay(worker, source, outbox.put_live)
            except SourceError as error:
                FAILURES.labels(source.name).inc()
                health.report(_part(source), f"{error}; trying again")
            # A camera that opens and drops at once is backed off like one that never opens.
            if time.monotonic() - began > 3 * LAST_RETRY_S:
                wait_s = FIRST_RETRY_S
            halt.wait(wait_s)
            wait_s = min(2 * wait_s, LAST_RETRY_S)


def _serve_files(
    files: deque[CameraSource], settings: Settings, outbox: Outbox, halt: threading.Event, unread: list[str]
) -> None:
    with CameraWorker(settings, halt) as worker:
        while not halt.is_set() and (source := _next(files)):
            try:
                _relay(worker, source, outbox.put_from_file)
            except SourceError as error:
                FAILURES.labels(source.name).inc()
                health.report(_part(source), f"{source.file} {error}")
                unread.append(str(source.file))


def _relay(worker: CameraWorker, source: CameraSource, put: Callable[[Landmarks], None]) -> None:
    """One spell of a camera, from its opening to its end, on a clock of its own."""
    frames, online = FRAMES.labels(source.name), ONLINE.labels(source.name)
    skipped = DROPPED.labels(source.name, "skipped")
    packer = None
    try:
        for frame, dropped, _ in worker.watch(source):
            if not packer:
                packer = Packer(source.name, datetime.now(UTC))
                online.set(1)
                health.report(_part(source), None)
                log.info("%s: reading %d×%d pictures", _part(source), frame.width, frame.height)
            frames.inc()
            skipped.inc(dropped)
            for record in packer.add(frame):
                put(record)
    finally:
        online.set(0)
        if packer:
            put(packer.close())


def _next(files: deque[CameraSource]) -> CameraSource | None:
    with suppress(IndexError):
        return files.popleft()
    return None


def _part(source: CameraSource) -> str:
    return f"camera {source.name}"
