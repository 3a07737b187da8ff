"""The market stage's cost for a headline and the size of its saved state, over a week of news at several rates.

    python -m benchmarks.market_stage HEADLINES

Real headlines are scored once and then sent round again under new ids. In the last run each one is given to a random
issuer, so that every window of every ticker fills: the most state that the default settings can hold.
"""

import argparse
import random
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isyarat.events import Headline, Mention, Sentiment, Tick, from_ms
from isyarat.models.companies import load_companies
from isyarat.models.scorer import HeadlineScorer
from isyarat.processors import market
from isyarat.processors.stage import Batch, Received
from isyarat.readers.headlines import read_headlines
from isyarat.settings import Settings

START = 1_800_000_000_000
WEEK = 604_800_000


def week_of(scored: Sequence[Sentiment], count: int, tickers: Sequence[str]) -> Iterator[Received[Sentiment | Tick]]:
    chance = random.Random(0)
    for number, event in enumerate(islice(cycle(scored), count)):
        # A day's windows fill only if the last day is as crowded as the six before it.
        share = number / count
        at = START + int(WEEK * (min(share, 0.5) * 12 / 7 + max(share - 0.5, 0) * 2 / 7 if tickers else share))
        named = [Mention(chance.choice(tickers), event.label, 1.0, event.score)] if tickers else event.tickers
        url = f"https://www.example.com/market/20270104101500-17-{number}/{event.title.lower().replace(' ', '-')}"
        yield Received(replace(event, id=f"{number:024}", url=url, received_at=from_ms(at), tickers=named), at)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds cnbc/dataset.csv")
    path, settings = parser.parse_args().folder / "cnbc" / "dataset.csv", Settings()
    headlines = [Headline(title=headline.title) for headline in read_headlines(path)]
    scored = HeadlineScorer(settings).score(headlines, [from_ms(START)] * len(headlines))
    for count, tickers in ((2_000, []), (20_000, []), (150_000, list(load_companies(settings)))):
        stage, state = market.build(settings), market.MarketState()
        records, seconds = week_of(scored, count, tickers), 0.0
        while batch := list(islice(records, 500)):
            start = time.process_time()
            stage.step([Batch(batch, state)])
            seconds += time.process_time() - start
        spread, megabytes = " on every issuer" if tickers else "", len(msgspec.msgpack.encode(state)) / 1e6
        print(f"{count:>7,} in a week{spread}: {seconds / count * 1e6:.0f} µs each, state {megabytes:.2f} MB")


if __name__ == "__main__":
    main()
