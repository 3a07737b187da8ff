"""Rows from JSON Lines, and from a JSON document that lists objects."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from isyarat.errors import IsyaratError
from isyarat.readers.rows import Layout, Row, Rows, line_error

MAX_DOCUMENT = 100_000_000
COMMENT = re.compile(r"\s*(?://|# )")


def line_rows(lines: Iterable[str], start: int, name: str, layout: Layout) -> Rows:
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    for number, line in enumerate(lines, start):
        if not line.strip() or COMMENT.match(line):
            continue
        try:
            item = decode(line)
            # A service's whole answer may be one line.
            inside = list(_listed(item, layout)) if _match(layout, tuple(item))[1] else []
        except (msgspec.DecodeError, RecursionError) as error:
            yield line_error(name, number, f"not a JSON object ({error})")
            continue
        for one in inside or [item]:
            yield _row(one, Row(number, {}, name), layout)


def document_rows(stream: io.BufferedReader, name: str, layout: Layout) -> Rows:
    body = stream.read(MAX_DOCUMENT + 1)
    if len(body) > MAX_DOCUMENT:
        raise IsyaratError(f"{name}: a JSON document may have {MAX_DOCUMENT // 10**6} MB; for more, use JSON Lines")
    try:
        documents = msgspec.json.Decoder().decode_lines(body.removeprefix(codecs.BOM_UTF8))
        items = [
            item for one in documents for item in (one if isinstance(one, list) else [*_listed(one, layout)] or [one])
        ]
    except (ValueError, RecursionError) as error:
        raise IsyaratError(f"{name}: not valid JSON in UTF-8 ({error})") from error
    for number, item in enumerate(items, 1):
        yield _row(item, Row(number, {}, name, counted_in="item"), layout)


def _listed(wrapper: object, layout: Layout) -> Iterator[object]:
    """The items of each list in an object, such as `{"total": 2, "data": [...]}`, that has our columns."""
    for value in wrapper.values() if isinstance(wrapper, dict) else ():
        if not isinstance(value, list):
            yield from _listed(value, layout)
        elif any(isinstance(item, dict) and not _match(layout, tuple(item))[1] for item in value):
            yield from value


@lru_cache(maxsize=64)
def _match(layout: Layout, header: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    return {ours: header[place] for ours, place in layout.places(header).items()}, layout.missing(header)


def _row(item: object, row: Row, layout: Layout) -> Row | IsyaratError:
    if not isinstance(item, dict):
        return row.error("not a JSON object")
    row.header = tuple(item)
    row.headings, missing = _match(layout, row.header)
    if missing:
        return row.error(f"the object has no {layout.describe(missing)}")
    row.values = {ours: _cell(item[theirs]) for ours, theirs in row.headings.items()}
    return row


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else msgspec.json.encode(value).decode()
