"""How fast headline files are read, beside the usual way in Python, and whether memory grows with them.

python -m benchmarks.files [ROWS]
"""

import csv
import json
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
from dateutil import parser

from isyarat.readers.headlines import read_headlines


def write(path: Path, count: int) -> None:
    """Every title and every time differs, so no cache helps."""
    start = datetime(2024, 1, 1, tzinfo=UTC)
    rows = (
        (
            f"Laba Emiten Nomor {n} Naik, Sahamnya Ikut Menguat Pagi Ini",
            f"{start + timedelta(minutes=n):%d/%m/%Y %H:%M}",
        )
        for n in range(count)
    )
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(["title", "date"])
        for row in rows:
            sheet.append(row)
        book.save(path)
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            file.write("title,date\r\n")
            csv.writer(file).writerows(rows)
        else:
            file.writelines(json.dumps({"title": title, "date": date}) + "\n" for title, date in rows)


def ours(path: Path) -> int:
    return sum(1 for _ in read_headlines(path))


def usual(path: Path) -> int:
    """csv, json or openpyxl, and dateutil for the dates."""
    with path.open(newline="") as file:
        if path.suffix == ".xlsx":
            sheet = openpyxl.load_workbook(path, read_only=True).worksheets[0]
            dates = (row[1] for row in sheet.iter_rows(min_row=2, values_only=True))
        else:
            dates = (row["date"] for row in (csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)))
        return sum(1 for date in dates if parser.parse(date, dayfirst=True))


def usages() -> list[resource.struct_rusage]:
    """A workbook is read by a child process, which counts too."""
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def cpu_seconds() -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in usages())


def measure(reader: str, path: Path) -> str:
    started = cpu_seconds()
    count = {"ours": ours, "usual": usual}[reader](path)
    each = (cpu_seconds() - started) / count * 1e6
    megabytes = sum(usage.ru_maxrss for usage in usages()) / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{path.suffix:7}{count:>10,} rows  {reader:6}{each:6.1f} µs a row  peak {megabytes:.0f} MB"


def main(most: int) -> None:
    # A process for each step, so that each peak is its own.
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        for suffix in (".csv", ".jsonl", ".xlsx"):
            path = Path(folder) / f"headlines{suffix}"
            for count, readers in ((10_000, ("usual", "ours")), (most, ("ours",))):
                fresh.submit(write, path, count).result()
                for reader in readers:
                    print(fresh.submit(measure, reader, path).result(), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
