"""What the routes share, and the work that goes on behind them."""

import asyncio
import threading
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Protocol

from isyarat.consumers.web.auth.guard import Allowance
from isyarat.consumers.web.auth.tokens import Grant, Tokens
from isyarat.consumers.web.kiosk.tracker import Tracker
from isyarat.consumers.web.live.broadcaster import Broadcaster
from isyarat.consumers.web.live.camera_monitor import CameraMonitor
from isyarat.consumers.web.live.database import Database
from isyarat.consumers.web.live.result_index import ResultIndex
from isyarat.consumers.web.live.screens import Screens
from isyarat.consumers.web.live.signals import Signals
from isyarat.consumers.web.tasks import Lazy, first_to_finish
from isyarat.errors import needs_extra
from isyarat.events import Command, Landmarks
from isyarat.infra.bus import Bus
from isyarat.infra.runtime import health
from isyarat.models.companies import load_companies
from isyarat.settings import Settings

if TYPE_CHECKING:
    from isyarat.models.scorer import HeadlineScorer
    from isyarat.models.sign import SignModel

CLASSIFY_CALLS_PER_SECOND = 20


class Producer(Protocol):
    """Where kiosks' frames and touches go: `producers/kiosk.py`, which whoever starts the server hands in."""

    @property
    def works(self) -> bool: ...
    def send(self, event: Landmarks | Command) -> bool: ...
    def run(self, stop: threading.Event) -> None: ...


class Services:
    def __init__(self, settings: Settings, bus: Bus, producer: Producer) -> None:
        self.settings = settings
        self.tokens = Tokens(settings)
        self.database = Database(settings.redis)
        self.broadcaster = Broadcaster(self.database)
        self.open_streams: Counter[Grant | None] = Counter()

        self.companies = load_companies(settings)
        self.headlines = ResultIndex(self.database, "sentiment")
        self.alerts = ResultIndex(self.database, "alerts")
        self.signals = Signals(self.database)
        self.scorer = Lazy(partial(_load_scorer, settings))
        self.classify_allowance = Allowance(CLASSIFY_CALLS_PER_SECOND)

        self.screens = Screens(self.database, settings)
        self.camera_monitor = CameraMonitor(bus)
        self.producer = producer
        self.tracker = Tracker(settings)
        self.sign_model = Lazy(partial(_load_sign_model, settings))
        self.open_kiosks: Counter[Grant] = Counter()

    async def run(self) -> None:
        """Until it is cancelled. It ends sooner only by a fault, which should end the server too."""
        stop, loop = threading.Event(), asyncio.get_running_loop()
        threads = [
            threading.Thread(target=self.camera_monitor.run, args=(loop, stop), name="camera-monitor", daemon=True),
            threading.Thread(target=self.producer.run, args=(stop,), name="kiosk-producer", daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            await first_to_finish(
                self.broadcaster.run(),
                self.headlines.run(self.broadcaster),
                self.alerts.run(self.broadcaster),
                _until_one_dies(threads),
            )
        finally:
            stop.set()
            for thread in threads:
                await asyncio.to_thread(thread.join, 3)
            await self.database.redis.aclose()


async def _until_one_dies(threads: list[threading.Thread]) -> None:
    while all(thread.is_alive() for thread in threads):
        await asyncio.sleep(2)
    raise RuntimeError("a thread of the server has died")


def _load_scorer(settings: Settings) -> "HeadlineScorer":
    with needs_extra("cpu"):
        from isyarat.models.scorer import HeadlineScorer

        scorer = HeadlineScorer(settings)
    health.note_model("sentiment", scorer.model.name, scorer.model.provider)
    return scorer


def _load_sign_model(settings: Settings) -> "SignModel":
    with needs_extra("cpu"):
        from isyarat.models.sign import SignModel

        model = SignModel.from_settings(settings)
    health.note_model("sign", model.name, model.provider)
    return model
