"""What the local Kafka and Redis have in common."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.infra.local.children import Children, Process

_START_S = 180
_LOG_BYTES = 5 << 20


class Server(ABC):
    name: str

    def __init__(self, children: Children, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.children, self.folder = children, folder.absolute()
        self.log_file = self.folder / "server.log"
        self.process: Process | None = None

    @abstractmethod
    def start(self) -> None:
        """Start it, or start it again, without waiting."""

    @abstractmethod
    def answers(self) -> bool: ...

    def launch(self, command: Sequence[str | Path]) -> Process:
        self.stop(patience_s=0)
        full = self.log_file.exists() and self.log_file.stat().st_size > _LOG_BYTES
        with self.log_file.open("wb" if full else "ab") as output:
            self.process = self.children.start(command, output=output)
        return self.process

    def exited(self) -> bool:
        return self.process is None or self.process.poll() is not None

    def wait_until_ready(self, stop: threading.Event | None = None) -> None:
        deadline = time.monotonic() + _START_S
        while not self.answers():
            if self.exited():
                raise self.failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self.failure(f"did not start in {_START_S} s")
            if (stop or threading.Event()).wait(0.05):
                raise KeyboardInterrupt

    def failure(self, what: str) -> IsyaratError:
        lines = self.log_file.read_text(errors="replace").splitlines()
        last = "\n".join([line for line in lines if line.strip() and not line.startswith("\t")][-6:])
        return IsyaratError(f"the local {self.name} {what}. The end of {self.log_file}:\n{last}")

    def stop(self, patience_s: float = 30) -> None:
        if self.process:
            self.children.stop(self.process, patience_s=patience_s)
            self.process = None
