"""What release 0.1.0 stored, as frozen in `tests/releases/0.1.0`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from isyarat.infra.bus import Record
from isyarat.settings import load_settings

FROZEN = Path(__file__).parents[1] / "releases" / "0.1.0"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())
REDIS_KEYS = json.loads((FROZEN / "redis.json").read_text())


def installed(folder):
    """The settings of a copy of it all, since opening a file may migrate it."""
    return load_settings(shutil.copytree(FROZEN, folder / "released") / "isyarat.toml", {})


def records(topic):
    """Read with none of today's code."""
    with closing(sqlite3.connect(f"{(FROZEN / 'data' / 'bus.sqlite3').as_uri()}?immutable=1", uri=True)) as db:
        query = "SELECT topic, 0, position, at, key, value FROM records WHERE topic = ? ORDER BY position"
        return [Record(*row) for row in db.execute(query, (topic,))]


def lost(old, new, path="$"):
    """The places at which `new` lacks or has changed something of `old`. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for name in old for at in lost(old[name], new.get(name, "is missing"), f"{path}.{name}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for n, pair in enumerate(zip(old, new, strict=True)) for at in lost(*pair, f"{path}[{n}]")]
    return [] if old == new else [f"{path}: {old!r} is now {new!r}"[:200]]
