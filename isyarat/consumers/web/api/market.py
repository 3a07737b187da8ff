"""The routes for headlines, alerts, tickers and signals."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from starlette.exceptions import HTTPException

from isyarat.consumers.web.api.endpoints import Call, Cursor, Endpoints, Limit, Page, Query, page_by_name
from isyarat.consumers.web.api.subjects import MARKET, has_words, in_sector, named_company, named_subjects, sectors
from isyarat.consumers.web.live.result_index import ResultIndex
from isyarat.consumers.web.live.search import Search
from isyarat.consumers.web.live.signals import Votes
from isyarat.events import LABELS, MAX_TITLE, WIB, Alert, Counts, Headline, Label, Sentiment, Signal, from_ms, to_ms
from isyarat.settings.market import duration_ms
from isyarat.topology import HOUR_MS

api = Endpoints()

_WIB_MS = 7 * HOUR_MS

Words = Annotated[str, Meta(max_length=200, description="Words that must all occur, in any case")]
Tickers = Annotated[list[str], Meta(max_length=200, description="Any of these tickers, with commas between")]
Sector = Annotated[str, Meta(max_length=200, description="One of the sectors in `/market`")]
OwnLabel = Annotated[Label, Meta(description="With `ticker` or `sector`, the label given to that company")]
Moment = Annotated[datetime, Meta(description="RFC 3339, or a date. With no offset it is in WIB")]


class NewsQuery(Query, kw_only=True):
    q: Words = ""
    ticker: Tickers = field(default_factory=list)
    sector: Sector | None = None
    label: OwnLabel | None = None
    since: Moment | None = None
    until: Moment | None = None
    limit: Limit = 50
    cursor: Cursor | None = None


class HeadlineQuery(NewsQuery, kw_only=True):
    source: Annotated[str, Meta(description="The outlet's whole name, in any case")] | None = None


class AlertQuery(NewsQuery, kw_only=True):
    rule: Annotated[str, Meta(description="A rule's name, or its kind if it has none")] | None = None


class IdQuery(Query, kw_only=True):
    id: str


class TickerQuery(Query, kw_only=True):
    ticker: str


class TickersQuery(Query, kw_only=True):
    q: Words = ""
    ticker: Tickers = field(default_factory=list)
    sector: Sector | None = None
    active: Annotated[bool, Meta(description="Whether it has a current signal")] | None = None
    limit: Limit = 100
    cursor: Cursor | None = None


class SignalsQuery(Query, kw_only=True):
    ticker: Tickers = field(default_factory=list)
    kind: Literal["ticker", "sector", "market"] | None = None
    window: Annotated[str, Meta(description="One of the windows in `/market`")] | None = None
    limit: Limit = 100
    cursor: Cursor | None = None


class MoodQuery(Query, kw_only=True):
    ticker: str = MARKET
    step: Literal["1h", "3h", "6h", "1d"] = "1h"
    points: Annotated[int, Meta(ge=1, le=100)] = 24
    until: Annotated[datetime, Meta(description="A time within the last point. By default, now")] | None = None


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


@api.add("GET", "/headlines", "market")
async def list_headlines(call: Call, query: HeadlineQuery) -> Page[Sentiment]:
    """Scored headlines, the newest first."""
    subjects = await _subjects(call, query.ticker, query.sector, only_companies=True)
    return await _find(call.services.headlines, query, subjects, query.source)


@api.add("GET", "/headlines/{id}", "market")
async def get_headline(call: Call, query: IdQuery) -> Sentiment:
    """One headline."""
    headline: Sentiment | None = await call.services.headlines.get(query.id)
    if headline is None:
        raise HTTPException(404, "no headline has that id")
    return headline


@api.add("GET", "/alerts", "market")
async def list_alerts(call: Call, query: AlertQuery) -> Page[Alert]:
    """Alerts with their reasons and headlines, the newest first."""
    alerts, rules = call.services.alerts, [rule.title for rule in call.services.settings.market.all_rules]
    # Alerts outlast the rule that made them, and the processor may have other rules in its settings.
    rule = query.rule and query.rule.casefold()
    if rule and rule not in map(str.casefold, rules) and not await alerts.has_origin(rule):
        raise HTTPException(400, f"`rule` must be one of: {', '.join(rules)}")
    return await _find(alerts, query, await _subjects(call, query.ticker, query.sector), query.rule)


@api.add("GET", "/tickers", "market")
async def list_tickers(call: Call, query: TickersQuery) -> Page[Ticker]:
    """The companies that headlines are linked to, by ticker."""
    wanted = await _subjects(call, query.ticker, query.sector, only_companies=True)
    votes, words = await call.services.signals.latest(), query.q.casefold().split()
    found = (
        (ticker, Ticker(ticker, company.name, company.sector, votes.current(ticker)))
        for ticker, company in sorted(call.services.companies.items())
        if (wanted is None or ticker in wanted)
        and has_words(company, words)
        and (query.active is None or query.active == bool(votes.current(ticker)))
    )
    return page_by_name(found, query.cursor, query.limit)


@api.add("GET", "/tickers/{ticker}", "market")
async def get_ticker(call: Call, query: TickerQuery) -> Ticker:
    """One company."""
    company, votes = named_company(call.services, query.ticker), await call.services.signals.latest()
    return Ticker(company.ticker, company.name, company.sector, votes.current(company.ticker))


@api.add("GET", "/signals", "market")
async def list_signals(call: Call, query: SignalsQuery) -> Page[Signal]:
    """The current votes on tickers, sectors and the market. Those that have run out are left out."""
    wanted, votes = await named_subjects(call.services, query.ticker), await call.services.signals.latest()
    if query.window and query.window not in (windows := _windows(call, votes)):
        raise HTTPException(400, f"`window` must be one of: {', '.join(windows)}")
    found = (
        (name, signal)
        for name, signal in votes.named(query.cursor or "", wanted or None)
        if query.kind in (None, signal.kind) and query.window in (None, signal.window)
    )
    return page_by_name(found, query.cursor, query.limit)


@api.add("GET", "/market", "market")
async def get_market(call: Call) -> Market:
    """The whole market's current votes, with the windows and sectors in use."""
    votes = await call.services.signals.latest()
    return Market(datetime.now(UTC), _windows(call, votes), sectors(call.services), votes.current(MARKET))


@api.add("GET", "/mood", "market")
async def get_mood(call: Call, query: MoodQuery) -> Mood:
    """Headlines counted over time, for the market or one ticker. Days begin at midnight in WIB."""
    subject = MARKET if query.ticker.upper() == MARKET else named_company(call.services, query.ticker).ticker
    step, last = duration_ms(query.step), _ms(query.until or datetime.now(UTC))
    if not 0 < last < 2**42:
        raise HTTPException(400, "`until` must lie between 1970 and 2100")
    end = (last + _WIB_MS) // step * step - _WIB_MS + step
    starts = range(end - query.points * step, end, step)
    columns, database = (*LABELS, "score"), call.services.database
    fields = [f"{hour}:{column}" for hour in range(starts[0], end, HOUR_MS) for column in columns]
    values = [int(value or 0) for value in await database.redis.hmget(database.keys.mood(subject), fields)]
    points, width = [], len(fields) // query.points
    for number, start in enumerate(starts):
        own = values[number * width : (number + 1) * width]
        *counts, score = (sum(own[column :: len(columns)]) for column in range(len(columns)))
        mean = round(score / 10_000 / sum(counts), 4) if sum(counts) else None
        points.append(MoodPoint(from_ms(start), Counts(*counts), mean))
    search = Search((starts[0], ""), (end, ""), subjects=None if subject == MARKET else {subject}, only_samples=True)
    return Mood(subject, query.step, points, bool(await call.services.headlines.rows(search, 1)))


@api.add("POST", "/classify", "market")
async def classify(call: Call, body: Title) -> Sentiment:
    """Score one headline. It is neither stored nor sent to any topic."""
    if not call.services.classify_allowance.spend():
        raise HTTPException(429, "too many headlines; `isyarat classify` takes any number", {"Retry-After": "1"})
    scorer = await call.services.scorer.get()
    headline = Headline(title=body.title, summary=body.summary)
    return (await asyncio.to_thread(scorer.score, [headline], [datetime.now(UTC)]))[0]


async def _find(index: ResultIndex, query: NewsQuery, subjects: set[str] | None, origin: str | None) -> Page[Any]:
    since, before = (_ms(query.since) if query.since else 0, ""), (_ms(query.until) if query.until else 2**63, "")
    if query.since and since > before:
        raise HTTPException(400, "`since` is later than `until`")
    if query.cursor:
        time, _, event_id = query.cursor.partition("-")
        if not time.isdecimal() or not event_id:
            raise HTTPException(400, "`cursor` is not one that this route gave")
        before = min(before, (int(time), event_id))
    search = Search(since, before, query.q.casefold().split(), subjects, query.label, origin and origin.casefold())
    events, place = await index.find(search, query.limit)
    return Page(events, f"{place[0]}-{place[1]}" if place else None)


async def _subjects(
    call: Call, tickers: list[str], sector: str | None, *, only_companies: bool = False
) -> set[str] | None:
    """What both filters leave, or None if there is neither."""
    wanted = await named_subjects(call.services, tickers, only_companies=only_companies) or None
    if sector is None:
        return wanted
    members = in_sector(call.services, sector)
    return members & wanted if wanted else members


def _windows(call: Call, votes: Votes) -> list[str]:
    """The processor may run elsewhere, with other windows in its settings. Every story counts for the market."""
    return sorted({*call.services.settings.market.windows, *votes.current(MARKET)}, key=duration_ms)


def _ms(time: datetime) -> int:
    return to_ms(time if time.tzinfo else time.replace(tzinfo=WIB))
