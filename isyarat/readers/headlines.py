"""Headlines from users' files: tables, plain lines and saved feeds."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import MAX_TITLE, MAX_URL, Headline
from isyarat.readers.date_columns import DATE_COLUMNS, Headings, read_headings, row_date, unread_date_heading
from isyarat.readers.date_order import refuse_month_first
from isyarat.readers.markup import plain_text
from isyarat.readers.rows import BLANK, Layout, Row, Rows, phrases
from isyarat.readers.streams import is_live, name_of, open_bytes
from isyarat.readers.tables import parse_rows

log = logging.getLogger(__name__)

TITLE_SPELLINGS = (
    *("title", "judul", "headline", "judul berita", "judul artikel", "news title", "news headline", "article title"),
    *("headlines", "text", "teks", "berita"),
)
COLUMNS = {
    "title": TITLE_SPELLINGS,
    "summary": ("summary", "ringkasan", "description", "deskripsi", "excerpt", "snippet", "cuplikan"),
    "url": (*phrases("url link tautan", "_ berita artikel"), *phrases("news article", "url link")),
    "source": ("source", "sumber", "publisher", "media", "outlet", "sumber berita", "nama media"),
    **DATE_COLUMNS,
    "sample": ("sample",),
}

_MAX_SOURCE = 200
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!doctype|rss|feed|rdf:|html|urlset)", re.IGNORECASE)


def read_headlines(path: Path, on_bad_row: Callable[[IsyaratError], None] | None = None) -> Iterator[Headline]:
    """A file's headlines in its own order, repeats included. `-` is standard input. The ids are left empty.

    A bad row is raised, unless there is an `on_bad_row` to tell.
    """
    header = unread = None
    for row in refuse_month_first(_rows(path), live=is_live(path)):
        if isinstance(row, Row) and row.header != header:
            header, headings = row.header, read_headings(row)
            if not unread and (unread := unread_date_heading(row)):
                log.warning(
                    "%s: the column `%.60s` is not read; if it dates the news, name it `date`", row.origin, unread
                )
        result = _headline(row, headings) if isinstance(row, Row) else row
        if isinstance(result, Headline):
            yield result
        elif on_bad_row:
            on_bad_row(result)
        else:
            raise result


def _rows(path: Path) -> Rows:
    with open_bytes(path) as stream:
        if _MARKUP.match(stream.peek()):
            yield from _feed_rows(stream, name_of(path))
        else:
            yield from parse_rows(stream, path, Layout(COLUMNS, ["title"]), plain="title")


def _feed_rows(stream: io.BufferedReader, name: str) -> Rows:
    from isyarat.readers.feeds import MAX_FEED_BYTES, parse_feed, to_headline

    body = stream.read(MAX_FEED_BYTES + 1)
    if len(body) > MAX_FEED_BYTES:
        raise IsyaratError(f"{name}: a feed may have {MAX_FEED_BYTES:,} bytes; for more, use CSV or JSON Lines")
    try:
        items, whole = parse_feed(body)
    except (ValueError, OverflowError, LookupError) as error:
        raise IsyaratError(f"{name}: {error}") from error
    for number, item in enumerate(items, 1):
        row = Row(number, {"date": item.date}, name, counted_in="item")
        try:
            tidy = to_headline(item, None)
        except ValueError as error:
            yield row.error(error)
        else:
            row.values.update(
                title=tidy.title, summary=tidy.summary or "", url=tidy.url or "", source=tidy.source or ""
            )
            yield row
    if not whole:
        raise IsyaratError(f"{name}: the feed is cut short after item {len(items)}")


def _headline(row: Row, headings: Headings) -> Headline | IsyaratError:
    values = row.values
    title, url, source = values["title"], values.get("url", ""), values.get("source", "")
    summary = values.get("summary", "")
    if not title:
        return row.error("the title is empty")
    if len(title) > MAX_TITLE:
        return row.error(f"the title has {len(title):,} characters, and the limit is {MAX_TITLE:,}")
    if len(url) > MAX_URL or len(source) > _MAX_SOURCE:
        return row.error(f"a URL may have {MAX_URL:,} characters, and a source {_MAX_SOURCE}")
    try:
        return Headline(
            title=title,
            summary=None if summary in BLANK else plain_text(summary),
            # A URL is a story's identity, so a word that stands in for one would make many stories into one.
            url=url if "/" in url and "." in url else None,
            source=None if source in BLANK else source,
            published_at=row_date(row, headings),
            sample=values.get("sample", "").lower() in ("true", "1"),
        )
    except ValueError as error:
        return row.error(error)
