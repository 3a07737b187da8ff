"""A market stage fed by hand, with verdicts that the test chooses, so that nothing hangs on a model's weights."""

from datetime import datetime
from itertools import count

import msgspec

from isyarat.events import WIB, Alert, Mention, Probabilities, Sentiment, Signal, Tick, from_ms, to_ms
from isyarat.models.companies import load_companies
from isyarat.processors.market.stage import MarketStage
from isyarat.processors.stage import Batch, Received
from isyarat.settings import Settings
from isyarat.settings.market import MarketSettings

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
START = to_ms(datetime(2027, 1, 4, 10, tzinfo=WIB))
COMPANIES = load_companies(Settings())


def label_of(score):
    return "positive" if score > 0.2 else "negative" if score < -0.2 else "neutral"


def scored(id_, title, scores, received, published=None, relevance=1.0, **fields):
    overall = next(iter(scores.values()), 0.0)
    return Sentiment(
        id=id_,
        title=title,
        url=f"https://example.com/{id_}",
        published_at=None if published is None else from_ms(published),
        received_at=from_ms(received),
        label=label_of(overall),
        probabilities=Probabilities(0, 1, 0),
        score=overall,
        tickers=[Mention(ticker, label_of(score), relevance, score) for ticker, score in scores.items()],
        model="test",
        **fields,
    )


def stage_of(**settings):
    return MarketStage(msgspec.convert(settings, MarketSettings), COMPANIES)


def reloaded(state):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=type(state))


class Desk:
    def __init__(self, **settings):
        self.stage = stage_of(**settings)
        self.state = self.stage.state_type()
        self.now = START
        self.signals = {}
        self._numbers = count()

    def send(self, event):
        """The alerts that one event sets off."""
        results = self.stage.step([Batch([Received(event, self.now)], self.state)])
        self.signals |= {(item.ticker, item.window): item for item in results if isinstance(item, Signal)}
        return [item for item in results if isinstance(item, Alert)]

    def news(self, title=None, *, age=0, relevance=1.0, backlog=False, sample=False, off_topic=False, **scores):
        """With no title, it is a story like no other. With `age` None, it has no date."""
        number = next(self._numbers)
        published = None if age is None else self.now - age
        title = title or f"Laba Naik {number}%"
        fields = {"backlog": backlog, "sample": sample, "off_topic": off_topic}
        return self.send(scored(f"id{number}", title, scores, self.now, published, relevance, **fields))

    def wait(self, ms):
        """Let time pass, with the ticks that a host would write. Returns how many there were."""
        end, ticks = self.now + ms, 0
        while (due := self.stage.deadline(self.state)) is not None and due <= end:
            assert due > self.now or not ticks
            self.now, ticks = max(due, self.now), ticks + 1
            assert self.send(Tick()) == []
        self.now = end
        return ticks

    def counts(self, subject, window):
        """Positive, neutral and negative votes in the latest signal."""
        signal = self.signals.get((subject, window))
        return (signal.counts.positive, signal.counts.neutral, signal.counts.negative) if signal else (0, 0, 0)
