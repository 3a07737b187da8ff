"""Refusing American dates before 03/04/2024 has gone out as 3 April, where the input goes on to 03/14/2024."""

import logging
import pickle
import re
import time
from collections.abc import Iterator
from itertools import chain, islice
from tempfile import TemporaryFile

from isyarat.errors import IsyaratError
from isyarat.readers.rows import Row, Rows
from isyarat.readers.streams import with_pauses

log = logging.getLogger(__name__)

# How long rows are held for a pipe that stays open and has no more to give.
PATIENCE_S = 2.0

_PAGE = 1_000
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d:])", re.ASCII)
_MONTH_FIRST_HEADING = re.compile(r"[(\[] ?mm?\W?dd?\W?y", re.IGNORECASE)


def refuse_month_first(rows: Rows, *, live: bool) -> Rows:
    """The same rows. From the first date that reads both ways, they are held back until another shows the order."""
    order = _Order()
    for row in rows:
        order.note(row)
        if order.doubtful:
            break
        yield row
    else:
        return
    rest = with_pauses(rows, _PAGE) if live else rows
    yield from _held(chain([row], order.read_until_shown(rest)))
    if order.fault:
        raise order.fault
    yield from filter(None, rest)


class _Order:
    """What the dates have shown so far. One day above 12 settles it: any month-first date is then only a bad row."""

    def __init__(self) -> None:
        self.day_first = False
        self.month_first: Row | None = None
        self.doubtful: Row | None = None
        self.fault: IsyaratError | None = None

    def note(self, row: Row | IsyaratError) -> None:
        if self.day_first or isinstance(row, IsyaratError):
            return
        if (text := _written(row))[:4].isdigit() or not (found := _YEAR_LAST.search(text)):
            return
        first, second = int(found[1]), int(found[3])
        if first > 12 >= second:
            self.day_first = True
        elif second > 12 >= first:
            self.month_first = self.month_first or row
        elif 12 >= first != second and not self.doubtful:
            self.doubtful = row
            if any(map(_MONTH_FIRST_HEADING.search, row.header)):
                self.month_first = row

    def read_until_shown(self, rows: Iterator[Row | IsyaratError | None]) -> Rows:
        """None stands for a pause in the input."""
        assert self.doubtful
        deadline = time.monotonic() + PATIENCE_S
        try:
            for row in rows:
                if row:
                    self.note(row)
                    yield row
                    if self.day_first:
                        return
                elif time.monotonic() > deadline:
                    if not self.month_first:
                        guess = f"`{_written(self.doubtful)[:60]}` is read with the day first"
                        log.warning("%s", self.doubtful.error(f"{guess}; no date so far shows the order"))
                    break
        except IsyaratError as error:
            # It is raised in its turn, after the rows before it.
            self.fault = error
        if self.month_first:
            raise self.month_first.error(
                f"`{_written(self.month_first)[:60]}` puts the month first, so the other dates would be misread; "
                "write the day before the month, or the year first"
            )


def _written(row: Row) -> str:
    return row.values.get("date") or row.values.get("time", "")


def _held(rows: Rows) -> Rows:
    """All the rows are read before the first is given. They wait on disk, so that memory stays flat."""
    with TemporaryFile() as file:
        pages = 0
        while page := list(islice(rows, _PAGE)):
            pickle.dump(page, file)
            pages += 1
        file.seek(0)
        for _ in range(pages):
            yield from pickle.load(file)
