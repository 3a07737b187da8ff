"""Which cameras are sending, and what a watched one sees. The `landmarks` topic is read only while somebody looks."""

import asyncio
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from isyarat.events import CAMERA_NAME, Landmarks, UndecodableError, decode
from isyarat.hands import HEARTBEAT_MS
from isyarat.infra.bus import Bus, BusError
from isyarat.infra.runtime import health

ONLINE_S = 3.5 * HEARTBEAT_MS / 1000
_PART = "watching cameras"
_LOOK_S = 120
_REMEMBERED_S = 1_800
_is_camera_name = re.compile(CAMERA_NAME.encode()).match

Viewer = Callable[[Landmarks], None]


class CameraMonitor:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        # Each camera's last record, undecoded until it is asked for, and when it came.
        self._latest: dict[bytes, tuple[float, bytes]] = {}
        self._viewers: dict[bytes, list[Viewer]] = {}
        self._wanted_until = 0.0
        self._listening_since: float | None = None
        self._wanted = threading.Event()

    @property
    def is_sure(self) -> bool:
        """Whether it has listened long enough to have heard every camera that is sending."""
        since = self._listening_since
        return since is not None and time.monotonic() - since > 1.2 * HEARTBEAT_MS / 1000

    async def look(self, enough: Callable[[], bool]) -> None:
        """Keep listening for a while. The first look waits for a heartbeat of each camera, or until `enough`."""
        self._wanted_until = time.monotonic() + _LOOK_S
        self._wanted.set()
        deadline = time.monotonic() + 5
        while not (self.is_sure or enough()) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)

    def cameras(self) -> list[str]:
        return [key.decode() for key in list(self._latest)]

    def has_heard(self, camera: str) -> bool:
        return camera.encode() in self._latest

    def latest(self, camera: str) -> tuple[float, Landmarks] | None:
        """Its last record, and when that came in seconds since 1970."""
        at, value = self._latest.get(camera.encode(), (0, b""))
        record = _frames(camera.encode(), value)
        return (at, record) if record else None

    def is_online(self, camera: str) -> bool:
        found = self.latest(camera)
        return found is not None and not found[1].end and time.time() - found[0] < ONLINE_S

    @contextmanager
    def viewing(self, camera: str, viewer: Viewer) -> Iterator[None]:
        """The viewer is called on the loop with each of the camera's records."""
        key = camera.encode()
        self._viewers.setdefault(key, []).append(viewer)
        self._wanted.set()
        try:
            yield
        finally:
            self._viewers[key].remove(viewer)
            if not self._viewers[key]:
                del self._viewers[key]

    def run(self, loop: asyncio.AbstractEventLoop, stop: threading.Event) -> None:
        """For a thread of its own."""
        while not stop.is_set():
            self._wanted.wait(1)
            self._wanted.clear()
            self._forget()
            try:
                if self._is_wanted():
                    self._listen(loop, stop)
                health.report(_PART, None)
            except BusError as error:
                health.report(_PART, str(error))
            finally:
                self._listening_since = None

    def _is_wanted(self) -> bool:
        return bool(self._viewers) or time.monotonic() < self._wanted_until

    def _listen(self, loop: asyncio.AbstractEventLoop, stop: threading.Event) -> None:
        with closing(self._bus.subscribe(["landmarks"], start="latest")) as subscription:
            health.report(_PART, None)
            self._listening_since = tidied_at = time.monotonic()
            # The pause makes fetches few and large, which is most of what reading 500 cameras costs.
            while self._is_wanted() and not stop.wait(0.04 if self._viewers else 0.2):
                records, now = subscription.poll(0.5, 10_000), time.time()
                for record in records:
                    key, value = record.key, record.value
                    if key and value and b'"frames"' in value and (key in self._latest or _is_camera_name(key)):
                        self._latest[key] = (now, value)
                        if key in self._viewers and not stop.is_set():
                            loop.call_soon_threadsafe(self._show, key, value)
                if time.monotonic() > tidied_at + 60:
                    tidied_at = time.monotonic()
                    self._forget()

    def _show(self, key: bytes, value: bytes) -> None:
        if record := _frames(key, value):
            for viewer in self._viewers.get(key, ()):
                viewer(record)

    def _forget(self) -> None:
        oldest = time.time() - _REMEMBERED_S
        self._latest = {key: heard for key, heard in self._latest.items() if heard[0] > oldest}


def _frames(key: bytes, value: bytes) -> Landmarks | None:
    with suppress(UndecodableError):
        record = decode("landmarks", value)
        if isinstance(record, Landmarks) and record.camera.encode() == key:
            return record
    return None
