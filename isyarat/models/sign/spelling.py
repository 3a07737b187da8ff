"""From the signs of a word to the word that was meant.

SymSpell finds the words near the letters as read, and a scan those that fit the probabilities. Each costs what it takes
to explain the signs by it, plus its rarity. The letters as read compete too, as a name that no list has. Costs are
negative natural logarithms.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from math import exp, inf, log
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from symspellpy import SymSpell, Verbosity

from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats
from isyarat.models.sign.letter_model import LetterModel, to_codes
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.poses import shape_distances

# A cost is kept in one byte, in sixteenths.
COST_STEPS = 16
ALTERNATIVES = 4

# A sign may stand for another letter: as the model's probabilities say, as far as the two shapes lie apart, because it
# was rejected, or for no reason at all.
_RUNNER_UP, _AS_READ, _APART, _REJECTED, _ANY_SWAP = 2.7, 1.3, 9.0, 1.0, 12.8
# A whole hold is better evidence than the single frame for which the model is calibrated.
_TRUST = 1.65
# The costs of a sign too many, and of a letter with no sign.
_EXTRA, _BRIEF_EXTRA, _REPEAT, _HELD, _AT_AN_END = 7.3, 4.0, 5.3, 3.0, 2.9
_MISSED, _LIKE_MISSED, _J_MISSED, _DOUBLE = 6.6, 4.4, 2.5, 0.7
# An unlisted word costs _NAME, plus _LETTER and a part of each letter's surprise, plus more for those that are odd.
_NAME, _LETTER, _USUAL, _UNUSUAL, _ODD = 5.8, 0.25, 0.47, 0.38, 3.5
# Visitors spell rare words more often than print has them, so frequencies count for less than their full weight.
_FREQUENCY = 0.8
# Changing a word costs more the clearer its least clear sign was.
_MEDDLING, _CLEAR, _NEVER = 5.0, 0.85, 50.0
_BRIEF_MS = 420
# Shapes nearer than this may be signed one after the other with no step that shows.
_ALIKE = 0.4
_SCANNED = 5
_DOUBLES = re.compile(r"(.)\1+")
_I, _J = LETTERS.index("I"), LETTERS.index("J")


class Sign(Protocol):
    """A pose that was held for `ms`, with the costs of one or more of its frames, end to end."""

    letter: int
    ms: int
    costs: bytes


class _Shelf(NamedTuple):
    """The words that take so many signs. `letters` has a column for each word."""

    words: tuple[str, ...]
    letters: NDArray[np.intp]
    rarity: NDArray[np.float64]


def raw_letters(signs: Sequence[Sign]) -> str:
    return "".join([LETTERS[sign.letter] for sign in signs if sign.letter != NO_LETTER])


def to_costs(chances: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.minimum(0.5 - COST_STEPS * np.log(chances + np.float32(1e-9)), 255), np.uint8)


def mean_costs(costs: bytes) -> bytes:
    if len(costs) == len(CLASSES):
        return costs
    frames = np.frombuffer(costs, np.uint8).reshape(-1, len(CLASSES))
    return np.asarray(frames.sum(axis=0) // len(frames), np.uint8).tobytes()


def chance_of(costs: bytes, letter: int) -> float:
    own = costs[letter :: len(CLASSES)]
    return round(exp(-sum(own) / len(own) / COST_STEPS), 3)


def certain(letter: int) -> bytes:
    """The costs of a letter that was read from its movement."""
    return bytes(1 if other == letter else 160 for other in range(len(CLASSES)))


class Speller:
    """`model` is the folder of the model that reads the signs, whose poses tell which letters are made alike."""

    def __init__(self, words: Mapping[str, int], model: Path | None = None) -> None:
        self._rarity = {word: _FREQUENCY * log(1e9 / count) for word, count in words.items()}
        # A double letter may be signed as one hold, so words are looked up with their doubles made single.
        self._by_singles: dict[str, list[str]] = {}
        for word in words:
            self._by_singles.setdefault(_singles(word), []).append(word)
        # Each letter more of prefix halves a lookup's time, and doubles the index's memory and building time.
        self._index = SymSpell(max_dictionary_edit_distance=2, prefix_length=6)
        by_length: dict[int, list[tuple[str, str]]] = {}
        for singles, spellings in self._by_singles.items():
            self._index.create_dictionary_entry(singles, 1)
            for word in spellings:
                for signed in {word, singles}:
                    by_length.setdefault(len(signed), []).append((signed, word))
        self._shelves = {length: self._shelve(pairs) for length, pairs in by_length.items()}
        self._letter_model = LetterModel(list(words))
        apart = shape_distances(model or BUNDLED)
        self._like_shapes = np.exp(-_AS_READ - _APART * apart[:, :NO_LETTER]) + exp(-_ANY_SWAP)
        self._alike: list[list[bool]] = (apart < _ALIKE).tolist()

    def rank(self, signs: Sequence[Sign]) -> list[str]:
        """The likeliest words, best first. The letters as read are always among them."""
        raw = raw_letters(signs)
        frames = np.frombuffer(b"".join(mean_costs(sign.costs) for sign in signs), np.uint8).reshape(len(signs), -1)
        chances = np.exp(frames / -COST_STEPS)
        trusted = chances**_TRUST
        trusted /= trusted.sum(axis=1, keepdims=True)
        costs = -np.log(
            (trusted + exp(-_RUNNER_UP) * chances)[:, :NO_LETTER]
            + exp(-_REJECTED) * trusted[:, NO_LETTER:]
            + self._like_shapes[[sign.letter for sign in signs]]
        )
        extra = [_extra_cost(signs, place, -log(chance)) for place, chance in enumerate(trusted[:, NO_LETTER])]
        swaps = costs.tolist()

        weakest = min(chance_of(sign.costs, sign.letter) for sign in signs)
        # A lone letter is a letter: an initial, a queue's prefix, or somebody trying the alphabet.
        meddling = _MEDDLING * weakest**4 if len(raw) > 1 else _NEVER

        singles = _singles(raw)
        unchanged = min(self._rarity.get(raw, inf), self._strangeness(raw))
        scores = {raw: unchanged + self._explain(raw, swaps, extra)}
        for word in self._candidates(singles, costs, extra, deep=weakest < _CLEAR) - {raw}:
            as_read = len(raw) > 1 and _singles(word) == singles
            scores[word] = self._rarity[word] + self._explain(word, swaps, extra) + (0 if as_read else meddling)
        ranked = sorted(scores, key=lambda word: (scores[word], word))[: ALTERNATIVES + 1]
        return ranked if raw in ranked else [*ranked[:-1], raw]

    def _candidates(self, singles: str, costs: NDArray[np.float64], extra: list[float], *, deep: bool) -> set[str]:
        """The words near the letters as read, and those that fit the signs, however many of them were misread."""
        # Two edits from a short word lies half of the language.
        near = self._index.lookup(singles, Verbosity.ALL, 2 if deep and len(singles) > 5 else 1)
        found = {word for key in near for word in self._by_singles[key.term]}
        for spare in (-1, 0, 1) if deep else (0,):
            if shelf := self._shelves.get(len(costs) - spare):
                totals = _scan(shelf, costs, extra)
                best = min(_SCANNED, len(totals)) - 1
                found.update(shelf.words[row] for row in np.flatnonzero(totals <= np.partition(totals, best)[best]))
        return found

    def _shelve(self, pairs: list[tuple[str, str]]) -> _Shelf:
        signed, words = zip(*pairs, strict=True)
        letters = to_codes("".join(signed)).reshape(len(words), -1)
        return _Shelf(words, np.ascontiguousarray(letters.T), np.array([self._rarity[word] for word in words]))

    def _strangeness(self, word: str) -> float:
        """The cost of a word that no list has. Names are spelled as Indonesian is, and misreadings seldom are."""
        costs = self._letter_model.costs(word)
        odd = sum(cost - _ODD for cost in costs if cost > _ODD)
        return _NAME + _LETTER * len(word) + _USUAL * sum(costs) + _UNUSUAL * odd

    def _explain(self, word: str, swaps: list[list[float]], extra: list[float]) -> float:
        """The edit distance from the signs to the word, with each edit at its own cost."""
        letters = [ord(letter) - 65 for letter in word]
        missed = list(map(self._missed_cost, [NO_LETTER, *letters], letters, [*letters[1:], NO_LETTER]))
        row = [0.0, *accumulate(missed)]
        for swap, skip in zip(swaps, extra, strict=True):
            left = row[0] + skip
            below = [left]
            for diagonal, above, letter, miss in zip(row, row[1:], letters, missed, strict=False):
                # The least of three, at half the cost of calling `min`.
                left += miss
                if (swapped := diagonal + swap[letter]) < left:
                    left = swapped
                if above + skip < left:
                    left = above + skip
                below.append(left)
            row = below
        return row[-1]

    def _missed_cost(self, before: int, letter: int, after: int) -> float:
        # The I beside a J is lost in the J's own start or end.
        if letter == before or (letter == _I and _J in (before, after)):
            return _DOUBLE
        if letter == _J:
            return _J_MISSED
        return _LIKE_MISSED if self._alike[letter][before] or self._alike[letter][after] else _MISSED


def _scan(shelf: _Shelf, costs: NDArray[np.float64], extra: list[float]) -> NDArray[np.float64]:
    """A rough cost of every word on a shelf whose length is that of the signs, or one more or less."""
    letters, whole = shelf.letters, shelf.rarity
    if len(letters) == len(costs):
        return sum((row.take(column) for row, column in zip(costs, letters, strict=True)), whole)
    # `whole` is the cost so far with nothing passed over, and `passed` with one letter or sign passed over.
    short = len(letters) < len(costs)
    passed = whole + (extra[0] if short else 0)
    for place in range(min(len(letters), len(costs))):
        whole = whole + costs[place].take(letters[place])
        shifted = costs[place + 1].take(letters[place]) if short else costs[place].take(letters[place + 1])
        passed = np.minimum(passed + shifted, whole + extra[place + 1] if short else whole)
    return passed


def _singles(word: str) -> str:
    return _DOUBLES.sub(lambda double: double[1], word)


def _extra_cost(signs: Sequence[Sign], place: int, as_no_letter: float) -> float:
    """The cost of this sign being no part of the word."""
    sign = signs[place]
    before = signs[place - 1].letter if place else NO_LETTER
    after = signs[place + 1].letter if place + 1 < len(signs) else NO_LETTER
    if sign.letter == NO_LETTER:
        return min(as_no_letter + _HELD, _REPEAT)
    if sign.letter == before or (sign.letter == _I and _J in (before, after)):
        return _REPEAT
    if sign.ms < _BRIEF_MS:
        return min(as_no_letter, _BRIEF_EXTRA)
    # A stray shape most often comes on the way between two letters.
    return min(as_no_letter, _EXTRA) + (_AT_AN_END if NO_LETTER in (before, after) else 0)
