"""A row's date, from its date and time columns and from what their headings say."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from isyarat.events import WIB
from isyarat.readers.dates import ZONES, parse_date
from isyarat.readers.rows import BLANK, Layout, Row, phrases

DATE_COLUMNS = {
    "date": (
        *phrases("published_at published pubdate publish-date published-date publication-date time_published"),
        *phrases("tanggal tgl waktu", "terbit publikasi tayang rilis posting"),
        *phrases("datetime date tanggal tgl hari/tanggal", "_ berita waktu jam dan-waktu dan-jam and-time"),
        *phrases("date_published date_posted posted_at post_date news_date timestamp created_at created"),
    ),
    "time": ("time", "jam", "waktu", "pukul"),
}

_LAYOUT = Layout(DATE_COLUMNS, required=())
_CLOCK = re.compile(r"(?:(?:pukul|pkl\.?|jam) *)?\d\d?(?:[:.]\d\d(?![\d/-])| ?[ap]m)(?!\.\d{4})", re.IGNORECASE)
_MIDNIGHT = re.compile(r"[:.]00|\d ?am\b|0{6}", re.IGNORECASE)
_ZONE_NAME = re.compile(r"(?:WIB|WITA|(?<![A-Z])WIT|UTC|GMT)(?![A-Z])")
_SPELLED_ZONES = {
    **dict.fromkeys(("INDONESIA BARAT", "WESTERN INDONESIA"), "WIB"),
    **dict.fromkeys(("INDONESIA TENGAH", "CENTRAL INDONESIA"), "WITA"),
    **dict.fromkeys(("INDONESIA TIMUR", "EASTERN INDONESIA"), "WIT"),
}
_OFFSET = re.compile(r"(?:UTC|GMT|[(\[](?=[^A-Z]*[)\]])) *([-+−–]) *(1[0-4]|0?\d)(?:[:.]?([0-5]\d))?(?![.,:]?\d)")
_BAD_OFFSET = re.compile(r"(?:UTC|GMT) *[-+−–]? *\d")
_OTHER_ZONE = re.compile(
    r"[(\[] ?(?:[A-Z]{1,3}T|[A-Z][a-z]{3,}/[A-Z]\w{3,}"
    r"|(?:[A-Z][a-z]+ )*(?:Eastern|Central|Pacific|Standard) Time) ?[)\]]"
)
# `Waktu (menit)` is how long something took. `Jam (24 jam)` and `Waktu (jam:menit)` are times of day.
_DURATION = re.compile(
    r"[(\[](?!.*(?:12|24|hh|(?:jam|hours?)\W+m))"
    r".*\b(?:detik|dtk|menit|mnt|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|m?s|mm:ss)\b",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"\d{10}")
_DATE_WORD = re.compile(r"(?<![a-z])(?:date|tanggal|tgl)", re.IGNORECASE)


class Headings(NamedTuple):
    """What the date and time columns' headings say of their cells. `zone` is for dates that name none."""

    zone: tzinfo
    time_is_duration: bool


def unread_date_heading(row: Row) -> str | None:
    """Where no date column is found, one that looks like it."""
    heading = next(filter(_DATE_WORD.search, row.header), None)
    return heading if heading and "date" not in _LAYOUT.places(row.header) else None


def read_headings(row: Row) -> Headings:
    """A zone that we do not know is refused."""
    headings = {name: row.header[place] for name, place in _LAYOUT.places(row.header).items()}
    zone: tzinfo = WIB
    # The time's heading comes last, so that it has the last word.
    for heading in headings.values():
        zone = _zone_in(heading, row) or zone
    return Headings(zone, bool(_DURATION.search(headings.get("time", ""))))


def _zone_in(heading: str, row: Row) -> tzinfo | None:
    text = heading.upper()
    if found := _OFFSET.search(text):
        sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(offset if sign == "+" else -offset)
    if (named := _ZONE_NAME.search(text)) and not _BAD_OFFSET.search(text):
        return ZONES[named[0]]
    if named or _OTHER_ZONE.search(heading):
        raise row.error(f"the zone in `{heading[:60]}` is not known; write WIB, WITA, WIT, UTC or, say, UTC+8")
    return next((ZONES[name] for words, name in _SPELLED_ZONES.items() if words in text), None)


def row_date(row: Row, headings: Headings) -> datetime | None:
    day, time, zone = row.values.get("date", ""), row.values.get("time", ""), headings.zone
    # Seconds since 1970 have the same unit as a duration, but no duration is that long.
    if headings.time_is_duration and not _EPOCH.match(time):
        time = ""
    if time in BLANK:
        return None if day in BLANK else _alone(day, zone)
    if day in BLANK:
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


def _alone(text: str, zone: tzinfo) -> datetime:
    """A day with no time stays that day in WIB. Another zone's midnight would pass for a time of day."""
    date = parse_date(text, zone=zone)
    is_day = zone is not WIB and not (date.hour or date.minute or _MIDNIGHT.search(text))
    return parse_date(text) if is_day else date
