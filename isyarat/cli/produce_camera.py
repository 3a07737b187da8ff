"""`isyarat produce camera`: track hands in cameras or videos, and send their landmarks."""

import argparse

from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.infra.runtime.role import run_role
from isyarat.producers import camera
from isyarat.producers.camera.sources import parse_sources
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="[NAME=]SOURCE",
        help="a webcam's number, a stream's URL, a video, or a camera named in the settings (default: all of those)",
    )


def run(args: argparse.Namespace, settings: Settings) -> None:
    sources = parse_sources(args.sources, settings.camera.sources) or settings.camera.sources
    if not sources:
        raise IsyaratError("no camera: name one, as in `isyarat produce camera counter=0`, or set camera.sources")
    run_role(args.command, replace(settings, camera=replace(settings.camera, sources=sources)), camera.run)
