"""`isyarat spell`: read fingerspelling with no broker, through the same records and stage as on Kafka."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from isyarat.cli.options import Folder, Format
from isyarat.cli.output import Printer
from isyarat.errors import IsyaratError
from isyarat.events import Event, Tick, from_ms, to_ms
from isyarat.hands import Packer
from isyarat.models.sign import SignModel
from isyarat.processors import sign
from isyarat.processors.stage import Batch, Received, Stage
from isyarat.producers.camera.clips import Clip, Reader, find_clips
from isyarat.settings import Settings

log = logging.getLogger(__name__)


def spell(
    sources: list[str],
    /,
    *,
    frames: bool = False,
    show: bool = False,
    model: Folder | None = None,
    form: Format = None,
    settings: Settings,
) -> None:
    """
    Args:
        sources: A webcam's number, a stream's URL, a camera in the settings, a video, photos, or a landmark CSV (or -)
        frames: Print the letter of each row, photo or frame instead
        show: Open a window with the hand, its letter and the text
        model: A folder that `isyarat train sign` made
    """
    if model:
        settings = replace(settings, sign=replace(settings.sign, model=model))
    clips = find_clips(sources, settings)
    stop = threading.Event()
    if clips[0].is_camera:
        from isyarat.infra.runtime.role import stop_on_signals

        # Ctrl-C is how a live camera ends, and its last word must still be closed.
        stop = stop_on_signals()
    printer = Printer(form)
    with ExitStack() as stack:
        screen = None
        if show:
            from isyarat.producers.camera.screens import SpellingScreen

            screen = stack.enter_context(closing(SpellingScreen(SignModel.from_settings(settings), stop)))
        reader = stack.enter_context(closing(Reader(settings, stop, screen.show if screen else None)))
        if frames:
            for rows in _letters(clips, reader, SignModel.from_settings(settings)):
                printer.write(rows)
        else:
            stage = sign.build(settings)
            for events in (events for clip in clips if not stop.is_set() for events in _signs(clip, reader, stage)):
                printer.write(events)
                if screen:
                    screen.note(events)
        if screen:
            screen.linger()


def _letters(clips: list[Clip], reader: Reader, model: SignModel) -> Iterator[list[dict[str, Any]]]:
    named = len(clips) > 1 or bool(clips[0].photos)
    timed = any(not (clip.photos or clip.is_table) for clip in clips)
    for clip in clips:
        for batch in reader.frames(clip):
            yield [
                {"letter": letter, "confidence": round(confidence, 3)}
                | ({"t_ms": frame.t_ms} if timed else {})
                | ({"file": name} if named else {})
                for (name, frame), (letter, confidence) in zip(
                    batch, model.read([frame for _, frame in batch]), strict=True
                )
            ]


def _signs(clip: Clip, reader: Reader, stage: Stage[Any, Any]) -> Iterator[Sequence[Event]]:
    def now() -> datetime:
        # A recording has no date, and a fixed one gives it the same ids on every run.
        return datetime.now(UTC) if clip.is_camera else from_ms(0)

    def step(records: Sequence[Event]) -> Sequence[Event]:
        at, due = to_ms(now()), stage.deadline(state)
        if due is not None and due <= at:
            records = [*records, Tick()]
        return stage.step([Batch([Received(record, at) for record in records], state)]) if records else []

    state, packer, hands = stage.state_type(), Packer(clip.source.name, now()), False
    try:
        for frames in reader.sequence(clip):
            hands = hands or any(frame.points is not None for frame in frames)
            yield step([record for frame in frames for record in packer.add(frame)])
    except IsyaratError:
        # A camera that vanishes still gets its word closed. A file that is wrong halfway must not give half a word.
        if clip.is_camera:
            yield step([packer.close()])
        raise
    yield step([packer.close()])
    if not hands:
        log.warning("%s: no hand was seen", clip.name)
