"""Cameras as they are written on a command line: `[NAME=]SOURCE`."""

import re
import socket
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.settings.camera import STREAM_URL, CameraSource

_SECRET = re.compile(r"://|:.*@|\?.*=")


def parse_sources(texts: Iterable[str], known: Iterable[CameraSource] = ()) -> list[CameraSource]:
    """A webcam's number or device, a URL, a path, or the name of one of the `known` cameras."""
    by_name = {source.name: source for source in known}
    sources: dict[str, CameraSource] = {}
    for text in texts:
        source = by_name.get(text) or _parse(text, sources)
        if source.name in sources:
            raise IsyaratError(f"two cameras are named {source.name}")
        sources[source.name] = source
    return list(sources.values())


def _parse(text: str, taken: Collection[str]) -> CameraSource:
    name, equals, place = text.partition("=")
    if not equals or STREAM_URL.match(text) or _exists(text):
        name, place = "", text
    elif not re.match(CAMERA_NAME, name):
        raise IsyaratError(f"in NAME=SOURCE, a name is {NAME_RULE}")

    if STREAM_URL.match(place):
        return CameraSource(name=name or _free_name(_host(place), taken), url=place)
    number = re.fullmatch("[0-9]{1,2}", place)
    if number or place.startswith(("/dev/video", "/dev/v4l/")):
        # Every kiosk has a webcam 0, and their frames must not meet under one key.
        name = name or _free_name(f"{socket.gethostname().partition('.')[0][:30]}-{Path(place).name}", taken)
        return CameraSource(name=name, device=int(place) if number else place)
    if not _exists(place):
        if _SECRET.search(place):
            raise IsyaratError("a camera's URL must start with rtsp, rtmp, http, tcp, udp or srt and ://")
        raise IsyaratError(f"{place or text}: no such file, and no camera of that name in the settings")
    file = Path(place).expanduser()
    return CameraSource(name=name or _free_name(file.stem, taken), file=file)


def _exists(text: str) -> bool:
    try:
        return bool(text) and Path(text).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def _host(url: str) -> str:
    """Host and port, unless a stray `@` leaves doubt about where the password ends."""
    found = re.fullmatch(r"\w+://(?:[^/?#]*@)?([\w.-]+(?::\d+)?)(?:[/?#][^@]*)?", url)
    return found[1] if found else "stream"


def _free_name(words: str, taken: Collection[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", words).strip("_.-")[:56] or "camera"
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
