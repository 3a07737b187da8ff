"""A message to a Telegram chat for each alert, through the Bot API."""

from datetime import timedelta
from html import escape

import msgspec

from isyarat.consumers.delivery.endpoint import LATE, MAX_ANSWER_BYTES, RejectedError
from isyarat.events import WIB, Alert, Evidence, derive_id, encode
from isyarat.infra.http import HttpError, request
from isyarat.infra.runtime.logs import printable
from isyarat.infra.urls import is_web_url
from isyarat.settings.delivery import DeliverySettings

# With the lengths below, a message stays under Telegram's 4,096 units even if every character takes two.
_HEADLINES = 5
_MARKS = {"positive": "▲", "neutral": "●", "negative": "▼"}


class _Parameters(msgspec.Struct):
    retry_after: float = 0
    migrate_to_chat_id: int | None = None


class _Answer(msgspec.Struct):
    ok: bool
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


class TelegramChat:
    def __init__(self, chat: int | str, number: int, settings: DeliverySettings) -> None:
        self._chat, self._token, self._timeout_s = chat, settings.telegram_token or "", settings.timeout_s
        self._url = f"{settings.telegram_api.rstrip('/')}/bot{self._token}/sendMessage"
        self.label = f"telegram #{number}"
        self.id = f"telegram-{derive_id(chat)}"

    def deliver(self, alert: Alert, delay: timedelta) -> None:
        message = {
            "chat_id": self._chat,
            "text": write_message(alert, delay),
            "parse_mode": "HTML",
            "link_preview_options": {"is_disabled": True},
        }
        headers = {"Content-Type": "application/json"}
        response = request(
            self._url, headers, body=encode(message), timeout_s=self._timeout_s, max_bytes=MAX_ANSWER_BYTES
        )
        try:
            answer = msgspec.json.decode(response.body, type=_Answer)
        except (ValueError, msgspec.DecodeError):
            raise HttpError(f"the answer is not Telegram's (HTTP {response.status})", response.retry_after_s) from None
        if answer.ok:
            return
        problem = answer.description.replace(self._token.partition(":")[2], "***")[:200]
        if moved := answer.parameters.migrate_to_chat_id:
            problem += f"; the chat is now {moved}"
        # Telegram answers 400 to a fault in the chat, and to one in the message.
        kind = RejectedError if response.status == 400 and "chat" not in problem.lower() else HttpError
        wait_s = max(answer.parameters.retry_after, response.retry_after_s)
        raise kind(f"Telegram answers {response.status}: {problem}", wait_s)


def write_message(alert: Alert, delay: timedelta) -> str:
    """In Telegram's HTML."""
    lines = [f"{_MARKS[alert.label]} <b>{_text(alert.ticker, 50)}</b> {alert.label}", _text(alert.reason, 400), ""]
    if delay > LATE:
        hours, minutes = divmod(delay // timedelta(minutes=1), 60)
        lines.insert(0, f"<b>Late:</b> this alert fired {f'{hours} h ' if hours else ''}{minutes} min ago.")
    if alert.sample:
        lines.insert(0, "<b>Sample:</b> this is not real news.")
    lines += map(_cite, alert.headlines[:_HEADLINES])
    if (more := len(alert.headlines) - _HEADLINES) > 0:
        lines.append(f"and {more} more")
    fired = f"{alert.at.astimezone(WIB):%d %b %H:%M} WIB"
    return "\n".join([*lines, "", f"<i>{_text(alert.rule, 60)} · {fired} · {_text(alert.id, 24)}</i>"])


def _cite(headline: Evidence) -> str:
    title = _text(headline.title, 220)
    if headline.url and is_web_url(headline.url):
        title = f'<a href="{escape(printable(headline.url))}">{title}</a>'
    return f"{_MARKS[headline.label]} {title}" + (f" ({_text(headline.source, 40)})" if headline.source else "")


def _text(text: str, limit: int) -> str:
    return escape(printable(text if len(text) <= limit else text[: limit - 1] + "…"), quote=False)
