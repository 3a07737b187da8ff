"""The news scraper. Each source has a thread that fills the backlog, and one more thread empties it into Kafka."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from prometheus_client import Counter

from isyarat.errors import IsyaratError
from isyarat.events import Headline
from isyarat.infra.bus import Bus
from isyarat.infra.bus.sender import Sender
from isyarat.infra.runtime.threads import Loop, run_threads
from isyarat.producers.news.backlog import MAX_WAITING, Backlog
from isyarat.producers.news.poller import Poller, source_labels
from isyarat.settings import Settings
from isyarat.settings.news import NewsSettings

log = logging.getLogger(__name__)

SENT = Counter("isyarat_news_sent", "Headlines that the broker has taken")


def run(settings: Settings, bus: Bus, stop: threading.Event) -> None:
    sources = settings.news.all_sources()
    if not sources:
        raise IsyaratError("there is nothing to poll: `news.sources` is empty")
    with closing(Backlog(settings.local.data_dir / "news" / f"stories-{settings.kafka.prefix}db")) as backlog:
        loops: dict[str, Loop] = {
            label: Poller(source, label, settings.news, backlog).run
            for source, label in zip(sources, source_labels(sources), strict=True)
        }
        log.info("polling %s", ", ".join(loops))
        run_threads(loops | {"send news": partial(_send, backlog, bus)}, stop, grace_s=2)


def look_once(settings: NewsSettings) -> Iterator[tuple[str, list[Headline], str | None]]:
    """Each source's name, all that it lists now, and what is wrong with it. Nothing is sent or remembered."""
    sources = settings.all_sources()
    for source, label in zip(sources, source_labels(sources), strict=True):
        with TemporaryDirectory() as folder, closing(Backlog(Path(folder) / "stories.db")) as backlog:
            problem, _ = Poller(source, label, settings, backlog).poll()
            yield label, list(backlog.take(0, MAX_WAITING).values()), problem


def _send(backlog: Backlog, bus: Bus, stop: threading.Event) -> None:
    with closing(Sender(bus.publisher, stop, "sending", "headlines are waiting, and none is dropped")) as sender:
        while not stop.is_set():
            waiting = backlog.take(timeout_s=0.5)
            if waiting and sender.send_surely(list(waiting.values())):
                backlog.mark_sent(waiting)
                SENT.inc(len(waiting))
