"""The table of companies: ours, with the user's rows on top or in its place."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.settings import Settings

INDICATORS = ("IHSG", "IDR")
UNSURE = "?"
SUBSIDIARY = "+"
MAX_COMPANIES = 20_000
MAX_NAME = 200

WORD = re.compile(r"[^\W_]+")

_BUNDLED = Path(__file__).with_name("companies.txt")
_COLUMNS = {
    "ticker": ("ticker", "kode", "kode saham", "kode emiten", "code", "symbol", "simbol"),
    "name": ("name", "nama", "nama perusahaan", "nama emiten", "company", "company name", "perusahaan"),
    "sector": ("sector", "sektor"),
    "aliases": ("aliases", "alias", "short names", "short name", "nama singkat", "nama lain"),
    "subsidiaries": ("subsidiaries", "subsidiary", "brands", "anak usaha", "anak perusahaan", "merek"),
}
_TICKER = re.compile(r"[A-Z0-9]{2,12}")
_LEGAL_FORM = re.compile(r"^PT\b\.?|\(Persero\)|\bTbk\b\.?", re.IGNORECASE)


class Company(Struct, frozen=True, gc=False):
    """An issuer, or `IHSG` or `IDR`, which have no sector. `names` are all that the press calls it.

    `subsidiaries` are the names of its unlisted subsidiaries and brands.
    `vetted` says that the lexicon knows whether this ticker is also a word. It cannot know of one that a user adds.
    """

    ticker: str
    name: str
    sector: str | None
    names: tuple[str, ...]
    subsidiaries: tuple[str, ...] = ()
    vetted: bool = True

    @property
    def is_issuer(self) -> bool:
        return self.ticker not in INDICATORS

    @property
    def words(self) -> frozenset[str]:
        """The words of its ticker and of all its names, in lower case."""
        return frozenset(WORD.findall(" ".join((self.ticker, *self.names)).lower()))

    def is_called(self, name: str) -> bool:
        return _key(name) in map(_key, self.names)


def load_companies(settings: Settings) -> Mapping[str, Company]:
    ours = {company.ticker: company for company in _bundled()}
    if not settings.market.companies:
        return ours
    companies = {ticker: ours[ticker] for ticker in (INDICATORS if settings.market.replace_companies else ours)}
    _merge(companies, settings.market.companies, ours)
    return companies


def _bundled() -> Iterator[Company]:
    sector = None
    for line in _BUNDLED.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            sector = line.strip("[]")
        elif line and not line.startswith("#"):
            ticker, _, rest = line.partition(" ")
            given = rest.split("; ")
            names = tuple(name for name in given if not name.startswith(SUBSIDIARY))
            subsidiaries = tuple(name[1:] for name in given if name.startswith(SUBSIDIARY))
            yield Company(ticker, names[0].lstrip(UNSURE), sector, names, subsidiaries)


def _merge(companies: dict[str, Company], path: Path, ours: Mapping[str, Company]) -> None:
    """Add the rows of a user's table. A row for a known ticker adds names, and changes only the cells that it fills."""
    from isyarat.readers.tables import read_rows

    sectors = {company.sector.casefold(): company.sector for company in companies.values() if company.sector}
    # The exchange's own list says "Timah Tbk.", which must not turn every mention of tin into that company.
    unsure = {_key(name) for company in ours.values() for name in company.names if name.startswith(UNSURE)}
    owners: dict[str, str] = {}
    row = None
    for row in read_rows(path, _COLUMNS, ["ticker"]):
        ticker = row.values["ticker"].upper().removesuffix(".JK")
        if not _TICKER.fullmatch(ticker) or ticker == "MARKET":
            raise row.error(f"{row.values['ticker'][:40]!r} is no ticker: use 2 to 12 letters or digits, except MARKET")
        name, sector = _tidy(row.values.get("name", "")), " ".join(row.values.get("sector", "").split())
        official = UNSURE + name.lstrip(UNSURE) if _key(name) in unsure else name
        names = [text for text in (official, *_split(row.values.get("aliases", ""))) if _key(text)]
        subsidiaries = [text for text in _split(row.values.get("subsidiaries", "")) if _key(text)]
        if max(map(len, (sector, name, *names, *subsidiaries))) > MAX_NAME:
            raise row.error(f"a name has over {MAX_NAME} characters")
        known = companies.get(ticker) or Company(ticker, ticker, None, (), vetted=ticker in ours)
        for text in (*names, *subsidiaries):
            if owners.setdefault(_key(text), ticker) != ticker:
                raise row.error(f"{text!r} is already a name of {owners[_key(text)]}")
        companies[ticker] = Company(
            ticker,
            name.lstrip(UNSURE) or known.name,
            sectors.setdefault(sector.casefold(), sector) if sector else known.sector,
            tuple(dict.fromkeys((*_without(known.names, subsidiaries), *names))),
            tuple(dict.fromkeys((*_without(known.subsidiaries, names), *subsidiaries))),
            known.vetted,
        )
        if len(companies) > MAX_COMPANIES:
            raise row.error(f"over {MAX_COMPANIES:,} companies")
    if row is None:
        raise IsyaratError(f"{path} holds no companies")

    for ticker, company in companies.items():
        if company.sector in companies or company.sector == "MARKET":
            raise IsyaratError(f"{path}: the sector {company.sector!r} has the name of a ticker; rename the sector")
        # A name that the user gave to one company is taken from any other.
        kept = (
            tuple(text for text in texts if owners.get(_key(text), ticker) == ticker)
            for texts in (company.names, company.subsidiaries)
        )
        companies[ticker] = replace(company, names=next(kept), subsidiaries=next(kept))


def _split(cell: str) -> list[str]:
    return [_tidy(name) for name in re.split(r"[;,|\n]", cell)]


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    taken = set(map(_key, others))
    return [name for name in names if _key(name) not in taken]


def _tidy(name: str) -> str:
    return " ".join(_LEGAL_FORM.sub(" ", name.strip()).split()).strip(" ,")


def _key(name: str) -> str:
    return " ".join(WORD.findall(name.lower()))
