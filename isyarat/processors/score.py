"""The stage from `headlines` to `sentiment`."""

from collections.abc import Sequence

from isyarat.events import Event, Headline, from_ms
from isyarat.models.scorer import HeadlineScorer
from isyarat.processors.stage import Batch, NoState, Stage
from isyarat.settings import Settings


class ScoreStage:
    state_type = NoState

    def __init__(self, scorer: HeadlineScorer) -> None:
        self.scorer = scorer

    def step(self, batches: Sequence[Batch[Headline, NoState]]) -> Sequence[Event]:
        records = [record for batch in batches for record in batch.records]
        return self.scorer.score([record.event for record in records], [from_ms(record.at) for record in records])

    def deadline(self, state: NoState) -> None:
        return None


def build(settings: Settings) -> Stage[Headline, NoState]:
    return ScoreStage(HeadlineScorer(settings))
