"""Joining our labels to the public headlines, and parting them into training, development and test rows."""

import csv
import gzip
import hashlib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from isyarat.events import LABELS
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sentiment.cleaning import has_words
from isyarat.models.training.sentiment.augment import Augmenter
from isyarat.models.training.sentiment.labelled import identity, read_labelled
from isyarat.models.training.sentiment.splits import carve, near_copy_test
from isyarat.models.training.sentiment.task import Task
from isyarat.settings import Settings

HERE = Path(__file__).parent

# Outlets retell each other, so whole ISO weeks are held out.
WEEKS = {
    "development": ("2025-W01", "2026-W13", "2026-W25"),
    "test": ("2025-W06", "2026-W22", "2026-W33"),
}
OUTLETS = {"outlets-2026.csv.gz": "published_at", "iqplus.csv.gz": "published_at", "unlabelled.csv.gz": "date"}
PAPER_VARIATIONS = 3
# Sentences with two companies that fare differently are rare in our own rows.
ENGLISH = "entity-en-sentfin.csv.gz"
STAND_INS = ("BBRI", "TLKM", "ASII", "UNVR", "PGAS", "ICBP", "KLBF", "SMGR")


class Line(NamedTuple):
    """A row of a labelled file. `round` says which of the teacher's rounds reads it, if any does."""

    title: str
    label: str = ""
    off_topic: str = ""
    companies: str = ""
    round: str = ""


def row_hash(title: str) -> str:
    return hashlib.sha256(" ".join(title.split()).encode()).hexdigest()[:12]


def build(headlines: Path, paper_model: Path) -> dict[str, list[Line]]:
    labels = {row.pop("hash"): row for row in _rows(HERE / "labels.csv")}
    parts: dict[str, list[Line]] = {"train": [], "development": [], "test": []}
    for title, part in _outlets(headlines).items():
        parts[part].append(Line(title, **labels.get(row_hash(title), {})))

    # The paper's rows keep its annotators' tone, and take only the rest from us.
    paper = carve(*(read_labelled(headlines / f"cnbc/90-10-{name}.csv") for name in ("train", "test")))
    for part, rows in (("train", paper.train), ("development", paper.development)):
        for place, row in enumerate(rows):
            # The teacher meets a quarter of them again, or its second round would wear their habits away.
            tone = {"label": LABELS[row.label], "round": "1" if place % 4 else "1 2"}
            parts[part].append(Line(row.text, **labels.get(row_hash(row.text), {}) | tone))
    invented = [Line(**row) for row in _rows(HERE / "invented.csv")]
    parts["train"] += [*_english(headlines), *invented]
    parts["development"] += [Line(**row) for row in _rows(HERE / "hard-development.csv")]

    # The model never sees a name, so the same words about another company are a near-copy too.
    mark = Task.with_companies(Settings()).mark
    tested = [row.text for row in paper.test]
    tested += [row["title"] for name in ("hard-cases.csv", "posts.csv") for row in _rows(HERE / name)]
    retells_a_test = near_copy_test([*tested, *(mark(title).text for title in tested)])
    retells_a_week = near_copy_test(line.title for part in WEEKS for line in parts[part])

    def retells(title: str) -> bool:
        return retells_a_week(title) or retells_a_test(title) or retells_a_test(mark(title).text)

    train = [line for line in parts["train"] if not retells(line.title)]
    # The paper's rows and the hard cases are few, so they count twice.
    titles = [row.text for row in paper.train]
    twice = {*titles, *(line.title for line in invented)}
    taught = [line for line in train if line.label for _ in range(1 + (line.title in twice))]
    return {
        "train": [*taught, *(line for line in _like_the_papers(titles, paper_model) if not retells(line.title))],
        "teacher-1": [line for line in train if "1" in line.round],
        "teacher-2": [line for line in train if "2" in line.round],
        **{part: [line for line in parts[part] if line.label and not retells_a_test(line.title)] for part in WEEKS},
    }


def _outlets(headlines: Path) -> dict[str, str]:
    """Each distinct headline, with the part that its week belongs to."""
    part_of = {week: part for part, weeks in WEEKS.items() for week in weeks}
    found: dict[str, tuple[str, str]] = {}
    for name, column in OUTLETS.items():
        for row in _rows(headlines / name):
            week = f"{date.fromisoformat(row[column][:10]):%G-W%V}" if row[column] else ""
            found.setdefault(identity(row["title"]), (" ".join(row["title"].split()), part_of.get(week, "train")))
    return dict(found.values())


def _like_the_papers(titles: list[str], model: Path) -> list[Line]:
    """Variations on the paper's rows, with the tone of a model that learnt from its annotators alone.

    They call more news neutral than our labels do, and their own rows are too few to keep that habit in a student.
    """
    augmenter = Augmenter(titles, [], seed=0)
    varied = [text for text in dict.fromkeys(map(augmenter.vary, titles * PAPER_VARIATIONS)) if has_words(text)]
    tones = SentimentModel(model).predict(varied).argmax(1)
    return [Line(text, LABELS[tone]) for text, tone in zip(varied, tones, strict=True)]


def _english(headlines: Path) -> Iterator[Line]:
    """SEntFiN's headlines whose companies have different labels, with our tickers in place of their names."""
    texts: dict[str, dict[str, str]] = {}
    for row in _rows(headlines / ENGLISH):
        texts.setdefault(row["text"], {})[row["entity"]] = row["label"]
    for text, labels in texts.items():
        if {"positive", "negative"} <= set(labels.values()) and all(text.count(name) == 1 for name in labels):
            pairs = list(zip(STAND_INS, labels, strict=False))
            for ticker, name in pairs:
                text = text.replace(name, ticker)
            yield Line(text, "neutral", "false", " ".join(f"{ticker}:{labels[name]}" for ticker, name in pairs))


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)
