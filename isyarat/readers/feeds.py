"""Headlines from RSS, Atom and news sitemaps."""

import codecs
import io
import re
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

import feedparser

from isyarat.events import MAX_TITLE, MAX_URL, Headline
from isyarat.infra.urls import is_web_url
from isyarat.readers.markup import INVISIBLE, clean_title, plain_text

MAX_FEED_BYTES = 5_000_000

_LOGIN = re.compile(r"//[^/?#]*@")


class Item(NamedTuple):
    """A story as a feed or a page gives it."""

    title: str
    link: str
    date: str
    outlet: str = ""
    summary: str = ""


def parse_feed(body: bytes, content_type: str = "") -> tuple[list[Item], bool]:
    """The items, and whether the document is whole. Raise ValueError if it is no feed."""
    # Entities that a feed declares for itself can make a small document huge.
    if re.search(rb"<!ENTITY(?!\s+\w+\s+[\"'](?:&#\w+;|[^&<>]{0,8})[\"']\s*>)", body):
        raise ValueError("the feed declares XML entities, which are not read")
    body = _mended(body)
    if re.search(rb"<urlset\b", body[:2_000]):
        return _sitemap_items(body), True
    # Given bytes, feedparser would first try them as a file's name.
    feed = feedparser.parse(
        io.BytesIO(body.removeprefix(codecs.BOM_UTF8).strip()),
        response_headers={"content-type": content_type if "xml" in content_type else "application/xml"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.get("version"):
        raise ValueError("not an RSS or Atom feed")
    items = [_feed_item(entry) for entry in feed.entries]
    if not feed.bozo or re.search(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", body):
        return items, True
    # The last item may have lost half of its title or link.
    return items[:-1], False


def _mended(body: bytes) -> bytes:
    """Sites cut text in the middle of a character. For one such byte, feedparser would read all as Windows-1252."""
    text = body.decode(errors="replace")
    damaged = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return text.encode() if 0 < damaged <= whole else body


def _feed_item(entry: Any) -> Item:
    link = entry.get("feedburner_origlink") or entry.get("link", "")
    # feedparser offers any id as the link of an item that has none.
    if link == entry.get("id") and not is_web_url(link):
        link = ""
    date = entry.get("published") or dict.get(entry, "updated", "")
    return Item(entry.get("title", ""), link, date, entry.get("source", {}).get("title", ""), entry.get("summary", ""))


def _sitemap_items(body: bytes) -> list[Item]:
    try:
        pages = ElementTree.fromstring(body.strip())
    except ElementTree.ParseError as error:
        raise ValueError(f"the sitemap is not valid XML ({error})") from error
    fields = ("{*}news/{*}title", "{*}loc", "{*}news/{*}publication_date")
    items = [Item(*(page.findtext(field, "").strip() for field in fields)) for page in pages]
    return [item for item in items if item.title]


def to_headline(item: Item, published_at: datetime | None, base: str = "", source: str | None = None) -> Headline:
    """Raise ValueError for an item with no usable title."""
    outlet = plain_text(item.outlet)[:200]
    title = clean_title(item.title, outlet)
    if not title or len(title) > MAX_TITLE:
        raise ValueError(f"the title has over {MAX_TITLE:,} characters" if title else "the title is empty")
    url = _web_address(item.link, base)
    host = (urlsplit(url or base).hostname or "").removeprefix("www.")[:200]
    summary = plain_text(item.summary)
    # An aggregator's description is a list of links, which starts with the title and its publisher.
    repeats = summary == title or (outlet and summary.startswith(f"{title} {outlet}"))
    return Headline(
        title=title,
        summary=None if repeats else summary,
        url=url,
        source=outlet or source or host or None,
        published_at=published_at,
    )


def _web_address(link: str, base: str) -> str | None:
    link = INVISIBLE.sub("", link).strip()
    if not link.partition("#")[0]:
        return None
    try:
        # A relative link would otherwise inherit the source's login, and publish it.
        url = urljoin(_LOGIN.sub("//", base, count=1), link)
    except ValueError:
        return None
    return url if is_web_url(url) and len(url) <= MAX_URL else None
