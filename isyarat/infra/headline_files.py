"""Headlines from users' files: tables, plain lines and saved feeds."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from isyarat.events import MAX_TITLE, MAX_URL, Headline
from isyarat.infra.dates import parse_date
from isyarat.infra.tables import OnBadRow, name_of, open_bytes, parse_rows, refuse

TITLE_SPELLINGS = ("title", "judul", "headline", "judul berita", "news title", "headlines", "text", "teks", "berita")
COLUMNS = {
    "title": TITLE_SPELLINGS,
    "url": ("url", "link", "tautan", "link berita", "url berita"),
    "source": ("source", "sumber", "publisher", "media", "outlet"),
    "date": (
        *("published_at", "published", "pubdate", "publish date", "published date", "tanggal terbit", "waktu terbit"),
        *("datetime", "date", "tanggal", "tgl", "tanggal berita", "tanggal publikasi", "timestamp", "created_at"),
    ),
    "time": ("time", "jam", "waktu", "pukul"),
    "sample": ("sample",),
}

_MAX_SOURCE = 200
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!doctype|rss|feed|rdf:|html|urlset)", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?[:.]\d\d(?:[:.]\d\d)? ?[A-Za-z]*")
# What people and their tools write for an empty cell.
_BLANK = frozenset({"", "-", "–", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "NULL", "null"})


def read_headlines(path: Path, on_bad_row: OnBadRow = refuse) -> Iterator[Headline]:
    """A file's headlines in its own order, repeats included. `-` is standard input. The ids are left empty."""
    with open_bytes(path) as stream:
        if _MARKUP.match(stream.peek()):
            from isyarat.infra.feeds import read_saved_feed

            yield from read_saved_feed(stream, name_of(path), on_bad_row)
            return
        for row in parse_rows(stream, path, COLUMNS, ["title"], plain="title", on_bad_row=on_bad_row):
            try:
                headline = _headline(row.values)
            except ValueError as error:
                on_bad_row(row.error(error))
            else:
                yield headline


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
    if not _CLOCK.fullmatch(time):
        return parse_date(time if day in _BLANK else day)
    if day in _BLANK:
        return None
    date = parse_date(day)
    return date if date.hour or date.minute else parse_date(f"{date:%Y-%m-%d} {time}")
