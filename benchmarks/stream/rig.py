"""Fresh topics on a real stack, processes to run on them, and the means to feed and watch those processes."""

import os
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import Any

import psutil
from confluent_kafka import Producer

from benchmarks.stream.inputs import Pair
from isyarat.infra.bus.kafka.admin import admin_client, ensure_topics
from isyarat.infra.bus.kafka.bus import KafkaBus
from isyarat.infra.local.children import free_port
from isyarat.infra.local.stack import Stack
from isyarat.settings import load_settings


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def wait_until(condition: Callable[[], Any], seconds: float = 600, every: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(every)


class Rig(ExitStack):
    def __init__(self, stack: Stack) -> None:
        super().__init__()
        self._stack, self.prefix = stack, f"b{uuid.uuid4().hex[:6]}."
        self.broker, self.folder = stack.settings.kafka.brokers[0], stack.settings.local.data_dir / self.prefix
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ISYARAT_")} | {
            "ISYARAT_CONFIG": os.devnull,
            "ISYARAT_KAFKA_BROKERS": self.broker,
            "ISYARAT_KAFKA_PREFIX": self.prefix,
            "ISYARAT_REDIS_URL": str(stack.settings.redis.url),
            "ISYARAT_REDIS_PREFIX": self.prefix,
            "ISYARAT_LOCAL_DATA_DIR": str(self.folder),
            "ISYARAT_WEB_PORT": str(free_port()),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.settings = load_settings(None, self.env)
        ensure_topics(self.settings)
        self.bus = KafkaBus(self.settings.kafka)
        # A broker makes its store of offsets only for the first group, and cannot be asked about any until then.
        self.bus.enrol("first", "alerts", 0)
        self._admin = self.enter_context(admin_client(self.settings))
        self.callback(self._delete_topics)
        self._reader = self.enter_context(closing(self.bus.subscribe([])))
        # librdkafka, so that making the load takes as little as can be from the cores being measured.
        self.producer = Producer(
            {
                "bootstrap.servers": self.broker,
                "linger.ms": 2,
                "log_level": 0,
                "partitioner": "murmur2_random",
                "queue.buffering.max.messages": 0,
            }
        )
        self._processes: list[Any] = []

    def _delete_topics(self) -> None:
        self._admin.delete_topics([name for name in self._admin.list_topics() if self.prefix in name])

    def start(self, module: str, *args: object, env: dict[str, str] | None = None) -> psutil.Process:
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "log").open("ab") as log:
            command = [sys.executable, "-m", module, *map(str, args)]
            process = self._stack.children.start(command, output=log, env=self.env | (env or {}))
        self._processes.append(process)
        self.callback(self._stack.children.stop, process, patience_s=0)
        return psutil.Process(process.pid)

    def send(self, topic: str, pairs: Iterable[Pair]) -> None:
        for key, value in pairs:
            self.producer.produce(self.prefix + topic, value, key)
        self.producer.flush()

    def size(self, topic: str) -> int:
        return sum(self._reader.ends(self._reader.partitions([topic])).values())

    def lag(self, group: str, topics: Sequence[str]) -> int:
        """Records not yet acked."""
        if any(process.poll() is not None for process in self._processes):
            raise RuntimeError(f"a process has died:\n{(self.folder / 'log').read_text()[-3000:]}")
        commits = self._admin.list_group_offsets(self.prefix + group)[self.prefix + group]
        acked = sum(
            max(0, at.offset) for where, at in commits.items() if where.topic.removeprefix(self.prefix) in topics
        )
        return sum(map(self.size, topics)) - acked

    def wait_until_acked(self, group: str, *topics: str) -> None:
        wait_until(lambda: not self.lag(group, topics), every=0.25)

    def wait_for_members(self, group: str, count: int) -> None:
        def joined() -> bool:
            described = self._admin.describe_groups([self.prefix + group])[self.prefix + group]
            return bool(described["group_state"] == "Stable" and len(described["members"]) == count)

        wait_until(joined)
