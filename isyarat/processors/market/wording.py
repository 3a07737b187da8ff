"""What a headline says, reduced to terms that outlets share however they phrase it."""

import re
from collections.abc import Collection, Set
from zlib import crc32

_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


class Wording:
    def __init__(self, title: str, names: Set[str]) -> None:
        self._terms = set(_TERM.findall(title.lower())) - names
        self.terms = tuple(sorted(self._terms))
        self.signature = sum({1 << crc32(term.encode()) % 64 for term in self.terms})
        self.least_shared_bits = min(self.signature.bit_count(), 2)

    def retells(self, terms: Collection[str]) -> bool:
        return 2 * len(self._terms.intersection(terms)) >= 0.7 * (len(terms) + len(self.terms))
