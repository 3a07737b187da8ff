"""Pictures from photos, videos and live cameras. It runs in a worker process."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import cv2

from isyarat.errors import IsyaratError
from isyarat.producers.camera.jobs import Picture
from isyarat.settings.camera import CameraSource

# Each decoding thread past the first holds back one frame, and costs more than it saves.
_ONE_THREAD = [cv2.CAP_PROP_N_THREADS, 1]
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

# Only FFmpeg's log says why a stream would not open. It also quotes the URL, so we pass on our own words, never its.
_CAUSES = {
    b"Unauthorized": "refused the user or password",
    b"Forbidden": "refused access",
    b"Not Found": "has no stream at that path",
    b"Connection refused": "refused the connection; check its address and port",
    b"No route to host": "is not on the network",
    b"Failed to resolve": "has an unknown host name; in a password, write @ / ? # as %40 %2F %3F %23",
}


class CutShortError(Exception):
    """A video ended before its stated length. Some formats only estimate that, so this is a warning."""


class Shot(NamedTuple):
    t_ms: int
    picture: Picture
    dropped: int = 0


def read_photo(path: Path) -> Picture:
    """Upright, by its EXIF orientation."""
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR)
    if picture is None:
        raise IsyaratError("is not a photo that OpenCV can read; save it as JPEG or PNG")
    return cast(Picture, picture)


def shots(source: CameraSource, max_fps: float) -> Iterator[Shot]:
    """Every picture of a file, or the newest of a live camera each time that one is asked for."""
    for shot in _every_shot(source.file) if source.file else _newest_shots(_open_live(source), max_fps):
        if source.rotate:
            shot = shot._replace(picture=cast(Picture, cv2.rotate(shot.picture, _TURNS[source.rotate])))
        yield shot


def _every_shot(file: Path) -> Iterator[Shot]:
    capture = cv2.VideoCapture(str(file.absolute()), cv2.CAP_FFMPEG, _ONE_THREAD)
    fps = capture.get(cv2.CAP_PROP_FPS)
    step_ms = max(1, round(1000 / fps)) if fps > 0 else 40
    t_ms = None
    while (picture := capture.read()[1]) is not None:
        # Phones vary their frame rate, so the file's own times count. A raw stream has none.
        stated = round(capture.get(cv2.CAP_PROP_POS_MSEC))
        t_ms = 0 if t_ms is None else stated if stated > t_ms else t_ms + step_ms
        yield Shot(t_ms, cast(Picture, picture))
    if t_ms is None:
        raise IsyaratError("is not a video that FFmpeg can read")
    length_s = capture.get(cv2.CAP_PROP_FRAME_COUNT) / fps if fps > 0 else 0
    if t_ms / 1000 < length_s - 1:
        raise CutShortError(f"ends at {t_ms / 1000:.1f} s of its stated {length_s:.1f} s; it may be cut short")


def _open_live(source: CameraSource) -> cv2.VideoCapture:
    if source.device is not None:
        capture = cv2.VideoCapture(source.device)
        if not capture.isOpened():
            raise IsyaratError(
                f"(webcam {source.device}) is not plugged in, is in use, or may not be opened by this user"
            )
        return capture
    scheme, _, rest = str(source.url).partition(":")
    with tempfile.TemporaryFile() as log, os.fdopen(os.dup(2)) as stderr:
        os.dup2(log.fileno(), 2)
        capture = cv2.VideoCapture(f"{scheme.lower()}:{rest}", cv2.CAP_FFMPEG, _ONE_THREAD)
        os.dup2(stderr.fileno(), 2)
        log.seek(0)
        said = log.read()
    if not capture.isOpened():
        causes = (cause for sign, cause in _CAUSES.items() if sign in said)
        raise IsyaratError(next(causes, "gave no video; check the path, user and password in its URL"))
    return capture


def _newest_shots(capture: cv2.VideoCapture, max_fps: float) -> Iterator[Shot]:
    arrived = threading.Condition()
    newest: Shot | None = None
    ended = False

    # Read as fast as the camera sends, or frames queue up in the driver and the socket, and letters come ever later.
    def read() -> None:
        nonlocal newest, ended
        try:
            for shot in _live_shots(capture, max_fps):
                with arrived:
                    newest = shot._replace(dropped=shot.dropped + newest.dropped + 1) if newest else shot
                    arrived.notify()
        finally:
            capture.release()
            with arrived:
                ended = True
                arrived.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with arrived:
            while not (newest or ended):
                arrived.wait()
            shot, newest = newest, None
        if shot is None:
            raise IsyaratError("stopped sending pictures")
        yield shot


def _live_shots(capture: cv2.VideoCapture, max_fps: float) -> Iterator[Shot]:
    """A frame above `max_fps` is only counted. It is never made into a picture."""
    start, t_ms, due, dropped = time.monotonic(), -1, 0.0, 0
    recorded = capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0
    while capture.grab():
        if recorded:
            # A video on a web server comes as fast as the network allows. Play it at its own pace.
            time.sleep(min(1, max(0, start + capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - time.monotonic())))
        if (now := time.monotonic()) < due:
            dropped += 1
            continue
        if (picture := capture.retrieve()[1]) is None:
            return
        # Time not used is kept for one frame, so that jitter costs no frames of a camera that runs at just this rate.
        due = max(due + 1 / max_fps, now - 1 / max_fps)
        t_ms = max(t_ms + 1, round(1000 * (now - start)))
        yield Shot(t_ms, cast(Picture, picture), dropped)
        dropped = 0
