"""Alerts to webhooks and Telegram. Each endpoint has its own thread and consumer group, so none waits for another."""

import logging
import threading
from datetime import UTC, datetime, timedelta

from isyarat.consumers.delivery.dispatcher import Dispatcher
from isyarat.consumers.delivery.endpoint import Endpoint
from isyarat.consumers.delivery.telegram import TelegramChat
from isyarat.consumers.delivery.webhook import SignedWebhook
from isyarat.errors import IsyaratError
from isyarat.events import Alert, Evidence, derive_id
from isyarat.infra.bus import Bus
from isyarat.infra.http import HttpError
from isyarat.infra.runtime.threads import run_threads
from isyarat.settings import Settings
from isyarat.settings.delivery import DeliverySettings

log = logging.getLogger(__name__)


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    loops = {endpoint.label: Dispatcher(endpoint, settings, bus).run for endpoint in endpoints(settings.delivery)}
    log.info("delivering alerts to %s", ", ".join(loops))
    # Long enough for most requests in flight to be answered and noted, so that a restart does not repeat them.
    run_threads(loops, stop, grace_s=5)


def endpoints(settings: DeliverySettings) -> list[Endpoint]:
    if not settings.enabled:
        raise IsyaratError("there is nowhere to deliver to: set `delivery.webhooks` or `delivery.telegram_chats`")
    return [
        *(SignedWebhook(webhook, number, settings.timeout_s) for number, webhook in enumerate(settings.webhooks, 1)),
        *(TelegramChat(chat, number, settings) for number, chat in enumerate(settings.telegram_chats, 1)),
    ]


def send_sample(settings: DeliverySettings) -> dict[str, str | None]:
    """Try each endpoint once. Returns what went wrong with each, if anything."""
    now = datetime.now(UTC)
    headline = Evidence(id=derive_id("sample"), title="Ini pesan uji dari Isyarat", at=now, label="neutral")
    alert = Alert(
        id=derive_id("sample", now),
        rule="test",
        ticker="TEST",
        label="neutral",
        reason="Someone is testing delivery to this endpoint",
        at=now,
        headlines=[headline],
        sample=True,
    )
    problems: dict[str, str | None] = {}
    for endpoint in endpoints(settings):
        try:
            endpoint.deliver(alert, timedelta())
            problems[endpoint.label] = None
        except HttpError as error:
            problems[endpoint.label] = str(error)
    return problems
