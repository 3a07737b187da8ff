"""Running past headlines through the scoring and market stages, each as if it arrived when it was published."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from isyarat.events import WIB, Alert, Headline, Sentiment, Tick, from_ms, to_ms
from isyarat.processors import market, score
from isyarat.processors.stage import Batch, NoState, Received
from isyarat.readers.dates import is_date_only
from isyarat.settings import Settings

_CHUNK = 2_000
_DAY_STARTS = timedelta(hours=8)
_DAY_LASTS = timedelta(hours=12)
# A fixed time, so that a file with no dates gives the same alerts and ids on every run.
_NO_DATE = datetime(2000, 1, 1, 8, tzinfo=WIB)


class Timeline(NamedTuple):
    """Headlines in order of arrival, and how many of them had to be given a time."""

    arrivals: list[Received[Headline]]
    date_only: int
    undated: int


def schedule(headlines: Iterable[Headline]) -> Timeline:
    timed: list[tuple[datetime, Headline]] = []
    days: defaultdict[datetime, list[Headline]] = defaultdict(list)
    undated = []
    for headline in headlines:
        if headline.published_at is None:
            undated.append(headline)
        elif is_date_only(headline.published_at):
            days[headline.published_at].append(headline)
        else:
            timed.append((headline.published_at, headline))
    # Left at midnight, a whole day's news would look like one burst.
    for day, group in days.items():
        timed += [(day + _DAY_STARTS + _DAY_LASTS * place / len(group), item) for place, item in enumerate(group)]
    timed.sort(key=lambda pair: pair[0])
    end = timed[-1][0] if timed else _NO_DATE
    timed += [(end + timedelta(minutes=place), item) for place, item in enumerate(undated, 1)]
    arrivals = [Received(replace(item, published_at=from_ms(to_ms(at))), to_ms(at)) for at, item in timed]
    return Timeline(arrivals, sum(map(len, days.values())), len(undated))


class Backtest:
    def __init__(self, settings: Settings) -> None:
        self._market = market.build(settings)
        self._score = score.build(settings)

    def run(self, arrivals: Sequence[Received[Headline]]) -> Iterator[list[Alert]]:
        state = market.MarketState()
        for start in range(0, len(arrivals), _CHUNK):
            scored = self._score.step([Batch(arrivals[start : start + _CHUNK], NoState())])
            records: list[Received[Sentiment | Tick]] = [
                Received(event, to_ms(event.received_at)) for event in scored if isinstance(event, Sentiment)
            ]
            yield [event for event in self._market.step([Batch(records, state)]) if isinstance(event, Alert)]
