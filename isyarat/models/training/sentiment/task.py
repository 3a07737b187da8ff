"""What a model is taught: the tone alone, or also the topic and each company's label and event."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from isyarat.events import LABELS
from isyarat.models.companies import Linker, load_companies
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.sentiment.marking import Marked
from isyarat.models.sentiment.outputs import EVENT, OUTPUTS, TOPIC, Table
from isyarat.models.sentiment.reader import Reading, link_and_mark, read_marked
from isyarat.models.training.sentiment.labelled import Row
from isyarat.settings import Settings


class Example(NamedTuple):
    """A text as the model gets it, and the answer wanted in the rows of `SentimentModel.read`. Zeros mean unknown."""

    text: str
    target: Table


@dataclass(frozen=True)
class Task:
    """With a `linker`, subjects are marked in each text as they will be in serving."""

    cleaning: Cleaning
    linker: Linker | None = None

    @classmethod
    def with_companies(cls, settings: Settings) -> Self:
        return cls("news", Linker(load_companies(settings)))

    def mark(self, text: str) -> Marked:
        return link_and_mark(self.linker, text) if self.linker else Marked(text, [])

    def examples(self, rows: Sequence[Row]) -> list[Example]:
        return [self.example(row) for row in rows]

    def example(self, row: Row) -> Example:
        text, links = self.mark(row.text)
        target = np.zeros((1 + len(links), len(OUTPUTS if self.linker else LABELS)), np.float32)
        target[0, row.label] = 1
        if self.linker and row.off_topic is not None:
            target[0, TOPIC.start + row.off_topic] = 1
        labelled = {subject.ticker: subject for subject in row.subjects}
        for answer, link in zip(target[1:], links, strict=True):
            if subject := labelled.get(link.ticker):
                answer[subject.label] = 1
                if subject.event is not None:
                    answer[EVENT.start + subject.event] = 1
        return Example(text, target)

    def answers(self, model: SentimentModel, rows: Sequence[Row]) -> list[Reading]:
        return read_marked(model, [self.mark(row.text) for row in rows])
