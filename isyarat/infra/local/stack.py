"""The servers that the settings do not name, started in the data folder and stopped afterwards."""

import fcntl
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import msgspec

from isyarat.errors import IsyaratError
from isyarat.infra.bus.connect import ADDRESS_FILE, LOCK_FILE, Addresses, with_addresses
from isyarat.infra.bus.kafka.admin import ensure_topics
from isyarat.infra.local.children import Children
from isyarat.infra.local.jars import kafka_jars
from isyarat.infra.local.kafka_server import KafkaServer
from isyarat.infra.local.redis_server import RedisServer
from isyarat.settings import Settings


@dataclass
class Stack:
    """`settings` are the given ones, with the servers' addresses filled in."""

    settings: Settings
    children: Children
    kafka: KafkaServer | None = None
    redis: RedisServer | None = None

    def announce(self, monitors: dict[str, str]) -> None:
        """Tell other commands where the servers, and the roles' health checks, are."""
        brokers, redis_url = self.settings.kafka.brokers, self.settings.redis.url
        addresses = Addresses(no_kafka=not brokers, brokers=brokers, redis_url=redis_url, monitors=monitors)
        _write_private(self.settings.local.data_dir / ADDRESS_FILE, addresses)


@contextmanager
def local_stack(
    settings: Settings, *, use_kafka: bool = True, temporary: bool = False, stop: threading.Event | None = None
) -> Iterator[Stack]:
    """With `temporary`, the data folder is deleted at the end, even after `kill -9`."""
    folder = settings.local.data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        _lock(cleanup.enter_context((folder / LOCK_FILE).open("a")), wait_s=1, folder=folder)
        (folder / ADDRESS_FILE).unlink(missing_ok=True)
        # The children hold this one too, so a start after `kill -9` waits until the old servers have let go.
        servers_lock = cleanup.enter_context((folder / "servers.lock").open("a"))
        _lock(servers_lock, wait_s=30, folder=folder)
        children = Children(holding=[servers_lock.fileno()], scratch=[folder] if temporary else [])
        stack = Stack(settings, cleanup.enter_context(children))

        # Subscribers find the servers where they were last time, if those ports are still free.
        last = _read_last(folder / "ports.json")
        patience_s = 0 if temporary else 30
        if use_kafka and not settings.kafka.brokers:
            port = int(last.brokers[0].rpartition(":")[2]) if last.brokers else 0
            stack.kafka = KafkaServer(children, folder / "kafka", kafka_jars(settings.local, stop), port)
        if not settings.redis.url:
            url = urlsplit(last.redis_url or "")
            # Each bus has its own offsets, so each has its own Redis data.
            stack.redis = RedisServer(
                children, folder / ("redis" if use_kafka else "redis-no-kafka"), url.port or 0, url.password
            )
        servers = [server for server in (stack.redis, stack.kafka) if server]
        for server in servers:
            cleanup.callback(server.stop, patience_s)
            server.start()
        for server in servers:
            server.wait_until_ready(stop)

        own = Addresses(
            no_kafka=not use_kafka,
            brokers=[stack.kafka.address] if stack.kafka else [],
            redis_url=stack.redis.url if stack.redis else None,
        )
        _write_private(
            folder / "ports.json",
            Addresses(brokers=own.brokers or last.brokers, redis_url=own.redis_url or last.redis_url),
        )
        stack.settings = with_addresses(settings, own)
        if use_kafka:
            ensure_topics(stack.settings, update=stack.kafka is not None)
        stack.announce({})
        yield stack


def _lock(file: IO[str], wait_s: float, folder: Path) -> None:
    deadline = time.monotonic() + wait_s
    while True:
        try:
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise IsyaratError(
                    f"another Isyarat is using {folder}; stop it, or give this one its own `local.data_dir`"
                ) from None
            time.sleep(0.1)


def _read_last(file: Path) -> Addresses:
    return msgspec.json.decode(file.read_bytes(), type=Addresses) if file.exists() else Addresses()


def _write_private(file: Path, addresses: Addresses) -> None:
    draft = file.with_suffix(".draft")
    draft.touch(0o600)
    draft.write_bytes(msgspec.json.encode(addresses))
    draft.replace(file)
