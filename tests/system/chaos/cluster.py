"""The system under test: Kafka brokers, Redis, and every role as a process of its own."""

import os
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

from kafka.errors import KafkaError

from isyarat.infra.bus import BusError
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.bus.kafka.admin import admin_client, ensure_topics
from isyarat.infra.local.children import Children, free_port
from isyarat.infra.local.jars import kafka_jars
from isyarat.infra.local.kafka_server import KafkaServer
from isyarat.infra.local.redis_server import RedisServer
from isyarat.infra.redis.reader import Store
from isyarat.settings import load_settings
from isyarat.settings.core import LocalSettings
from isyarat.topology import PIPELINES
from tests.support.harness import eventually


class Cluster(ExitStack):
    def __init__(self, folder, brokers=1, settings="", env=None):
        super().__init__()
        try:
            self._build(folder, brokers, settings, env or {})
        except BaseException:
            self.close()
            raise

    def _build(self, folder, brokers, settings, env):
        self.children = self.enter_context(Children())
        jars = kafka_jars(LocalSettings())
        self.brokers = [KafkaServer(self.children, folder / f"kafka-{n}", jars) for n in range(brokers)]
        self.redis = RedisServer(self.children, folder / "redis")
        voters = ",".join(f"{n}@127.0.0.1:{broker.controller_port}" for n, broker in enumerate(self.brokers))
        for number, broker in enumerate(self.brokers):
            broker.cluster_id = self.brokers[0].cluster_id
            broker.properties |= {
                "node.id": number,
                "controller.quorum.voters": voters,
                "default.replication.factor": brokers,
                "offsets.topic.replication.factor": brokers,
                "min.insync.replicas": min(2, brokers),
            }
        for server in (*self.brokers, self.redis):
            self.callback(server.stop, 0)
        self.restart(*self.brokers, self.redis)
        self.config = folder / "isyarat.toml"
        self.config.write_text(settings)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ISYARAT_")} | {
            "PYTHONPATH": str(Path(__file__).parents[3]),
            "ISYARAT_CONFIG": str(self.config),
            "ISYARAT_LOCAL_DATA_DIR": str(folder / "data"),
            "ISYARAT_KAFKA_BROKERS": ",".join(broker.address for broker in self.brokers),
            "ISYARAT_KAFKA_PARTITIONS": "4",
            "ISYARAT_REDIS_URL": self.redis.url,
            "ISYARAT_REDIS_MAX_SIGNS": "100000",
            "ISYARAT_WEB_PORT": str(free_port()),
            **env,
        }
        self.settings = load_settings(self.config, self.env)
        ensure_topics(self.settings)
        self.bus = open_bus(self.settings)
        self.store = self.enter_context(Store(self.settings.redis))
        self.log = self.enter_context((folder / "roles.log").open("ab"))
        self.roles, self.exits = {}, []
        self.callback(lambda: self.children.stop(*self.roles, patience_s=0))

    def restart(self, *servers):
        for server in servers:
            server.start()
        for server in servers:
            server.wait_until_ready()

    def start(self, role):
        command = [sys.executable, "-m", "tests.system.chaos.role", *role.split()]
        process = self.children.start(command, output=self.log, env=self.env)
        self.roles[process] = role
        return process

    def processes(self, role):
        return [process for process, its_role in self.roles.items() if its_role == role]

    def end(self, process, patience_s=0):
        """With no patience it is `kill -9`. Returns its role."""
        if not patience_s:
            process.kill()
        self.children.stop(process, patience_s=patience_s)
        return self.roles.pop(process)

    def revive(self):
        """Start again whatever has exited by itself, as an operator's supervisor would."""
        for process in [process for process in self.roles if process.poll() is not None]:
            # The camera's file ends and it exits with 0, which is no fault.
            if process.returncode:
                self.exits.append(f"{self.roles[process]} at {time.strftime('%H:%M:%S')}")
            self.start(self.end(process))

    def ask(self, question):
        def attempt():
            try:
                with admin_client(self.settings) as admin:
                    return [question(admin)]
            except (BusError, KafkaError):
                return None

        return eventually(attempt, every=0.5)[0]

    def leader(self, topic):
        described = self.ask(lambda admin: admin.describe_topics([self.settings.kafka.prefix + topic]))
        return self.brokers[described[0]["partitions"][0]["leader_id"]]

    def members(self, pipeline):
        group = self.settings.kafka.prefix + pipeline
        described = self.ask(lambda admin: admin.describe_groups([group]))[group]
        return len(described["members"]) if described["group_state"] == "Stable" else 0

    def wait_for_workers(self):
        """Until every worker has joined its group."""

        def joined():
            self.revive()
            return all(self.members(name) == len(self.processes(f"process {name}")) for name in PIPELINES)

        eventually(joined, seconds=180, every=0.5)

    def _ends(self, pipeline):
        with closing(self.bus.subscribe([])) as reader:
            return reader.ends(reader.partitions([route.reads for route in PIPELINES[pipeline]]))

    def lag(self, pipeline, ends=None):
        """How many records are not yet acked: of those that the topics hold now, or of those before `ends`."""
        ends, prefix = ends or self._ends(pipeline), self.settings.kafka.prefix
        commits = self.ask(lambda admin: admin.list_group_offsets(prefix + pipeline))[prefix + pipeline]
        acked = {(tp.topic.removeprefix(prefix), tp.partition): at.offset for tp, at in commits.items()}
        return sum(max(0, end - max(0, acked.get(where, 0))) for where, end in ends.items())

    def wait_until_acked(self, pipeline):
        """Until the pipeline has acked all that its topics hold at this moment. Returns the time that it took."""
        began, ends = time.monotonic(), self._ends(pipeline)
        eventually(lambda: not self.lag(pipeline, ends), seconds=120, every=0.2)
        return time.monotonic() - began
