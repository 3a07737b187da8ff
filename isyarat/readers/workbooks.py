"""The sheets of an xlsx, xls or ods workbook, as rows of text."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any
from zipfile import BadZipFile, ZipFile

from isyarat.errors import IsyaratError

MAX_UNPACKED = 250_000_000
MAX_MEMORY = 1_000_000_000
# How a zip file starts, and how an xls file does.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_TOO_LARGE = (
    f"a workbook may unpack to {MAX_UNPACKED // 10**6} MB and take {MAX_MEMORY // 10**9} GB of memory; "
    "delete any cells far from its table, or save it as CSV"
)
_DAMAGED = "not a workbook, or one that is damaged or has a password; save it again as plain xlsx or as CSV"


def read_sheets(stream: io.BufferedReader, name: str) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Each visible sheet: a name for it in messages, and its rows that are not empty, with their numbers."""
    for title, rows in groupby(_rows(stream, name), itemgetter(0)):
        yield f"{name}, sheet {title}" if title else name, ((line, cells) for _, line, cells in rows)


def _rows(stream: io.BufferedReader, name: str) -> Iterator[Any]:
    book = stream.read(MAX_UNPACKED + 1)
    size = len(book)
    # An xls file is no zip, and calamine is the judge of a damaged one.
    with suppress(BadZipFile, NotImplementedError, ValueError):
        size = max(size, sum(part.file_size for part in ZipFile(io.BytesIO(book)).infolist()))
    if size > MAX_UNPACKED:
        raise IsyaratError(f"{name}: {_TOO_LARGE}")
    command = [sys.executable, "-P", str(Path(__file__).with_name("workbook_process.py")), str(MAX_MEMORY)]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdin and process.stdout and process.stderr
        with process.stdin:
            process.stdin.write(book)
        yield from (json.loads(line) for line in process.stdout if line.endswith(b"\n"))
        complaint = process.stderr.read()
    if process.returncode:
        too_large = re.search(rb"memory allocation|MemoryError|limit exceeded", complaint)
        raise IsyaratError(f"{name}: {_TOO_LARGE if too_large else _DAMAGED}")
