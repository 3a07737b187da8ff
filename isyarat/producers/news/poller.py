"""One source's loop: fetch, read, queue what is new, and say how the source is doing."""

import logging
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from msgspec.structs import replace
from prometheus_client import Counter, Gauge

from isyarat.errors import IsyaratError
from isyarat.events import WIB, Headline
from isyarat.infra.http import HttpError, Response, backoff
from isyarat.infra.runtime import health
from isyarat.producers.news.backlog import Backlog
from isyarat.producers.news.fetch import Fetcher, is_block_page
from isyarat.producers.news.listing import check_selectors, parse_listing
from isyarat.readers.dates import parse_date
from isyarat.readers.feeds import Item, parse_feed, to_headline
from isyarat.settings.news import NewsSettings, Source

log = logging.getLogger(__name__)

LONGEST_BACKOFF_S = 900
OUT_OF_TOUCH_S = 1_800

POLLS = Counter("isyarat_news_polls", "Polls, by outcome: changed, unchanged or failed", ["source", "outcome"])
STORIES = Counter("isyarat_news_stories", "New stories found", ["source"])
NEWEST = Gauge("isyarat_news_newest_timestamp_seconds", "When the source's newest story came out", ["source"])


def source_labels(sources: Sequence[Source]) -> list[str]:
    """A name for each in logs and metrics. Logins and queries may hold keys, so they are left out."""
    names = []
    for source in sources:
        parts = urlsplit(source.url)
        names.append(source.name or parts.netloc.rpartition("@")[2].removeprefix("www.") + parts.path.rstrip("/"))
    return [
        f"{name} #{names[: at + 1].count(name)}" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]


class Poller:
    def __init__(self, source: Source, label: str, settings: NewsSettings, backlog: Backlog) -> None:
        check_selectors(source, label)
        self._source, self._label, self._backlog = source, label, backlog
        self._fetcher = Fetcher(source.url, settings)
        self._interval_s = source.interval_s or settings.interval_s
        self._timeout_s = settings.timeout_s
        self._stale_after = timedelta(hours=source.stale_after_hours or settings.stale_after_hours)
        self._newest: datetime | None = None
        self._flaw: str | None = None
        self._failures = 0
        self._caught_up_until = 0.0

    def run(self, stop: threading.Event) -> None:
        part, wait_s = f"source {self._label}", 0.0
        try:
            while True:
                health.beat(part, wait_s + self._timeout_s + 120)
                if stop.wait(wait_s):
                    return
                problem, wait_s = self.poll()
                health.report(part, problem)
        finally:
            health.forget(part)

    def poll(self) -> tuple[str | None, float]:
        """What is wrong with the source, if anything, and how long to wait before the next poll."""
        started = time.monotonic()
        try:
            response = self._fetcher.fetch()
            if not response or self._take_in(response):
                self._caught_up_until = time.time() + self._interval_s + OUT_OF_TOUCH_S
        except HttpError as error:
            return str(error), max(self._back_off(), error.retry_after_s)
        except IsyaratError:
            raise
        except Exception as error:
            # A page that trips one of the parsers is this source's fault, and must not stop the others.
            log.debug("%s could not be read", self._label, exc_info=True)
            return f"its answer cannot be read ({type(error).__name__})", self._back_off()
        POLLS.labels(self._label, "changed" if response else "unchanged").inc()
        self._failures = 0
        wait_s = max(self._interval_s - (time.monotonic() - started), self._interval_s / 2, self._fetcher.crawl_delay_s)
        if self._newest and datetime.now(UTC) - self._newest > self._stale_after:
            return f"stale: its newest story is from {self._newest.astimezone(WIB):%Y-%m-%d %H:%M} WIB", wait_s
        return self._flaw, wait_s

    def _back_off(self) -> float:
        POLLS.labels(self._label, "failed").inc()
        self._failures += 1
        # What failed may have been a stand-in for the feed, so "not modified" would prove nothing.
        self._fetcher.remember(None)
        wait_s = backoff(self._failures, self._interval_s, max(LONGEST_BACKOFF_S, self._interval_s))
        return max(wait_s, self._fetcher.crawl_delay_s)

    def _take_in(self, response: Response) -> bool:
        """Whether we now hold all that the source lists."""
        now = datetime.now(UTC)
        items, base, whole = self._read(response)
        headlines = self._headlines(items, base, now)
        # Oldest first, as they happened. Sources list the newest first.
        headlines.reverse()
        headlines.sort(key=lambda headline: headline.published_at or now)
        queued, turned_away = self._backlog.add(headlines)
        STORIES.labels(self._label).inc(queued)
        log.debug("%s: %d stories, %d of them new", self._label, len(headlines), queued)

        # A story from the future must not make a dead feed look alive.
        dates = [date for one in headlines if (date := one.published_at) and date < now + timedelta(days=1)]
        if dates or queued or not self._newest:
            self._newest = max(dates, default=now)
            NEWEST.labels(self._label).set(self._newest.timestamp())
        if turned_away:
            self._flaw = "the backlog is full, so new stories are left with the source until Kafka is back"
        elif not whole:
            self._flaw = "the feed is cut short"
        complete = whole and not turned_away
        self._fetcher.remember(response if complete else None)
        return complete and bool(headlines)

    def _read(self, response: Response) -> tuple[list[Item], str, bool]:
        """The items, the base of their links, and whether the document is whole."""
        try:
            if not self._source.items:
                items, whole = parse_feed(response.body, response.headers.get("Content-Type", ""))
                return items, response.url, whole
            items, base = parse_listing(response, self._source)
            if items:
                return items, base, True
            problem = "the selectors find no story; the page has changed, or is drawn by JavaScript"
        except ValueError as error:
            problem = f"{error}; to read a web page, give the selector `items`"
        raise HttpError("the site blocks us with a challenge page" if is_block_page(response) else problem)

    def _headlines(self, items: list[Item], base: str, now: datetime) -> list[Headline]:
        self._flaw = None if items else "the feed lists no stories"
        if self._source.date and not any(item.date for item in items):
            self._flaw = "the selector `date` finds nothing"
        headlines = []
        for item in items:
            date = find_date(item.date, now)
            if item.date and not date:
                self._flaw = f"stories go undated, since a date such as `{item.date[:60]}` cannot be read"
            try:
                headline = to_headline(item, date, base, self._source.name)
            except ValueError as error:
                self._flaw = f"a story is left out, since {error}"
            else:
                # What a source lists at first sight, or after a long break, may be of any age.
                headlines.append(replace(headline, backlog=time.time() > self._caught_up_until))
        return headlines


def find_date(text: str, now: datetime) -> datetime | None:
    """A listing often puts a section or an author before the date."""
    words = text.split()[:20]
    for start, word in enumerate(words):
        # A bare time would be taken for today's, though the words before it may have named another day.
        if start and re.match(r"(?i)\d\d?[:.]\d\d(?!\.\d{4})|pukul|pkl|jam$|\W", word):
            continue
        with suppress(ValueError):
            return parse_date(" ".join(words[start:]), now)
        if re.search(r"\d", word):
            break
    return None
