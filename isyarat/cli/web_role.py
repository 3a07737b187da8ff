"""The `serve` role: the web server, with a producer for what its kiosks send."""

import threading

from isyarat.consumers.web.server import serve
from isyarat.infra.bus import Bus
from isyarat.producers.kiosk import KioskProducer
from isyarat.settings import Settings


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    serve(settings, bus, KioskProducer(bus), stop)
