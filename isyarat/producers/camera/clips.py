"""What `spell` reads: any source as a clip, which is one camera's frames from start to end."""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

from isyarat.errors import IsyaratError
from isyarat.hands import RECORD_MS, HandFrame, pause
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.photos import PHOTO_SUFFIXES, find_photos, look_at
from isyarat.producers.camera.sources import parse_sources
from isyarat.producers.camera.worker import CameraWorker, SourceError
from isyarat.readers.landmarks import read_landmarks, read_sequence
from isyarat.readers.streams import is_live, name_of
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSource

_TABLE_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".gz"}
# Rows of a file on disk are read this many at a time, to share one inference.
_ROWS = 1_024


class Clip(NamedTuple):
    """A camera or a video, unless it has `photos` or `is_table`."""

    source: CameraSource
    photos: Sequence[Path] = ()

    @property
    def name(self) -> str:
        return name_of(self.source.file) if self.source.file else f"camera {self.source.name}"

    @property
    def is_camera(self) -> bool:
        return self.source.file is None

    @property
    def is_table(self) -> bool:
        file = self.source.file
        return file is not None and not self.photos and (file.suffix.lower() in _TABLE_SUFFIXES or is_live(file))


def find_clips(texts: Sequence[str], settings: Settings) -> list[Clip]:
    """A folder of photos is one clip, and so is a run of single photos."""
    clips: list[Clip] = []
    in_run = False
    known = [CameraSource(name="stdin", file=Path("-")), *settings.camera.sources]
    for source in parse_sources(["stdin" if text == "-" else text for text in texts], known):
        file = source.file
        is_photo = file is not None and file.suffix.lower() in PHOTO_SUFFIXES
        if file and file.is_dir():
            clips.append(Clip(source, find_photos(file)))
        elif file and is_photo:
            first, before = clips.pop() if in_run else (source, ())
            clips.append(Clip(first, [*before, file]))
        else:
            clips.append(Clip(source))
        in_run = is_photo
    if len(clips) > 1 and any(clip.is_camera for clip in clips):
        raise IsyaratError("a live camera never ends, so it must be the only source; `isyarat up` serves several")
    return clips


class Reader:
    """Reads clips in batches, on one worker that starts only if a clip has pictures. `show` sees every frame."""

    def __init__(
        self, settings: Settings, stop: threading.Event, show: Callable[[Clip, Sighting], None] | None
    ) -> None:
        self._settings, self._stop, self._show = settings, stop, show
        self._worker = CameraWorker(settings, stop)

    def close(self) -> None:
        self._worker.close()

    def frames(self, clip: Clip) -> Iterator[list[tuple[str, HandFrame]]]:
        """Each row, photo or picture by itself, with the file or camera that it came from."""
        names = map(str, clip.photos) if clip.photos else repeat(clip.name)
        for batch in self._batches(clip, self._sightings(clip)):
            yield [(next(names), frame) for frame in batch]

    def sequence(self, clip: Clip) -> Iterator[list[HandFrame]]:
        """The clip on one clock. Each photo is held as a signer holds a letter, and one with no hand ends the word."""
        if clip.source.file and clip.is_table:
            return self._batches(clip, map(Sighting, read_sequence(clip.source.file)))
        return self._batches(clip, self._held(self._sightings(clip)) if clip.photos else self._sightings(clip))

    def _batches(self, clip: Clip, sightings: Iterator[Sighting]) -> Iterator[list[HandFrame]]:
        on_disk = clip.source.file and clip.is_table and not is_live(clip.source.file)
        size = _ROWS if on_disk and not self._show else 1
        while not self._stop.is_set() and (batch := list(islice(sightings, size))):
            yield [sighting.frame for sighting in batch]
            if self._show:
                self._show(clip, batch[0])

    def _sightings(self, clip: Clip) -> Iterator[Sighting]:
        pictures = self._show is not None
        if clip.photos:
            yield from (look_at(self._worker, photo, picture=pictures) for photo in clip.photos)
        elif clip.source.file and clip.is_table:
            yield from (Sighting(row.frame) for row in read_landmarks(clip.source.file))
        else:
            try:
                yield from self._worker.watch(clip.source, pictures=pictures)
            except SourceError as error:
                raise IsyaratError(f"{clip.name} {error}") from error

    def _held(self, stills: Iterator[Sighting]) -> Iterator[Sighting]:
        sign = self._settings.sign
        hold_ms = round(1000 * (0.6 + (sign.fixed_seconds if sign.vote == "fixed" else max(sign.windows_seconds))))
        gap_ms = round(1000 * sign.word_gap_seconds)
        now = 0
        for still in stills:
            held = [still.frame._replace(t_ms=now + ms) for ms in range(0, hold_ms, RECORD_MS // 2)]
            # The hand drops between photos, so that two of one letter make a double letter.
            for frame in held + pause(held[-1], gap_ms if still.frame.points is None else gap_ms // 2):
                yield still._replace(frame=frame)
                now = frame.t_ms + RECORD_MS // 2
