"""One type for a hand frame, wherever it came from, and its packing into `landmarks` records."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.events import MAX_FRAMES, Frame, Landmarks, derive_id, to_ms

RECORD_MS = 100
HEARTBEAT_MS = 1_000
# Empty frames keep flowing this long after a hand has gone, so that its word is closed on time.
LINGER_MS = 1_500
# A browser whose link is back within this time goes on with its word.
RECONNECT_MS = 2_000


class HandFrame(NamedTuple):
    """`points` is MediaPipe's 21 by 3, or None for no hand. x times `width` and y times `height` are pixels."""

    t_ms: int
    points: NDArray[np.float32] | None
    width: float
    height: float


def pause(after: HandFrame, length_ms: int = 2_000) -> list[HandFrame]:
    """Frames with no hand, to go between two clips. At its default length a pause ends a word."""
    return [after._replace(t_ms=after.t_ms + ms, points=None) for ms in range(RECORD_MS, length_ms + 1, RECORD_MS)]


class Packer:
    """Gathers one camera's frames into records of about 100 ms, and thins them to a heartbeat while no hand is seen."""

    def __init__(self, camera: str, started_at: datetime, *, sample: bool = False) -> None:
        self._camera, self._started_at, self._sample = camera, started_at, sample
        self._frames: list[Frame] = []
        self._size = (1.0, 1.0)
        self._hand_at = -LINGER_MS - 1
        self._sent_at = -HEARTBEAT_MS
        self._now = 0
        self._seen = 0
        self._records = 0

    def add(self, frame: HandFrame) -> list[Landmarks]:
        """The records that this frame completes: most often none."""
        size = (frame.width, frame.height)
        done = [self._record()] if self._frames and size != self._size else []
        self._size, self._now = size, frame.t_ms
        self._seen += 1
        if frame.points is not None:
            self._hand_at = frame.t_ms
        idle = frame.t_ms - self._hand_at > LINGER_MS
        # A millisecond or two of slack, since three frames at 30 a second may round to 99 ms.
        due = frame.t_ms - self._sent_at >= (HEARTBEAT_MS if idle and not self._frames else RECORD_MS) - 2
        if due or not idle:
            self._frames.append(
                Frame(frame.t_ms, None if frame.points is None else frame.points.astype("<f4").tobytes())
            )
        if due or len(self._frames) == MAX_FRAMES:
            done.append(self._record())
        return done

    def close(self) -> Landmarks:
        """The last record, which tells the stage to close any open word."""
        return self._record(end=True)

    def _record(self, *, end: bool = False) -> Landmarks:
        elapsed = self._now - self._sent_at
        record = Landmarks(
            id=derive_id(self._camera, to_ms(self._started_at), self._records),
            camera=self._camera,
            started_at=self._started_at,
            width=self._size[0],
            height=self._size[1],
            frames=self._frames,
            fps=round(1000 * self._seen / elapsed, 1) if self._records and elapsed > 0 else 0.0,
            end=end,
            sample=self._sample,
        )
        self._frames, self._sent_at, self._seen = [], self._now, 0
        self._records += 1
        return record


def unpack(record: Landmarks) -> list[HandFrame]:
    return [
        HandFrame(
            frame.t_ms,
            None if frame.hand is None else np.frombuffer(frame.hand, "<f4").reshape(21, 3),
            record.width,
            record.height,
        )
        for frame in record.frames
    ]
