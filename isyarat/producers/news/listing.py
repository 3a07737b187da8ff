"""Stories from an HTML page, by CSS selectors."""

from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from isyarat.errors import IsyaratError
from isyarat.infra.http import Response
from isyarat.readers.feeds import Item
from isyarat.readers.markup import plain_text
from isyarat.settings.news import Source


def check_selectors(source: Source, label: str) -> None:
    for selector in filter(None, (source.items, source.title, source.link, source.date)):
        try:
            LexborHTMLParser("").css(selector)
        except SelectolaxError as error:
            raise IsyaratError(f"news source {label}: `{selector}` is not a CSS selector") from error


def parse_listing(response: Response, source: Source) -> tuple[list[Item], str]:
    """The items, and the address that their links start from. A match with no title, such as an advert, is no item."""
    page = LexborHTMLParser(html_to_unicode(response.headers.get("Content-Type"), response.body)[1])
    page.strip_tags(["script", "style", "template"])
    base = response.url
    with suppress(ValueError):
        base = urljoin(base, _attribute(page.css_first("base[href]"), "href"))
    items = [_item(node, source) for node in page.css(source.items or "")]
    return [item for item in items if plain_text(item.title)], base


def _item(node: LexborNode, source: Source) -> Item:
    if source.title:
        title = node.css_first(source.title)
    else:
        links = node.css("a[href]")
        title = node.css_first("h1, h2, h3, h4, h5, h6") or max(
            links, key=lambda a: len(a.text().strip()), default=node
        )
    if title is None:
        return Item("", "", "")
    # The title's own link comes before any other, which may lead to a section or an author.
    link = node.css_first(source.link) if source.link else title
    href = _href(link) or ("" if source.link else _href(node))
    date = node.css_first(source.date or "time")
    written = _attribute(date, "datetime") or _attribute(date, "content") or (date.text(separator=" ") if date else "")
    return Item(title.inner_html or "", href, written.strip())


def _href(node: LexborNode | None) -> str:
    """The link that is in the node, or around it."""
    found = node and node.css_first("a[href]")
    while node and not found:
        found, node = node if node.tag == "a" else None, node.parent
    return _attribute(found, "href")


def _attribute(node: LexborNode | None, name: str) -> str:
    return (node.attributes.get(name) or "") if node else ""
