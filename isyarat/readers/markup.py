"""Plain text from the HTML that feeds and pages put in titles and summaries."""

import html
import re

MAX_MARKUP = 10_000

# Only HTML's own tags: `PER <10x dan ROE >15%` and `<BBCA>` are text.
_TAG = re.compile(
    r"<!--.*?-->|<(script|style)\b.*?</\1\s*>|<!\[CDATA\[|\]\]>|</[a-z][\w:-]*\s*>"
    r"""|<[a-z][\w:-]*\s+[\w:-]+\s*=(?:"[^"]*"|'[^']*'|[^<>"'])*>"""
    r"|<(?:[abipqsu]|br|hr|em|strong|span|div|font|h[1-6]|su[bp]|small|big|mark|li|[uo]l|wbr|img|cite|time"
    r"|figure|figcaption|blockquote|table|tbody|t[rdh]|center|section|article)\s*/?>",
    re.IGNORECASE | re.DOTALL,
)
_BREAK = re.compile(r"</?(?:br|p|div|li|h\d|t[dh]|figcaption)\b", re.IGNORECASE)
# With its semicolon only, or `R&regulasi` would get a trademark sign.
_ENTITY = re.compile(r"&#?\w+;")
# A joiner after an emoji is part of the picture.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    "|(?<![\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])\u200d"
)
_CUT_TAG = re.compile(r"<[a-z/][^<>]*\Z", re.IGNORECASE)


def plain_text(text: str) -> str:
    """The text may have been escaped more than once. Only its start is read."""
    if len(text) > MAX_MARKUP:
        text = _CUT_TAG.sub("", text[:MAX_MARKUP])
    for _ in range(3 if "<" in text or "&" in text else 0):
        text = _TAG.sub(lambda tag: " " if _BREAK.match(tag[0]) else "", text)
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(INVISIBLE.sub("", text).split())


def clean_title(title: str, outlet: str) -> str:
    """An aggregator signs each title with its publisher, whose name may be a company's too."""
    return plain_text(title).removesuffix(f" - {outlet}")
