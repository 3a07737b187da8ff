"""Finding the subjects that a headline names: by ticker, by name and by short name."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from isyarat.models.companies import lexicon
from isyarat.models.companies.table import UNSURE, WORD, Company

_SPLIT = re.compile(f"({WORD.pattern})")
_BREAKS_A_NAME = re.compile(r"[,:;!?|()]")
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
        self.words = " ".join(self.written).lower().split()

    def before(self, index: int) -> str:
        """The word before this one, unless a mark parts them."""
        return self.words[index - 1] if index and self.gaps[index].strip(" .'\"") == "" else ""

    def after(self, end: int) -> str:
        return self.words[end] if end < len(self.words) and self.gaps[end].strip(" .'\"") == "" else ""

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
        links = []
        end = 0
        for start in [index for index, word in enumerate(title.words) if word in self._openers]:
            if start >= end and (found := self._match(title, start)):
                ticker, end = found
                if ticker:
                    links.append(Link(ticker, start, end))
        return links

    def _match(self, title: Title, start: int) -> tuple[str | None, int] | None:
        words = title.words
        longest = min(self._longest.get(tuple(words[start : start + 2]), 1), len(words) - start)
        for end in range(start + longest, start, -1):
            name = self._names.get(tuple(words[start:end]))
            if not name or _BREAKS_A_NAME.search("".join(title.gaps[start + 1 : end])):
                continue
            if title.after(end) in lexicon.OTHER_FIRMS:
                return None, end
            if name.sure or self._means_company(title, start, end):
                return name.ticker, end
        ticker = self._tickers.get(words[start])
        return (ticker, start + 1) if ticker and self._means_ticker(title, start) else None

    def _means_company(self, title: Title, start: int, end: int) -> bool:
        """For a name that is also a word: whether the headline shows that the company is meant."""
        name = " ".join(title.words[start:end])
        before, after = title.before(start), title.after(end)
        if before == "pt" or after in lexicon.AFTER_COMPANY:
            return True
        if name in lexicon.TOPICS and not lexicon.TOPICS[name].isdisjoint(title.words):
            return True
        return before in lexicon.BEFORE_COMPANY or (not before and after in lexicon.COMPANY_VERBS)

    def _means_ticker(self, title: Title, index: int) -> bool:
        word = title.words[index]
        if word == "idr":
            # "IDR 5 triliun" is an amount.
            return not title.after(index + 1)[:1].isdigit()
        if word not in lexicon.WORD_TICKERS and word not in lexicon.ACRONYM_TICKERS and len(word) == 4:
            return True
        gap_before, gap_after = title.gaps[index], title.gaps[index + 1]
        if gap_before.endswith("$") or (gap_after == "." and title.words[index + 1 : index + 2] == ["jk"]):
            return True
        if not title.written[index].isupper():
            return title.before(index) == "saham" and word in lexicon.KNOWN_WORD_TICKERS
        if word in lexicon.ACRONYM_TICKERS:
            return title.before(index) in ("saham", "emiten") or self._in_list(title, index)
        if (gap_before.endswith("(") and gap_after.startswith(")")) or not self._shouts(title, index):
            return True
        known = word in lexicon.KNOWN_WORD_TICKERS
        return self._in_list(title, index) or (known and title.before(index) in lexicon.BEFORE_COMPANY)

    def _shouts(self, title: Title, index: int) -> bool:
        """Whether capitals say nothing here, because the whole headline or the next word is in them too."""
        if title.text.isupper():
            return True
        for other, word in ((index - 1, title.before(index)), (index + 1, title.after(index + 1))):
            plain = word in lexicon.WORD_TICKERS or not (word in self._tickers or word in lexicon.ACRONYMS)
            if len(word) > 3 and word.isalpha() and plain and title.written[other].isupper():
                return True
        return False

    def _in_list(self, title: Title, index: int) -> bool:
        """Whether a ticker that can be nothing else stands next to this word in a list."""
        for step in (-1, 1):
            other = index + step
            if 0 <= other < len(title.words) and title.words[other] in ("dan", "hingga"):
                other += step
            elif not title.gaps[max(index, other)].strip():
                continue
            word = title.words[other] if 0 <= other < len(title.words) else ""
            if word in self._tickers and word not in lexicon.WORD_TICKERS | lexicon.ACRONYM_TICKERS | {"ihsg"}:
                return True
        return False
