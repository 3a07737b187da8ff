"""Dates as Indonesian sites and spreadsheets write them. The day comes before the month, and no zone means WIB."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from isyarat.events import WIB

ZONES = {
    "WIB": WIB,
    "WITA": timezone(timedelta(hours=8), "WITA"),
    "WIT": timezone(timedelta(hours=9), "WIT"),
    "UTC": UTC,
    "UT": UTC,
    "GMT": UTC,
    "Z": UTC,
}
# The pattern of a zone's name where it may touch other words, as in `publishedUTC`. `Sawit` names none.
ZONE_NAME = f"(?i:(?:{'|'.join(name for name in ZONES if len(name) > 2)})(?<![a-z]wit)(?![a-z]))"
NUMERIC_DAY = re.compile(r"(?<![\d:.])(\d{4}|\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d?)(?![\d:])", re.ASCII)

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_NUMERIC = re.compile(
    rf"{NUMERIC_DAY.pattern}(?:,? +(\d\d?)[:.](\d\d)(?:[:.](\d\d))?)?(?: +({'|'.join(ZONES)}))?", re.ASCII
)
_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?|\d{8}|\d{10}(?:\.\d+)?|\d{13,14}", re.ASCII)


def parse_date(text: str, now: datetime | None = None, *, zone: tzinfo = WIB) -> datetime:
    """Raise ValueError with the cause. `zone` is for a date that names none.

    Without `now`, a date such as `kemarin` or `28 Apr` is refused.
    """
    try:
        date = _parse(text.strip(), now, zone)
        if not 1970 < date.year < 2199:
            raise ValueError("its year is not between 1971 and 2198")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"cannot read the date `{text[:60]}`: {error}") from error
    return date


# Whole files share a few days, and a feed repeats its dates at each poll.
@lru_cache(maxsize=4_096)
def _parse(text: str, now: datetime | None, zone: tzinfo) -> datetime:
    if _ISO.fullmatch(text):
        date = datetime.fromisoformat(text)
        return date if date.tzinfo else date.replace(tzinfo=zone)
    if numeric := _NUMERIC.fullmatch(text):
        first, _, month, last, hour, minute, second, named = numeric.groups("0")
        day = calendar_day(first, month, last)
        return datetime(*day, int(hour), int(minute), int(second), tzinfo=ZONES.get(named, zone))
    if _NUMBER.fullmatch(text):
        return _from_number(text, zone)
    from isyarat.readers.dates.written import parse_written

    return parse_written(text, now, zone)


def is_date_only(date: datetime) -> bool:
    """A day with no time is read as its first moment in WIB."""
    return date.astimezone(WIB).time() == time.min


def calendar_day(first: str, month: str, last: str) -> tuple[int, int, int]:
    """The year, month and day of three numbers. Day and month are never swapped to make a date of them."""
    if int(month) > 12:
        raise ValueError(f"there is no month {month}; write the day before the month, or the year first")
    if len(first) == 4:
        return int(first), int(month), int(last)
    century = 0 if len(last) != 2 else 1900 if int(last) > 70 else 2000
    return century + int(last), int(month), int(first)


def _from_number(text: str, zone: tzinfo) -> datetime:
    if len(text) in (8, 14) and text.isdigit():
        if not re.match(r"(?:19|20|21)\d\d[01]", text):
            raise ValueError("with no separators, write the year first, like 20250428")
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}").replace(tzinfo=zone)
    number = float(text.replace(",", "."))
    if number < 100_000:
        # A spreadsheet's count of days.
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=round(number * 86_400))
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, WIB)
