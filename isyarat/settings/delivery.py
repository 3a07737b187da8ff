"""Settings for webhooks and Telegram."""

import base64
import binascii
import re
from typing import Annotated

from msgspec import Meta, field

from isyarat.infra.urls import check_web_url
from isyarat.settings.section import Section, matching

_MIN_KEY_BYTES = 16


class Webhook(Section, frozen=True, kw_only=True):
    """With a `name`, it keeps its place among the alerts when its URL changes."""

    url: str
    secret: str
    name: Annotated[str, matching(r"^[A-Za-z0-9_.-]{1,64}\Z", "1 to 64 of A-Z, a-z, 0-9 and ._-")] | None = None

    def __post_init__(self) -> None:
        check_web_url(self.url, "a webhook's `url`")
        if len(self.key) < _MIN_KEY_BYTES:
            raise ValueError(f"a webhook's `secret` needs {_MIN_KEY_BYTES} bytes; try `openssl rand -hex 32`")

    def __repr__(self) -> str:
        return f"Webhook(name={self.name!r})"

    @property
    def key(self) -> bytes:
        """A secret in the form of Standard Webhooks is base64. Any other is the key as it stands."""
        if not self.secret.startswith("whsec_"):
            return self.secret.encode()
        text = self.secret.removeprefix("whsec_").rstrip("=")
        try:
            return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        except binascii.Error as error:
            raise ValueError("a `secret` that starts with whsec_ must go on in base64") from error


class DeliverySettings(Section, frozen=True, kw_only=True):
    webhooks: list[Webhook] = field(default_factory=list)
    telegram_token: str | None = None
    telegram_chats: list[int | str] = field(default_factory=list)
    telegram_api: str = "https://api.telegram.org"
    timeout_s: Annotated[float, Meta(gt=0, le=600)] = 10

    def __post_init__(self) -> None:
        check_web_url(self.telegram_api, "`telegram_api`")
        if bool(self.telegram_token) != bool(self.telegram_chats):
            raise ValueError("`telegram_token` and `telegram_chats` go together")
        if self.telegram_token and not re.fullmatch(r"\d+:[\w-]+", self.telegram_token, re.ASCII):
            raise ValueError("`telegram_token` must be as BotFather gave it: digits, a colon, then the key")
        if not all(re.fullmatch(r"-?\d+|@\w+", str(chat)) for chat in self.telegram_chats):
            raise ValueError("each of `telegram_chats` must be a chat's number, or a channel's @name")
        names = [webhook.name or webhook.url for webhook in self.webhooks] + list(map(str, self.telegram_chats))
        if len(set(names)) < len(names):
            raise ValueError("a webhook or a chat is listed twice")

    def __repr__(self) -> str:
        return f"DeliverySettings(webhooks={self.webhooks!r}, telegram_chats={self.telegram_chats!r})"

    @property
    def enabled(self) -> bool:
        return bool(self.webhooks or self.telegram_chats)
