"""Running one role as a process of its own."""

import logging
import signal
import threading
from collections.abc import Callable

from isyarat.infra.bus import Bus
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime import health
from isyarat.infra.runtime.hangs import exit_if_hung
from isyarat.infra.runtime.monitor import serving_monitor
from isyarat.settings import Settings

log = logging.getLogger(__name__)

Work = Callable[[Settings, Bus, threading.Event], None]


def stop_on_signals() -> threading.Event:
    """Set by Ctrl-C, SIGTERM or a closed terminal. A second Ctrl-C does not wait."""
    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        # The main thread may be inside `stop.wait`, holding the lock that `set` needs.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under `nohup` a hang-up is to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, on_signal)
    return stop


def run_role(name: str, settings: Settings, work: Work) -> None:
    settings = locate(settings)
    health.note("role", name)
    health.log_notes()
    exit_if_hung()
    with serving_monitor(settings.monitor) as address:
        log.log(logging.DEBUG if settings.monitor.port else logging.INFO, "/healthz and /metrics are at %s", address)
        if settings.kafka.brokers:
            from isyarat.infra.bus.kafka.admin import ensure_topics
            from isyarat.infra.bus.kafka.bus import KafkaBus

            ensure_topics(settings)
            threading.Thread(target=KafkaBus(settings.kafka).watch, args=(threading.Event(),), daemon=True).start()
        work(settings, open_bus(settings), stop_on_signals())
