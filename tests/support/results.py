"""Invented results, and writing them to Redis as the pipeline does."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count

from isyarat.consumers.redis_writer import Writer
from isyarat.events import Alert, Counts, Evidence, Mention, Probabilities, Sentiment, Signal, derive_id, encode
from isyarat.infra.bus import Record

SCORES = {"positive": 0.8, "neutral": 0.0, "negative": -0.8}
_numbers = count(1)


def ago(**length):
    return datetime.now(UTC) - timedelta(**length)


def headline(title, label="neutral", *, at=None, tickers=None, **fields):
    return Sentiment(
        id=derive_id(title),
        title=title,
        published_at=at,
        received_at=datetime.now(UTC),
        label=label,
        probabilities=Probabilities(*(0.9 if one == label else 0.05 for one in ("negative", "neutral", "positive"))),
        score=SCORES[label],
        tickers=[Mention(ticker, own, 1.0, SCORES[own]) for ticker, own in (tickers or {}).items()],
        model="invented",
        **fields,
    )


def signal(ticker, label, stories=3, *, window="1d", kind="ticker", expires_at=None, sample=False):
    revision = next(_numbers)
    return Signal(
        id=derive_id("signal", revision),
        ticker=ticker,
        kind=kind,
        window=window,
        revision=revision,
        counts=Counts(**{label: stories}),
        majority=label,
        mean_score=SCORES[label],
        at=datetime.now(UTC),
        expires_at=expires_at or ago(hours=-1),
        sample=sample,
    )


def alert(ticker, cause, *, rule="headline", reason="A strong headline"):
    cited = Evidence(id=cause.id, title=cause.title, url=cause.url, at=cause.time, label=cause.label)
    return Alert(
        id=derive_id("alert", ticker, cause.id),
        rule=rule,
        ticker=ticker,
        label=cause.label,
        reason=reason,
        at=cause.time,
        headlines=[cited],
    )


def sign(kind, camera, visit="v1", at=None, **fields):
    number = next(_numbers)
    return kind(id=f"sign{number}", camera=camera, visit=visit, t_ms=number, at=at or datetime.now(UTC), **fields)


class Results:
    def __init__(self, settings, store):
        self._writer = Writer(settings, store, None)
        self._offsets = Counter()

    def write(self, *events):
        records = []
        for event in events:
            records.append(
                Record(event.topic, 0, self._offsets[event.topic], int(time.time() * 1000), b"", encode(event))
            )
            self._offsets[event.topic] += 1
        for start in range(0, len(records), 250):
            self._writer.resume()
            assert self._writer.write(records[start : start + 250])
