"""Dates with words in them, in Indonesian or English, read by dateutil. Use `parse_date`."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from urllib.parse import unquote_plus

from dateutil import parser
from dateutil.relativedelta import relativedelta

from isyarat.readers.dates import NUMERIC_DAY, ZONE_NAME, ZONES, calendar_day

_MONTHS = [
    "Januari",
    "Februari Pebruari Peb",
    "Maret Mrt",
    "",
    "Mei",
    "Juni",
    "Juli",
    "Agustus Agu Ags Agt Agus Agust",
    "",
    "Oktober Okt",
    "Nopember Nop",
    "Desember Des",
]
_UNITS = {
    "seconds": "detik dtk second sec",
    "minutes": "menit mnt minute min",
    "hours": "jam hour hr",
    "days": "hari day",
    "weeks": "minggu pekan week",
    "months": "bulan bln month",
    "years": "tahun thn year",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_SPAN = rf"(\d+|se|satu|an?|beberapa) ?({'|'.join(_UNIT_OF)})s?\b"
_AGO = re.compile(rf"(?<!\d[.,])\b(?:{_SPAN},? )+(?:(?:yang |yg )?lalu|ago)\b")
_NOW = re.compile(r"\b(?:baru saja|barusan|just now)\b")
_NAMED_DAY = re.compile(r"\b(?:hari ini|today|(kemarin|yesterday))\b", re.IGNORECASE)
_WEEKDAYS = r"sen(?:in)?|sel(?:asa)?|rabu?|kam(?:is)?|jum(?:['’`]?at)?|sab(?:tu)?|min(?:ggu)?|mgg|ahad"
# A weekday adds nothing to a date, and dateutil would take `Min` for minutes.
_NOISE = re.compile(
    rf"\b(?:{_WEEKDAYS}"
    r"|pukul|pkl|jam|tanggal|tgl|pada|(?:di)?terbit(?:kan)?|tayang|published)\b[.:]?|[|•·–—()]| [-/](?= )",
    re.IGNORECASE,
)
_DOTTED_TIME = re.compile(r"(?<![\d:.])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])")
# dateutil reads `GMT+7` the POSIX way, as seven hours behind.
_ZONE_OFFSET = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)", re.IGNORECASE)
_NAMED_OFFSET = re.compile(rf"([+-]\d\d:?\d\d) (?:\(.*\)|{ZONE_NAME})$")
_ZONE_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(ZONES)})\b", re.IGNORECASE)
# Mail's date format, which RSS uses, also allows these.
_RFC_822_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


class _Indonesian(parser.parserinfo):
    MONTHS: Any = [(*english, *ours.split()) for english, ours in zip(parser.parserinfo.MONTHS, _MONTHS, strict=True)]  # noqa: RUF012


_PARSER = parser.parser(_Indonesian())


def parse_written(text: str, now: datetime | None, zone: tzinfo) -> datetime:
    if len(text) > 200:
        raise ValueError("it is too long")
    # Cut from a web address, a date reads `14+April+2025`.
    text = " ".join((unquote_plus(text) if re.search(r"\d\+[A-Za-z]+\+\d", text) else text).split())
    ago, named_day = _AGO.search(text.lower()), _NAMED_DAY.search(text)
    if not (ago or named_day or _NOW.search(text.lower())):
        return _absolute(text, now, zone)
    if now is None:
        raise ValueError("it counts from an unknown moment; write the day, month and year")
    now = now.astimezone(zone)
    if named_day:
        day = now - timedelta(days=1) if named_day[1] else now
        rest = _NAMED_DAY.sub("", text)
        return _absolute(f"{day:%Y-%m-%d} {rest if any(map(str.isdigit, rest)) else ''}", now, zone)
    spans: dict[str, Any] = {
        _UNIT_OF[unit]: int(count) if count.isdigit() else 1 for count, unit in re.findall(_SPAN, ago[0] if ago else "")
    }
    return now - relativedelta(**spans)


def _absolute(text: str, now: datetime | None, zone: tzinfo) -> datetime:
    names_weekday = re.search(rf"\b(?:{_WEEKDAYS})\b", text, re.IGNORECASE)
    text = _NOISE.sub(" ", _NAMED_OFFSET.sub(r"\1", text))
    # dateutil would take the first of three bare numbers for the month.
    text = re.sub(r"^\s*(\d\d?) (\d\d?) (?=\d{2,4}\b)", r"\1/\2/", text)
    if digits := NUMERIC_DAY.search(text):
        # Three numbers with dots after a written day are its time.
        is_time = digits[2] == "." and re.search(r"\d{4}", text[: digits.start()])
        if not is_time:
            year, month, day = calendar_day(digits[1], digits[3], digits[4])
            datetime(year, month, day, tzinfo=zone)
            text = f"{text[: digits.start()]}{year:04}-{month:02}-{day:02}{text[digits.end() :]}"
    elif short := re.search(r"(?<![\d:])(\d\d?)/(\d\d?)(?![\d/])", text):
        _, month, day = calendar_day(short[1], short[2], "0")
        text = f"{text[: short.start()]}{day} {_Indonesian.MONTHS[month - 1][0]}{text[short.end() :]}"
    text = _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), text)
    text = _ZONE_WORD.sub(lambda name: name[0].upper(), _ZONE_OFFSET.sub("", text))
    if not re.search(r"\d:\d|\d ?[ap]m", text, re.IGNORECASE):
        # dateutil knows a zone only after a time.
        text = _ZONE_WORD.sub(r"00:00 \g<0>", text)
    # dateutil fills in what is missing. Two fillings show what that was.
    date, other = (_read(text, datetime(year, month, month, tzinfo=zone)) for year, month in ((1904, 1), (1908, 3)))
    if date == other:
        return date
    has_year, has_month, has_day = date.year == other.year, date.month == other.month, date.day == other.day
    only_time = ":" in text and not names_weekday and (date.day, other.day) == (1, 3)
    if now is None or has_year or has_month != has_day or not (has_day or only_time):
        raise ValueError("it needs a day, a month and a year")
    # A listing leaves out the year, or the whole day, of recent news.
    today = now.astimezone(date.tzinfo)
    if has_day:
        date += relativedelta(year=today.year)
        return date - relativedelta(years=1) if date > now + timedelta(days=1) else date
    date = datetime.combine(today, date.timetz())
    return date - timedelta(days=1) if date > now + timedelta(hours=1) else date


def _read(text: str, default: datetime) -> datetime:
    try:
        return _PARSER.parse(text, default=default, tzinfos=lambda *named: _zone(*named) or default.tzinfo)
    except parser.ParserError as error:
        raise ValueError("write it like 2025-04-28 20:46 or 28 April 2025") from error


def _zone(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name in _RFC_822_HOURS:
        return timezone(timedelta(hours=_RFC_822_HOURS[name]))
    if name and name not in ZONES:
        raise ValueError(f"unknown zone {name}")
    return ZONES[name] if name else None
