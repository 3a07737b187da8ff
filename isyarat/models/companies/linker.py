"""Finding the subjects that a headline names: by ticker, by name, by short name and by subsidiary."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from isyarat.models.companies import lexicon
from isyarat.models.companies.table import INDICATORS, UNSURE, WORD, Company
from isyarat.models.companies.title import Cue, Title

_BREAKS_A_NAME = re.compile(r"[,:;!?|()]")
_DOUBTFUL_TICKERS = lexicon.NAME_TICKERS | lexicon.WORD_TICKERS | lexicon.ACRONYM_TICKERS | lexicon.RIVAL_TICKERS
_LONGEST_DESCRIPTION = 4


class Link(NamedTuple):
    """Words `start` to `end` of a title name this subject, or else one of its unlisted subsidiaries or brands."""

    ticker: str
    start: int
    end: int
    subsidiary: bool = False


class _Name(NamedTuple):
    """`ticker` is empty for a phrase that only looks like a name. A `whole` name is the one that follows "PT"."""

    ticker: str
    sure: bool = True
    subsidiary: bool = False
    whole: bool = False


class Linker:
    def __init__(self, companies: Mapping[str, Company]) -> None:
        self._companies = companies
        self._tickers = {ticker.lower(): ticker for ticker in companies}
        self._unvetted = {ticker.lower() for ticker, company in companies.items() if not company.vetted}
        self._names = _index(companies)
        # Most words open no name, and most that do are ruled out by the next.
        self._longest: dict[tuple[str, ...], int] = {}
        for words in self._names:
            self._longest[words[:2]] = max(len(words), self._longest.get(words[:2], 0))
        self._openers = {words[0] for words in self._names}.union(self._tickers)

    def link(self, title: Title) -> list[Link]:
        """Every naming of a subject, from left to right. "Telkom (TLKM)" is two."""
        found = []
        end = 0
        for start in [index for index, word in enumerate(title.words) if word in self._openers]:
            if start >= end and (match := self._match(title, start)):
                end = match[0].end
                if match[0].ticker:
                    found.append(match)
        if not found:
            return []
        return self._spelled_out(title, _settled(title, found))

    def implied(self, title: Title, summary: str) -> Link | None:
        """The issuer that a title only hints at, as "Emiten Ini" does, if its summary names that one and no other."""
        if not summary or lexicon.UNNAMED.isdisjoint(title.words):
            return None
        text = Title(summary)
        span = _unnamed(title)
        if not span or any(link.ticker not in INDICATORS for link in self.link(title)):
            return None
        named = [link for link in self.link(text) if link.ticker not in INDICATORS and not _is_quoted(text, link)]
        if len({link.ticker for link in named}) != 1:
            return None
        return Link(named[0].ticker, *span, all(link.subsidiary for link in named))

    def _match(self, title: Title, start: int) -> tuple[Link, bool] | None:
        """The longest name that starts at a word, else its ticker, and whether that is sure."""
        words = title.words
        longest = min(self._longest.get(tuple(words[start : start + 2]), 1), len(words) - start)
        doubtful = None
        for end in range(start + longest, start, -1):
            name = self._names.get(tuple(words[start:end]))
            if not name:
                continue
            marks = "".join(title.gaps[start + 1 : end])
            if _BREAKS_A_NAME.search(marks) or ("&" in marks and not self._has_ampersand(name.ticker)):
                continue
            if not name.ticker or title.after(end) in lexicon.OTHER_FIRMS:
                return Link("", start, end), True
            link = Link(name.ticker, start, end, name.subsidiary)
            if name.sure or _means_company(title, link, name):
                return link, True
            doubtful = doubtful or (link, False)
        if ticker := self._tickers.get(words[start]):
            if self._means_ticker(title, start):
                return Link(ticker, start, start + 1), True
            if title.written[start] == ticker != "IDR":
                return doubtful or (Link(ticker, start, start + 1), False)
        return doubtful

    def _has_ampersand(self, ticker: str) -> bool:
        """As "Bakrie & Brothers" has. "Nobu & Bank MNC" holds no "Nobu Bank"."""
        company = self._companies.get(ticker)
        return company is not None and "&" in "".join((*company.names, *company.subsidiaries))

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
        # "K-CASH" and "E-COIN" are products.
        if not title.written[index].isupper() or (title.gaps[index] == "-" and len(title.words[index - 1]) <= 2):
            return False
        if word in lexicon.NAME_TICKERS:
            return True
        if word in lexicon.RIVAL_TICKERS:
            pays = "dividen" in title.words and title.cue(index, index + 1) >= Cue.STRONG
            described = title.in_brackets(index) and "emiten" in title.words[:index]
            return pays or described or before in ("saham", "emiten", "rups", "rupst", "rupslb")
        if word in lexicon.ACRONYM_TICKERS:
            return not lexicon.SHARE_TALK.isdisjoint(title.words) or title.cue(index, index + 1) >= Cue.STRONG
        return title.in_brackets(index) or not self._shouts(title, index) or self._stands_as_company(title, index)

    def _shouts(self, title: Title, index: int) -> bool:
        """Whether capitals say nothing here: they are for stress, or the words around are in them too."""
        if title.words[index] in lexicon.STRESSED_WORD_TICKERS or (index == 0 and title.gaps[1].startswith("!")):
            return title.before(index) != "saham" or title.is_in_capitals()
        if title.before(index) == "harga" and title.words[index] == "emas":
            return lexicon.SHARE_TALK.isdisjoint(title.words) or title.is_in_capitals()
        beside = ((index - 1, title.before(index)), (index + 1, title.after(index + 1)))
        if any(len(word) > 3 and self._is_plain(word) and title.written[other].isupper() for other, word in beside):
            return True
        return title.is_in_capitals()

    def _is_plain(self, word: str) -> bool:
        is_code = word in self._tickers or word in lexicon.ACRONYMS
        return word in lexicon.GRAMMAR_TICKERS or (word.isalpha() and not is_code)

    def _stands_as_company(self, title: Title, index: int) -> bool:
        """For a ticker that is also a word, where capitals say nothing. The commoner the word, the more it takes."""
        word, before, cue = title.words[index], title.before(index), title.cue(index, index + 1)
        # A bank has all that a company has, and does all that one does. "RUPST PADA 25 JUNI" gives a date.
        if word == "bank" or (word in lexicon.FUNCTION_WORDS and title.after(index + 1).isdigit()):
            return False
        if word in lexicon.GRAMMAR_TICKERS:
            # Such a word cannot be a subject, so before a deed it is the ticker.
            return cue >= (Cue.CERTAIN if before else Cue.STRONG)
        if word in self._unvetted:
            return cue >= Cue.STRONG
        if word in lexicon.TOPIC_TICKERS:
            # "SAHAM FILM" is a company, but "SAHAM EMAS" is a trade.
            return cue >= (Cue.WEAK if before == "saham" and word not in lexicon.SECTOR_TICKERS else Cue.STRONG)
        return bool(cue) or (title.ends_phrase(index + 1) and not lexicon.SHARE_TALK.isdisjoint(title.words))

    def _spelled_out(self, title: Title, links: list[Link]) -> list[Link]:
        """Widen each link to the whole name as written: "PT Bank BRI (Persero) Tbk"."""
        whole: list[Link] = []
        limits = [link.start for link in links[1:]] + [len(title.words)]
        for link, limit in zip(links, limits, strict=False):
            floor = whole[-1].end if whole else 0
            if link.ticker in INDICATORS:
                whole.append(link)
            elif title.in_brackets(link.start) and title.written[link.start] == link.ticker:
                self._name_before(title, link, whole)
                whole.append(link)
            else:
                whole.append(self._widened(title, link, floor, limit))
        return whole

    def _name_before(self, title: Title, ticker: Link, links: list[Link]) -> None:
        """A ticker in brackets says whose name stands before it, however that is cut or shared: "Adaro (ADMR)"."""
        floor = links[-1].end if links else 0
        if links and floor == ticker.start:
            last = links[-1]
            if last.ticker not in (ticker.ticker, title.span(last.start, last.end), *INDICATORS):
                links[-1] = Link(ticker.ticker, last.start, last.end)
            return
        own, start = self._companies[ticker.ticker].words, ticker.start
        while start > floor and title.words[start - 1] in own and (start == ticker.start or title.before(start)):
            start -= 1
        if not lexicon.TRADE_WORDS.issuperset(title.words[start : ticker.start]):
            links.append(self._widened(title, Link(ticker.ticker, start, ticker.start), floor, ticker.start))

    def _widened(self, title: Title, link: Link, floor: int, limit: int) -> Link:
        start, end, words = link.start, link.end, title.words
        if start > floor and title.before(start) == "bank" and "bank" in self._companies[link.ticker].words:
            start -= 1
        if start > floor and title.before(start) == "pt":
            start -= 1
        while end < limit and words[end] in lexicon.LEGAL_FORMS:
            end += 1
        return link if (start, end) == link[1:3] else link._replace(start=start, end=end)


def _index(companies: Mapping[str, Company]) -> dict[tuple[str, ...], _Name]:
    """Every phrase that names a company. The press cuts long names short, so their beginnings are names too."""
    names = dict.fromkeys((tuple(phrase.split()) for phrase in lexicon.NOT_COMPANIES), _Name(""))
    beginnings: dict[tuple[str, ...], set[str]] = {}
    for ticker, company in companies.items():
        for name in company.subsidiaries:
            names[_words(name)] = _Name(ticker, not name.startswith(UNSURE), subsidiary=True, whole=True)
        for name in company.names:
            words = _words(name)
            names[words] = _Name(ticker, not name.startswith(UNSURE), whole=name.lstrip(UNSURE) == company.name)
            for length in range(2, len(words) if company.is_issuer else 0):
                beginnings.setdefault(words[:length], set()).add(ticker)
    for words, (ticker, *others) in beginnings.items():
        if others or words in names or words[-1] in lexicon.FUNCTION_WORDS:
            continue
        # "Impack Pratama" is as sure as "Impack".
        shorter = (names.get(words[:length]) for length in range(1, len(words)))
        if any(name and name.ticker == ticker and name.sure for name in shorter):
            names[words] = _Name(ticker)
        elif len(set(words) - lexicon.TRADE_WORDS) >= 2:
            names[words] = _Name(ticker, sure=False)
    return names


def _words(name: str) -> tuple[str, ...]:
    return tuple(WORD.findall(name.lower()))


def _means_company(title: Title, link: Link, name: _Name) -> bool:
    """For a name that is also a word, or is cut short: whether the headline shows that the company is meant."""
    text = " ".join(title.words[link.start : link.end])
    before, cue = title.before(link.start), title.cue(link.start, link.end)
    if before == "pt":
        # "PT Timah" is a whole name, whatever follows. "PT Bumi Rejo" is another firm.
        return name.whole or cue > Cue.NONE
    # A person's name may follow an office: "Direktur Mandiri Eka Fitria".
    if cue >= Cue.STRONG or before in lexicon.OFFICERS or (cue and before and before != "emiten"):
        return True
    # Several words are seldom a name by chance.
    if cue and link.end - link.start > 1 and not lexicon.SHARE_TALK.isdisjoint(title.words):
        return True
    if text in lexicon.OTHER_TOPICS:
        return lexicon.OTHER_TOPICS[text].isdisjoint(title.words)
    return text in lexicon.TOPICS and not lexicon.TOPICS[text].isdisjoint(title.words)


def _settled(title: Title, found: list[tuple[Link, bool]]) -> list[Link]:
    """The sure links, and the doubtful ones that their neighbours vouch for: "Vale, Antam dan Timah"."""
    sure = {link for link, is_sure in found if is_sure}
    if len(sure) < len(found):
        pairs = list(pairwise(link for link, _ in found))
        for left, right in pairs:
            if left.ticker == right.ticker and left.end == right.start and title.span(*left[1:3]) != left.ticker:
                sure.update((left, right))
        for known, other in (*pairs, *((right, left) for left, right in reversed(pairs))):
            if known in sure and _listed(title, other, known):
                sure.add(other)
    return [link for link, _ in found if link in sure]


def _listed(title: Title, doubtful: Link, sure: Link) -> bool:
    """Whether a doubtful name stands beside its own ticker, or in a list with an issuer."""
    left, right = sorted((doubtful, sure), key=lambda link: link.start)
    between = title.words[left.end : right.start]
    if doubtful.ticker == sure.ticker:
        return not between
    if sure.ticker in INDICATORS or between not in ([], ["dan"], ["hingga"], ["atau"], ["serta"], ["vs"]):
        return False
    if title.written[doubtful.start] == doubtful.ticker:
        opens_name = doubtful.ticker == "BANK" and not title.ends_phrase(doubtful.end)
        if opens_name or title.written[sure.start] != sure.ticker:
            return False
    if between or title.gaps[right.start] in (" & ", "&", "-", "/"):
        return True
    # A comma may as well end a clause, as in "HARGA EMAS NAIK, ANTM MELESAT", unless the list goes on past the word.
    outer = title.before(doubtful.start) if doubtful is left else title.after(doubtful.end)
    goes_on = outer in ("", "saham", "dan", "hingga", "cs", "dkk", "top", "kompak")
    return goes_on and title.gaps[right.start].strip() == ","


def _unnamed(title: Title) -> tuple[int, int] | None:
    """The noun that speaks of one issuer without its name, as in "Saham Sawit Ini" and "Emiten Prajogo".

    What describes it is left out of the span, since that may be the news: "Emiten Gagal Bayar Ini".
    """
    words = title.words
    for start, noun in enumerate(words):
        if noun not in lexicon.UNNAMED:
            continue
        before = title.before(start)
        if before in lexicon.SEVERAL or (before.isdigit() and len(before) < 4) or noun in words[start + 1 : start + 2]:
            return None
        end = start + 1
        while end - start <= _LONGEST_DESCRIPTION and title.after(end) not in lexicon.PERIODS:
            if title.ends_phrase(end) and title.after(end) != "milik":
                break
            end += 1
        if title.after(end) == "ini" or (noun == "emiten" and end > start + 1):
            return start, start + 1
    return None


def _is_quoted(text: Title, link: Link) -> bool:
    return text.before(link.start) in lexicon.SOURCES or "sekuritas" in text.words[link.start : link.end]
