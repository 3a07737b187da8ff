"""Records for the benchmarks, made ahead of time."""

import random
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count, islice

import msgspec

from isyarat.events import Headline, Landmarks, encode
from isyarat.hands import Packer, unpack
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.sign.words import read_words

Pair = tuple[bytes, bytes]

_PLACEHOLDER = "CAMERA"


def headlines(titles: Sequence[str], first: int = 0) -> list[Pair]:
    """Undated, so that all of them are fresh news to the votes. The last part of a URL is the headline's number."""
    numbered = enumerate(titles, first)
    return [(b"%d" % n, encode(Headline(title=title, url=f"https://news.example/{n}"))) for n, title in numbered]


def signing(seconds: float, seed: int) -> list[Landmarks]:
    """One camera that spells common words without a rest, at 30 frames a second."""
    rng, words = random.Random(seed), [word for word in islice(read_words(), 3_000) if len(word) > 2]
    packer = Packer(_PLACEHOLDER, datetime.now(UTC))
    records: list[Landmarks] = []
    t_ms = 0
    for number in count():
        for frame in sample_signing(" ".join(rng.sample(words, 4)), seed=seed * 1_000 + number, start_ms=t_ms + 33):
            records += packer.add(frame)
            if (t_ms := frame.t_ms) >= seconds * 1_000:
                return [record for record in records if record.frames]
    raise AssertionError


def one_json_a_frame(record: Landmarks) -> Iterator[bytes]:
    for frame in unpack(record):
        points = None if frame.points is None else frame.points.astype(float).round(5).tolist()
        yield msgspec.json.encode({"t_ms": frame.t_ms, "width": frame.width, "height": frame.height, "points": points})


class Cameras:
    """Many cameras, which share some scripts and are spread evenly over each 100 ms."""

    def __init__(self, cameras: int, seconds: float, scripts: int = 20) -> None:
        self._scripts = [signing(seconds, seed) for seed in range(min(scripts, cameras))]
        self._cameras = cameras
        self.frames = sum(len(record.frames) for n in range(cameras) for record in self.script(n))

    def script(self, camera: int) -> list[Landmarks]:
        return self._scripts[camera % len(self._scripts)]

    def schedule(self, *, packed: bool = True) -> list[tuple[float, int, int, bytes]]:
        """For each record in order of time: its second, its camera, its last `t_ms`, and its bytes before naming."""
        values = [
            [
                (record.frames[-1].t_ms, value)
                for record in script
                for value in ([encode(record)] if packed else one_json_a_frame(record))
            ]
            for script in self._scripts
        ]
        timed = [
            (t_ms / 1_000 + 0.1 * camera / self._cameras, camera, t_ms, value)
            for camera in range(self._cameras)
            for t_ms, value in values[camera % len(values)]
        ]
        return sorted(timed, key=lambda one: one[0])


def named(camera: int, value: bytes, stem: bytes = b"c") -> Pair:
    name = b"%s%d" % (stem, camera)
    return name, value.replace(_PLACEHOLDER.encode(), name, 1)
