"""Sending files of headlines or landmarks, at full speed or at the pace at which they happened."""

import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.events import Headline
from isyarat.identity import headline_id
from isyarat.infra.bus import Publisher
from isyarat.infra.bus.sender import Sender
from isyarat.readers.tables import read_rows


class Pacer:
    """Lets a recording's time pass at `speed` times the real rate, from its first moment. None never waits."""

    def __init__(self, speed: float | None) -> None:
        self._speed = speed
        self._start: tuple[float, float] | None = None

    def until(self, moment_s: float) -> float:
        """The seconds to wait for this moment."""
        if self._speed is None:
            return 0
        first_s, started = self._start = self._start or (moment_s, time.monotonic())
        return max(0, started + (moment_s - first_s) / self._speed - time.monotonic())


def replay_headlines(
    batches: Iterable[list[Headline]], publisher: Publisher, *, speed: float | None = None, as_new: bool = False
) -> Iterator[int]:
    """Yields the size of each lot once the broker holds it. `as_new` dates each headline at its sending."""
    pace = Pacer(speed)
    sender = Sender(lambda: publisher, threading.Event(), "sending", "headlines are waiting, and none is dropped")

    def send(lot: list[Headline]) -> int:
        now = datetime.now(UTC)
        dated = (replace(one, published_at=now) if as_new else replace(one, backlog=True) for one in lot)
        sender.send_surely([replace(one, id=headline_id(one, now)) for one in dated])
        return len(lot)

    for batch in batches:
        due: list[Headline] = []
        for headline in batch:
            if speed and headline.published_at and pace.until(moment_s := headline.published_at.timestamp()):
                yield send(due)
                due = []
                time.sleep(pace.until(moment_s))
            due.append(headline)
        yield send(due)


def holds_landmarks(path: Path) -> bool:
    """Standard input and pipes cannot be read twice, and are taken for headlines."""
    if str(path) == "-" or not path.is_file():
        return False
    try:
        with closing(read_rows(path, {"x0": ["x0"], "y0": ["y0"]}, ["x0", "y0"])) as rows:
            return next(rows, None) is not None
    except IsyaratError:
        return False


def camera_name(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", path.name.partition(".")[0]).strip("_-")[:64] or "replay"


def replay_landmarks(path: Path, camera: str, publisher: Publisher, *, speed: float | None = None) -> int:
    """Returns the number of frames, once the broker holds them."""
    from isyarat.hands import Packer
    from isyarat.readers.landmarks import read_sequence

    pace, packer = Pacer(speed), Packer(camera, datetime.now(UTC))
    frames = 0
    try:
        for frame in read_sequence(path):
            if wait_s := pace.until(frame.t_ms / 1000):
                time.sleep(wait_s)
            for record in packer.add(frame):
                publisher.send(record)
            frames += 1
    finally:
        # Even after a bad row or Ctrl-C, the word in progress is closed.
        if frames:
            publisher.send(packer.close())
            publisher.flush()
    return frames
