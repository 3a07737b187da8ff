"""The one reader of users' tables: CSV, TSV, JSON and workbooks, told apart by their content."""

import io
import re
from collections.abc import Generator, Sequence
from itertools import chain, islice
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.readers import json_rows, workbooks
from isyarat.readers.delimited import delimited_rows
from isyarat.readers.rows import Columns, Layout, Row, Rows
from isyarat.readers.streams import is_live, name_of, open_bytes, read_lines

HEADER_LINES = 50

_TABLE_SUFFIXES = {".csv", ".tsv"}
_JSON_SUFFIXES = {".jsonl", ".ndjson"}
_JSON_OBJECT = re.compile(r"""\s*\{\s*(?:["'}]|\w+\s*:)""")
_JSON_DOCUMENT = re.compile(rb"""(?:\xef\xbb\xbf)?\s*(?:[\[{] *[\r\n]|\[\s*(?:[{\]]|"[^"]*"\s*(?:,|\]\s*$)))""")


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
    name, start, suffixes = name_of(path), stream.peek(), set(map(str.lower, path.suffixes))
    if start.startswith(workbooks.SIGNATURES):
        return _workbook_rows(stream, name, layout)
    if _JSON_DOCUMENT.match(start) or (".json" in suffixes and b"\n" not in start.strip()):
        return json_rows.document_rows(stream, name, layout)

    lines = read_lines(stream, name)
    number, first = next(((number, line) for number, line in enumerate(lines, 1) if line.strip()), (0, ""))
    if not first:
        return iter(())
    # A slow pipe must get its first answer before its second line, so look no further than what has come.
    waiting = start.count(b"\n") - number if is_live(path) else HEADER_LINES
    head = [first, *islice(lines, max(0, min(waiting, HEADER_LINES)))]
    opening = next((line for line in head if line.strip() and not json_rows.COMMENT.match(line)), "")
    if _JSON_OBJECT.match(opening) or suffixes & _JSON_SUFFIXES:
        return json_rows.line_rows(chain(head, lines), number, name, layout)
    return delimited_rows(head, lines, number, name, layout, None if suffixes & _TABLE_SUFFIXES else plain)


def _workbook_rows(stream: io.BufferedReader, name: str, layout: Layout) -> Rows:
    """The rows of every sheet that has our header."""
    passed_over: list[list[str]] = []
    found = False
    for origin, records in workbooks.read_sheets(stream, name):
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
