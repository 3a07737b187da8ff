"""Settings for news sources."""

from typing import Annotated

from msgspec import Meta, field

from isyarat.infra.urls import check_web_url
from isyarat.settings.section import Section, matching

DEFAULT_SOURCES = (
    "https://www.cnbcindonesia.com/market/rss",
    "https://www.antaranews.com/rss/ekonomi-bursa.xml",
    "https://finance.detik.com/rss",
    "https://feed.liputan6.com/rss/saham",
    "https://www.idxchannel.com/rss",
)

Interval = Annotated[float, Meta(ge=0.1, le=86_400)]
Hours = Annotated[float, Meta(gt=0, le=876_000)]
Selector = Annotated[str, matching(r"\S", "a CSS selector")]
Contact = Annotated[str, matching(r"^[ -'*-~]{1,200}\Z", "1 to 200 ASCII characters, with no round brackets")]


class Source(Section, frozen=True, kw_only=True):
    """A feed or, given `items`, an HTML listing. The other selectors look inside each item."""

    url: str
    name: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    interval_s: Interval | None = None
    stale_after_hours: Hours | None = None
    items: Selector | None = None
    title: Selector | None = None
    link: Selector | None = None
    date: Selector | None = None

    def __post_init__(self) -> None:
        check_web_url(self.url, "a source")
        if (self.title or self.link or self.date) and not self.items:
            raise ValueError("an HTML listing needs `items`, the selector that finds each story")


class NewsSettings(Section, frozen=True, kw_only=True):
    sources: list[str | Source] = field(default_factory=lambda: list(DEFAULT_SOURCES))
    interval_s: Interval = 60
    timeout_s: Annotated[float, Meta(gt=0, le=600)] = 20
    # Market feeds may fall silent from Friday evening to Monday morning.
    stale_after_hours: Hours = 72
    contact: Contact | None = None

    def __post_init__(self) -> None:
        sources = self.all_sources()
        if len(set(sources)) < len(sources):
            raise ValueError("a source is listed twice")

    def all_sources(self) -> list[Source]:
        return [Source(url=source) if isinstance(source, str) else source for source in self.sources]
