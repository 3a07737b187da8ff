"""Settings for Kafka, Redis and the local stack."""

from pathlib import Path
from typing import Annotated

import platformdirs
from msgspec import Meta, field

from isyarat.infra.settings.section import Section

Positive = Annotated[int, Meta(ge=1)]


class KafkaSettings(Section, frozen=True, kw_only=True):
    brokers: list[Annotated[str, Meta(pattern=r"^\S+:\d{1,5}$")]] = field(default_factory=list)
    prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{0,100}\Z")] = "isyarat."
    partitions: Positive = 6


class RedisSettings(Section, frozen=True, kw_only=True):
    url: Annotated[str, Meta(pattern=r"^(rediss?|unix)://")] | None = None
    prefix: str = "isyarat:"
    max_headlines: Positive = 50_000
    max_alerts: Positive = 10_000


class LocalSettings(Section, frozen=True, kw_only=True):
    data_dir: Path = field(default_factory=lambda: platformdirs.user_data_path("isyarat"))
    cache_dir: Path = field(default_factory=lambda: platformdirs.user_cache_path("isyarat"))
