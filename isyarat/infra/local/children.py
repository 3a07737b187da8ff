"""Child processes that never outlive their parent."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

Process = subprocess.Popen[bytes]


class Children:
    """`holding` is a lock's descriptor, which stays held until the last child has gone. `scratch` is then deleted."""

    def __init__(self, *, holding: Sequence[int] = (), scratch: Sequence[Path] = ()) -> None:
        self._running: list[Process] = []
        self._holding = holding
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("watchdog.py"), *scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            pass_fds=holding,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.stop(*self._running)
        finally:
            self._watchdog.communicate()

    def start(
        self, command: Sequence[str | Path], *, output: IO[bytes] | None = None, env: Mapping[str, str] | None = None
    ) -> Process:
        # A session of its own keeps the terminal's Ctrl-C from it, so that we can stop things in order.
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output or subprocess.DEVNULL,
            stderr=output,
            env=env,
            start_new_session=True,
            pass_fds=self._holding,
        )
        self._running.append(process)
        self._tell(f"+{process.pid}")
        return process

    def stop(self, *processes: Process, patience_s: float = 20) -> None:
        """Ask them all to end, and kill any that has not in time."""
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + patience_s
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            if process in self._running:
                # The whole group, which takes in whatever the child started.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                self._running.remove(process)
                self._tell(f"-{process.pid}")

    def _tell(self, line: str) -> None:
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):
            self._watchdog.stdin.write(f"{line}\n".encode())


_given: set[int] = set()


def free_port(preferred: int = 0) -> int:
    """A loopback port that is free now, and that this process has not been given before."""
    while True:
        try:
            with socket.create_server(("127.0.0.1", preferred)) as probe:
                port: int = probe.getsockname()[1]
                # Closed from its own side, a connection leaves the port in TIME_WAIT. Our server can still bind it, but
                # in the seconds that it takes to start, the system hands it to no other process.
                with socket.create_connection(("127.0.0.1", port)):
                    probe.accept()[0].close()
        except OSError:
            if not preferred:
                raise
        else:
            if port == preferred or port not in _given:
                _given.add(port)
                return port
        preferred = 0
