"""How Indonesian is spelled: the surprise of each letter after the three before it, learnt from a word list."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# `[` follows Z, and marks a word's ends.
_START, _END = "[[[", "["
_SIZE, _ORDER = 27, 4
_SMOOTHING = 2


def to_codes(capitals: str) -> NDArray[np.intp]:
    return np.frombuffer(capitals.encode(), np.uint8).astype(np.intp) - ord("A")


class LetterModel:
    def __init__(self, words: Sequence[str]) -> None:
        counts = np.bincount(_grams(words), minlength=_SIZE**_ORDER).reshape((_SIZE,) * _ORDER)
        chances = np.full(_SIZE, 1 / _SIZE)
        # Witten-Bell: the more different letters follow a context, the more it leans on the shorter one.
        for forgotten in reversed(range(_ORDER)):
            seen = counts.sum(axis=tuple(range(forgotten)))
            chances = seen + _SMOOTHING * (np.count_nonzero(seen, axis=-1, keepdims=True) + 1) * chances
            chances /= chances.sum(axis=-1, keepdims=True)
        self._costs = -np.log(chances.ravel()).astype(np.float32)

    def costs(self, word: str) -> list[float]:
        """The negative natural logarithm of each letter's chance, and then of the word ending there."""
        costs: list[float] = self._costs[_grams([word])].tolist()
        return costs


def _grams(words: Sequence[str]) -> NDArray[np.intp]:
    """Each letter and each word's end, with the three before it, as one number."""
    codes = to_codes(_START + _START.join(words) + _END)
    grams = np.convolve(codes, _SIZE ** np.arange(_ORDER), "valid")
    padding = (codes[_ORDER - 1 :] == _SIZE - 1) & (codes[_ORDER - 2 : -1] == _SIZE - 1)
    return np.asarray(grams[~padding])
