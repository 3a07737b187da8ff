"""Hands in labelled videos."""

import re
from collections.abc import Iterator
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.producers.camera.photos import PHOTO_SUFFIXES
from isyarat.producers.camera.worker import CameraWorker, SourceError
from isyarat.readers.landmarks import LandmarkRow
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSource

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".3gp", ".wmv", ".mpg", ".mpeg"}
# What tells two takes of one word apart: `halo-2`, `halo_02`, `halo (2)`.
_NUMBERING = re.compile(r"[\s_(-]*\d+\)?$")


def find_videos(path: Path) -> list[Path]:
    """The file itself, or those at any depth in a folder. A folder of photos has none, whatever strayed into it."""
    found = [file for file in path.rglob("[!.]*") if file.is_file()] if path.is_dir() else [path]
    videos = sorted(file for file in found if file.suffix.lower() in VIDEO_SUFFIXES)
    return videos if len(videos) > sum(file.suffix.lower() in PHOTO_SUFFIXES for file in found) else []


def read_videos(videos: list[Path], settings: Settings) -> Iterator[tuple[Path, list[LandmarkRow]]]:
    """Each video as a clip. Its name says what it spells, and its folder is its source."""
    with CameraWorker(settings) as worker:
        for video in videos:
            if not video.is_file():
                raise IsyaratError(f"{video}: No such file or directory")
            label, source = _NUMBERING.sub("", video.stem), video.resolve().parent.name
            try:
                frames = [sighting.frame for sighting in worker.watch(CameraSource(name="clip", file=video))]
            except SourceError as error:
                raise IsyaratError(f"{video} {error}") from error
            yield video, [LandmarkRow(frame, label, source, None, None, 0, video.name) for frame in frames]
