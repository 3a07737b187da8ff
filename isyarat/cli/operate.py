"""Looking after a running system: `link`, `tail` and `dead-letters`."""

import math
import re
import sys
import time
from contextlib import ExitStack, closing
from itertools import islice
from typing import Annotated, Literal

from cyclopts import Parameter

from isyarat.cli.options import Count, File, Format, Seconds
from isyarat.cli.output import Printer
from isyarat.consumers.reading import fresh_events, keep_polling
from isyarat.consumers.web.auth.tokens import CAMERA_ROLES, Grant, Role, Tokens, links
from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE, TOPIC_TYPES, DeadLetter, UndecodableError, decode
from isyarat.infra.bus import Bus, wire
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime.logs import printable
from isyarat.infra.runtime.role import stop_on_signals
from isyarat.settings import Settings


def link(role: Role | None = None, name: str | None = None, /, *, token: bool = False, settings: Settings) -> None:
    """
    Args:
        role: Default: print the links that `up` prints
        name: The camera of a kiosk or display; for other roles, the holder
        token: Print only the token, for `Authorization: Bearer`
    """
    if not role:
        if token:
            raise IsyaratError("--token needs a role, as in: isyarat link reader --token")
        for label, address in links(settings).items():
            print(f"{label}: {address}")
        return
    if role in CAMERA_ROLES and not name:
        raise IsyaratError(f"name its camera, as in: isyarat link {role} counter-1")
    grant = Grant(role, name) if name else Grant(role)
    if not re.match(CAMERA_NAME, grant.name):
        raise IsyaratError(f"a name has no spaces: {NAME_RULE}")
    tokens = Tokens(settings)
    print(tokens.issue(grant) if token else tokens.link(grant))


def tail(
    name: Annotated[str, Parameter(name="TOPIC", help=", ".join(TOPIC_TYPES))],
    /,
    *,
    from_start: bool = False,
    no_follow: bool = False,
    count: Annotated[Count | None, Parameter(alias="-n")] = None,
    seconds: Seconds | None = None,
    form: Format = None,
    settings: Settings,
) -> None:
    """
    Args:
        from_start: Begin with what the topic already holds
        no_follow: Print what the topic holds now, then exit
        count: Exit after N events
        seconds: Exit after N seconds
    """
    topic = name if name in TOPIC_TYPES else name.removeprefix(settings.kafka.prefix)
    if topic not in TOPIC_TYPES:
        raise IsyaratError(f"there is no topic `{name}`; choose from {', '.join(TOPIC_TYPES)}")
    bus, printer = open_bus(locate(settings)), Printer(form)
    with ExitStack() as cleanup:
        if no_follow:
            records = bus.read(topic)
        else:
            subscription = bus.subscribe([topic], start="earliest" if from_start else "latest")
            cleanup.enter_context(closing(subscription))
            stop, deadline = stop_on_signals(), time.monotonic() + (seconds or math.inf)
            records = keep_polling(subscription, lambda: stop.is_set() or time.monotonic() >= deadline)
        for event in islice(fresh_events(records), count):
            printer.write([event])


def dead_letters(
    action: Literal["list", "show", "replay"] = "list",
    /,
    *ids: str,
    every: Annotated[bool, Parameter(name="--all")] = False,
    mended: File | None = None,
    form: Format = None,
    settings: Settings,
) -> int:
    """
    Args:
        ids: An id from the list, or its first few characters
        every: Replay every one that can be decoded now
        mended: Replay this file's bytes in place of the record's
    """
    if (action == "show" or mended) and len(ids) != 1:
        raise IsyaratError("name exactly one dead letter; `isyarat dead-letters` lists them")
    if action == "replay" and bool(ids) == every:
        raise IsyaratError("name the dead letters to replay, or give --all")
    bus = open_bus(locate(settings))
    letters: list[DeadLetter] = list(fresh_events(bus.read("dead-letters")))
    letters = [_find(letters, start) for start in ids] or letters
    if action == "replay":
        return _replay(bus, letters, mended.read_bytes() if mended else None)
    printer = Printer(form)
    if action == "show":
        _show(letters[0])
    elif letters or printer.form != "table":
        printer.write(letters)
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
