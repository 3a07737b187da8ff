"""Records that no stage can decode, of every kind, each with words that its reason must hold."""

import base64
import json
import math
import struct


def _landmarks(**changes):
    fields = {"type": "frames", "camera": "poison", "started_at": "2027-01-02T00:00:00Z", "width": 640, "height": 480}
    return json.dumps(fields | {"frames": [[0, None]]} | changes).encode()


def _hand(value):
    return [[0, base64.b64encode(struct.pack("<63f", *[0.5] * 62, value)).decode()]]


ANYWHERE = [
    (None, "null"),
    (b"", "empty"),
    (b"not json", "malformed"),
    (b"\xff\xfe\x00", "malformed"),
    (b'{"title": "cut sho', "truncated"),
    (b"null", "got `null`"),
    (b"[1, 2]", "got `array`"),
    (b"{}", "missing required field"),
    (b'{"x":' + b"[" * 100_000, "recursion"),
]
POISON = {
    "headlines": [
        *ANYWHERE,
        (b'{"title": 7}', "$.title"),
        (b'{"title": NaN}', "malformed"),
        (b'{"title": "  "}', "`title` is empty"),
        (b'{"title": "\xff"}', "UTF-8"),
        (b'{"title": "\\ud800"}', ""),
        (b'{"title": "a", "v": 2}', "$.v"),
        (b'{"title": "a", "published_at": "kemarin"}', "$.published_at"),
        (b'{"title": "a", "published_at": "2027-01-02T10:00:00"}', "timezone"),
        (b'{"title": "a", "published_at": "0001-01-01T00:00:00+07:00"}', "between 1970"),
        (json.dumps({"title": "a" * 1_001}).encode(), "<= 1000"),
        (b"x" * 990_000, "bytes are kept"),
    ],
    "sentiment": [*ANYWHERE, (b'{"title": "no verdict"}', "missing required field")],
    "landmarks": [
        *ANYWHERE,
        (_landmarks(frames=_hand(math.nan)), "NaN"),
        (_landmarks(frames=_hand(-math.inf)), "NaN"),
        (_landmarks(frames=_hand(1e30)), "NaN"),
        (_landmarks(frames=[[0, "AAAA"]]), "$.frames[0][1]"),
        (_landmarks(frames=[[-1, None]]), "$.frames[0][0]"),
        (_landmarks(frames=[[0, None]] * 65), "<= 64"),
        (_landmarks(width=0), "$.width"),
        (_landmarks(camera="../etc"), "$.camera"),
        (_landmarks(camera="another"), "key must be `another`"),
        (_landmarks(type="dance"), "$.type"),
    ],
}
