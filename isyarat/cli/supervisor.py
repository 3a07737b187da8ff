"""Keeping every part of the system running, for `demo` and `up`."""

import logging
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection, HTTPException

from isyarat.errors import IsyaratError
from isyarat.infra import health
from isyarat.infra.bus import Bus
from isyarat.infra.local.children import Children, Process, free_port
from isyarat.infra.local.server import Server
from isyarat.infra.role import Work
from isyarat.infra.settings import Settings

log = logging.getLogger(__name__)

_READY_S = 180
_PROBE_EVERY_S = 5
# A role that fails its health check for this long is killed, and so started again.
_UNHEALTHY_S = 60
_LONGEST_BACKOFF_S = 30


class Part(ABC):
    name: str

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def exited(self) -> bool: ...

    @abstractmethod
    def healthy(self) -> bool: ...

    def kill(self) -> None:
        """End it at once, where that can be done."""
        log.error("%s is stuck; restart Isyarat", self.name)

    def ask_to_stop(self) -> None:  # noqa: B027
        """Without waiting."""

    def join(self) -> None:  # noqa: B027
        """Wait until it has stopped."""


class RoleProcess(Part):
    """A role as users would run it themselves: `isyarat process market`."""

    def __init__(self, name: str, children: Children, options: Sequence[str], env: Mapping[str, str]) -> None:
        self.name, self._children, self._options = name, children, options
        self.port = free_port()
        self._env = {**env, "ISYARAT_MONITOR_HOST": "127.0.0.1", "ISYARAT_MONITOR_PORT": str(self.port)}
        self.process: Process | None = None

    def start(self) -> None:
        self.join()
        # -P keeps the user's folder off the import path, where a file named `redis.py` would break us.
        command = [sys.executable, "-P", "-m", "isyarat", *self.name.split(), *self._options]
        self.process = self._children.start(command, env=self._env)

    def exited(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def healthy(self) -> bool:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=2)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def ask_to_stop(self) -> None:
        if self.process:
            self.process.terminate()

    def join(self) -> None:
        if self.process:
            self._children.stop(self.process)


class RoleThread(Part):
    """A role inside this process, for --no-kafka."""

    def __init__(self, name: str, work: Work, settings: Settings, bus: Bus, *, checks_in: bool = False) -> None:
        """`checks_in` says that it reports to `health` under its own name."""
        self.name, self._checks_in = name, checks_in
        self._stop = threading.Event()
        self._call = lambda: work(settings, bus, self._stop)
        self._thread = threading.Thread()

    def start(self) -> None:
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self._call()
        except Exception as error:
            log.error("%s: %s", self.name, error, exc_info=not isinstance(error, IsyaratError))

    def exited(self) -> bool:
        return not self._thread.is_alive()

    def healthy(self) -> bool:
        return not self._checks_in or health.keeps_promise(self.name)

    def ask_to_stop(self) -> None:
        self._stop.set()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(15)


class LocalServer(Part):
    """Already started, and stopped by the stack that owns it."""

    def __init__(self, server: Server) -> None:
        self.name, self._server = server.name, server

    def start(self) -> None:
        if self.exited():
            self._server.start()

    def exited(self) -> bool:
        return self._server.exited()

    def healthy(self) -> bool:
        # Recovering a large log can take minutes, and a restart would only begin it again.
        return True


class Supervisor:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._well_at: dict[Part, float] = {}
        self._started_at: dict[Part, float] = {}
        self._restart_at: dict[Part, float] = {}
        self._backoff_s: dict[Part, float] = {}
        self._next_probe = 0.0

    def start(self, stop: threading.Event) -> None:
        """Returns once all are at work. One that cannot even start has wrong settings, which no restart would mend."""
        for part in self._parts:
            self._start(part)
        waiting, deadline = list(self._parts), time.monotonic() + _READY_S
        while waiting and not stop.wait(0.1):
            for part in self._parts:
                if part.exited():
                    raise IsyaratError(f"`{part.name}` could not start; its own message is above")
            waiting = [part for part in waiting if not part.healthy()]
            if waiting and time.monotonic() > deadline:
                raise IsyaratError(f"`{waiting[0].name}` was not ready in {_READY_S} s")

    def check(self) -> None:
        """Restart what has died or is stuck. Call it at least once a second."""
        now = time.monotonic()
        if probing := now >= self._next_probe:
            # After a laptop's sleep or a long pause of our own, no part is to blame for the silence.
            if now > self._next_probe + _UNHEALTHY_S / 2:
                self._well_at = dict.fromkeys(self._parts, now)
            self._next_probe = now + _PROBE_EVERY_S
        for part in self._parts:
            if part in self._restart_at:
                if now >= self._restart_at[part]:
                    del self._restart_at[part]
                    self._start(part)
            elif part.exited():
                ran_long = now - self._started_at[part] > 2 * _LONGEST_BACKOFF_S
                wait = 1 if ran_long else min(_LONGEST_BACKOFF_S, 2 * self._backoff_s.get(part, 0.5))
                self._backoff_s[part], self._restart_at[part] = wait, now + wait
                log.warning("`%s` has stopped; starting it again in %d s", part.name, wait)
            elif probing and part.healthy():
                self._well_at[part] = now
            elif probing and now > self._well_at[part] + _UNHEALTHY_S:
                log.warning("`%s` has failed its health check for %d s", part.name, _UNHEALTHY_S)
                self._well_at[part] = now
                part.kill()

    def stop(self) -> None:
        for part in self._parts:
            part.ask_to_stop()
        for part in self._parts:
            part.join()

    def _start(self, part: Part) -> None:
        part.start()
        self._started_at[part] = self._well_at[part] = time.monotonic()
