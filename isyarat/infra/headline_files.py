"""Headlines from users' files: tables, plain lines and saved feeds."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import product
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import MAX_TITLE, MAX_URL, Headline
from isyarat.infra.dates import day_comes_first, parse_date, reads_both_ways
from isyarat.infra.tables import OnBadRow, Row, can_reread, name_of, open_bytes, parse_rows, refuse


def _phrases(*parts: str) -> tuple[str, ...]:
    """Every choice of one word from each part, in order. `_` stands for none."""
    return tuple(" ".join(word for word in words if word != "_") for words in product(*map(str.split, parts)))


TITLE_SPELLINGS = (
    *("title", "judul", "headline", "judul berita", "judul artikel", "news title", "news headline", "article title"),
    *("headlines", "text", "teks", "berita"),
)
COLUMNS = {
    "title": TITLE_SPELLINGS,
    "url": (*_phrases("url link tautan", "_ berita artikel"), *_phrases("news article", "url link")),
    "source": ("source", "sumber", "publisher", "media", "outlet", "sumber berita", "nama media"),
    "date": (
        *_phrases("published_at published pubdate publish-date published-date publication-date time_published"),
        *_phrases("tanggal tgl waktu", "terbit publikasi tayang rilis posting", "_ WIB"),
        *_phrases("datetime date tanggal tgl hari/tanggal", "_ berita waktu jam dan-waktu dan-jam and-time", "_ WIB"),
        *("timestamp", "created_at"),
    ),
    "time": _phrases("time jam waktu pukul", "_ WIB"),
    "sample": ("sample",),
}

_MAX_SOURCE = 200
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!doctype|rss|feed|rdf:|html|urlset)", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(?:pukul|pkl\.?|jam) *)?\d\d?(?:[:.]\d\d(?![\d/-])| ?[ap]m)(?!\.\d{4})", re.IGNORECASE)
# What people and their tools write for an empty cell.
_BLANK = frozenset({"", "-", "–", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "NULL", "null"})


def read_headlines(path: Path, on_bad_row: OnBadRow = refuse) -> Iterator[Headline]:
    """A file's headlines in its own order, repeats included. `-` is standard input. The ids are left empty."""
    with open_bytes(path) as stream:
        if _MARKUP.match(stream.peek()):
            from isyarat.infra.feeds import read_saved_feed

            yield from read_saved_feed(stream, name_of(path), on_bad_row)
            return
        order_unchecked = can_reread(path)
        for row in _rows(stream, path, on_bad_row):
            if order_unchecked and reads_both_ways(_day(row)):
                order_unchecked = False
                _refuse_american_dates(path)
            try:
                headline = _headline(row.values)
            except ValueError as error:
                on_bad_row(row.error(error))
            else:
                yield headline


def _rows(stream: io.BufferedReader, path: Path, on_bad_row: OnBadRow) -> Iterator[Row]:
    return parse_rows(stream, path, COLUMNS, ["title"], plain="title", on_bad_row=on_bad_row)


def _day(row: Row) -> str:
    return row.values.get("date") or row.values.get("time", "")


def _refuse_american_dates(path: Path) -> None:
    """Look ahead before 03/04/2024 goes out as 3 April, in case the file goes on to 03/14/2024."""
    american = None
    # Any other fault is met again, after the rows before it.
    with suppress(IsyaratError), open_bytes(path) as stream:
        for row in _rows(stream, path, lambda _: None):
            if day_first := day_comes_first(_day(row)):
                return
            if day_first is False:
                american = american or row
    if american:
        raise american.error(
            f"`{_day(american)[:60]}` puts the month first, so the file's other dates would be misread; "
            "write the day before the month, or the year first"
        )


def _headline(values: dict[str, str]) -> Headline:
    title, url, source = values["title"], values.get("url", ""), values.get("source", "")
    if not title:
        raise ValueError("the title is empty")
    if len(title) > MAX_TITLE:
        raise ValueError(f"the title has {len(title):,} characters, and the limit is {MAX_TITLE:,}")
    if len(url) > MAX_URL or len(source) > _MAX_SOURCE:
        raise ValueError(f"a URL may have {MAX_URL:,} characters, and a source {_MAX_SOURCE}")
    return Headline(
        title=title,
        # A URL is a story's identity, so a word that stands in for one would make many stories into one.
        url=url if "/" in url and "." in url and url not in _BLANK else None,
        source=None if source in _BLANK else source,
        published_at=_date(values.get("date", ""), values.get("time", "")),
        sample=values.get("sample", "").lower() in ("true", "1"),
    )


def _date(day: str, time: str) -> datetime | None:
    if time in _BLANK:
        return None if day in _BLANK else parse_date(day)
    if not _CLOCK.match(time):
        if day in _BLANK:
            return parse_date(time)
        # Beside a date, `waktu` may repeat it with the time, or hold what the page showed: `2 jam yang lalu`.
        date = parse_date(day)
        with suppress(ValueError):
            if (whole := parse_date(time)).date() == date.date():
                return whole
        if date.hour or date.minute or not time.replace(".", "").replace(",", "").isdigit():
            return date
        raise ValueError(f"cannot read the time `{time[:60]}`: write it like 20:46")
    if day in _BLANK:
        return None
    date = parse_date(day)
    return date if date.hour or date.minute else parse_date(f"{date:%Y-%m-%d} {time}")
