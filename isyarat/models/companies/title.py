"""A headline in words, and what its grammar says of a word's place."""

import re
import unicodedata
from enum import IntEnum

from isyarat.models.companies import lexicon
from isyarat.models.companies.table import WORD

_SPLIT = re.compile(f"({WORD.pattern})")
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_AFFIXED_VERB = re.compile(r"(?:di|me[lmnr]|ber|ter)[a-z]{4,}|[a-z]{3,}kan")
_VERBS = lexicon.VERBS | lexicon.DEEDS | lexicon.AUXILIARIES | lexicon.RISES | lexicon.FALLS


class Cue(IntEnum):
    """How strongly the words around a phrase show that it is a company's name."""

    NONE = 0
    WEAK = 1  # It stands where a company may: "Saham X Naik", "X Tambah Rute".
    STRONG = 2  # It has what a company has, or does what one does: "Laba X Naik", "X Bagikan Dividen".
    CERTAIN = 3  # Only a name can stand there: "RUPSLB X Batal", "X Tbk".


class Title:
    """A headline in words. `gaps[i]` is what stands before word i, and the last gap is what follows them all."""

    def __init__(self, text: str) -> None:
        self._parts = _SPLIT.split(text if text.isascii() else unicodedata.normalize("NFKC", text).translate(INVISIBLE))
        self.gaps = self._parts[::2]
        self.written = self._parts[1::2]
        self.words = list(map(str.lower, self.written))

    def before(self, index: int) -> str:
        """The word before this one, unless a mark parts them."""
        return self.words[index - 1] if index and self.gaps[index].strip(" .'\"") == "" else ""

    def after(self, end: int) -> str:
        return self.words[end] if end < len(self.words) and self.gaps[end].strip(" .'\"") == "" else ""

    def in_brackets(self, index: int) -> bool:
        return self.gaps[index].endswith("(") and self.gaps[index + 1].startswith(")")

    def span(self, start: int, end: int) -> str:
        return "".join(self._parts[2 * start + 1 : 2 * end])

    def is_in_capitals(self) -> bool:
        """Even such a headline writes "Rp5" and "Tbk". One word is too few to tell."""
        return len(self.words) > 1 and all(word.isupper() for word in self.written if len(word) > 3 and word.isalpha())

    def ends_phrase(self, end: int) -> bool:
        """Whether a name can end here, as it does in "PT Bumi Digugat" and does not in "PT Bumi Rejo"."""
        word = self.after(end)
        return not word.isalpha() or word in lexicon.FUNCTION_WORDS or word == "rp" or _is_verb(word)

    def cue(self, start: int, end: int) -> Cue:
        if self.after(end) in lexicon.LEGAL_FORMS:
            return Cue.CERTAIN
        if not self.ends_phrase(end):
            return Cue.NONE
        before = self.before(start)
        if not before:
            return self._as_subject(end)
        earlier = self.before(start - 1)
        owner = earlier if before in lexicon.QUALIFIERS else before
        if owner in lexicon.OFFICERS or f"{earlier} {before}" in lexicon.LEAD_INS:
            return Cue.CERTAIN
        if owner in lexicon.ACCOUNTS:
            return Cue.STRONG
        return Cue.WEAK if owner in lexicon.BELONGINGS else Cue.NONE

    def _as_subject(self, verb: int) -> Cue:
        if not _is_verb(self.after(verb)):
            return Cue.NONE
        while self.after(verb) in lexicon.AUXILIARIES:
            verb += 1
        if self.after(verb) in lexicon.DEEDS or not lexicon.RESULTS.isdisjoint(self.words[verb : verb + 2]):
            return Cue.STRONG
        return Cue.WEAK


def _is_verb(word: str) -> bool:
    return word in _VERBS or (word not in lexicon.NOT_VERBS and _AFFIXED_VERB.fullmatch(word) is not None)
