"""From the names in a rule's settings to the subjects that it watches."""

import difflib
from collections.abc import Collection, Mapping

from isyarat.errors import IsyaratError
from isyarat.models.companies import Company
from isyarat.processors.market.state import MARKET
from isyarat.settings.market import Rule, WindowRule


def watched(rule: Rule, companies: Mapping[str, Company]) -> frozenset[str]:
    known_sectors = {company.sector for company in companies.values() if company.sector}
    sectors = {_look_up(rule, "sector", name, known_sectors) for name in rule.sectors}
    if isinstance(rule, WindowRule) and rule.scope != "ticker":
        return frozenset((sectors or known_sectors) if rule.scope == "sector" else [MARKET])
    if not rule.tickers and not sectors:
        return frozenset(ticker for ticker, company in companies.items() if company.is_issuer)
    tickers = {_ticker(rule, name, companies) for name in rule.tickers}
    return frozenset(tickers | {ticker for ticker, company in companies.items() if company.sector in sectors})


def _ticker(rule: Rule, name: str, companies: Mapping[str, Company]) -> str:
    """A trader may well write `BCA` for BBCA."""
    given = name.strip().upper().removesuffix(".JK")
    if given in companies:
        return given
    owners = [ticker for ticker, company in companies.items() if company.is_called(given)]
    return owners[0] if len(owners) == 1 else _look_up(rule, "ticker", given, companies)


def _look_up(rule: Rule, what: str, name: str, known: Collection[str]) -> str:
    """A misspelt name would make a rule that never fires, which its owner would take for no news."""
    by_case = {item.casefold(): item for item in known}
    if found := by_case.get(name.strip().casefold()):
        return found
    if what == "sector":
        hint = f"the sectors are {', '.join(sorted(known))}"
    elif close := difflib.get_close_matches(name, sorted(known), n=3):
        hint = f"did you mean {' or '.join(close)}?"
    else:
        hint = "add it to the file in `market.companies`"
    raise IsyaratError(f"rule {rule.title!r} watches the unknown {what} {name!r}; {hint}")
