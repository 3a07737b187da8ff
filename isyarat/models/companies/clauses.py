"""Which part of a headline speaks of each subject, and how much the headline is about it."""

import re
from itertools import pairwise
from typing import NamedTuple

from isyarat.models.companies import lexicon
from isyarat.models.companies.linker import Link, Title

FIRST = 1.0
LATER = 0.8
IN_PASSING = 0.2

# A comma or a full stop between digits has no space, and a hyphen in a doubled word has none either.
_STOP = re.compile(r"[,.] |[;:!?|]| [-–—] |[–—]")
_MOVES = lexicon.RISES | lexicon.FALLS
_NO_STATEMENT = lexicon.LIST_WORDS | lexicon.JOINTS | lexicon.DEFIANCE


class Passage(NamedTuple):
    """The text on which a subject is judged."""

    ticker: str
    text: str
    relevance: float


def passages(title: Title, links: list[Link]) -> list[Passage]:
    """One passage for each subject, in the order in which they are named."""
    if not links:
        return []
    groups = _groups(title, links)
    cuts = [_cut(title, left, right, following) for left, right, following in _neighbours(title, groups)]
    found: dict[str, Passage] = {}
    for place, group in enumerate(groups):
        start = next((cut for cut in reversed(cuts[:place]) if cut), 0)
        end = next((cut for cut in cuts[place:] if cut), len(title.words))
        text = _clause(title, group, start, end, alone=len({link.ticker for link in links}) == 1)
        tickers = dict.fromkeys(link.ticker for link in group)
        weight = IN_PASSING if _in_passing(title, group[0]) else (LATER if found else FIRST) / len(tickers) ** 0.5
        for ticker in tickers:
            if ticker not in found or found[ticker].relevance == IN_PASSING:
                found[ticker] = Passage(ticker, text, round(weight, 2))
    return list(found.values())


def _groups(title: Title, links: list[Link]) -> list[list[Link]]:
    """Subjects in a list, such as "BBRI, BMRI dan Telkom (TLKM)", share what is said of them."""
    groups = [[links[0]]]
    for left, right in pairwise(links):
        if lexicon.LIST_WORDS.issuperset(title.words[left.end : right.start]):
            groups[-1].append(right)
        else:
            groups.append([right])
    return groups


def _neighbours(title: Title, groups: list[list[Link]]) -> list[tuple[int, int, int]]:
    """For each two groups: where the first ends, where the second starts, and where the next one does."""
    starts = [group[0].start for group in groups] + [len(title.words)]
    return [(group[-1].end, starts[place + 1], starts[place + 2]) for place, group in enumerate(groups[:-1])]


def _cut(title: Title, left: int, right: int, following: int) -> int | None:
    """The word that opens the second group's clause. None if both stand in one clause, as in "BRI Gandeng Telkom"."""
    words = title.words
    for index in range(right, left, -1):
        if _STOP.search(title.gaps[index]):
            return index
    for index in range(left + 1, right):
        if words[index] in lexicon.JOINTS or words[index : index + 2] == ["di", "tengah"]:
            return index
    if not _MOVES.isdisjoint(words[left:right]) and not _MOVES.isdisjoint(words[right:following]):
        return right
    return None


def _clause(title: Title, group: list[Link], start: int, end: int, *, alone: bool) -> str:
    words, first, last = title.words, group[0].start, group[-1].end
    if alone:
        start, end = 0, len(words)
    # In "Batu Bara Anjlok, ADRO Malah Melesat" the other clause points the other way, with no second subject in it.
    opens = max((i for i in range(start + 1, first + 1) if _opens_clause(title, i)), default=start)
    closes = min((i for i in range(last + 1, end) if _opens_clause(title, i)), default=end)
    if opens > start and (
        words[start] in lexicon.CONTRASTS
        or words[opens] in lexicon.CONTRASTS
        or not lexicon.DEFIANCE.isdisjoint(words[opens:closes])
    ):
        start = opens
    if start == 0 and end == len(words):
        return title.text
    if _NO_STATEMENT.issuperset(words[start:first] + words[last:end]):
        return title.text
    while words[start] in lexicon.JOINTS and start < first:
        start += 1
    return title.span(start, end)


def _opens_clause(title: Title, index: int) -> bool:
    return title.words[index] in lexicon.CONTRASTS or bool(_STOP.search(title.gaps[index]))


def _in_passing(title: Title, link: Link) -> bool:
    start = link.start - (title.before(link.start) == "bank")
    return title.before(start) in lexicon.IN_PASSING and title.written[link.start] != link.ticker
