"""What makes two headlines the same one. Ids are stored, so a change here makes old stories new again."""

import re
from datetime import datetime
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from isyarat.events import WIB, Headline, derive_id

_MIRROR = re.compile(r"^(?:(?:www\d?|m|mobile|amp)\.)+(?=.*\.)")
_TRACKER = re.compile(
    r"(?:utm|mtm)_\w*|mc_[ce]id|[a-z]+clid|[gw]braid|igshid|_ga|_gl|tag_from|ref_src|ocid|amp"
    r"|phpsessid|jsessionid|__cf_\w+"
)
# Beside a slug, these only say where a reader came from, or how to show the story. With none, they may pick it.
_HINTS = {"ref", "source", "src", "from", "via", "share", "medium", "campaign", "single", "showpage", "outputtype"}
_SLUG = re.compile(r"\w-\w+-\w")
_AMP_OR_INDEX = re.compile(r"^/amp(?=/)|/(?:amp|index\.(?:html?|php))$")
# These outlets keep a story's number when they edit its title, and with the title its slug.
_STORY_NUMBERS = {
    "cnbcindonesia.com": re.compile(r"/\d{14}-\d+-(\d+)(?:/|$)"),
    "cnnindonesia.com": re.compile(r"/\d{14}-\d+-(\d+)(?:/|$)"),
    "detik.com": re.compile(r"/(d-\d+)(?:/|$)"),
    "antaranews.com": re.compile(r"^/((?:berita|foto|video)/\d+)(?:/|$)"),
    "liputan6.com": re.compile(r"/read/(\d+)(?:/|$)"),
}


def canonical_url(url: str) -> str:
    """One spelling for all links to a story: a key, which need not open. Empty for a home page, which is no story."""
    url = url.strip()
    try:
        parts = urlsplit(url if "//" in url else f"//{url}")
        host, port = _MIRROR.sub("", (parts.hostname or "").rstrip(".")), parts.port
    except ValueError:
        return url
    if parts.scheme not in ("http", "https", "") or not host:
        return url.partition("#")[0]
    path = _AMP_OR_INDEX.sub("", _tidy_path(parts.path))
    site = ".".join(host.split(".")[-2:])
    if site in _STORY_NUMBERS and (number := _STORY_NUMBERS[site].search(path)):
        # Antara's regional sites number their stories apart.
        return f"https://{host if site == 'antaranews.com' else site}/{number[1]}"
    rest = path
    if parts.query and (query := _tidy_query(parts.query, has_slug=bool(_SLUG.search(path)))):
        rest += f"?{query}"
    # A page that routes in the browser names its story after the hash.
    if parts.fragment.startswith(("!", "/")):
        rest += f"#{parts.fragment}"
    return rest and f"https://{host}{'' if port in (None, 80, 443) else f':{port}'}{rest}"


def _tidy_path(path: str) -> str:
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(quote(unquote(segment, errors="surrogateescape"), safe="", errors="surrogateescape"))
    return "".join(f"/{segment}" for segment in segments)


def _tidy_query(query: str, *, has_slug: bool) -> str:
    kept = [
        (name, value)
        for name, value in parse_qsl(query.replace("&amp;", "&"), keep_blank_values=True, errors="surrogateescape")
        if not _TRACKER.fullmatch(name.lower())
        and not (has_slug and (name.lower() in _HINTS or (name == "page" and value in ("all", "1"))))
    ]
    return urlencode(sorted(kept), errors="surrogateescape")


def headline_id(headline: Headline, received_at: datetime) -> str:
    """From the canonical URL, else from the title and its day in WIB."""
    if headline.url and (url := canonical_url(headline.url)):
        return derive_id("url", url)
    day = (headline.published_at or received_at).astimezone(WIB).date()
    return derive_id("title", " ".join(headline.title.split()), day)
