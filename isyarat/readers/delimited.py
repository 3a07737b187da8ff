"""CSV and its kin: finding the header and the delimiter, and telling a table from lines of prose."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import chain

from isyarat.errors import IsyaratError
from isyarat.readers.rows import Layout, Records, Row, Rows, line_error

log = logging.getLogger(__name__)

_TITLE_LINES = 3
_DELIMITERS = ",;\t|"
# A table of one column has no delimiter, so that a comma in a cell needs no quotes.
_NO_DELIMITER = "\x1f"
_PADDING = re.compile(r'(?<=") +(?=[,;|\r\n]|$)')


def delimited_rows(
    head: list[str], rest: Iterator[str], start: int, name: str, layout: Layout, plain: str | None
) -> Rows:
    """The header is looked for in `head`, from line `start`. Text that is no table is one column, `plain`."""
    if found := _find_header(head, layout, may_be_plain=bool(plain)):
        at, delimiter = found
        if plain and delimiter == _NO_DELIMITER and at:
            log.warning("%s: line %d is read as the header, so the lines above it are left out", name, start + at)
        records = _records(chain(head[at:], rest), start + at - 1, delimiter, name)
        if isinstance(first := next(records), IsyaratError):
            raise first
        yield from layout.rows(first[1], records, name)
    elif plain and not _looks_like_table(head):
        for number, line in enumerate(chain(head, rest), start):
            if text := line.strip():
                yield Row(number, {plain: text}, name)
    else:
        raise layout.no_header(name, [_split(line, delimiter) for line in head for delimiter in _DELIMITERS])


def _split(line: str, delimiter: str, *, strict: bool = False) -> list[str]:
    """Empty if the line cannot be split."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=strict), [])
    except csv.Error:
        return []


def _find_header(head: list[str], layout: Layout, *, may_be_plain: bool) -> tuple[int, str] | None:
    """The place and delimiter of the line that fits best. A title above the header may well name a column too."""
    best: tuple[int, ...] = ()
    found, above = None, 0
    for at, line in enumerate(head):
        for delimiter in (_NO_DELIMITER, *filter(line.__contains__, _DELIMITERS)):
            cells = _split(line, delimiter)
            fit = layout.fit(cells)
            # Among plain lines, one may be a column's name, or open with one and a comma.
            prose = (len(cells) == 1 and above > _TITLE_LINES) or (
                fit[:1] == (1,) and (may_be_plain or above > 0) and _is_prose(head[at:], delimiter, first=not above)
            )
            if fit > best and not prose:
                best, found = fit, (at, delimiter)
        above += bool(line.strip())
    return found


def _is_prose(lines: list[str], delimiter: str, *, first: bool) -> bool:
    """Whether the first line, which names just one column, is a headline such as `Headline | IHSG Naik`."""
    cells = [cell for cell in _split(lines[0], delimiter) if cell.strip()]
    if len(cells) < 2:
        return False
    below = [line for line in lines[1:] if line.strip()]
    wordy = any(len(cell.split()) > 2 for cell in cells)
    if wordy and f"{delimiter} " in lines[0] and not (first and below):
        return True
    return 2 * sum(delimiter in line for line in below) < len(below)


def _looks_like_table(head: list[str]) -> bool:
    """Whether every line has the same number of cells, parted with no space as prose would have."""
    lines = [line.strip() for line in head if line.strip()]
    return len(lines) > 1 and any(
        re.search(rf"[^\d\s]{re.escape(delimiter)}\S", lines[0])
        and len({len(_split(line, delimiter)) for line in lines}) == 1
        for delimiter in _DELIMITERS
    )


def _records(lines: Iterator[str], before: int, delimiter: str, name: str) -> Records:
    latest = ""
    reader = csv.reader((latest := line for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        number = before + reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error) and before + reader.line_num == number:
                yield line_error(name, number, f"a cell has over {csv.field_size_limit():,} characters")
            elif before + reader.line_num > number or "end of data" in str(error):
                # The lines that it swallowed are gone, so there is no going on.
                raise line_error(name, number, "a quote opens here and is not closed") from error
            elif delimiter in ("\t", _NO_DELIMITER):
                # Such files are mostly written with no quoting, so the quotes belong to the text.
                yield number, latest.split(delimiter)
            elif cells := _split(_PADDING.sub("", latest), delimiter, strict=True):
                yield number, cells
            else:
                yield line_error(name, number, 'text follows a closing quote; inside quotes, write a quote as ""')
