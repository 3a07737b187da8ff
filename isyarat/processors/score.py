"""The stage from `headlines` to `sentiment`."""

from collections.abc import Sequence

from isyarat.events import Event, Headline, from_ms
from isyarat.infra.runtime import health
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
    scorer = HeadlineScorer(settings)
    health.note_model("sentiment", scorer.model.name, scorer.model.provider)
    # Each run is a sign of life, so that a slow model is not taken for a stuck one.
    scorer.model.after_run = health.advance
    return ScoreStage(scorer)
