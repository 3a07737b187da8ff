"""Making the topics, and checking that those which exist are fit for use."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from isyarat.errors import IsyaratError
from isyarat.infra.bus import MAX_RECORD_BYTES, BusError
from isyarat.infra.bus.kafka.client import client_options, despite_a_dead_broker, unreachable
from isyarat.settings import Settings
from isyarat.topology import DAY_MS, HOUR_MS, TopicLayout, topic_layouts

log = logging.getLogger(__name__)


@contextmanager
def admin_client(settings: Settings) -> Iterator[Any]:
    try:
        with closing(KafkaAdminClient(**client_options(settings.kafka))) as admin:
            yield admin
    except KafkaError as error:
        raise BusError(unreachable(settings.kafka, error)) from error


@despite_a_dead_broker
def ensure_topics(settings: Settings, *, update: bool = False) -> None:
    """Create what is missing, if that is allowed. `update` also gives existing topics today's retention."""
    prefix = settings.kafka.prefix
    with admin_client(settings) as admin:
        wanted, missing = survey(admin, settings)
        if missing and settings.kafka.create_topics:
            new = {
                prefix + n: {"num_partitions": wanted[n].partitions, "configs": topic_configs(wanted[n])}
                for n in missing
            }
            # Another role may be creating them too, so the broker's answer for each is read here.
            answers = admin.create_topics(new, raise_errors=False)["topics"]
            refused = {a["name"]: a["error_message"] for a in answers if a["error_code"] not in (0, _ALREADY_EXISTS)}
            if refused:
                names = [name.removeprefix(prefix) for name in refused]
                raise IsyaratError(
                    missing_message(settings, wanted, names, f"Kafka said: {next(iter(refused.values()))}")
                )
            admin.wait_for_topics(list(new), timeout_ms=60_000)
        elif missing:
            raise IsyaratError(missing_message(settings, wanted, missing, "`kafka.create_topics` is false"))
        old = {prefix + name: topic for name, topic in wanted.items() if name not in missing}
        for name, configs in differing_configs(admin, old).items():
            _mend(admin, settings, name, configs, update=update)


def _mend(admin: Any, settings: Settings, name: str, configs: dict[str, str], *, update: bool) -> None:
    """On a cluster that is not ours, retention is left to its owner: shortening it would delete their records."""
    needed = {key: value for key, value in configs.items() if update or key == "message.timestamp.type"}
    if needed and not (settings.kafka.create_topics and _alter(admin, name, needed)):
        raise IsyaratError(
            f"{name} must take its times from the broker. Have this run: {alter_command(settings, name, needed)}"
        )
    if kept := {"retention.ms", "cleanup.policy"} & (configs.keys() - needed.keys()):
        log.warning("%s has another %s than the settings call for; `isyarat doctor` prints the fix", name, min(kept))


def _alter(admin: Any, name: str, configs: dict[str, str]) -> bool:
    return bool(admin.alter_configs([ConfigResource("topic", name, configs)])["topic"][name] == "OK")


def alter_command(settings: Settings, name: str, configs: dict[str, str]) -> str:
    changes = ",".join(f"{key}=[{value}]" if "," in value else f"{key}={value}" for key, value in configs.items())
    command = f"kafka-configs.sh --bootstrap-server {settings.kafka.brokers[0]} --alter"
    return f"{command} --topic {name} --add-config '{changes}'"


_ALREADY_EXISTS = 36


def topic_configs(topic: TopicLayout) -> dict[str, str]:
    configs: dict[str, object] = {
        # Stages take their time from the broker, the one clock that all producers share.
        "message.timestamp.type": "LogAppendTime",
        "cleanup.policy": "delete",
        "retention.ms": topic.retention_ms or -1,
        # Kafka deletes whole segments, so a record outlives its retention by as long as a segment stays open.
        "segment.ms": min(DAY_MS, (topic.retention_ms or HOUR_MS * 8) // 8),
        "max.message.bytes": MAX_RECORD_BYTES + 48_588,
    }
    if topic.state_of:
        configs |= {
            "cleanup.policy": "compact,delete" if topic.retention_ms else "compact",
            # A new owner reads all of it, and only closed segments are compacted.
            "segment.bytes": 8 << 20,
            "delete.retention.ms": 600_000,
            # A snapshot that was the newest when a reader began is still there when the reader reaches it.
            "min.compaction.lag.ms": 30_000,
        }
    return {name: str(value) for name, value in configs.items()}


def survey(admin: Any, settings: Settings) -> tuple[dict[str, TopicLayout], list[str]]:
    """The topics as they should be, given those that exist, and the names of those that do not."""
    prefix, wanted = settings.kafka.prefix, topic_layouts(settings)
    present = sorted({prefix + name for name in wanted} & set(admin.list_topics()))
    described = admin.describe_topics(present) if present else []
    sizes = {topic["name"].removeprefix(prefix): len(topic["partitions"]) for topic in described}
    if sizes.get("sentiment", 1) != 1:
        raise IsyaratError(
            f"{prefix}sentiment has {sizes['sentiment']} partitions, but must have one, so that votes see all news in "
            "one order; make it again with one"
        )
    for name, topic in wanted.items():
        needed = sizes.get(topic.state_of or name, topic.partitions)
        wanted[name] = topic._replace(partitions=needed)
        if sizes.get(name, needed) < needed:
            raise IsyaratError(f"{prefix}{name} needs {needed} partitions, as {prefix}{topic.state_of} has; add them")
    return wanted, [name for name in wanted if name not in sizes]


def differing_configs(admin: Any, wanted: dict[str, TopicLayout]) -> dict[str, dict[str, str]]:
    """For each topic, by its full name, the values that it should have and does not. None, if we may not read them."""
    if not wanted:
        return {}
    actual = admin.describe_configs([ConfigResource("topic", name) for name in wanted], config_filter="all")["topic"]
    differing = {
        name: {
            key: value for key, value in topic_configs(topic).items() if actual[name].get(key, {}).get("value") != value
        }
        for name, topic in wanted.items()
        if actual[name]
    }
    return {name: configs for name, configs in differing.items() if configs}


def missing_message(settings: Settings, wanted: dict[str, TopicLayout], missing: list[str], cause: str) -> str:
    commands = (
        f"  kafka-topics.sh --bootstrap-server {settings.kafka.brokers[0]} --create "
        f"--topic {settings.kafka.prefix}{name} --partitions {wanted[name].partitions} "
        + " ".join(f"--config {key}={value}" for key, value in topic_configs(wanted[name]).items())
        for name in missing
    )
    names = ", ".join(settings.kafka.prefix + name for name in missing)
    return f"these topics are missing: {names} ({cause}). Have them created:\n" + "\n".join(commands)
