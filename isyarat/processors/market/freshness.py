"""Whether a headline is news now. Only such a headline may set off an alert."""

from datetime import time

from isyarat.events import WIB, Sentiment, to_ms

# A publisher's clock may be this far ahead of the broker's. Any more, and its dates say nothing.
CLOCK_SKEW = 10 * 60_000


def broke_at(headline: Sentiment, now: int) -> int | None:
    """When the news came out, if that is known to the minute."""
    received = min(to_ms(headline.received_at), now)
    if headline.published_at:
        published = headline.published_at.astimezone(WIB)
        dated_today_only = published.time() == time.min and 0 <= received - to_ms(published) < 86_400_000
        if not dated_today_only:
            return min(to_ms(published), received) if to_ms(published) <= received + CLOCK_SKEW else None
    # With no time of day, only its arrival can date it, and that means nothing if it had been lying in wait.
    return None if getattr(headline, "backlog", False) else received
