"""From the signs of a word to the word that was meant.

SymSpell finds the candidates. Each costs what it takes to explain the signs by it, given the model's probabilities,
plus its rarity. The letters as read compete too, as a name that no list has. Costs are negative natural logarithms.
"""

import re
from collections.abc import Mapping, Sequence
from math import exp, inf, log
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from symspellpy import SymSpell, Verbosity

from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats

# A cost is kept in one byte, in sixteenths.
COST_STEPS = 16
ALTERNATIVES = 4

# Letters that are made alike, and so stand in for each other even when the recogniser is sure.
_ALIKE = ("AEMNST", "RUVK", "DZXL", "DR", "GHPQ", "COE", "IJY", "BFW", "XTG", "KP", "XC")
# The costs of a sign standing for another letter, of a sign too many, and of a letter with no sign.
_LIKE_SWAP, _ANY_SWAP = 5.5, 12.0
_EXTRA, _BRIEF_EXTRA, _REPEAT = 8.0, 4.0, 3.5
_MISSED, _LIKE_MISSED, _DOUBLE = 10.0, 4.5, 1.5
# An unlisted word costs _NAME, plus a part of each trigram's cost, plus more for the trigrams that are odd.
_NAME, _USUAL, _UNUSUAL, _ODD = 6.0, 0.6, 0.7, 3.5
# Visitors spell rare words more often than print has them, so frequencies count for less than their full weight.
_FREQUENCY = 0.8
# Changing a word costs more the clearer its least clear sign was.
_MEDDLING, _UNCLEAR, _CLEAR, _NEVER = 3.5, 0.7, 0.9, 50.0
# A whole hold is better evidence than the single frame for which the model is calibrated.
_TRUST = 1.4
_BRIEF_MS = 420
_READINGS, _SEARCHED = 48, 3
_DOUBLES = re.compile(r"(.)\1+")
_I, _J = LETTERS.index("I"), LETTERS.index("J")
_END = len(LETTERS)

_LIKE = np.array([[any(a in group and b in group for group in _ALIKE) for b in CLASSES] for a in CLASSES])
_SWAPS = np.exp(
    -np.where(
        _LIKE,  # The costs of a sign standing for another letter, of a sign too many, and of a letter with no sign.
        _LIKE_SWAP,
        _ANY_SWAP,
    )
)
_SWAPS[NO_LETTER] = exp(-_LIKE_SWAP)
np.fill_diagonal(_SWAPS, 1)
_IS_LIKE: list[list[bool]] = _LIKE.tolist()


class Sign(Protocol):
    """A pose that was held for `ms`, with the costs of one or more of its frames, end to end."""

    letter: int
    ms: int
    costs: bytes


def to_costs(chances: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.clip(0.5 - COST_STEPS * np.log(chances + np.float32(1e-9)), 0, 255), np.uint8)


def mean_costs(costs: bytes) -> bytes:
    frames = np.frombuffer(costs, np.uint8).reshape(-1, len(CLASSES))
    return np.asarray(frames.sum(axis=0) // len(frames), np.uint8).tobytes()


def chance_of(costs: bytes, letter: int) -> float:
    own = costs[letter :: len(CLASSES)]
    return round(exp(-sum(own) / len(own) / COST_STEPS), 3)


def certain(letter: int) -> bytes:
    """The costs of a letter that was read from its movement."""
    return bytes(1 if other == letter else 160 for other in range(len(CLASSES)))


class Speller:
    def __init__(self, words: Mapping[str, int]) -> None:
        self._words = words
        # A double letter may be signed as one hold, so words are looked up with their doubles made single.
        self._by_singles: dict[str, list[str]] = {}
        for word in words:
            self._by_singles.setdefault(_singles(word), []).append(word)
        self._index = SymSpell(max_dictionary_edit_distance=2, prefix_length=5)
        for singles in self._by_singles:
            self._index.create_dictionary_entry(singles, 1)
        self._trigrams = _trigram_costs(list(words))

    def rank(self, signs: Sequence[Sign]) -> list[str]:
        """The likeliest words, best first. The letters as read are always among them."""
        raw = "".join(LETTERS[sign.letter] for sign in signs if sign.letter != NO_LETTER)
        frames = np.frombuffer(b"".join(mean_costs(sign.costs) for sign in signs), np.uint8).reshape(len(signs), -1)
        chances = np.exp(frames * (-_TRUST / COST_STEPS))
        costs = -np.log((chances / chances.sum(axis=1, keepdims=True)) @ _SWAPS)
        extra = [_extra_cost(signs, place, cost) for place, cost in enumerate(costs[:, NO_LETTER].tolist())]
        swaps = costs[:, :NO_LETTER].tolist()

        weakest = min(chance_of(sign.costs, sign.letter) for sign in signs)
        clarity = min(max((weakest - _UNCLEAR) / (_CLEAR - _UNCLEAR), 0), 1)
        # A lone letter is a letter: an initial, a queue's prefix, or somebody trying the alphabet.
        meddling = _MEDDLING * clarity if len(raw) > 1 else _NEVER

        singles = _singles(raw)
        scores = {raw: min(self._rarity(raw), self._strangeness(raw)) + _explain(raw, swaps, extra)}
        for word in self._candidates(raw, swaps, extra, deep=clarity < 1) - {raw}:
            as_read = len(raw) > 1 and _singles(word) == singles
            scores[word] = self._rarity(word) + _explain(word, swaps, extra) + (0 if as_read else meddling)
        ranked = sorted(scores, key=lambda word: (scores[word], word))[: ALTERNATIVES + 1]
        return ranked if raw in ranked else [*ranked[:-1], raw]

    def _candidates(self, raw: str, swaps: list[list[float]], extra: list[float], *, deep: bool) -> set[str]:
        """The likeliest ways to read the signs, where they are words, and the words near the first few of them."""
        readings = [(0.0, "")]
        for row, skip in zip(swaps, extra, strict=True):
            options = sorted([*zip(row, LETTERS, strict=True), (skip, "")])[:5]
            readings = sorted([(cost + more, text + letter) for cost, text in readings for more, letter in options])
            del readings[_READINGS:]
        keys = {_singles(text) for _, text in readings}
        for text in {_singles(raw), *(_singles(text) for _, text in readings[: _SEARCHED if deep else 1])}:
            # Two edits from a short word lies half of the language.
            edits = 2 if deep and len(text) > 5 else 1
            keys.update(found.term for found in self._index.lookup(text, Verbosity.ALL, edits))
        return {word for key in keys for word in self._by_singles.get(key, ())}

    def _rarity(self, word: str) -> float:
        return _FREQUENCY * log(1e9 / self._words[word]) if word in self._words else inf

    def _strangeness(self, word: str) -> float:
        """The cost of a word that no list has. Names are spelled as Indonesian is, and misreadings seldom are."""
        codes = [_END, _END, *(ord(letter) - 65 for letter in word), _END]
        costs = [self._trigrams[a][b][c] for a, b, c in zip(codes, codes[1:], codes[2:], strict=False)]
        return _NAME + _USUAL * sum(costs) + _UNUSUAL * sum(cost - _ODD for cost in costs if cost > _ODD)


def _singles(word: str) -> str:
    return _DOUBLES.sub(lambda double: double[1], word)


def _extra_cost(signs: Sequence[Sign], place: int, as_no_letter: float) -> float:
    """The cost of this sign being no part of the word."""
    sign = signs[place]
    before = signs[place - 1].letter if place else NO_LETTER
    after = signs[place + 1].letter if place + 1 < len(signs) else NO_LETTER
    if sign.letter == NO_LETTER:
        return min(as_no_letter + 1, _REPEAT)
    if sign.letter == before or (sign.letter == _I and _J in (before, after)):
        return _REPEAT
    if sign.ms < _BRIEF_MS:
        return min(as_no_letter, _BRIEF_EXTRA)
    # A stray shape most often comes on the way between two letters.
    return min(as_no_letter, _EXTRA) + (2 if NO_LETTER in (before, after) else 0)


def _explain(word: str, swaps: list[list[float]], extra: list[float]) -> float:
    """The edit distance from the signs to the word, with each edit at its own cost."""
    letters = [ord(letter) - 65 for letter in word]
    missed = []
    for before, letter, after in zip([NO_LETTER, *letters], letters, [*letters[1:], NO_LETTER], strict=False):
        # The I beside a J is lost in the J's own start or end.
        if letter == before or (letter == _I and _J in (before, after)):
            missed.append(_DOUBLE)
        else:
            missed.append(_LIKE_MISSED if _IS_LIKE[letter][before] or _IS_LIKE[letter][after] else _MISSED)
    row = [0.0]
    for cost in missed:
        row.append(row[-1] + cost)
    for swap, skip in zip(swaps, extra, strict=True):
        left = row[0] + skip
        below = [left]
        for diagonal, above, letter, miss in zip(row, row[1:], letters, missed, strict=False):
            left = min(diagonal + swap[letter], above + skip, left + miss)
            below.append(left)
        row = below
    return row[-1]


def _trigram_costs(words: list[str]) -> list[list[list[float]]]:
    """How Indonesian is spelled: the cost of each letter after two others. `[` follows Z, and marks a word's ends."""
    codes = np.frombuffer(f"[[{'[['.join(words)}[".encode(), np.uint8).astype(int) - 65
    size = _END + 1
    counts = np.bincount((codes[:-2] * size + codes[1:-1]) * size + codes[2:], minlength=size**3).reshape(
        size, size, -1
    )
    counts[:_END, _END] = 0
    pairs = counts.sum(axis=0) + 1
    smoothed = counts + 10 * pairs / pairs.sum(axis=1, keepdims=True)
    costs: list[list[list[float]]] = (-np.log(smoothed / smoothed.sum(axis=2, keepdims=True))).tolist()
    return costs
