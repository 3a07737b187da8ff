"""OpenCV and MediaPipe, kept in a process of their own.

A read that hangs in a driver cannot be interrupted, a decoder can crash, and both libraries write to standard error
from C, with URLs and their passwords. A process can be killed, dies alone, and has its output thrown away.
"""

import logging
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Self

from isyarat.errors import IsyaratError, needs_extra
from isyarat.models.hand_model import hand_model_path
from isyarat.producers.camera.jobs import Done, Job, Sighting
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSource

log = logging.getLogger(__name__)

# How long a worker may take to load its libraries, or one frame of a file, on a slow and busy machine.
_PATIENCE_S = 120.0
# A stream shows nothing until its first key frame.
_OPENING_S = 10.0
# Else glibc gives each large picture's memory back to the system, and every frame pays to fault it in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


class SourceError(IsyaratError):
    """A camera or file failed. The message reads on from its name."""


class CameraWorker:
    """Does one job at a time, for one thread. Its process starts on demand, and again after a hang or a crash."""

    def __init__(self, settings: Settings, stop: threading.Event | None = None) -> None:
        self._settings, self._stop = settings, stop or threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._link: Connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def watch(self, source: CameraSource | Path, *, pictures: bool = False) -> Iterator[Sighting]:
        """A source's sightings, until it ends or `stop` is set. A path is a photo. Raises SourceError if it fails."""
        live = isinstance(source, CameraSource) and source.file is None
        patience = self._settings.camera.stall_seconds if live else _PATIENCE_S
        reply = None
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            # A worker that has died is found out by the next read.
            with suppress(OSError):
                self._link.send(Job(source, self._settings.camera.max_fps, pictures))
            reply = self._receive(patience + _OPENING_S)
            while isinstance(reply, list):
                yield from reply
                reply = self._receive(patience)
        finally:
            if not isinstance(reply, Done):
                self.close()
        if reply and reply.problem:
            raise SourceError(reply.problem)
        if reply and reply.warning:
            log.warning("%s %s", source if isinstance(source, Path) else source.file, reply.warning)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            self._link.close()
            os.close(self._lifeline)
            # One stuck in a USB driver outlasts even this signal, and must not hold up the rest.
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)

    def _start(self) -> None:
        self.close()
        model = require_tracking(self._settings)
        self._link, theirs = Pipe()
        self._replies = select.poll()
        self._replies.register(self._link, select.POLLIN)
        lifeline, self._lifeline = os.pipe()
        # The URL goes through the socket, since any user can read a command line.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "isyarat.producers.camera.worker_main", model, str(lifeline)],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lifeline],
            process_group=0,
            env=_KEEP_MEMORY | os.environ,
        )
        theirs.close()
        os.close(lifeline)
        started = self._receive(_PATIENCE_S)
        if isinstance(started, Done) and started.problem:
            raise IsyaratError(started.problem)

    def _receive(self, patience: float) -> list[Sighting] | Done | None:
        """The next reply, or None once `stop` is set."""
        deadline = time.monotonic() + patience
        while not self._stop.is_set():
            try:
                if self._replies.poll(100):
                    reply: list[Sighting] | Done = self._link.recv()
                    return reply
            except (EOFError, OSError):
                assert self._process
                raise SourceError(f"lost its tracking process (exit status {self._process.wait()})") from None
            if time.monotonic() > deadline:
                raise SourceError(f"sent no picture for {patience:g} s")
        return None


def require_tracking(settings: Settings) -> Path:
    """The hand model, once we know that the libraries which need it are there."""
    with needs_extra("camera"):
        for library in ("mediapipe", "cv2"):
            if not find_spec(library):
                import_module(library)
    return hand_model_path(settings)
