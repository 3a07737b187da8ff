"""`isyarat record`: walk a signer through the alphabet, and save landmarks that `train sign` takes."""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.models.sign.features import CLASSES, NO_LETTER_LABEL
from isyarat.producers.camera.jobs import Sighting
from isyarat.producers.camera.recording import Recording
from isyarat.producers.camera.recording_session import RecordingSession
from isyarat.producers.camera.sources import parse_sources
from isyarat.producers.camera.worker import CameraWorker, SourceError
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the CSV to write; an earlier recording is added to")
    parser.add_argument(
        "--camera", metavar="SOURCE", help="as for `spell` (default: the first in the settings, else webcam 0)"
    )
    parser.add_argument("--signer", metavar="NAME", help="default: signer-1, signer-2 and so on")
    parser.add_argument("--letters", metavar="LETTERS", help="such as RU or R,U,NONE (default: A to Z, then NONE)")
    parser.add_argument("--seconds", type=float, default=3.0, help="how long each is recorded (default: 3)")
    parser.add_argument("--no-window", action="store_true", help="prompt in the terminal alone")


def run(args: argparse.Namespace, settings: Settings) -> None:
    labels = _labels(args.letters)
    if not 0.1 <= args.seconds <= 60:
        raise IsyaratError("--seconds must lie between 0.1 and 60")
    if args.signer is not None and not re.match(CAMERA_NAME, args.signer):
        raise IsyaratError(f"--signer takes {NAME_RULE}")
    known = settings.camera.sources
    (source,) = known[:1] if known and not args.camera else parse_sources([args.camera or "0"], known)
    recording = Recording(args.file, source.name, args.signer)
    session = RecordingSession(labels, args.seconds, recording)
    try:
        with CameraWorker(settings) as worker:
            sightings = _prompted(session, worker.watch(source, pictures=not args.no_window))
            if args.no_window:
                for _ in sightings:
                    pass
            else:
                from isyarat.producers.camera.screens import show_session

                show_session(session, sightings, live=source.file is None)
    except SourceError as error:
        raise IsyaratError(f"{source.file or f'camera {source.name}'} {error}") from error
    finally:
        if recording.letters:
            rows = sum(count for _, count in recording.letters)
            _say(f"Saved {rows} hands of {recording.signer}, for {len(recording.letters)} of {len(labels)} signs.")
            _say(f"To learn from them: isyarat train sign {shlex.quote(str(args.file))} --adapt")
    if not recording.letters:
        raise IsyaratError("nothing was saved: no sign was held to its end")


def _labels(text: str | None) -> list[str]:
    if text is None:
        return list(CLASSES)
    if not re.fullmatch(r"[\s,]*[A-Za-z][A-Za-z\s,]*", text):
        raise IsyaratError("--letters takes letters from A to Z and the word NONE, such as RU or R,U,NONE")
    return re.findall(rf"\b{NO_LETTER_LABEL}\b|[A-Z]", text.upper())


def _prompted(session: RecordingSession, sightings: Iterator[Sighting]) -> Iterator[Sighting]:
    said = None
    for sighting in sightings:
        session.see(sighting.frame)
        if session.label is None:
            return
        if (stage := (session.step, bool(session.rows))) != said:
            said = stage
            _say("  recording" if session.rows else f"{session.step + 1}/{len(session.labels)}  {session.prompt}")
        yield sighting


def _say(line: str) -> None:
    print(line, file=sys.stderr)
