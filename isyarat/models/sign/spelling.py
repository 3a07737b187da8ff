"""From the signs of a word to the word that was meant.

SymSpell finds the words near the letters as read, and a scan those that fit the probabilities. Each costs what it takes
to explain the signs by it, plus its rarity. The letters as read compete too, as a name that no list has. Costs are
negative natural logarithms.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import exp, inf, log
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from symspellpy import SymSpell, Verbosity

from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER
from isyarat.models.sign.letter_model import LetterModel, to_codes
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.poses import shape_distances

# A cost is kept in one byte, in sixteenths.
COST_STEPS = 16
ALTERNATIVES = 4

# A sign may stand for another letter: as the models' chances say, softened since a stranger's forms are their own, as
# far as the two shapes lie apart, or for no reason at all.
_SOFTENED, _AS_READ, _APART, _ANY_SWAP = 0.9, 0.2, 9.0, 10.0
# The costs of a sign too many, and of a letter with no sign.
_EXTRA, _REPEAT, _FAINTER = 6.0, 4.5, 0.3
_MISSED, _LIKE_MISSED, _FIRST_MISSED, _DOUBLE = 5.5, 4.0, 4.5, 0.7
# An unlisted word costs _NAME, plus _LETTER and a part of each letter's surprise, plus more for those that are odd.
_NAME, _LETTER, _USUAL, _UNUSUAL, _ODD = 5.8, 0.25, 0.47, 0.38, 3.5
# Visitors spell rare words more often than print has them, so frequencies count for less than their full weight.
_FREQUENCY = 0.8
# Changing a word costs more the clearer its least clear sign was.
_MEDDLING, _CLEAR, _NEVER = 4.8, 0.85, 50.0
# Shapes nearer than this may be signed one after the other with no step that shows.
_ALIKE = 0.4
_SCANNED = 5
# The chance from which another reading of a sign is tried by itself.
_WORTH_TRYING = 0.15
_DOUBLES = re.compile(r"(.)\1+")
_D, _I, _J, _Z = map(LETTERS.index, "DIJZ")


class Sign(Struct, array_like=True, gc=False):
    """What may have been a letter: the cost of each, if it was one, and the chance that it was none.

    `letter` is the one that was written, if any.
    """

    letter: int
    costs: bytes
    absent: float

    @property
    def chance(self) -> float:
        return round(exp(-self.costs[self.letter] / COST_STEPS), 3)


class _Shelf(NamedTuple):
    """The words that take so many signs. `letters` has a column for each word."""

    words: tuple[str, ...]
    letters: NDArray[np.intp]
    rarity: NDArray[np.float64]


def raw_letters(signs: Sequence[Sign]) -> str:
    return "".join([LETTERS[sign.letter] for sign in signs if sign.letter != NO_LETTER])


def to_costs(chances: NDArray[np.floating]) -> NDArray[np.uint8]:
    return np.asarray(np.minimum(0.5 - COST_STEPS * np.log(chances + np.float32(1e-9)), 255), np.uint8)


def from_costs(costs: bytes) -> NDArray[np.float64]:
    return np.exp(np.frombuffer(costs, np.uint8) / -COST_STEPS)


def mean_costs(costs: bytes) -> bytes:
    """Of several frames' costs of every class, end to end."""
    frames = np.frombuffer(costs, np.uint8).reshape(-1, len(CLASSES))
    return np.asarray(frames.sum(axis=0) // len(frames), np.uint8).tobytes()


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
        # J and Z are told by their movement, so only the poses from which they start are like them.
        for drawn, start in ((_J, _I), (_Z, _D)):
            apart[:, drawn] = inf
            apart[[start, drawn], drawn] = _ALIKE / 2, 0
        self._like_shapes = np.exp(-_AS_READ - _APART * apart[:NO_LETTER, :NO_LETTER]) + exp(-_ANY_SWAP)
        self._alike: list[list[bool]] = (apart < _ALIKE).tolist()

    def rank(self, signs: Sequence[Sign]) -> list[str]:
        """The likeliest words, best first. The letters as read are always among them."""
        raw = raw_letters(signs)
        chances = from_costs(b"".join([sign.costs for sign in signs])).reshape(len(signs), -1)
        softened = chances**_SOFTENED
        softened /= softened.sum(axis=1, keepdims=True)
        present = np.array([[max(1 - sign.absent, 1e-3) ** _FAINTER] for sign in signs])
        costs = -np.log(present * (softened + self._like_shapes[chances.argmax(axis=1)]))
        swaps, extra = costs.tolist(), [_extra_cost(signs, place) for place in range(len(signs))]

        weakest = min(sign.absent if sign.letter == NO_LETTER else sign.chance for sign in signs)
        # A lone letter is a letter: an initial, a queue's prefix, or somebody trying the alphabet.
        meddling = _MEDDLING * weakest**2 if len(raw) > 1 else _NEVER

        singles = _singles(raw)
        unchanged = min(self._rarity.get(raw, inf), self._strangeness(raw))
        scores = {raw: unchanged + self._explain(raw, swaps, extra)}
        for word in set(_other_readings(signs, chances)) - {raw} if weakest < _CLEAR else ():
            scores[word] = self._strangeness(word) + self._explain(word, swaps, extra) + meddling
        for word in self._candidates(singles, signs, costs, extra, deep=weakest < _CLEAR) - {raw}:
            as_read = len(raw) > 1 and _singles(word) == singles
            score = self._rarity[word] + self._explain(word, swaps, extra) + (0 if as_read else meddling)
            scores[word] = min(score, scores.get(word, inf))
        ranked = sorted(scores, key=lambda word: (scores[word], word))[: ALTERNATIVES + 1]
        return ranked if raw in ranked else [*ranked[:-1], raw]

    def _candidates(
        self, singles: str, signs: Sequence[Sign], costs: NDArray[np.float64], extra: list[float], *, deep: bool
    ) -> set[str]:
        """The words near the letters as read, and those that fit the signs, however many of them were misread."""
        # Two edits from a short word lies half of the language.
        near = self._index.lookup(singles, Verbosity.ALL, 2 if deep and len(singles) > 5 else 1)
        found = {word for key in near for word in self._by_singles[key.term]}
        likely = [place for place, sign in enumerate(signs) if sign.absent < 1 - _WORTH_TRYING]
        for spare in (-1, 0, 1) if deep else (0,):
            if likely and (shelf := self._shelves.get(len(likely) - spare)):
                totals = _scan(shelf, costs[likely], [extra[place] for place in likely])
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
        # A word's first letter is the one most often taken for a gesture.
        if before == NO_LETTER:
            return _FIRST_MISSED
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


def _other_readings(signs: Sequence[Sign], chances: NDArray[np.float64]) -> Iterator[str]:
    """The letters as read, with one doubtful sign read in another way. The letter model chooses among them."""
    letters = ["" if sign.letter == NO_LETTER else LETTERS[sign.letter] for sign in signs]
    for place, sign in enumerate(signs):
        others = [LETTERS[letter] for letter in np.flatnonzero(chances[place] * (1 - sign.absent) > _WORTH_TRYING)]
        for other in others + [""] * (sign.absent > _WORTH_TRYING):
            if word := "".join([*letters[:place], other, *letters[place + 1 :]]):
                yield word


def _extra_cost(signs: Sequence[Sign], place: int) -> float:
    """The cost of this sign being no part of the word."""
    sign = signs[place]
    before = signs[place - 1].letter if place else NO_LETTER
    after = signs[place + 1].letter if place + 1 < len(signs) else NO_LETTER
    repeats = sign.letter == before or (sign.letter == _I and _J in (before, after)) or (sign.letter, after) == (_D, _Z)
    return -log(sign.absent + exp(-_REPEAT if repeats else -_EXTRA))
