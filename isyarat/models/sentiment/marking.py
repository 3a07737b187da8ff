"""Putting a marker in place of each subject's name, so that one pass of the model answers for them all.

With the name gone, a verdict rests on what the headline says and never on the company's past news, and a company
listed tomorrow reads like any other.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from isyarat.models.companies import Link, Title

ISSUER = "<issuer>"
INDICATOR_MARKERS = {"IHSG": "<ihsg>", "IDR": "<idr>"}
# The model answers at these, which stand where a subject is first named.
READ_MARKERS = (ISSUER, *INDICATOR_MARKERS.values())
NAMED_AGAIN = "<again>"

_NO_MARKERS = str.maketrans("<>", "  ")


class Marked(NamedTuple):
    """`subjects` has a link for each of the text's `READ_MARKERS`, in order."""

    text: str
    subjects: list[Link]


def mark(title: Title, links: Sequence[Link]) -> Marked:
    parts: list[str] = []
    subjects: dict[str, Link] = {}
    last = Link("", 0, 0)
    for link in links:
        # "Bank Mandiri (BMRI)" names its company once.
        if (link.ticker, link.start) != (last.ticker, last.end):
            marker = NAMED_AGAIN if link.ticker in subjects else INDICATOR_MARKERS.get(link.ticker, ISSUER)
            parts += [_between(title, last.end, link.start), marker]
        if link.ticker not in subjects or subjects[link.ticker].subsidiary:
            subjects[link.ticker] = link
        last = link
    return Marked(" ".join([*parts, _between(title, last.end, len(title.words))]), list(subjects.values()))


def read_positions(tokens: Sequence[int], markers: Container[object]) -> list[int]:
    """The first token answers for the whole text, and each marker for its subject."""
    return [0, *(place for place, token in enumerate(tokens) if token in markers)]


def _between(title: Title, start: int, end: int) -> str:
    """These words with the marks on both sides of them. A user's own text cannot pose as a marker."""
    text = title.gaps[start] + (title.span(start, end) + title.gaps[end] if start < end else "")
    return text.translate(_NO_MARKERS)
