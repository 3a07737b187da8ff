"""What `demo` and `up` keep running: roles as processes or threads, and the local servers."""

import logging
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial

from isyarat.errors import IsyaratError
from isyarat.infra.bus import Bus
from isyarat.infra.local.children import Children, Process, free_port
from isyarat.infra.local.server import Server
from isyarat.infra.runtime import health
from isyarat.infra.runtime.monitor import probe
from isyarat.infra.runtime.role import Work
from isyarat.settings import Settings
from isyarat.topology import ROLES

log = logging.getLogger(__name__)


def _may_finish(name: str) -> bool:
    return name in ROLES and ROLES[name].may_finish


class Part(ABC):
    name: str

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def exited(self) -> bool: ...

    @abstractmethod
    def healthy(self) -> bool: ...

    def finished(self) -> bool:
        """It has exited because its work is done, as cameras do when they are all video files."""
        return False

    def kill(self) -> None:  # noqa: B027
        """End it at once, where that can be done. `infra/runtime/hangs.py` sees to threads."""

    def ask_to_stop(self) -> None:  # noqa: B027
        """Without waiting."""

    def join(self) -> None:  # noqa: B027
        """Wait until it has stopped."""


class RoleProcess(Part):
    """A role as users would run it themselves: `isyarat process market`."""

    def __init__(self, name: str, children: Children, options: Sequence[str], env: Mapping[str, str]) -> None:
        self.name, self._children, self._options = name, children, options
        port = free_port()
        self.address = f"http://127.0.0.1:{port}"
        self._env = {**env, "ISYARAT_MONITOR_HOST": "127.0.0.1", "ISYARAT_MONITOR_PORT": str(port)}
        self.process: Process | None = None

    def start(self) -> None:
        self.join()
        # -P keeps the user's folder off the import path, where a file named `redis.py` would break us.
        command = [sys.executable, "-P", "-m", "isyarat", *self.name.split(), *self._options]
        self.process = self._children.start(command, env=self._env)

    def exited(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def finished(self) -> bool:
        return _may_finish(self.name) and self.process is not None and self.process.poll() == 0

    def healthy(self) -> bool:
        state = probe(self.address)
        return state is not None and health.passes(state)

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
        self._call = partial(work, settings, bus, self._stop)
        self._thread = threading.Thread()
        self._returned = False

    def start(self) -> None:
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self._call()
            self._returned = True
        except Exception as error:
            log.error("%s: %s", self.name, error, exc_info=not isinstance(error, IsyaratError))

    def exited(self) -> bool:
        return not self._thread.is_alive()

    def finished(self) -> bool:
        return _may_finish(self.name) and self._returned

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
