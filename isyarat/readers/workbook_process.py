"""A script that reads a workbook on standard input, and prints each row of its visible sheets as a line of JSON.

It runs apart, with a limit on its memory, because calamine loads a sheet whole. One cell in a far corner, or one long
text used in many cells, makes gigabytes of a tiny file, and Rust ends the process when it cannot have them.
"""

import io
import json
import resource
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from python_calamine import CalamineWorkbook, SheetVisibleEnum


def _text(cell: object) -> str:
    # A time is saved as a fraction of a day, which may fall just short of its second.
    if isinstance(cell, datetime):
        return str((cell + timedelta(seconds=0.5)).replace(microsecond=0))
    if isinstance(cell, time):
        return _text(datetime.combine(date.min, cell)).partition(" ")[2]
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def main(most_memory: int) -> None:
    # macOS refuses the limit, as does a system that has already set a lower one.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    for title in titles:
        for line, row in enumerate(book.get_sheet_by_name(title, load_merged_cells=False).iter_rows(), 1):
            if row.count("") < len(row):
                print(json.dumps([title if len(titles) > 1 else "", line, list(map(_text, row))]))


if __name__ == "__main__":
    main(int(sys.argv[1]))
