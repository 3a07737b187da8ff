"""Finding the subjects that a headline names: by ticker, by name and by short name."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from isyarat.models.companies import lexicon
from isyarat.models.companies.table import INDICATORS, UNSURE, WORD, Company

_SPLIT = re.compile(f"({WORD.pattern})")
_BREAKS_A_NAME = re.compile(r"[,:;!?|()]")
_DOUBTFUL_TICKERS = lexicon.NAME_TICKERS | lexicon.WORD_TICKERS | lexicon.ACRONYM_TICKERS | lexicon.RIVAL_TICKERS
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))


class Title:
    """A headline in words. `gaps[i]` is what stands before word i, and the last gap is what follows them all."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._parts = _SPLIT.split(
            text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
        )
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


class Link(NamedTuple):
    """Words `start` to `end` of a title name this subject."""

    ticker: str
    start: int
    end: int


class _Name(NamedTuple):
    ticker: str | None
    sure: bool


class Linker:
    def __init__(self, companies: Mapping[str, Company]) -> None:
        self._tickers = {ticker.lower(): ticker for ticker in companies}
        self._unvetted = {ticker.lower() for ticker, company in companies.items() if not company.vetted}
        self._names = dict.fromkeys((tuple(phrase.split()) for phrase in lexicon.NOT_COMPANIES), _Name(None, True))
        for ticker, company in companies.items():
            for name in company.names:
                self._names[tuple(WORD.findall(name.lower()))] = _Name(ticker, not name.startswith(UNSURE))
        # Most words open no name, and most that do are ruled out by the next.
        self._longest: dict[tuple[str, ...], int] = {}
        for words in self._names:
            self._longest[words[:2]] = max(len(words), self._longest.get(words[:2], 0))
        self._openers = {words[0] for words in self._names}.union(self._tickers)

    def link(self, title: Title) -> list[Link]:
        """Every naming of a subject, from left to right."""
        found = []
        end = 0
        for start in [index for index, word in enumerate(title.words) if word in self._openers]:
            if start >= end and (match := self._match(title, start)):
                ticker, end, sure = match
                if ticker:
                    found.append((Link(ticker, start, end), sure))
        # A doubtful word is settled by the company it keeps: "Vale, Antam dan Timah".
        certain = [link for link, sure in found if sure]
        links = [link for link, sure in found if sure or any(_listed(title, link, other) for other in certain)]
        # In "Adaro (ADMR)" the ticker says which of the group's companies is meant.
        for place, (left, right) in enumerate(pairwise(links)):
            if left.end == right.start and title.in_brackets(right.start) and title.written[left.start] != left.ticker:
                links[place] = (
                    left._replace(ticker=right.ticker) if title.written[right.start] == right.ticker else left
                )
        return links

    def _match(self, title: Title, start: int) -> tuple[str | None, int, bool] | None:
        """The longest name that starts at a word, else its ticker: whose it is, where it ends, and if that is sure."""
        words = title.words
        longest = min(self._longest.get(tuple(words[start : start + 2]), 1), len(words) - start)
        doubtful = None
        for end in range(start + longest, start, -1):
            name = self._names.get(tuple(words[start:end]))
            if not name or _BREAKS_A_NAME.search("".join(title.gaps[start + 1 : end])):
                continue
            if not name.ticker or title.after(end) in lexicon.OTHER_FIRMS:
                return None, end, True
            if name.sure or _means_company(title, start, end):
                return name.ticker, end, True
            doubtful = doubtful or (name.ticker, end, False)
        if ticker := self._tickers.get(words[start]):
            if self._means_ticker(title, start):
                return ticker, start + 1, True
            if title.written[start] == ticker != "IDR":
                return ticker, start + 1, False
        return doubtful

    def _means_ticker(self, title: Title, index: int) -> bool:
        word, before = title.words[index], title.before(index)
        if word == "idr":
            # "IDR 5 triliun" is an amount.
            return not title.after(index + 1)[:1].isdigit()
        if word not in _DOUBTFUL_TICKERS and word not in self._unvetted:
            return True
        if title.gaps[index].endswith("$") or title.span(index, index + 2).lower() == f"{word}.jk":
            return True
        if before == "saham" and (word in lexicon.NAME_TICKERS or word in lexicon.FAMOUS_WORD_TICKERS):
            return True
        if not title.written[index].isupper():
            return False
        if word in lexicon.RIVAL_TICKERS:
            return before in ("saham", "emiten")
        if word in lexicon.ACRONYM_TICKERS:
            return not lexicon.SHARE_TALK.isdisjoint(title.words)
        is_word = word in lexicon.WORD_TICKERS or word in self._unvetted
        if not is_word or title.in_brackets(index) or not self._shouts(title, index):
            return True
        moves = not before and title.after(index + 1) in lexicon.RISES | lexicon.FALLS
        return word in lexicon.FAMOUS_WORD_TICKERS and (moves or before in lexicon.BEFORE_COMPANY)

    def _shouts(self, title: Title, index: int) -> bool:
        """Whether capitals say nothing here: they are for stress, or the words around are in them too."""
        if title.text.isupper() and len(title.words) > 1:
            return True
        if title.words[index] in lexicon.STRESSED_WORD_TICKERS or (index == 0 and title.gaps[1].startswith("!")):
            return title.before(index) != "saham"
        if title.before(index) == "harga" and title.words[index] == "emas":
            return lexicon.SHARE_TALK.isdisjoint(title.words)
        for other, word in ((index - 1, title.before(index)), (index + 1, title.after(index + 1))):
            plain = word in lexicon.WORD_TICKERS or not (word in self._tickers or word in lexicon.ACRONYMS)
            if len(word) > 3 and word.isalpha() and plain and title.written[other].isupper():
                return True
        return False


def _means_company(title: Title, start: int, end: int) -> bool:
    """For a name that is also a word: whether the headline shows that the company is meant."""
    name = " ".join(title.words[start:end])
    before, after = title.before(start), title.after(end)
    if before in lexicon.BEFORE_COMPANY or after in lexicon.AFTER_COMPANY:
        return True
    if name in lexicon.OTHER_TOPICS:
        return lexicon.OTHER_TOPICS[name].isdisjoint(title.words)
    if name in lexicon.TOPICS and not lexicon.TOPICS[name].isdisjoint(title.words):
        return True
    acts = after in lexicon.COMPANY_VERBS or not lexicon.RESULTS.isdisjoint(title.words[end + 1 : end + 3])
    return acts and bool(after) and not before


def _listed(title: Title, doubtful: Link, sure: Link) -> bool:
    """Whether a doubtful name stands beside its own ticker, or in a list with an issuer."""
    left, right = sorted((doubtful, sure), key=lambda link: link.start)
    between = title.words[left.end : right.start]
    if doubtful.ticker == sure.ticker:
        return not between
    if sure.ticker in INDICATORS or between not in ([], ["dan"], ["hingga"], ["atau"]):
        return False
    if title.written[doubtful.start] == doubtful.ticker and title.written[sure.start] != sure.ticker:
        return False
    if between or title.gaps[right.start] in (" & ", "&", "-", "/"):
        return True
    # A comma may as well end a clause, as in "HARGA EMAS NAIK, ANTM MELESAT", unless the list goes on past the word.
    outer = title.before(doubtful.start) if doubtful is left else title.after(doubtful.end)
    return title.gaps[right.start].strip() == "," and outer in ("", "saham", "dan", "hingga")
