"""The one reader of users' tables: CSV, TSV, JSON Lines and xlsx, gzipped or not, from a file or standard input."""

import csv
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from isyarat.errors import IsyaratError

log = logging.getLogger(__name__)

MAX_LINE = 1_000_000
HEADER_LINES = 50

_TITLE_LINES = 3
_DELIMITERS = ",;\t|"
# A table of one column has no delimiter, so that a comma in a cell needs no quotes.
_NO_DELIMITER = "\x1f"
_TABLE_SUFFIXES = {".csv", ".tsv"}
_JSON_SUFFIXES = {".jsonl", ".ndjson"}
_JSON_OBJECT = re.compile(r"""\s*\{\s*(?:["'}]|\w+\s*:)""")
_JSON_DOCUMENT = re.compile(r"""\s*(?:[\[{]\s*$|\[\s*(?:[{\]]|"[^"]*"\s*(?:,|\]\s*$)))""")
_FENCE = re.compile(r"```\w*\s*")
_COMMENT = re.compile(r"\s*(?://|# )")
_PADDING = re.compile(r'(?<=") +(?=[,;|\r\n]|$)')

Columns = Mapping[str, Sequence[str]]
OnBadRow = Callable[[IsyaratError], None]


class Row(NamedTuple):
    """`values` has a stripped cell for each of our columns that the table has. `origin` names the file."""

    line: int
    values: dict[str, str]
    origin: str = ""

    def error(self, problem: object) -> IsyaratError:
        return _error(self.origin, self.line, problem)


def refuse(error: IsyaratError) -> None:
    raise error


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def is_live(path: Path) -> bool:
    """Whether reading may have to wait for a writer."""
    return not Path("/dev/stdin" if str(path) == "-" else path).is_file()


def can_reread(path: Path) -> bool:
    """Standard input cannot be read again even when it is a file, since all its readers share one position."""
    return str(path) != "-" and path.is_file()


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """A file, or standard input for `-`, unpacked if it is gzipped."""
    try:
        with open(0 if str(path) == "-" else path, "rb", buffering=1 << 16, closefd=str(path) != "-") as stream:
            assert isinstance(stream, io.BufferedReader)
            packed = stream.peek().startswith(b"\x1f\x8b")
            yield io.BufferedReader(gzip.GzipFile(fileobj=stream), 1 << 16) if packed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise IsyaratError(f"{name_of(path)}: the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise IsyaratError(f"{name_of(path)}: {error.strerror or error}") from error


def read_rows(path: Path, columns: Columns, required: Sequence[str]) -> Generator[Row, None, None]:
    """The rows under a table's header, without the empty ones.

    `columns` gives the spellings of each of our names, the likeliest first. Case, spaces and punctuation do not count.
    """
    with open_bytes(path) as stream:
        yield from parse_rows(stream, path, columns, required)


def parse_rows(
    stream: io.BufferedReader,
    path: Path,
    columns: Columns,
    required: Sequence[str],
    *,
    plain: str | None = None,
    on_bad_row: OnBadRow = refuse,
) -> Iterator[Row]:
    """As `read_rows`, from an open file. Text that is no table is read as one column, `plain`, if that is given."""
    name, start = name_of(path), stream.peek()
    layout = _Layout(columns, required, on_bad_row)
    if start.startswith(b"PK\x03\x04"):
        yield from _workbook_rows(stream, name, layout)
        return
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise IsyaratError(f"{name}: an .xls file, or a workbook with a password; save it as a plain .xlsx or as CSV")

    lines = _lines(stream, name)
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    else:
        return
    if _JSON_DOCUMENT.match(head[-1]):
        raise IsyaratError(f"{name}: JSON must have one object on each line; `jq -c '.[]'` turns a list into that")

    # A slow pipe must get its first answer before its second line, so look no further than what has come.
    waiting = start.count(b"\n") - len(head) if is_live(path) else HEADER_LINES
    head += islice(lines, max(0, min(waiting, HEADER_LINES)))
    suffixes = set(map(str.lower, path.suffixes))
    plain = None if suffixes & _TABLE_SUFFIXES else plain
    opening = next((line for line in head if line.strip() and not _COMMENT.match(line)), "")
    if _JSON_OBJECT.match(opening) or suffixes & _JSON_SUFFIXES:
        yield from _json_rows(chain(head, lines), name, layout)
    elif found := _find_header(head, layout, may_be_plain=bool(plain)):
        at, delimiter = found
        if plain and delimiter == _NO_DELIMITER and "".join(head[:at]).strip():
            log.warning("%s: line %d is read as the header, so the lines above it are left out", name, at + 1)
        records = _records(chain(head[at:], lines), at, delimiter, name, on_bad_row)
        yield from layout.rows(next(records, (0, []))[1], records, name)
    elif plain and not _looks_like_table(head):
        for number, line in enumerate(chain(head, lines), 1):
            if text := line.strip():
                yield Row(number, {plain: text}, name)
    else:
        raise layout.no_header(name, [_split(line, delimiter) for line in head for delimiter in _DELIMITERS])


def _error(origin: str, line: int, problem: object) -> IsyaratError:
    return IsyaratError(f"{origin}, line {line}: {problem}")


@lru_cache(maxsize=4_096)
def _fold(spelling: str) -> str:
    return re.sub(r"[\W_]+", "", spelling.casefold())


class _Layout:
    """The columns that a caller wants, and how they are found under any header."""

    def __init__(self, columns: Columns, required: Sequence[str], on_bad_row: OnBadRow) -> None:
        self._columns, self._required, self.on_bad_row = columns, required, on_bad_row

    def places(self, header: Sequence[str]) -> dict[str, int]:
        cells = {_fold(cell): place for place, cell in reversed(list(enumerate(header)))}
        return {
            name: place
            for name, spellings in self._columns.items()
            if (place := next((cells[key] for key in map(_fold, spellings) if key in cells), None)) is not None
        }

    def missing(self, header: Sequence[str]) -> list[str]:
        places = self.places(header)
        return [name for name in self._required if name not in places]

    def fit(self, cells: Sequence[str]) -> tuple[int, ...]:
        """Higher for a row that is likelier to be the header, and empty for one that cannot be."""
        if self.missing(cells) or not (places := self.places(cells)):
            return ()
        ranks = (list(map(_fold, self._columns[name])).index(_fold(cells[place])) for name, place in places.items())
        return len(places), -sum(ranks), len(cells)

    def describe(self, missing: Sequence[str]) -> str:
        if len(missing) > 1:
            return ", ".join(f"`{name}`" for name in missing[:6]) + (" and more" if len(missing) > 6 else "")
        return " or ".join(f"`{spelling}`" for spelling in self._columns[missing[0]][:3])

    def no_header(self, origin: str, rows: Sequence[Sequence[str]]) -> IsyaratError:
        nearest = max(rows, key=lambda cells: (len(self.places(cells)), len(cells) > 1), default=[])
        wanted = self.describe(self.missing(nearest) or list(self._columns))
        return IsyaratError(f"{origin}: no header names the column {wanted}; found: {', '.join(nearest)[:200]}")

    def rows(self, header: list[str], records: Iterable[tuple[int, list[str]]], origin: str) -> Iterator[Row]:
        if self.missing(header):
            raise self.no_header(origin, [header])
        places, width = self.places(header), len(header)
        folded = [_fold(cell) for cell in header]
        for place in places.values():
            if folded.count(folded[place]) > 1:
                raise IsyaratError(f"{origin}: two columns are named `{header[place].strip()}`; rename one")
        wanted = list(places.items())
        for line, cells in records:
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    problem = f"{len(cells)} cells under a header of {width}; a cell with a separator needs quotes"
                    self.on_bad_row(_error(origin, line, problem))
                    continue
                cells += [""] * (width - len(cells))
            values = {name: cells[place].strip() for name, place in wanted}
            # Files joined end to end repeat their header.
            if (any(values.values()) or "".join(cells).strip()) and cells != header and not _is_rule(cells):
                yield Row(line, values, origin)


def _is_rule(cells: list[str]) -> bool:
    """The line that Markdown draws under a header."""
    return len(cells) > 1 and "---" in cells[1] and not "".join(cells).strip("-: ")


def _lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape", newline="")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise _error(name, number, f"the line has over {MAX_LINE:,} characters")
        if not line.isascii() and re.search("[\udc80-\udcff]", line):
            raise _error(name, number, "not UTF-8 text; save the file as UTF-8 (in Excel: CSV UTF-8, or xlsx)")
        if "\0" in line:
            raise _error(name, number, "it holds a NUL byte, so the file is damaged or is not UTF-8 text")
        line = line.lstrip("\ufeff")
        # A table copied from a chat or a README brings its code fence along.
        yield "\n" if line.startswith("```") and _FENCE.fullmatch(line) else line


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def _find_header(head: list[str], layout: _Layout, *, may_be_plain: bool) -> tuple[int, str] | None:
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


def _records(
    lines: Iterator[str], before: int, delimiter: str, name: str, on_bad_row: OnBadRow
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its cells."""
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
                on_bad_row(_error(name, number, f"a cell has over {csv.field_size_limit():,} characters"))
            elif before + reader.line_num > number or "end of data" in str(error):
                # The lines that it swallowed are gone, so there is no going on.
                raise _error(name, number, "a quote opens here and is not closed") from error
            elif delimiter in ("\t", _NO_DELIMITER):
                # Such files are mostly written with no quoting, so the quotes belong to the text.
                yield number, latest.split(delimiter)
            elif (cells := _split(unpadded := _PADDING.sub("", latest), delimiter)) and _is_strict(unpadded, delimiter):
                yield number, cells
            else:
                on_bad_row(_error(name, number, 'text follows a closing quote; inside quotes, write a quote as ""'))


def _is_strict(line: str, delimiter: str) -> bool:
    try:
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _json_rows(lines: Iterable[str], name: str, layout: _Layout) -> Iterator[Row]:
    decode = msgspec.json.Decoder(dict[str, Any]).decode

    @lru_cache(maxsize=64)
    def match(keys: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        return {ours: keys[place] for ours, place in layout.places(keys).items()}, layout.missing(keys)

    for number, line in enumerate(lines, 1):
        if not line.strip() or _COMMENT.match(line):
            continue
        try:
            item = decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            layout.on_bad_row(_error(name, number, f"not a JSON object ({error})"))
            continue
        keys, missing = match(tuple(item))
        if missing:
            layout.on_bad_row(_error(name, number, f"the object has no {layout.describe(missing)}"))
        else:
            yield Row(number, {ours: _json_cell(item[theirs]) for ours, theirs in keys.items()}, name)


def _json_cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else msgspec.json.encode(value).decode()


def _workbook_rows(stream: io.BufferedReader, name: str, layout: _Layout) -> Iterator[Row]:
    """The rows of every sheet that has our header."""
    from isyarat.infra.workbooks import read_sheets

    passed_over: list[list[str]] = []
    found = False
    for origin, records in read_sheets(stream, name):
        head = list(islice(records, HEADER_LINES))
        fits = [layout.fit(cells) for _, cells in head]
        if not any(fits):
            passed_over += [cells for _, cells in head]
            continue
        found, at = True, fits.index(max(fits))
        header = head[at][1]
        # No separator can have strayed in a sheet, so a cell past the header is only someone's note.
        rest = ((line, cells[: len(header)]) for line, cells in chain(head[at + 1 :], records))
        yield from layout.rows(header, rest, origin)
    if passed_over and not found:
        raise layout.no_header(name, passed_over)
