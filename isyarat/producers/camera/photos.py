"""Hands in photos and folders of photos."""

import re
from collections.abc import Iterator
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.worker import CameraWorker, SourceError
from isyarat.readers.landmarks import SPLITS, LandmarkRow
from isyarat.settings import Settings

# HEIC is listed although OpenCV cannot read it, so that an iPhone's photos get a message and are not passed over.
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif"}


def find_photos(folder: Path) -> list[Path]:
    """All photos at any depth, in the order of a file manager: 2.jpg comes before 10.jpg."""
    if not folder.is_dir():
        raise IsyaratError(f"{folder} is not a folder")
    found = (path for top in folder.iterdir() for path in (top, *top.rglob("*")))
    photos = [
        path
        for path in found
        if path.suffix.lower() in PHOTO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    if not photos:
        raise IsyaratError(f"{folder} holds no photos (JPEG, PNG, WebP, BMP, TIFF or AVIF)")
    return sorted(photos, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path).lower()), path))


def look_at(worker: CameraWorker, photo: Path, *, picture: bool = False) -> Sighting:
    try:
        (sighting,) = worker.watch(photo, pictures=picture)
    except SourceError as error:
        raise IsyaratError(f"{photo} {error}") from error
    return sighting


def read_photo_folder(folder: Path, settings: Settings) -> Iterator[LandmarkRow]:
    """A row for each photo in `folder/[SOURCE/][SPLIT/]LABEL/`. Its points are None where no hand was found."""
    photos = find_photos(folder)
    with CameraWorker(settings) as worker:
        for number, photo in enumerate(photos, 1):
            *above, label = photo.relative_to(folder).parent.parts or [""]
            split = next((SPLITS[name.lower()] for name in above if name.lower() in SPLITS), None)
            source = next((name for name in above if name.lower() not in SPLITS), folder.resolve().name)
            yield LandmarkRow(look_at(worker, photo).frame, label or None, source, split, None, number)
