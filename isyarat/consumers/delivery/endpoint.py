"""What a place that takes alerts must do."""

from datetime import timedelta
from typing import Protocol

from isyarat.events import Alert
from isyarat.infra.http import HttpError

LATE = timedelta(minutes=15)
MAX_ANSWER_BYTES = 65_536


class RejectedError(HttpError):
    """The endpoint is up and turned this alert down. It may well take the next."""


class Endpoint(Protocol):
    """`label` is for logs and metrics. `id` names its consumer group, and stays when the settings are reordered.

    Neither may hold a secret.
    """

    label: str
    id: str

    def deliver(self, alert: Alert, delay: timedelta) -> None:
        """Return once the endpoint has the alert, or raise HttpError. `delay` is the time since it fired."""
