"""Made-up texts for a student to learn from."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np

from isyarat.events import LABELS
from isyarat.models.sentiment.marking import ISSUER
from isyarat.models.training.sentiment.labelled import Row, Subject
from isyarat.models.training.sentiment.task import Example

_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
_PAIRS = [(pair["up"].split(), pair["down"].split()) for pair in _PHRASES["swaps"]]
_ALIKE = {word: words for pair in _PAIRS for words in pair for word in words}
_OPPOSITE = {word: other for up, down in _PAIRS for words, other in ((up, down), (down, up)) for word in words}
_WORD = re.compile(r"[\w-]+")
_SHORT = 9
_CLAUSE_END = re.compile(r"(?<=[,!?]) ")


class Augmenter:
    def __init__(self, labelled: Sequence[str], unlabelled: Sequence[str], seed: int) -> None:
        self._random = Random(seed)
        self._labelled, self._unlabelled = labelled, unlabelled or labelled
        # The labelled headlines are the nearest to what will be served, so they count three times.
        self._after: dict[str, list[str]] = defaultdict(list)
        self._between: dict[tuple[str, str], list[str]] = defaultdict(list)
        for text in (*labelled, *labelled, *labelled, *unlabelled):
            words = ["", *text.split(), ""]
            for (before, word), following in zip(pairwise(words), words[2:], strict=False):
                self._after[before].append(word)
                self._between[before, following].append(word)

    def restate(self, examples: Sequence[Example]) -> list[Example]:
        """The same news in other words for its direction, for each text that has such a word."""
        pairs = ((self._swap(each.text, _ALIKE), each) for each in examples)
        return [Example(text, each.target) for text, each in pairs if text != each.text]

    def join(self, examples: Sequence[Example], count: int) -> list[Example]:
        """Two short headlines as one, in which each issuer keeps its own answer. The tone is left unknown."""
        short = [
            each
            for each in examples
            if len(each.target) == 2
            and ISSUER in each.text
            and len(each.text.split()) <= _SHORT
            and "," not in each.text
        ]
        joined = []
        for _ in range(count if short else 0):
            first, second = self._random.choices(short, k=2)
            target = np.vstack([np.zeros_like(first.target[0]), first.target[1], second.target[1]])
            joined.append(Example(f"{first.text}{self._random.choice(_PHRASES['joints'])} {second.text}", target))
        return joined

    def vary(self, text: str) -> str:
        """A text near this one whose label may well differ, so a teacher must read it."""
        way = self._random.choices(
            (self._splice, self._replace_words, self._reverse, self._shorten), weights=(4, 4, 1, 1.5)
        )[0]
        return way(text).strip(", ")

    def posts(self, count: int, tickers: Sequence[str]) -> list[Row]:
        """Investors' slang, and bare statements of a move."""
        pick, posts = self._random.choice, _PHRASES["posts"]
        rows = []
        for _ in range(count):
            label, ticker = pick(LABELS), pick(tickers)
            subject = pick((ticker, ticker, f"saham {ticker}", f"saham {ticker}", "saham ini", ""))
            if label != "neutral" and self._random.random() < 0.3:
                move = pick(pick(_PAIRS[:2])[label == "negative"])
                text = f"{subject or 'saham'} {pick(('', '', 'malah', 'kembali', 'masih'))} {move} {pick(('', '5%'))}"
            else:
                text = f"{pick(posts['openings'])} {subject} {pick(posts[label])} {pick(posts['closings'])}"
            index = LABELS.index(label)
            rows.append(Row(" ".join(text.split()), index, off_topic=False, subjects=(Subject(ticker, index),)))
        return rows

    def _swap(self, text: str, swaps: dict[str, list[str]]) -> str:
        return _WORD.sub(lambda word: self._random.choice(swaps.get(word[0].lower(), [word[0]])), text)

    def _reverse(self, text: str) -> str:
        return changed if (changed := self._swap(text, _OPPOSITE)) != text else self._replace_words(text)

    def _splice(self, text: str) -> str:
        other = self._random.choice(self._labelled if self._random.random() < 0.7 else self._unlabelled)
        first, second = self._random.sample((text, other), 2)
        return f"{self._halves(first)[0]} {self._halves(second)[1]}"

    def _shorten(self, text: str) -> str:
        return self._random.choice(self._halves(text))

    def _halves(self, text: str) -> tuple[str, str]:
        parts = clauses if len(clauses := _CLAUSE_END.split(text)) > 1 else text.split()
        cut = max(1, round(len(parts) * self._random.uniform(0.3, 0.7)))
        return " ".join(parts[:cut]), " ".join(parts[cut:])

    def _replace_words(self, text: str) -> str:
        """Swap about a third of the words for others that were seen in the same place."""
        words = ["", *text.split(), ""]
        places = range(1, len(words) - 1)
        for place in sorted(self._random.sample(places, (len(places) + 2) // 3)):
            for seen in (self._between.get((words[place - 1], words[place + 1])), self._after.get(words[place - 1])):
                if seen and (word := self._random.choice(seen)) != words[place]:
                    words[place] = word
                    break
        return " ".join(words[1:-1])
