"""A POST for each alert, signed as the Standard Webhooks specification lays down."""

import base64
import hmac
import time
from datetime import timedelta

from msgspec.structs import asdict

from isyarat.consumers.delivery.endpoint import LATE, MAX_ANSWER_BYTES, RejectedError
from isyarat.events import Alert, derive_id, encode
from isyarat.infra.http import HttpError, request
from isyarat.settings.delivery import Webhook


def signature(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    return "v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")).decode()


class SignedWebhook:
    def __init__(self, settings: Webhook, number: int, timeout_s: float) -> None:
        self._settings, self._timeout_s = settings, timeout_s
        self.label = f"webhook {settings.name or f'#{number}'}"
        self.id = f"webhook-{settings.name or derive_id(settings.url)}"

    def deliver(self, alert: Alert, delay: timedelta) -> None:
        body = encode(asdict(alert) | {"late": delay > LATE, "delay_s": round(delay.total_seconds())})
        timestamp = str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "webhook-id": alert.id,
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._settings.key, alert.id, timestamp, body),
        }
        response = request(
            self._settings.url, headers, body=body, timeout_s=self._timeout_s, max_bytes=MAX_ANSWER_BYTES
        )
        if 300 <= response.status < 400:
            raise HttpError(f"it redirects (HTTP {response.status}); set `url` to the final address")
        if not response.ok:
            kind = RejectedError if response.status in (400, 409, 413, 422) else HttpError
            raise kind(f"it answers HTTP {response.status}", response.retry_after_s)
