"""Finding the bus: the configured cluster, else the stack that `isyarat up` runs on this machine."""

import fcntl
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.infra.bus import Bus
from isyarat.settings import Settings

ADDRESS_FILE = "stack.json"
LOCK_FILE = "up.lock"


class Addresses(msgspec.Struct, kw_only=True):
    """What a running `up` tells other commands."""

    no_kafka: bool = False
    brokers: list[str] = []
    redis_url: str | None = None
    monitors: dict[str, str] = {}


def running_stack(data_dir: Path) -> Addresses | None:
    try:
        with (data_dir / LOCK_FILE).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return msgspec.json.decode((data_dir / ADDRESS_FILE).read_bytes(), type=Addresses)
    except FileNotFoundError:
        pass
    return None


def with_addresses(settings: Settings, addresses: Addresses) -> Settings:
    """What is configured wins, unless the stack runs with no Kafka in spite of it."""
    return replace(
        settings,
        kafka=replace(
            settings.kafka, brokers=[] if addresses.no_kafka else settings.kafka.brokers or addresses.brokers
        ),
        redis=replace(settings.redis, url=settings.redis.url or addresses.redis_url),
    )


def locate(settings: Settings) -> Settings:
    if addresses := running_stack(settings.local.data_dir):
        return with_addresses(settings, addresses)
    if not settings.kafka.brokers:
        raise IsyaratError("no broker: start `isyarat up`, or name your own in `kafka.brokers` (ISYARAT_KAFKA_BROKERS)")
    return settings


def open_bus(settings: Settings, *, owner: bool = False) -> Bus:
    """Takes located settings. With no broker, it falls to the `owner` to delete what is past its retention."""
    if not settings.kafka.brokers:
        from isyarat.infra.bus.sqlite import FileBus

        return FileBus(settings.local.data_dir, settings if owner else None)
    from isyarat.infra.bus.kafka.bus import KafkaBus

    return KafkaBus(settings.kafka)
