"""What the routes share, and the work that goes on behind them."""

import asyncio
import threading
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from isyarat.consumers.web.catalogue import Catalogue
from isyarat.consumers.web.database import Database
from isyarat.consumers.web.guard import Allowance
from isyarat.consumers.web.hub import Hub
from isyarat.consumers.web.screens import Screens
from isyarat.consumers.web.signals import Signals
from isyarat.consumers.web.tasks import Lazy, first_to_finish
from isyarat.consumers.web.tokens import Grant, Tokens
from isyarat.consumers.web.tracker import Tracker
from isyarat.consumers.web.uplink import Uplink
from isyarat.consumers.web.watcher import Watcher
from isyarat.errors import needs_extra
from isyarat.infra.bus import Bus
from isyarat.infra.settings import Settings
from isyarat.models.companies import load_companies

if TYPE_CHECKING:
    from isyarat.models.scorer import HeadlineScorer
    from isyarat.models.sign import SignModel

CLASSIFY_CALLS_PER_SECOND = 20


class Services:
    def __init__(self, settings: Settings, bus: Bus) -> None:
        self.settings = settings
        self.tokens = Tokens(settings)
        self.database = Database(settings.redis)
        self.hub = Hub(self.database)
        self.open_streams: Counter[Grant | None] = Counter()

        self.companies = load_companies(settings)
        self.headlines = Catalogue(self.database, "headlines", "sentiment")
        self.alerts = Catalogue(self.database, "alerts", "alerts")
        self.signals = Signals(self.database)
        self.scorer = Lazy(partial(_load_scorer, settings))
        self.classify_allowance = Allowance(CLASSIFY_CALLS_PER_SECOND)

        self.screens = Screens(self.database, settings)
        self.watcher = Watcher(bus)
        self.uplink = Uplink(bus)
        self.tracker = Tracker(settings)
        self.sign_model = Lazy(partial(_load_sign_model, settings))
        self.open_kiosks: Counter[Grant] = Counter()

    async def run(self) -> None:
        """Until it is cancelled. It ends sooner only by a fault, which should end the server too."""
        stop, loop = threading.Event(), asyncio.get_running_loop()
        threads = [
            threading.Thread(target=self.watcher.run, args=(loop, stop), name="watcher", daemon=True),
            threading.Thread(target=self.uplink.run, args=(stop,), name="uplink", daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            await first_to_finish(
                self.hub.run(), self.headlines.run(self.hub), self.alerts.run(self.hub), _until_one_dies(threads)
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

        return HeadlineScorer(settings)


def _load_sign_model(settings: Settings) -> "SignModel":
    with needs_extra("cpu"):
        from isyarat.models.sign import SignModel

        return SignModel.from_settings(settings)
