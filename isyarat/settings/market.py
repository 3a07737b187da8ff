"""Settings for companies, votes and alert rules."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from isyarat.events import Share
from isyarat.settings.section import Section

_UNIT_MS = {"s": 1_000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_YEAR_MS = 366 * _UNIT_MS["d"]

Direction = Literal["negative", "positive"]
Stories = Annotated[int, Meta(ge=1, le=200)]


def duration_ms(text: str, *, least: int = 0) -> int:
    match = re.fullmatch(r"([0-9]{1,6})([smhdw])", text)
    if not match:
        raise ValueError(f'{text!r} is not a duration such as "90s", "15m", "4h", "1d" or "1w"')
    ms = int(match[1]) * _UNIT_MS[match[2]]
    if not least <= ms <= _YEAR_MS:
        raise ValueError(f"{text!r} must lie between {least // 1000}s and a year")
    return ms


class BaseRule(Section, frozen=True, kw_only=True, tag_field="kind"):
    """With neither `tickers` nor `sectors`, a rule watches every issuer."""

    name: Annotated[str, Meta(max_length=64)] = ""
    tickers: tuple[str, ...] = ()
    sectors: tuple[str, ...] = ()
    label: Direction | None = None
    cooldown: str = "1d"

    def __post_init__(self) -> None:
        duration_ms(self.cooldown)

    @property
    def title(self) -> str:
        return self.name or str(self.__struct_config__.tag)


class WatchlistRule(BaseRule, frozen=True, kw_only=True, tag="watchlist"):
    """Any good or bad story on a subject that the user holds."""

    cooldown: str = "1h"
    min_score: Share = 0.0
    min_relevance: Share = 0.4

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.tickers and not self.sectors:
            raise ValueError("a watchlist needs `tickers` or `sectors`")


class HeadlineRule(BaseRule, frozen=True, kw_only=True, tag="headline"):
    """One strong headline. With `hard_news`, a good one must report an event or a move, which keeps out publicity."""

    min_score: Share = 0.9
    min_relevance: Share = 0.7
    hard_news: bool = True


class WindowRule(BaseRule, frozen=True, kw_only=True):
    """`scope` says whose stories count together: each ticker's, each sector's or the whole market's."""

    scope: Literal["ticker", "sector", "market"] = "ticker"
    window: str = "1d"

    def __post_init__(self) -> None:
        super().__post_init__()
        duration_ms(self.window, least=1_000)
        if self.scope != "ticker" and self.tickers:
            raise ValueError(f'a rule with scope "{self.scope}" takes no `tickers`')
        if self.scope == "market" and self.sectors:
            raise ValueError('a rule with scope "market" takes no `sectors`')


class FlipRule(WindowRule, frozen=True, kw_only=True, tag="flip"):
    """The majority turns from positive to negative, or back."""

    cooldown: str = "4h"
    min_stories: Stories = 2


class BurstRule(WindowRule, frozen=True, kw_only=True, tag="burst"):
    """Many stories in a short time, and `factor` times as many as usual."""

    window: str = "1h"
    min_stories: Stories = 4
    factor: Annotated[float, Meta(ge=0, le=1_000)] = 3.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if duration_ms(self.window) > _UNIT_MS["d"]:
            raise ValueError("a burst's `window` is a day at most")


Rule = WatchlistRule | HeadlineRule | FlipRule | BurstRule


class MarketSettings(Section, frozen=True, kw_only=True):
    companies: Path | None = None
    replace_companies: bool = False
    windows: Annotated[tuple[str, ...], Meta(min_length=1, max_length=6)] = ("1h", "1d", "1w")
    min_relevance: Share = 0.3
    max_age: str = "30m"
    watchlist: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = field(default_factory=lambda: (FlipRule(), BurstRule(), HeadlineRule()))

    @property
    def all_rules(self) -> tuple[Rule, ...]:
        return (*self.rules, WatchlistRule(tickers=self.watchlist)) if self.watchlist else self.rules

    def __post_init__(self) -> None:
        duration_ms(self.max_age, least=1_000)
        if len({duration_ms(window, least=1_000) for window in self.windows}) < len(self.windows):
            raise ValueError("two of `windows` have the same length")
        if self.replace_companies and not self.companies:
            raise ValueError("`replace_companies` needs a file in `companies`")
        titles = [rule.title for rule in self.all_rules]
        if repeated := next((title for title in titles if titles.count(title) > 1), None):
            raise ValueError(f"two rules are called {repeated!r}; give each its own `name`")
