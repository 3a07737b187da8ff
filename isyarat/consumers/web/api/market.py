"""The routes for headlines, alerts, tickers and signals."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from litestar.di import NamedDependency, Provide
from litestar.exceptions import ClientException, NotFoundException, TooManyRequestsException
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter, SkipValidation
from msgspec import Meta, Struct

from isyarat.consumers.web.api.endpoints import Call, Cursor, Endpoints, Limit, Page, page_by_name
from isyarat.consumers.web.api.subjects import MARKET, has_words, in_sector, named_company, named_subjects, sectors
from isyarat.consumers.web.live.result_index import ResultIndex
from isyarat.consumers.web.live.search import Search
from isyarat.consumers.web.live.signals import Votes
from isyarat.events import LABELS, MAX_TITLE, WIB, Alert, Counts, Headline, Label, Sentiment, Signal, from_ms, to_ms
from isyarat.settings.market import duration_ms
from isyarat.topology import HOUR_MS

api = Endpoints("Market")

_WIB_MS = 7 * HOUR_MS

Words = Annotated[str, QueryParameter(max_length=200, description="Words that must all occur, in any case")]
Tickers = Annotated[Sequence[str], QueryParameter(max_items=200, description="Any of these, with commas between")]
Sector = Annotated[str, QueryParameter(max_length=200, description="One of the sectors in `/market`")]
OwnLabel = Annotated[Label | None, QueryParameter(description="With `ticker` or `sector`, that company's own label")]
Moment = Annotated[datetime | None, QueryParameter(description="RFC 3339, or a date. With no offset it is in WIB")]
Source = Annotated[str, QueryParameter(description="The outlet's whole name, in any case")]
Rule = Annotated[str, QueryParameter(description="A rule's name, or its kind if it has none")]
Active = Annotated[bool | None, QueryParameter(description="Whether it has a current signal")]
Kind = FromQuery[Literal["ticker", "sector", "market"] | None]
Window = Annotated[str, QueryParameter(description="One of the windows in `/market`")]
Step = FromQuery[Literal["1h", "3h", "6h", "1d"]]
Points = Annotated[int, QueryParameter(ge=1, le=100)]
Last = Annotated[datetime | None, QueryParameter(description="A time within the last point. By default, now")]


class NewsQuery(Struct):
    """The parameters that the lists of headlines and alerts share."""

    q: Words = ""
    ticker: Tickers = ()
    sector: Sector = ""
    label: OwnLabel = None
    since: Moment = None
    until: Moment = None
    limit: Limit = 50
    cursor: Cursor = ""


News = NamedDependency[SkipValidation[NewsQuery]]
_NEWS = {"news": Provide(NewsQuery, sync_to_thread=False)}


class Ticker(Struct):
    """An issuer, `IHSG` or `IDR`, with its current vote in each window that has any."""

    ticker: str
    name: str
    sector: str | None
    signals: dict[str, Signal]


class Market(Struct):
    """What a client needs to know first. `now` is the server's time."""

    now: datetime
    windows: list[str]
    sectors: list[str]
    signals: dict[str, Signal]


class MoodPoint(Struct):
    """The headlines from `at` until the next point. Unlike a signal, it counts every outlet's telling of a story."""

    at: datetime
    counts: Counts
    mean_score: float | None


class Mood(Struct):
    """`sample` says that sample headlines are among those counted."""

    ticker: str
    step: str
    points: list[MoodPoint]
    sample: bool


class Title(Struct):
    title: Annotated[str, Meta(max_length=MAX_TITLE, pattern=r"\S")]
    summary: Annotated[str, Meta(description="Plain text that may name a company the title leaves out")] | None = None


@api.add("GET", "/headlines", "market", dependencies=_NEWS)
async def list_headlines(request: Call, news: News, source: Source = "") -> Page[Sentiment]:
    """Scored headlines, the newest first."""
    subjects = await _subjects(request, news.ticker, news.sector, only_companies=True)
    return await _find(request.services.headlines, news, subjects, source)


@api.add("GET", "/headlines/{id:str}", "market")
async def get_headline(request: Call, id: FromPath[str]) -> Sentiment:
    """One headline."""
    headline: Sentiment | None = await request.services.headlines.get(id)
    if headline is None:
        raise NotFoundException("no headline has that id")
    return headline


@api.add("GET", "/alerts", "market", dependencies=_NEWS)
async def list_alerts(request: Call, news: News, rule: Rule = "") -> Page[Alert]:
    """Alerts with their reasons and headlines, the newest first."""
    alerts, rules = request.services.alerts, [rule.title for rule in request.services.settings.market.all_rules]
    # Alerts outlast the rule that made them, and the processor may have other rules in its settings.
    rule = rule.casefold()
    if rule and rule not in map(str.casefold, rules) and not await alerts.has_origin(rule):
        raise ClientException(f"`rule` must be one of: {', '.join(rules)}")
    return await _find(alerts, news, await _subjects(request, news.ticker, news.sector), rule)


@api.add("GET", "/tickers", "market")
async def list_tickers(
    request: Call,
    q: Words = "",
    ticker: Tickers = (),
    sector: Sector = "",
    active: Active = None,
    limit: Limit = 100,
    cursor: Cursor = "",
) -> Page[Ticker]:
    """The companies that headlines are linked to, by ticker."""
    wanted = await _subjects(request, ticker, sector, only_companies=True)
    votes, words = await request.services.signals.latest(), q.casefold().split()
    found = (
        (ticker, Ticker(ticker, company.name, company.sector, votes.current(ticker)))
        for ticker, company in sorted(request.services.companies.items())
        if (wanted is None or ticker in wanted)
        and has_words(company, words)
        and (active is None or active == bool(votes.current(ticker)))
    )
    return page_by_name(found, cursor, limit)


@api.add("GET", "/tickers/{ticker:str}", "market")
async def get_ticker(request: Call, ticker: FromPath[str]) -> Ticker:
    """One company."""
    company, votes = named_company(request.services, ticker), await request.services.signals.latest()
    return Ticker(company.ticker, company.name, company.sector, votes.current(company.ticker))


@api.add("GET", "/signals", "market")
async def list_signals(
    request: Call, ticker: Tickers = (), kind: Kind = None, window: Window = "", limit: Limit = 100, cursor: Cursor = ""
) -> Page[Signal]:
    """The current votes on tickers, sectors and the market. Those that have run out are left out."""
    wanted, votes = await named_subjects(request.services, ticker), await request.services.signals.latest()
    if window and window not in (windows := _windows(request, votes)):
        raise ClientException(f"`window` must be one of: {', '.join(windows)}")
    found = (
        (name, signal)
        for name, signal in votes.named(cursor, wanted or None)
        if kind in (None, signal.kind) and window in ("", signal.window)
    )
    return page_by_name(found, cursor, limit)


@api.add("GET", "/market", "market")
async def get_market(request: Call) -> Market:
    """The whole market's current votes, with the windows and sectors in use."""
    votes = await request.services.signals.latest()
    return Market(datetime.now(UTC), _windows(request, votes), sectors(request.services), votes.current(MARKET))


@api.add("GET", "/mood", "market")
async def get_mood(
    request: Call, ticker: FromQuery[str] = MARKET, step: Step = "1h", points: Points = 24, until: Last = None
) -> Mood:
    """Headlines counted over time, for the market or one ticker. Days begin at midnight in WIB."""
    subject = MARKET if ticker.upper() == MARKET else named_company(request.services, ticker).ticker
    step_ms, last = duration_ms(step), _ms(until or datetime.now(UTC))
    if not 0 < last < 2**42:
        raise ClientException("`until` must lie between 1970 and 2100")
    end = (last + _WIB_MS) // step_ms * step_ms - _WIB_MS + step_ms
    starts = range(end - points * step_ms, end, step_ms)
    columns, database = (*LABELS, "score"), request.services.database
    fields = [f"{hour}:{column}" for hour in range(starts[0], end, HOUR_MS) for column in columns]
    values = [int(value or 0) for value in await database.redis.hmget(database.keys.mood(subject), fields)]
    counted, width = [], len(fields) // points
    for number, start in enumerate(starts):
        own = values[number * width : (number + 1) * width]
        *counts, score = (sum(own[column :: len(columns)]) for column in range(len(columns)))
        mean = round(score / 10_000 / sum(counts), 4) if sum(counts) else None
        counted.append(MoodPoint(from_ms(start), Counts(*counts), mean))
    search = Search((starts[0], ""), (end, ""), subjects=None if subject == MARKET else {subject}, only_samples=True)
    return Mood(subject, step, counted, bool(await request.services.headlines.rows(search, 1)))


@api.add("POST", "/classify", "market")
async def classify(request: Call, data: JSONBody[Title]) -> Sentiment:
    """Score one headline. It is neither stored nor sent to any topic."""
    if not request.services.classify_allowance.spend():
        message = "too many headlines; `isyarat classify` takes any number"
        raise TooManyRequestsException(message, headers={"Retry-After": "1"})
    scorer = await request.services.scorer.get()
    headline = Headline(title=data.title, summary=data.summary)
    return (await asyncio.to_thread(scorer.score, [headline], [datetime.now(UTC)]))[0]


async def _find(index: ResultIndex, query: NewsQuery, subjects: set[str] | None, origin: str) -> Page[Any]:
    since, before = (_ms(query.since) if query.since else 0, ""), (_ms(query.until) if query.until else 2**63, "")
    if query.since and since > before:
        raise ClientException("`since` is later than `until`")
    if query.cursor:
        time, _, event_id = query.cursor.partition("-")
        if not time.isdecimal() or not event_id:
            raise ClientException("`cursor` is not one that this route gave")
        before = min(before, (int(time), event_id))
    search = Search(since, before, query.q.casefold().split(), subjects, query.label, origin.casefold() or None)
    events, place = await index.find(search, query.limit)
    return Page(events, f"{place[0]}-{place[1]}" if place else None)


async def _subjects(
    request: Call, tickers: Sequence[str], sector: str, *, only_companies: bool = False
) -> set[str] | None:
    """What both filters leave, or None if there is neither."""
    wanted = await named_subjects(request.services, tickers, only_companies=only_companies) or None
    if not sector:
        return wanted
    members = in_sector(request.services, sector)
    return members & wanted if wanted else members


def _windows(request: Call, votes: Votes) -> list[str]:
    """The processor may run elsewhere, with other windows in its settings. Every story counts for the market."""
    return sorted({*request.services.settings.market.windows, *votes.current(MARKET)}, key=duration_ms)


def _ms(time: datetime) -> int:
    return to_ms(time if time.tzinfo else time.replace(tzinfo=WIB))
