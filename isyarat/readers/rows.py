"""A row of a table in any form, and how the columns that we want are found under a user's header."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product

from msgspec import Struct

from isyarat.errors import IsyaratError
from isyarat.readers.dates import ZONE_NAME

# For each of our names, its spellings, the likeliest first. Case, spaces and punctuation do not count.
Columns = Mapping[str, Sequence[str]]

_BLANKS = frozenset({"", "-", "–", "na", "n/a", "#n/a", "nan", "none", "null"})
# What may follow a column's name: a note in brackets, or a zone, as in `published_utc` and `Jam GMT+7`.
_NOTE = re.compile(rf"(?:{ZONE_NAME}[^A-Za-z]*)?(?:[(\[].*)?$", re.DOTALL)


class NoHeaderError(IsyaratError):
    """No line of a table names the columns that are required."""


class Row(Struct, gc=False):
    """For each of our columns that the table has, `values` has its stripped cell and `headings` its heading.

    `origin` names the file, and `header` has all of its headings.
    """

    line: int
    values: dict[str, str]
    origin: str
    header: tuple[str, ...] = ()
    headings: dict[str, str] = {}
    counted_in: str = "line"

    def error(self, problem: object) -> IsyaratError:
        return IsyaratError(f"{self.origin}, {self.counted_in} {self.line}: {problem}")


# A fault that spoils one row takes that row's place, so that the caller may go on. Any other is raised.
Rows = Iterator[Row | IsyaratError]
# Each record's first line and its cells.
Records = Iterator[tuple[int, list[str]] | IsyaratError]


def line_error(origin: str, line: int, problem: object) -> IsyaratError:
    return Row(line, {}, origin).error(problem)


def is_blank(cell: str) -> bool:
    """Whether it is what people and their tools write for an empty cell. `NaT` is, but `Nat` is a name."""
    return cell.lower() in _BLANKS or cell == "NaT"


def phrases(*parts: str) -> tuple[str, ...]:
    """Spellings of a column: every choice of one word from each part, in order. `_` stands for none."""
    return tuple(" ".join(word for word in words if word != "_") for words in product(*map(str.split, parts)))


class Layout:
    """The columns that a caller wants, and those that it cannot do without."""

    def __init__(self, columns: Columns, required: Sequence[str]) -> None:
        self._columns, self._required = columns, required
        self._spellings = {name: list(map(_fold, spellings)) for name, spellings in columns.items()}

    def places(self, header: Sequence[str]) -> dict[str, int]:
        return {name: place for name, (_, place) in self._match(header).items()}

    def missing(self, header: Sequence[str]) -> list[str]:
        found = self._match(header)
        return [name for name in self._required if name not in found]

    def fit(self, cells: Sequence[str]) -> tuple[int, ...]:
        """Higher for a row that is likelier to be the header, and empty for one that cannot be."""
        if self.missing(cells) or not (found := self._match(cells)):
            return ()
        return len({place for _, place in found.values()}), -sum(rank for rank, _ in found.values()), len(cells)

    def _match(self, header: Sequence[str]) -> dict[str, tuple[int, int]]:
        """For each of our columns that the header has: how unlikely its spelling is, and its place."""
        last_first = list(enumerate(header))[::-1]
        # A lone cell with brackets is more likely a headline than a header.
        named = {_fold(cell, True): place for place, cell in last_first if len(header) > 1}
        named |= {_fold(cell): place for place, cell in last_first}
        found = {}
        for name, spellings in self._spellings.items():
            if best := next(((rank, named[one]) for rank, one in enumerate(spellings) if one in named), None):
                found[name] = best
        return found

    def describe(self, missing: Sequence[str]) -> str:
        if len(missing) > 1:
            return ", ".join(f"`{name}`" for name in missing[:6]) + (" and more" if len(missing) > 6 else "")
        return " or ".join(f"`{spelling}`" for spelling in self._columns[missing[0]][:3])

    def no_header(self, origin: str, rows: Sequence[Sequence[str]]) -> IsyaratError:
        nearest = max(rows, key=lambda cells: (len(self._match(cells)), len(cells) > 1), default=[])
        wanted = self.describe(self.missing(nearest) or list(self._columns))
        return NoHeaderError(f"{origin}: no header names the column {wanted}; found: {', '.join(nearest)[:200]}")

    def rows(self, header: list[str], records: Records, origin: str) -> Rows:
        if self.missing(header):
            raise self.no_header(origin, [header])
        places, width, names = list(self.places(header).items()), len(header), tuple(header)
        headings = {name: header[place] for name, place in places}
        folded = [_fold(cell) for cell in header]
        for _, place in places:
            if folded.count(folded[place]) > 1:
                raise IsyaratError(f"{origin}: two columns are named `{header[place].strip()}`; rename one")
        for record in records:
            if isinstance(record, IsyaratError):
                yield record
                continue
            line, cells = record
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    problem = f"{len(cells)} cells under a header of {width}; a cell with a separator needs quotes"
                    yield line_error(origin, line, problem)
                    continue
                cells += [""] * (width - len(cells))
            values = {name: cells[place].strip() for name, place in places}
            # Files joined end to end repeat their header.
            if (any(values.values()) or "".join(cells).strip()) and cells != header and not _is_rule(cells):
                yield Row(line, values, origin, names, headings)


@lru_cache(maxsize=4_096)
def _fold(heading: str, without_note: bool = False) -> str:
    return re.sub(r"[\W_]+", "", (_NOTE.sub("", heading) if without_note else heading).casefold())


def _is_rule(cells: list[str]) -> bool:
    """The line that Markdown draws under a header."""
    return len(cells) > 1 and "---" in cells[1] and not "".join(cells).strip("-: ")
