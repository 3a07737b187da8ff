"""The sheets of an xlsx workbook, as rows of text."""

from collections.abc import Iterator
from typing import IO

import openpyxl


def read_sheets(stream: IO[bytes], name: str) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
        rows = enumerate(sheet.iter_rows(values_only=True), 1)
        yield name, ((line, ["" if cell is None else str(cell) for cell in cells]) for line, cells in rows)
