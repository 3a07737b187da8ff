"""Which part of a headline speaks of each subject, and how much the headline is about it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from isyarat.models.companies import lexicon
from isyarat.models.companies.linker import Link
from isyarat.models.companies.table import INDICATORS
from isyarat.models.companies.title import Title

FIRST = 1.0
LATER = 0.8
IN_PASSING = 0.2

# A comma or a full stop between digits has no space, and a hyphen in a doubled word has none either.
_STOP = re.compile(r"[,.] |[;:!?|]| - |[–—]")
_UP = lexicon.RISES | lexicon.BUYS
_DOWN = lexicon.FALLS | lexicon.SELLS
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
    ends = [group[0].start for group in groups[2:]] + [len(title.words)]
    several = len({link.ticker for link in links}) > 1
    cuts = [
        _cut(title, left[-1].end, right[0].start, end) if several else None
        for (left, right), end in zip(pairwise(groups), ends, strict=False)
    ]
    found: dict[str, Passage] = {}
    for place, group in enumerate(groups):
        start = next((cut for cut in reversed(cuts[:place]) if cut), 0)
        end = next((cut for cut in cuts[place:] if cut), len(title.words))
        text = _clause(title, group[0].start, group[-1].end, start, end)
        tickers = dict.fromkeys(link.ticker for link in group)
        weight = (LATER if any(item.relevance > IN_PASSING for item in found.values()) else FIRST) / len(tickers) ** 0.5
        for link in group:
            relevance = IN_PASSING if _in_passing(title, link, several=several) else round(weight, 2)
            if before := found.get(link.ticker):
                whole = title.text in (before.text, text)
                both = title.text if whole else ", ".join(dict.fromkeys((before.text, text)))
                found[link.ticker] = Passage(link.ticker, both, max(before.relevance, relevance))
            else:
                found[link.ticker] = Passage(link.ticker, text, relevance)
    return list(found.values())


def _groups(title: Title, links: list[Link]) -> list[list[Link]]:
    """Subjects in a list, such as "BBRI, BMRI dan Telkom (TLKM)", share what is said of them."""
    groups = [[links[0]]]
    for place, (left, right) in enumerate(pairwise(links)):
        between = title.words[left.end : right.start]
        listed = lexicon.LIST_WORDS.issuperset(between)
        if listed and _STOP.search(title.gaps[left.end]) and not lexicon.ANDS.intersection(between):
            listed = _comma_lists(title, groups[-1], links[place + 1 :])
        if listed:
            groups[-1].append(right)
        else:
            groups.append([right])
    return groups


def _comma_lists(title: Title, group: list[Link], rest: list[Link]) -> bool:
    """Whether the comma after a group continues its list, or ends its clause: "Asing Borong BBRI, GOTO Ambruk"."""
    left, right = group[-1], rest[0]
    mark = title.gaps[left.end]
    if "," not in mark or (left.ticker in INDICATORS) != (right.ticker in INDICATORS):
        return False
    if "&" in mark:
        return True
    first = group[0].start
    if any(title.words[index - 1] in lexicon.ANDS or "&" in title.gaps[index] for index in range(first + 1, left.end)):
        return False
    following = next((link for link in rest if link.ticker != right.ticker), None)
    last = max(
        link.end for link in rest if link.ticker == right.ticker and (not following or link.end <= following.start)
    )
    goes_on = following and lexicon.LIST_WORDS.issuperset(title.words[last : following.start])
    opens_clause = title.before(first) in ("", "saham", "bank") and not title.before(max(first - 1, 0))
    many = len({link.ticker for link in group}) > 1
    return bool(goes_on or many or opens_clause or not title.before(first) or not title.after(last))


def _cut(title: Title, left: int, right: int, following: int) -> int | None:
    """The word that opens the second group's clause. None if both stand in one clause, as in "BRI Gandeng Telkom"."""
    words = title.words
    for index in range(right, left - 1, -1):
        if _STOP.search(title.gaps[index]):
            return index
    for index in range(left, right):
        if _is_joint(title, index):
            return index
    for index in range(right, left - 1, -1):
        # Not in "Bos JSMR dan Dirut WSBP Tersangka", where nothing has been said of the first yet.
        said = index > left or _direction(words[index:right])
        if said and (words[index] == "dan" or "&" in title.gaps[index]):
            return index
    # Some feeds drop the punctuation: "BBRI Naik GOTO Turun".
    return right if _direction(words[left:right]) and _direction(words[right:following]) else None


def _clause(title: Title, first: int, last: int, start: int, end: int) -> str:
    """The text for the subjects in words `first` to `last`, out of the words `start` to `end` that are theirs."""
    words = title.words
    breaks = [index for index in range(start + 1, end) if _is_joint(title, index) or _STOP.search(title.gaps[index])]
    opens = max((index for index in breaks if index <= first), default=start)
    closes = min((index for index in breaks if index >= last), default=end)
    # A clause with no subject of ours may point the other way too: "Batu Bara Anjlok, ADRO Malah Melesat".
    own = _direction(words[opens:closes])
    if (
        own * _direction(words[start:opens]) < 0
        or not lexicon.CONTRASTS.isdisjoint((words[start], words[opens]))
        or not lexicon.DEFIANCE.isdisjoint(words[opens:closes])
    ):
        start = opens
    # What follows "tapi" or a comma is mostly about the same subject; what follows "meski" or "saat" is not.
    if own * _direction(words[closes:end]) < 0 and _is_joint(title, closes) and words[closes] not in lexicon.BUTS:
        end = closes
    if (start, end) == (0, len(words)) or _NO_STATEMENT.issuperset(words[start:first] + words[last:end]):
        return title.text
    while start < first and (words[start] in lexicon.JOINTS or words[start] == "dan"):
        start += 1
    return title.span(start, end) + title.gaps[end].rstrip(" ,;:&|(-–—")


def _is_joint(title: Title, index: int) -> bool:
    word = title.words[index]
    return word in lexicon.JOINTS or (word == "di" and title.after(index + 1) == "tengah")


def _direction(words: Sequence[str]) -> int:
    """1 if the words speak only of rising or buying, -1 if only of falling or selling, else 0."""
    return _DOWN.isdisjoint(words) - _UP.isdisjoint(words)


def _in_passing(title: Title, link: Link, *, several: bool) -> bool:
    """Whether the company is only a brand or a source here: "Harga Emas Antam", "Ekonom BCA"."""
    if title.written[link.start] == link.ticker or link.ticker in INDICATORS:
        return False
    if several and "sekuritas" in title.words[link.start : link.end]:
        return True
    before = title.before(link.start - (title.before(link.start) == "bank"))
    if before in lexicon.SOURCES:
        return True
    priced = before in lexicon.PRODUCTS or not lexicon.PRICE_LISTS.isdisjoint(title.words)
    return priced and lexicon.SHARE_TALK.isdisjoint(title.words)
