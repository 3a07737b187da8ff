"""Isyarat in your own program: `subscribe` follows results as typed events, and `classify` needs no broker."""

import math
import time
from collections import deque
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypedDict, TypeVar, Unpack, overload

from isyarat.consumers.reading import Repeats, fresh_events
from isyarat.errors import IsyaratError, needs_extra
from isyarat.events import MAX_TITLE, Alert, Headline, Sentiment, Sign, Signal
from isyarat.infra.bus import Subscription
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.settings import Settings, find_file, load_settings
from isyarat.topology import RESULT_TOPICS

Result = TypeVar("Result")
Config = Settings | Path | str | None


class Options(TypedDict, total=False):
    group: str | None
    from_start: bool
    idle_seconds: float | None
    config: Config


def settings_from(config: Config) -> Settings:
    """By default, the settings that the `isyarat` command would use."""
    return config if isinstance(config, Settings) else load_settings(find_file(Path(config) if config else None))


class Subscriber(Generic[Result]):
    """An iterator of events, each id once. Use it in a `with` block, or close it."""

    def __init__(self, subscription: Subscription, *, commits: bool, idle_seconds: float | None) -> None:
        self._subscription, self._commits = subscription, commits
        self._idle_seconds = math.inf if idle_seconds is None else idle_seconds
        self._repeats = Repeats()
        self._ready: deque[Result] = deque()
        self._uncommitted = False
        self._closed = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        deadline = time.monotonic() + self._idle_seconds
        while not self._ready and not self._closed:
            # Being asked for more is the sign that all that went before has been dealt with.
            self._commit()
            records = self._subscription.poll(max(0, min(1, deadline - time.monotonic())), 100)
            self._uncommitted = bool(records)
            self._ready += fresh_events(records, self._repeats)
            if not records and time.monotonic() >= deadline:
                break
        if not self._ready:
            raise StopIteration
        return self._ready.popleft()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        # The event in hand may be what raised, so the group is to be given it again.
        self._commits &= kind is None
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            try:
                if not self._ready:
                    self._commit()
            finally:
                self._ready.clear()
                self._subscription.close()

    def _commit(self) -> None:
        if self._commits and self._uncommitted:
            self._subscription.commit()
            self._uncommitted = False


@overload
def subscribe(topic: Literal["sentiment"], /, **options: Unpack[Options]) -> Subscriber[Sentiment]: ...
@overload
def subscribe(topic: Literal["signals"], /, **options: Unpack[Options]) -> Subscriber[Signal]: ...
@overload
def subscribe(topic: Literal["alerts"], /, **options: Unpack[Options]) -> Subscriber[Alert]: ...
@overload
def subscribe(topic: Literal["signs"], /, **options: Unpack[Options]) -> Subscriber[Sign]: ...
@overload
def subscribe(
    topic: str, /, *more: str, **options: Unpack[Options]
) -> Subscriber[Sentiment | Signal | Alert | Sign]: ...
def subscribe(
    topic: str,
    /,
    *more: str,
    group: str | None = None,
    from_start: bool = False,
    idle_seconds: float | None = None,
    config: Config = None,
) -> Subscriber[Any]:
    """Follow result topics from now on, or `from_start`. Iteration ends after `idle_seconds` with no event, if given.

    A `group` goes on where it left off, and shares the partitions among its members. A new one begins at the start.
    """
    for name in (topic, *more):
        if name not in RESULT_TOPICS:
            raise IsyaratError(f"there is no result topic {name!r}; choose from {', '.join(RESULT_TOPICS)}")
    subscription = open_bus(locate(settings_from(config))).subscribe(
        [topic, *more],
        # Named apart from Isyarat's own groups, so that a subscriber can never take a worker's partitions.
        group=f"subscriber.{group}" if group else None,
        start="earliest" if from_start or group else "latest",
    )
    return Subscriber(subscription, commits=bool(group), idle_seconds=idle_seconds)


class Classifier:
    """Loads the model and the companies once. Threads may share one."""

    def __init__(self, config: Config = None) -> None:
        with needs_extra("cpu"):
            from isyarat.models.scorer import HeadlineScorer

            self._scorer = HeadlineScorer(settings_from(config))

    @overload
    def __call__(self, headlines: str | Headline) -> Sentiment: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, headlines: Iterable[str | Headline]) -> list[Sentiment]: ...
    def __call__(self, headlines: str | Headline | Iterable[str | Headline]) -> Sentiment | list[Sentiment]:
        """One result for one headline, or a list of them in order. Many at once are much quicker than one by one."""
        if isinstance(headlines, str | Headline):
            return self([headlines])[0]
        # Going through a dict or a data frame gives its keys, which would be scored as if they were news.
        has_keys = isinstance(headlines, Mapping) or getattr(headlines, "ndim", 1) != 1
        if has_keys or isinstance(headlines, bytes) or not isinstance(headlines, Iterable):
            raise IsyaratError(
                f"cannot classify a {type(headlines).__name__}; give a title, or a list or column of them"
            )
        checked = [_checked(number, headline) for number, headline in enumerate(headlines, 1)]
        return self._scorer.score(checked, [datetime.now(UTC)] * len(checked))


def _checked(number: int, headline: object) -> Headline:
    title = headline.title if isinstance(headline, Headline) else headline
    if not isinstance(title, str):
        raise IsyaratError(f"headline {number} is a {type(headline).__name__}, and not text")
    if not title.strip() or len(title) > MAX_TITLE:
        raise IsyaratError(f"headline {number} must have from 1 to {MAX_TITLE} characters")
    try:
        title.encode()
    except UnicodeError as error:
        raise IsyaratError(f"headline {number} has half of a character; it was cut short or decoded wrongly") from error
    return headline if isinstance(headline, Headline) else Headline(title=title)


@cache
def _default() -> Classifier:
    return Classifier()


@overload
def classify(headlines: str | Headline) -> Sentiment: ...  # type: ignore[overload-overlap]
@overload
def classify(headlines: Iterable[str | Headline]) -> list[Sentiment]: ...
def classify(headlines: str | Headline | Iterable[str | Headline]) -> Sentiment | list[Sentiment]:
    """Call a `Classifier` with the settings that the `isyarat` command would use, loaded on first use."""
    return _default()(headlines)
