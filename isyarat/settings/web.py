"""Settings for the web server."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from isyarat.events import Camera
from isyarat.settings.section import Section, matching

Host = Annotated[str, matching(r"^[A-Za-z0-9.:-]+\Z", "a bare host name or IP address")]
Origin = Annotated[
    str,
    matching(r"^https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?/?\Z", "an http:// or https:// URL with no path"),
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class WebSettings(Section, frozen=True, kw_only=True):
    """`public_url` is what people type, where that is not `host` and `port`. Tokens are signed with `secret`."""

    host: Host = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 8470
    public_url: Origin | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    secret: Annotated[str, Meta(min_length=32)] | None = None
    revoked: tuple[str, ...] = ()
    open_market: bool | None = None
    kiosks: tuple[Camera, ...] = ("kiosk-1",)
    mediapipe_package: Path | None = None
    reply_seconds: Annotated[float, Meta(ge=1, le=600)] = 60.0
    requests_per_second: Annotated[float, Meta(ge=1)] = 200.0
    max_streams: Annotated[int, Meta(ge=1)] = 1_000

    def __post_init__(self) -> None:
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")

    @property
    def market_is_open(self) -> bool:
        return is_loopback(self.host) if self.open_market is None else self.open_market

    @property
    def url(self) -> str:
        if self.public_url:
            return self.public_url.rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"
