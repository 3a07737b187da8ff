"""The arguments of the commands that read headline files, and the reading of them in batches."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import Headline
from isyarat.readers.headlines import read_headlines
from isyarat.readers.streams import is_live, name_of, with_pauses

log = logging.getLogger(__name__)


def add_files(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help=f"{kinds}; - or nothing for standard input")
    parser.add_argument("--skip-bad-rows", action="store_true", help="name each bad row and go on, instead of stopping")


def chosen_files(args: argparse.Namespace) -> list[Path]:
    """A misspelt name is found before any work is done."""
    for path in args.files:
        if str(path) != "-":
            path.stat()
    return list(args.files) or [Path("-")]


def read_batches(paths: Sequence[Path], size: int, *, skip_bad_rows: bool = False) -> Iterator[list[Headline]]:
    """Batches of `size`, or of whatever a pipe has given so far. The rows before a bad one come before its error."""
    headlines = read_all(paths, skip_bad_rows=skip_bad_rows)
    batch: list[Headline] = []
    try:
        for headline in with_pauses(headlines, size) if any(map(is_live, paths)) else headlines:
            if headline:
                batch.append(headline)
            if batch and (not headline or len(batch) == size):
                yield batch
                batch = []
    except IsyaratError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def read_all(paths: Sequence[Path], *, skip_bad_rows: bool) -> Iterator[Headline]:
    on_bad_row = (lambda error: log.warning("skipped %s", error)) if skip_bad_rows else None
    for path in paths:
        headline = None
        for headline in read_headlines(path, on_bad_row):
            yield headline
        if headline is None:
            log.warning("%s holds no headlines", name_of(path))
