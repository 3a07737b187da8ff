"""Whether a headline is news now. Only such a headline may set off an alert."""

from isyarat.events import Sentiment, to_ms
from isyarat.readers.dates import is_date_only

# A publisher's clock may be this far ahead of the broker's. Any more, and its dates say nothing.
CLOCK_SKEW = 10 * 60_000


def broke_at(headline: Sentiment, now: int) -> int | None:
    """When the news came out, or None if there is no telling."""
    received = min(to_ms(headline.received_at), now)
    if headline.published_at:
        published = to_ms(headline.published_at)
        if not (is_date_only(headline.published_at) and 0 <= received - published < 86_400_000):
            return min(published, received) if published <= received + CLOCK_SKEW else None
    # With no time of day, only its arrival can date it, and that means nothing if it had been lying in wait.
    return None if headline.backlog else received
