"""What makes two headlines the same one."""

from datetime import datetime

from isyarat.events import WIB, Headline, derive_id


def canonical_url(url: str) -> str:
    return url.strip().partition("#")[0]


def headline_id(headline: Headline, received_at: datetime) -> str:
    """From the canonical URL, else from the title and its day in WIB."""
    if headline.url and (url := canonical_url(headline.url)):
        return derive_id("url", url)
    day = (headline.published_at or received_at).astimezone(WIB).date()
    return derive_id("title", " ".join(headline.title.split()), day)
