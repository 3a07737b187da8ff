"""Scoring headlines in your own program, with no broker: `isyarat.classify("Laba BCA Tumbuh 12%")`."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import overload

from isyarat.consumers.subscriber import Config, settings_from
from isyarat.errors import IsyaratError, needs_extra
from isyarat.events import MAX_TITLE, Headline, Sentiment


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
