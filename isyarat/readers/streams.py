"""A file or standard input, gzipped or not, as bytes and as lines."""

import gzip
import io
import queue
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from isyarat.errors import IsyaratError
from isyarat.readers.rows import line_error

T = TypeVar("T")

MAX_LINE = 1_000_000

_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
_FENCE = re.compile(r"```\w*\s*")


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def is_live(path: Path) -> bool:
    """Whether reading may have to wait for a writer."""
    return not Path("/dev/stdin" if str(path) == "-" else path).is_file()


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


def read_lines(stream: io.BufferedReader, name: str) -> Iterator[str]:
    # A strict decoder would fail a whole block ahead, and could not name the line.
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape", newline="")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise line_error(name, number, f"the line has over {MAX_LINE:,} characters")
        if not line.isascii() and _NOT_UTF_8.search(line):
            raise line_error(name, number, "not UTF-8 text; save the file as UTF-8 (in Excel: CSV UTF-8, or xlsx)")
        if "\0" in line:
            raise line_error(name, number, "it holds a NUL byte, so the file is damaged or is not UTF-8 text")
        # Files joined end to end each bring a byte-order mark, and a table copied from a chat brings its code fence.
        line = line.lstrip("\ufeff")
        yield "\n" if line.startswith("```") and _FENCE.fullmatch(line) else line


def with_pauses(items: Iterator[T], ahead: int) -> Iterator[T | None]:
    """The same items, read by a thread. None comes as soon as the next one is slow, and twice a second after that."""
    # In a tuple, an item cannot be taken for an error or for the end.
    ready: queue.Queue[tuple[T] | Exception | None] = queue.Queue(ahead)

    def read() -> None:
        try:
            for item in items:
                ready.put((item,))
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=read, name="read", daemon=True).start()
    paused = False
    while True:
        try:
            got = ready.get(timeout=0.5 if paused else 0.002)
        except queue.Empty:
            paused = True
            yield None
            continue
        if got is None:
            return
        if isinstance(got, Exception):
            raise got
        paused = False
        yield got[0]
