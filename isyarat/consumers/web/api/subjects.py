"""What a request's `ticker` or `sector` names. One that names nothing is refused, as it would pass for "no news"."""

from collections.abc import Iterable

from litestar.exceptions import ClientException, NotFoundException

from isyarat.consumers.web.services import Services
from isyarat.models.companies import Company

MARKET = "MARKET"
_SUGGESTIONS = 3


def sectors(services: Services) -> list[str]:
    return sorted({company.sector for company in services.companies.values() if company.sector})


def in_sector(services: Services, typed: str) -> set[str]:
    """The sector's companies, and the sector itself."""
    if not (sector := _as_sector(services, typed)):
        raise ClientException(f"`sector` must be one of: {', '.join(sectors(services))}")
    return {sector} | {ticker for ticker, company in services.companies.items() if company.sector == sector}


def named_company(services: Services, typed: str) -> Company:
    if company := services.companies.get(_as_ticker(typed)):
        return company
    raise NotFoundException(_no_such_ticker(services, typed))


async def named_subjects(services: Services, names: Iterable[str], *, only_companies: bool = False) -> set[str]:
    """As events spell their `ticker`, which for some signals and alerts is a sector's name or `MARKET`."""
    return {await _subject(services, typed, only_companies) for typed in names}


def has_words(company: Company, words: Iterable[str]) -> bool:
    names = " ".join((company.ticker, *company.names)).casefold()
    return all(word in names for word in words)


async def _subject(services: Services, typed: str, only_companies: bool) -> str:
    if (ticker := _as_ticker(typed)) in services.companies:
        return ticker
    if group := MARKET if ticker == MARKET else _as_sector(services, typed):
        if only_companies:
            advice = "leave it out for the whole market" if group == MARKET else "give a sector in `sector`"
            raise ClientException(f"`ticker` takes only companies on this route; {advice}")
        return group
    # The processor may run elsewhere, with more companies in its table.
    if await services.headlines.has_subject(ticker) or await services.alerts.has_subject(ticker):
        return ticker
    raise ClientException(_no_such_ticker(services, typed))


def _as_ticker(typed: str) -> str:
    return typed.upper().removesuffix(".JK")


def _as_sector(services: Services, typed: str) -> str | None:
    return next((sector for sector in sectors(services) if sector.casefold() == typed.casefold()), None)


def _no_such_ticker(services: Services, typed: str) -> str:
    typed, companies = typed[:60], services.companies.values()
    words = typed.casefold().split()
    meant = [one for one in companies if one.is_called(typed)] or [one for one in companies if has_words(one, words)]
    if 0 < len(meant) <= _SUGGESTIONS:
        advice = f"did you mean {' or '.join(f'{one.ticker} ({one.name})' for one in meant)}?"
    else:
        advice = "`/tickers?q=` finds one by name, and commas go between several"
    return f"no company has the ticker {typed!r}; {advice}"
