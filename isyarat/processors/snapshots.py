"""A partition's state in its compacted topic.

A snapshot is the whole state after a known record, cut into chunks. Its keys name that position, so a stale writer
never overwrites a newer snapshot; and one is deleted only after a newer one is safe, so the newest always stands.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from isyarat.errors import IsyaratError
from isyarat.infra.bus import Record
from isyarat.processors.stage import S

FORMAT = 1
CHUNK_BYTES = 512 << 10


class Position(NamedTuple):
    """How far into its input a state has come: the latest broker time seen, and the next offset to apply.

    Time comes first so that positions still rise when an input topic is made anew, and its offsets start over.
    """

    clock: int = 0
    offset: int = 0


class _Name(NamedTuple):
    position: Position
    checksum: str
    chunks: int


def write(state: msgspec.Struct, position: Position) -> dict[bytes, bytes]:
    """The records of one snapshot, by key."""
    data = zlib.compress(msgspec.msgpack.encode(state), 1)
    chunks = [data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES)]
    stem = f"{FORMAT}/{position.clock}/{position.offset}/{zlib.crc32(data):08x}/{len(chunks)}"
    return {f"{stem}/{index}".encode(): chunk for index, chunk in enumerate(chunks)}


def read(records: Iterable[Record], state_type: type[S]) -> tuple[S, Position, set[bytes]]:
    """The newest whole snapshot, or an empty state; and the keys that stand in the topic, to delete in their turn."""
    live: dict[bytes, bytes] = {}
    for record in records:
        if record.key and record.value is not None:
            live[record.key] = record.value
        elif record.key:
            live.pop(record.key, None)
    found: defaultdict[_Name, dict[int, bytes]] = defaultdict(dict)
    for key, chunk in live.items():
        name, index = _parse(key)
        found[name][index] = chunk
    whole = [name for name, chunks in found.items() if len(chunks) == name.chunks]
    if not whole:
        return state_type(), Position(), set(live)
    newest = max(whole)
    try:
        data = zlib.decompress(b"".join(chunk for _, chunk in sorted(found[newest].items())))
        return msgspec.msgpack.decode(data, type=state_type), newest.position, set(live)
    except (zlib.error, msgspec.DecodeError) as error:
        raise IsyaratError(f"the saved {state_type.__name__} cannot be read: {error}") from error


def older(keys: Iterable[bytes], position: Position) -> set[bytes]:
    return {key for key in keys if _parse(key)[0].position < position}


def _parse(key: bytes) -> tuple[_Name, int]:
    match key.decode(errors="replace").split("/"):
        case [version, clock, offset, checksum, chunks, index] if version == str(FORMAT):
            return _Name(Position(int(clock), int(offset)), checksum, int(chunks)), int(index)
    raise IsyaratError(f"a state topic holds the key {key[:80]!r}, from a newer Isyarat or from another program")
