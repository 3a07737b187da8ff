"""Settings for cameras."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import force_setattr

from isyarat.events import Camera
from isyarat.settings.section import Section, matching

STREAM_URL = re.compile(r"(rtsps?|rtmps?|https?|tcp|udp|srt)://.", re.IGNORECASE)

DeviceText = Annotated[str, matching(r"^(/|[0-9]{1,2}\Z)", "a webcam's number, or a path such as /dev/video0")]


class CameraSource(Section, frozen=True, kw_only=True):
    """A webcam, a network stream or a video file. `rotate` is the clockwise turn that sets its picture upright."""

    name: Camera
    device: Annotated[int, Meta(ge=0, le=99)] | DeviceText | None = None
    url: str | None = None
    file: Path | None = None
    rotate: Literal[0, 90, 180, 270] = 0

    def __post_init__(self) -> None:
        if isinstance(self.device, str) and self.device.isdecimal():
            force_setattr(self, "device", int(self.device))
        if sum(place is not None for place in (self.device, self.url, self.file)) != 1:
            raise ValueError(f"camera {self.name} needs exactly one of `device`, `url` and `file`")
        if self.url is not None and not STREAM_URL.match(self.url):
            raise ValueError(f"the URL of camera {self.name} must start with rtsp, rtmp, http, tcp, udp or srt and ://")

    def __repr__(self) -> str:
        # A URL can hold a password in any of its parts, so a camera goes by its name alone.
        return f"CameraSource(name={self.name!r})"


class CameraSettings(Section, frozen=True, kw_only=True):
    sources: list[CameraSource] = field(default_factory=list)
    hand_model: Path | None = None
    max_fps: Annotated[float, Meta(ge=5, le=240)] = 30.0
    stall_seconds: Annotated[float, Meta(ge=0.5, le=600)] = 5.0
    backlog_seconds: Annotated[float, Meta(ge=1, le=3_600)] = 10.0

    def __post_init__(self) -> None:
        names = [source.name for source in self.sources]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two cameras are named {twice}")
