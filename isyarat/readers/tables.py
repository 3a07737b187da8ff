"""The one reader of users' tables: CSV, TSV, JSON Lines and xlsx, told apart by their content."""

import io
import re
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from isyarat.errors import IsyaratError
from isyarat.readers.delimited import delimited_rows
from isyarat.readers.rows import Columns, Layout, Row, Rows, line_error
from isyarat.readers.streams import is_live, name_of, open_bytes, read_lines

HEADER_LINES = 50

_TABLE_SUFFIXES = {".csv", ".tsv"}
_JSON_SUFFIXES = {".jsonl", ".ndjson"}
_JSON_OBJECT = re.compile(r"""\s*\{\s*(?:["'}]|\w+\s*:)""")
_JSON_DOCUMENT = re.compile(r"""\s*(?:[\[{]\s*$|\[\s*(?:[{\]]|"[^"]*"\s*(?:,|\]\s*$)))""")
_COMMENT = re.compile(r"\s*(?://|# )")


def read_rows(
    path: Path, columns: Columns, required: Sequence[str], *, plain: str | None = None
) -> Generator[Row, None, None]:
    """The rows under a table's header, without the empty ones. The first bad row is raised.

    Text that is no table is read as one column, `plain`, if that is given.
    """
    with open_bytes(path) as stream:
        for row in parse_rows(stream, path, Layout(columns, required), plain):
            if isinstance(row, IsyaratError):
                raise row
            yield row


def parse_rows(stream: io.BufferedReader, path: Path, layout: Layout, plain: str | None) -> Rows:
    name, start = name_of(path), stream.peek()
    if start.startswith(b"PK\x03\x04"):
        return _workbook_rows(stream, name, layout)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise IsyaratError(f"{name}: an .xls file, or a workbook with a password; save it as a plain .xlsx or as CSV")

    lines = read_lines(stream, name)
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    else:
        return iter(())
    if _JSON_DOCUMENT.match(head[-1]):
        raise IsyaratError(f"{name}: JSON must have one object on each line; `jq -c '.[]'` turns a list into that")

    # A slow pipe must get its first answer before its second line, so look no further than what has come.
    waiting = start.count(b"\n") - len(head) if is_live(path) else HEADER_LINES
    head += islice(lines, max(0, min(waiting, HEADER_LINES)))
    suffixes = set(map(str.lower, path.suffixes))
    opening = next((line for line in head if line.strip() and not _COMMENT.match(line)), "")
    if _JSON_OBJECT.match(opening) or suffixes & _JSON_SUFFIXES:
        return _json_rows(chain(head, lines), name, layout)
    return delimited_rows(head, lines, name, layout, None if suffixes & _TABLE_SUFFIXES else plain)


def _json_rows(lines: Iterable[str], name: str, layout: Layout) -> Rows:
    decode = msgspec.json.Decoder(dict[str, Any]).decode

    @lru_cache(maxsize=64)
    def match(header: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        return {ours: header[place] for ours, place in layout.places(header).items()}, layout.missing(header)

    for number, line in enumerate(lines, 1):
        if not line.strip() or _COMMENT.match(line):
            continue
        try:
            item = decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            yield line_error(name, number, f"not a JSON object ({error})")
            continue
        keys, missing = match(header := tuple(item))
        if missing:
            yield line_error(name, number, f"the object has no {layout.describe(missing)}")
        else:
            yield Row(number, {ours: _json_cell(item[theirs]) for ours, theirs in keys.items()}, name, header)


def _json_cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else msgspec.json.encode(value).decode()


def _workbook_rows(stream: io.BufferedReader, name: str, layout: Layout) -> Rows:
    """The rows of every sheet that has our header."""
    from isyarat.readers.workbooks import read_sheets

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
