"""The worker process: it takes jobs on its standard input, which is a socket, and answers with sightings."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from isyarat.errors import IsyaratError
from isyarat.producers.camera.extra import needs_camera_extra
from isyarat.producers.camera.jobs import Done, Job, Sighting

_SHOWN_SIDE = 960
_FILE_BATCH = 16


def main(model: Path, lifeline: int) -> None:
    threading.Thread(target=_exit_with_parent, args=[lifeline], daemon=True).start()
    parent = Connection(0)
    # MediaPipe imports these for plots that we never draw, and they take half of its start-up.
    for name in ("matplotlib", "matplotlib.pyplot"):
        sys.modules[name] = ModuleType(name)
    try:
        with needs_camera_extra():
            import cv2

            from isyarat.producers.camera.capture import CutShortError
            from isyarat.producers.camera.tracking import open_landmarker
        cv2.setNumThreads(1)
        # A model that will not load is a fault of the settings, and must not be retried as if it were the camera's.
        open_landmarker(model, video=True).close()
    except IsyaratError as error:
        return parent.send(Done(str(error)))
    for_photos = cache(lambda: open_landmarker(model, video=False))
    parent.send(Done())
    while True:
        job = parent.recv()
        try:
            _send(parent, job, _do(job, model, for_photos))
        except IsyaratError as error:
            parent.send(Done(str(error)))
        except CutShortError as error:
            parent.send(Done(warning=str(error)))
        except cv2.error as error:
            parent.send(Done(f"could not be decoded (OpenCV's {error.func} failed)"))
        else:
            parent.send(Done())


def _send(parent: Connection, job: Job, sightings: Iterator[Sighting]) -> None:
    """Waking the parent costs 4% of a frame, so frames that no one is waiting for go several at a time."""
    awaited = job.pictures or isinstance(job.source, Path) or job.source.file is None
    batch = []
    try:
        for sighting in sightings:
            batch.append(sighting)
            if awaited or len(batch) == _FILE_BATCH:
                parent.send(batch)
                batch = []
    finally:
        if batch:
            parent.send(batch)


def _do(job: Job, model: Path, for_photos: Callable[[], Any]) -> Iterator[Sighting]:
    from isyarat.producers.camera.capture import read_photo, shots
    from isyarat.producers.camera.tracking import find_in_photo, shrink, tracking

    if isinstance(job.source, Path):
        photo = read_photo(job.source)
        yield Sighting(find_in_photo(for_photos(), photo), 0, shrink(photo, _SHOWN_SIDE) if job.pictures else None)
        return
    # Fresh trackers, so that a clip's landmarks do not depend on the clip before it.
    with tracking(model) as track:
        for t_ms, picture, dropped in shots(job.source, job.max_fps):
            shown = shrink(picture, _SHOWN_SIDE) if job.pictures else None
            yield Sighting(track(picture, t_ms), dropped, shown)


def _exit_with_parent(lifeline: int) -> None:
    """Free the camera even if the parent dies by `kill -9` while we are stuck in a read."""
    os.read(lifeline, 1)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
