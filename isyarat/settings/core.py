"""Settings for Kafka, Redis, retention, monitoring and the local stack."""

import re
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from msgspec import Meta, field

from isyarat.settings.section import Section, matching

Positive = Annotated[int, Meta(ge=1)]

# A login ends at the first / # or ?, and part of such a password would be shown as the server's address.
_CUT_LOGIN = re.compile(r"rediss?://[^/#?]*(/[^?]*@|#.*@|(/[^?]*)?\?(?!\w+=).*@)|unix://[^/#?]*:[^/#?]*(?<!@)[/#?].*@")


class KafkaSettings(Section, frozen=True, kw_only=True):
    brokers: list[Annotated[str, matching(r"^\S+:\d{1,5}$", "a host and port, such as kafka-1:9092")]] = field(
        default_factory=list
    )
    prefix: Annotated[str, matching(r"^[A-Za-z0-9._-]{0,100}\Z", "up to 100 of A-Z, a-z, 0-9 and ._-")] = "isyarat."
    partitions: Annotated[int, Meta(ge=1, le=10_000)] = 6
    create_topics: bool = True
    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    username: str | None = None
    password: str | None = None

    def __post_init__(self) -> None:
        if (self.ca_file or self.cert_file or self.key_file) and not self.tls:
            raise ValueError("a certificate is set, so `tls` must be true")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        if len({bool(self.sasl_mechanism), bool(self.username), bool(self.password)}) > 1:
            raise ValueError("`sasl_mechanism`, `username` and `password` go together")


class RedisSettings(Section, frozen=True, kw_only=True):
    url: Annotated[str, matching(r"^(rediss?|unix)://", "a redis://, rediss:// or unix:// URL")] | None = None
    prefix: str = "isyarat:"
    max_headlines: Positive = 50_000
    max_alerts: Positive = 10_000
    max_signs: Positive = 1_000

    def __post_init__(self) -> None:
        if self.url and _CUT_LOGIN.match(self.url):
            raise ValueError("percent-encode any / # or ? in the password of `url`, as %2F, %23 and %3F")

    @property
    def address(self) -> str:
        """The URL without its login and options, to show."""
        return re.sub(r"//[^/]*@", "//", (self.url or "").partition("?")[0], count=1)


class RetentionSettings(Section, frozen=True, kw_only=True):
    market_days: Annotated[int, Meta(ge=1, le=36_500)] = 30
    # Stores delete by whole segments and keys, which can take twice this long: 8 hours stays inside a day.
    sign_hours: Annotated[float, Meta(gt=0, le=876_000)] = 8


class MonitorSettings(Section, frozen=True, kw_only=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 0
    log_format: Literal["text", "json"] = "text"


class LocalSettings(Section, frozen=True, kw_only=True):
    data_dir: Path = field(default_factory=lambda: platformdirs.user_data_path("isyarat"))
    cache_dir: Path = field(default_factory=lambda: platformdirs.user_cache_path("isyarat"))
    maven_repository: Annotated[str, matching(r"^https?://", "an http:// or https:// URL")] | None = None
