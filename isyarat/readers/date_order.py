"""Refusing American dates before 03/04/2024 has gone out as 3 April, where the input goes on to 03/14/2024."""

import logging
import re

from isyarat.errors import IsyaratError
from isyarat.readers.date_columns import day_cell
from isyarat.readers.dates import NUMERIC_DAY
from isyarat.readers.rows import Row, Rows

log = logging.getLogger(__name__)

_DAY_FIRST_HEADING = re.compile(r"[(\[].*\bdd?\W?mm?\W?y", re.IGNORECASE)
_MONTH_FIRST_HEADING = re.compile(r"[(\[].*\bmm?\W?dd?\W?y", re.IGNORECASE)


def refuse_month_first(rows: Rows, *, live: bool) -> Rows:
    """The same rows. From the first date that reads both ways, they are held back until another shows the order.

    One day above 12 settles it: any month-first date is then only a bad row.
    """
    held: list[Row | IsyaratError] = []
    doubt = month_first = fault = None
    try:
        for row in rows:
            if isinstance(row, Row) and (found := _year_last(row)):
                text, heading, first, second = found
                if first > 12 >= second or _DAY_FIRST_HEADING.search(heading):
                    held.append(row)
                    doubt = None
                    break
                if not month_first and (second > 12 or _MONTH_FIRST_HEADING.search(heading)):
                    month_first = row.error(f"`{text:.60}` puts the month first")
                if not doubt and first != second and max(first, second) <= 12:
                    doubt = row.error(f"`{text:.60}` reads both ways")
                    if live:
                        log.info("%s, so rows wait until a date shows the order or the input ends", doubt)
            if doubt:
                held.append(row)
            else:
                yield row
    except IsyaratError as error:
        # It is raised in its turn, after the rows before it.
        fault = error
    if doubt and month_first:
        raise IsyaratError(
            f"{month_first}, so the other dates would be misread; write the day before the month, or the year first"
        )
    if doubt:
        log.warning("%s, and no date shows the order; the day is taken to be first", doubt)
    yield from held
    if fault:
        raise fault
    yield from rows


def _year_last(row: Row) -> tuple[str, str, int, int] | None:
    """The cell, its heading, and the two numbers before the year, if the row's date is written so."""
    column, text = day_cell(row)
    if not text:
        column, text = "time", row.values.get("time", "")
    if text[:4].isdigit() or not (found := NUMERIC_DAY.search(text)) or len(found[1]) == 4:
        return None
    return text, row.headings.get(column, ""), int(found[1]), int(found[3])
