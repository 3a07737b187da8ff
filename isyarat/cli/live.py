"""Results on the terminal as they reach Redis."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from redis import RedisError
from rich.console import Console
from rich.text import Text

from isyarat.cli.output import MARKS, describe_tickers
from isyarat.events import WIB, Alert, Event, Sentiment, Word
from isyarat.infra.local.supervisor import Supervisor
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime.logs import printable

Show = Callable[[Sequence[Event]], None]

_COLOURS = {"positive": "green", "neutral": "dim", "negative": "red"}


def watch(
    store: Store,
    cursors: dict[str, str],
    supervisor: Supervisor,
    show: Show,
    stop: threading.Event,
    seconds: float = math.inf,
) -> None:
    deadline = time.monotonic() + seconds
    while not stop.is_set() and (left := deadline - time.monotonic()) > 0:
        supervisor.check()
        try:
            events = store.follow(cursors, min(left, 0.5))
        except RedisError:
            # The writer reports it, and the supervisor starts a local Redis again.
            stop.wait(0.5)
        else:
            show([event for event in events if _worth_showing(event)])


def _worth_showing(event: Event) -> bool:
    # The demo's history is there for the charts, and would push its first live results off the screen.
    if isinstance(event, Sentiment):
        return not (event.sample and event.backlog)
    return isinstance(event, Alert | Word)


def show_lines(events: Sequence[Event]) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for event in events:
        assert isinstance(event, Sentiment | Alert | Word)
        at = event.received_at if isinstance(event, Sentiment) else event.at
        start = f"{at.astimezone(WIB):%H:%M:%S} WIB {'sample ' if event.sample else ''}"
        console.print(Text.assemble((start, "dim"), *_describe(event)))


def _describe(event: Sentiment | Alert | Word) -> list[tuple[str, str]]:
    if isinstance(event, Word):
        corrected = f"  (read as {event.raw})" if event.raw != event.word else ""
        return [
            ("sign  ", "cyan"),
            (f"{event.camera:<11}", ""),
            (printable(event.word), "bold"),
            (printable(corrected), "dim"),
        ]
    mark, colour = MARKS[event.label], _COLOURS[event.label]
    if isinstance(event, Alert):
        return [
            ("ALERT", "bold reverse yellow"),
            (f" {mark} ", colour),
            (printable(f"{event.ticker}: {event.reason}"), "bold"),
        ]
    tickers = describe_tickers(event)
    verdict = f"{mark} {event.label:<8} {getattr(event.probabilities, event.label):4.0%} "
    return [
        ("news  ", "blue"),
        (verdict, colour),
        (printable(event.title), ""),
        (printable(tickers and f"  [{tickers}]"), "dim"),
    ]
