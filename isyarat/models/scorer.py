"""From headlines to verdicts: one for the headline, and one for each subject that it names."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from isyarat.events import EVENT_KINDS, LABELS, EventKind, Headline, Label, Mention, Probabilities, Sentiment
from isyarat.identity import headline_id
from isyarat.models.companies import Link
from isyarat.models.companies.table import INDICATORS
from isyarat.models.sentiment.outputs import EVENT, LABEL, TOPIC, Table
from isyarat.models.sentiment.reader import HeadlineReader
from isyarat.settings import Settings

# A subject's relevance.
FIRST = 1.0
LATER = 0.8
THROUGH_SUBSIDIARY = 0.7
IN_PASSING = 0.2


class _Verdict(NamedTuple):
    """One row of a model's answer. A subject that is named in passing has no `event`."""

    label: Label
    shares: list[float]
    score: float
    off_topic: bool
    event: EventKind | None


class HeadlineScorer:
    def __init__(self, settings: Settings) -> None:
        self._reader = HeadlineReader(settings)
        self.model = self._reader.model

    def score(self, headlines: Sequence[Headline], received_at: Sequence[datetime]) -> list[Sentiment]:
        if not headlines:
            return []
        readings = self._reader.read([each.title for each in headlines], [each.summary for each in headlines])
        verdicts = iter(_verdicts(np.concatenate([reading.table for reading in readings])))
        results = []
        for headline, at, reading in zip(headlines, received_at, readings, strict=True):
            whole = next(verdicts)
            mentions = _mentions([(link, next(verdicts)) for link in reading.subjects])
            fields: dict[str, Any] = {
                "id": headline_id(headline, at),
                "received_at": at,
                "label": whole.label,
                "probabilities": Probabilities(*whole.shares),
                "score": whole.score,
                # A crash or an arrest may read as general news, but it must not lose its vote on the company.
                "off_topic": whole.off_topic and all(mention.label == "neutral" for mention in mentions),
                "tickers": mentions,
                "model": self.model.name,
            }
            results.append(Sentiment(**asdict(headline) | fields))
        return results


def _verdicts(table: Table) -> list[_Verdict]:
    labels, topics, events = (table[:, group].argmax(1).tolist() for group in (LABEL, TOPIC, EVENT))
    kinds = (*EVENT_KINDS, None)
    return [
        _Verdict(LABELS[label], shares, round(shares[-1] - shares[0], 4), bool(topic), kinds[event])
        for label, shares, topic, event in zip(
            labels, table[:, LABEL].astype(float).round(4).tolist(), topics, events, strict=True
        )
    ]


def _mentions(subjects: Sequence[tuple[Link, _Verdict]]) -> list[Mention]:
    """Issuers of which a headline says the same thing form a list, and share its relevance."""
    statements = [(link.ticker in INDICATORS, verdict.label, verdict.event) for link, verdict in subjects]
    sizes = Counter(statements)
    first = next((statement for statement in statements if statement[-1]), None)
    mentions = []
    for (link, verdict), statement in zip(subjects, statements, strict=True):
        weight = (FIRST if statement == first else LATER) * (THROUGH_SUBSIDIARY if link.subsidiary else 1)
        relevance = round(weight / sizes[statement] ** 0.5, 2) if verdict.event else IN_PASSING
        mentions.append(Mention(link.ticker, verdict.label, relevance, verdict.score, verdict.event or "other"))
    return mentions
