"""Headlines from users' files: tables, plain lines and saved feeds."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import MAX_TITLE, MAX_URL, Headline
from isyarat.readers.date_columns import DATE_COLUMNS, row_date
from isyarat.readers.date_order import refuse_month_first
from isyarat.readers.markup import MAX_MARKUP, clean_title, plain_text
from isyarat.readers.rows import Layout, Row, Rows, is_blank, phrases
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
    "source": ("source", "sumber", "publisher", "media", "outlet", "portal", "penerbit", "sumber berita", "nama media"),
    **DATE_COLUMNS,
    "sample": ("sample",),
}

_MAX_SOURCE = 200
_DATE_WORD = re.compile(r"(?<![a-z])(?:date|tanggal|tgl)", re.IGNORECASE)
# A page's address, and not only a site's.
_PAGE = re.compile(r"https?://(?:www\.)?([\w.-]+)(?::\d+)?/\S+")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!doctype|rss|feed|rdf:|html|urlset)", re.IGNORECASE)


def read_headlines(
    path: Path, on_bad_row: Callable[[IsyaratError], None] | None = None, *, title_column: str | None = None
) -> Iterator[Headline]:
    """A file's headlines in its own order, repeats included. `-` is standard input. The ids are left empty.

    A bad row is raised, unless there is an `on_bad_row` to tell.
    """
    header = unread = None
    for row in refuse_month_first(_rows(path, title_column), live=is_live(path)):
        if isinstance(row, Row) and not unread and row.header != header and "date" not in row.values:
            header = row.header
            if unread := next(filter(_DATE_WORD.search, header), None):
                log.warning(
                    "%s: the column `%.60s` is not read; if it dates the news, name it `date`", row.origin, unread
                )
        result = _headline(row) if isinstance(row, Row) else row
        if isinstance(result, Headline):
            yield result
        elif on_bad_row:
            on_bad_row(result)
        else:
            raise result


def _rows(path: Path, title_column: str | None) -> Rows:
    with open_bytes(path) as stream:
        if _MARKUP.match(stream.peek()):
            yield from _feed_rows(stream, name_of(path))
        elif title_column:
            yield from parse_rows(stream, path, Layout(COLUMNS | {"title": [title_column]}, ["title"]), plain=None)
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


def _headline(row: Row) -> Headline | IsyaratError:
    values = row.values
    title, url, source, summary = (values.get(name, "") for name in ("title", "url", "source", "summary"))
    # A URL is a story's identity, so a word that stands in for one would make many stories into one.
    url = url if "/" in url and "." in url else ""
    if not url and (page := _PAGE.fullmatch(source)):
        url, source = source, page[1]
    if len(title) <= MAX_MARKUP:
        title = clean_title(title, source)
    if not title:
        return row.error("the title is empty")
    if len(title) > MAX_TITLE:
        return row.error(f"the title has {len(title):,} characters, and the limit is {MAX_TITLE:,}")
    if len(url) > MAX_URL or len(source) > _MAX_SOURCE:
        return row.error(f"a URL may have {MAX_URL:,} characters, and a source {_MAX_SOURCE}")
    try:
        return Headline(
            title=title,
            summary=None if is_blank(summary) else plain_text(summary),
            url=url or None,
            source=None if is_blank(source) else source,
            published_at=row_date(row),
            sample=values.get("sample", "").lower() in ("true", "1"),
        )
    except ValueError as error:
        return row.error(error)
