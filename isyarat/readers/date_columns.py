"""A row's date, from its date and time columns and from what their headings say."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from isyarat.events import WIB
from isyarat.readers.dates import ZONE_NAME, ZONES, parse_date
from isyarat.readers.rows import Row, is_blank, phrases

_PLAIN_DATE = phrases("datetime date tanggal tgl hari/tanggal", "_ berita waktu jam dan-waktu dan-jam and-time")
DATE_COLUMNS = {
    "date": (
        *phrases("published_at published pubdate publish-date published-date publication-date time_published"),
        *phrases("tanggal tgl waktu", "terbit publikasi tayang rilis posting"),
        *_PLAIN_DATE,
        *phrases("date_published date_posted posted_at post_date news_date timestamp created_at created"),
    ),
    # For a row that leaves a likelier column empty. `timestamp` and its like may only say when the row was saved.
    "spare_date": _PLAIN_DATE,
    "time": ("jam", "pukul", "time", "waktu"),
}

_CLOCK = re.compile(r"(?:(?:pukul|pkl\.?|jam) *)?\d\d?(?:[:.]\d\d(?![\d/-])| ?[ap]m)(?!\.\d{4})", re.IGNORECASE)
_MIDNIGHT = re.compile(r"[:.]00|\d ?am\b|0{6}", re.IGNORECASE)
# What a program writes for a date that it never set.
_UNSET = re.compile(r"1970-01-01|0?1[/.-]0?1[/.-]1970")
_OFFSET = re.compile(
    rf"(?:{ZONE_NAME}|[(\[](?=[^A-Za-z]*[)\]])) *([-+−–]) *(1[0-4]|0?\d)(?:[:.]?([0-5]\d))?(?![.,:]?\d)",
)
_OTHER_ZONE = re.compile(
    rf"{ZONE_NAME}|[(\[] ?(?:[A-Z]{{1,3}}T ?[)\]]|[A-Z][a-z]{{3,}}/[A-Z]\w{{3,}} ?[)\]])"
    r"|(?:Eastern|Central|Western|Pacific|Standard) .*Time"
)
# `Waktu (menit)` is how long something took. `Jam (24 jam)` and `Waktu (jam:menit)` are times of day.
_DURATION = re.compile(
    r"[(\[](?!.*(?:12|24|hh|(?:jam|hours?)\W+m))"
    r".*\b(?:detik|dtk|menit|mnt|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|m?s|mm:ss)\b",
    re.IGNORECASE,
)


def row_date(row: Row) -> datetime | None:
    """Raise ValueError for a bad cell, and IsyaratError for a heading that spoils every row."""
    column, day = day_cell(row)
    time, time_heading = row.values.get("time", ""), row.headings.get("time", "")
    try:
        zone = _zone_in(time_heading) or _zone_in(row.headings.get(column, "")) or WIB
    except ValueError as error:
        raise row.error(error) from error
    # Seconds since 1970 have the same unit as a duration, but no duration is that long.
    if is_blank(time) or _UNSET.match(time) or (_DURATION.search(time_heading) and not re.match(r"\d{10}", time)):
        return _alone(day, zone) if day else None
    if not day:
        return None if _CLOCK.match(time) else _alone(time, zone)
    date = parse_date(day, zone=zone)
    has_time = date.hour or date.minute
    if _CLOCK.match(time):
        return date if has_time else parse_date(f"{date:%Y-%m-%d} {time}", zone=zone)
    # Beside a date, `waktu` may repeat it with the time, or hold what the page showed: `2 jam yang lalu`.
    with suppress(ValueError):
        if (whole := _alone(time, zone)).date() == date.date():
            return whole
    if has_time or not time.replace(".", "").replace(",", "").isdigit():
        return _alone(day, zone)
    raise ValueError(f"cannot read the time `{time[:60]}`: write it like 20:46")


def day_cell(row: Row) -> tuple[str, str]:
    """The column that holds the row's date, and its text, which is empty if there is none."""
    for column in ("date", "spare_date"):
        if not (is_blank(text := row.values.get(column, "")) or _UNSET.match(text)):
            return column, text
    return "date", ""


@lru_cache(maxsize=64)
def _zone_in(heading: str) -> tzinfo | None:
    if found := _OFFSET.search(heading):
        sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(offset if sign == "+" else -offset)
    # `Waktu Indonesia Tengah` is WITA.
    if spelled := re.search(r"indonesia (?:(barat)|(tengah)|timur)", heading, re.IGNORECASE):
        return ZONES["WIB" if spelled[1] else "WITA" if spelled[2] else "WIT"]
    if named := re.search(rf"{ZONE_NAME}(?! *[-+−–]? *\d)", heading):
        return ZONES[named[0].upper()]
    if _OTHER_ZONE.search(heading):
        raise ValueError(f"the zone in `{heading[:60]}` is not known; write WIB, WITA, WIT, UTC or, say, UTC+8")
    return None


def _alone(text: str, zone: tzinfo) -> datetime:
    """A day with no time stays that day in WIB. Another zone's midnight would pass for a time of day."""
    date = parse_date(text, zone=zone)
    is_day = zone is not WIB and not (date.hour or date.minute or _MIDNIGHT.search(text))
    return parse_date(text) if is_day else date
