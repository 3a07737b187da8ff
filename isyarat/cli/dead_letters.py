"""`isyarat dead-letters [list | show ID | replay ID...]`."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from isyarat.cli.output import Printer, add_format
from isyarat.consumers.reading import fresh_events
from isyarat.errors import IsyaratError
from isyarat.events import TOPIC_TYPES, DeadLetter, UndecodableError, decode
from isyarat.infra.bus import Bus, wire
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime.logs import printable
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "show", "replay"), default="list")
    parser.add_argument("ids", nargs="*", metavar="ID", help="an id from the list, or its first few characters")
    parser.add_argument("--all", action="store_true", help="replay every one that can be decoded now")
    parser.add_argument("--mended", type=Path, metavar="FILE", help="replay this file's bytes in place of the record's")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> int:
    if (args.action == "show" or args.mended) and len(args.ids) != 1:
        raise IsyaratError("name exactly one dead letter; `isyarat dead-letters` lists them")
    if args.action == "replay" and bool(args.ids) == args.all:
        raise IsyaratError("name the dead letters to replay, or give --all")
    bus = open_bus(locate(settings))
    letters: list[DeadLetter] = list(fresh_events(bus.read("dead-letters")))
    letters = [_find(letters, start) for start in args.ids] or letters
    if args.action == "replay":
        return _replay(bus, letters, args.mended.read_bytes() if args.mended else None)
    if args.action == "show":
        _show(letters[0])
    elif letters or args.format != "table":
        Printer(args.format).write(letters)
    else:
        print("There are no dead letters.")
    return 0


def _find(letters: list[DeadLetter], start: str) -> DeadLetter:
    found = [letter for letter in letters if letter.id.startswith(start)]
    if len(found) != 1:
        raise IsyaratError(f"{len(found) or 'no'} dead letters have an id that starts with `{start}`")
    return found[0]


def _show(letter: DeadLetter) -> None:
    """The record's own bytes go to standard output alone, so that they can be saved, mended and replayed."""
    about = f"{letter.origin}/{letter.partition}@{letter.offset}, key {letter.record_key!r}: {letter.reason}"
    print(printable(about), file=sys.stderr)
    if sys.stdout.isatty():
        print(printable((letter.value or b"").decode(errors="backslashreplace"), keep_lines=True))
    else:
        sys.stdout.buffer.write(letter.value or b"")


def _replay(bus: Bus, letters: list[DeadLetter], mended: bytes | None) -> int:
    sent = 0
    with closing(bus.publisher()) as publisher:
        for letter in letters:
            value = letter.value if mended is None else mended
            try:
                if letter.origin not in TOPIC_TYPES:
                    raise UndecodableError(f"there is no topic `{letter.origin}`")
                _, key, _ = wire(decode(letter.origin, value))
            except UndecodableError as error:
                print(printable(f"{letter.id} still cannot be decoded: {error}"), file=sys.stderr)
                continue
            publisher.write(letter.origin, key or letter.record_key, value)
            sent += 1
        publisher.flush()
    print(f"Replayed {sent} of {len(letters)}.")
    return int(sent < len(letters))
