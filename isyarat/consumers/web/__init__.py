"""The market board, the kiosk, the operator's page and the API. `app.py` shows how they fit together."""

import threading

from isyarat.consumers.web.tokens import links
from isyarat.infra.bus import Bus
from isyarat.infra.settings import Settings

__all__ = ["links", "run"]


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    # Imported late, so that a command which only prints links loads no server.
    from isyarat.consumers.web.server import serve

    serve(settings, bus, stop)
