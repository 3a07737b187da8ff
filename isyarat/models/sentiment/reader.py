"""Reading whole headlines: link their subjects, mark them, and ask the model."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isyarat.models.companies import Link, Linker, Title, load_companies
from isyarat.models.sentiment.marking import Marked, mark
from isyarat.models.sentiment.model import SentimentModel
from isyarat.models.sentiment.outputs import LABEL, NOTHING_SAID, Table
from isyarat.settings import Settings

# A name in a link or an e-mail address is no mention.
_ADDRESS = re.compile(r"https?://\S+|www\.\S+|(?<![\w.-])[\w.-]+@\w[\w-]*\.\S+", re.IGNORECASE)


class Reading(NamedTuple):
    """`table` has the headline's probabilities in its first row, and then a row for each subject."""

    subjects: list[Link]
    table: Table


class HeadlineReader:
    """A model of tone alone gives the tone, and the bundled model all the rest."""

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        chosen = settings.sentiment

        def load(folder: Path | None) -> SentimentModel:
            return SentimentModel(folder, device=chosen.device, threads=chosen.threads, batch_size=chosen.batch_size)

        self._linker = Linker(load_companies(settings))
        self.model = load(folder or chosen.model)
        self._subject_model = self.model if self.model.manifest.reads_subjects else load(None)

    def read(self, titles: Sequence[str], summaries: Sequence[str | None] | None = None) -> list[Reading]:
        pairs = zip(titles, summaries or [None] * len(titles), strict=True)
        marked = [link_and_mark(self._linker, title, summary) for title, summary in pairs]
        readings = read_marked(self._subject_model, marked)
        if self._subject_model is not self.model:
            for reading, tone in zip(readings, self.model.predict(titles), strict=True):
                reading.table[0, LABEL] = tone
        return readings


def link_and_mark(linker: Linker, text: str, summary: str | None = None) -> Marked:
    title = Title(_ADDRESS.sub(" ", text))
    links = linker.link(title)
    if summary and (implied := linker.implied(title, summary)):
        links = sorted([*links, implied], key=lambda link: link.start)
    return mark(title, links)


def read_marked(model: SentimentModel, marked: Sequence[Marked]) -> list[Reading]:
    """Each table is its reading's own. Nothing is known of a subject that lies past the model's last token."""
    return [
        Reading(subjects, np.vstack([table, *[NOTHING_SAID] * (1 + len(subjects) - len(table))]))
        for (_, subjects), table in zip(marked, model.read([each.text for each in marked]), strict=True)
    ]
