"""`isyarat produce replay`: send files of headlines or landmarks."""

import argparse
import logging
import re
from contextlib import closing

from isyarat.cli.headline_input import add_files, chosen_files, read_batches
from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.readers.streams import name_of
from isyarat.settings import Settings

log = logging.getLogger(__name__)

_CHUNK = 5_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "headlines, in any form that `classify` reads, or a landmark sequence")
    pace = parser.add_mutually_exclusive_group()
    pace.add_argument("--realtime", dest="speed", action="store_const", const=1.0, help="keep the file's own pace")
    pace.add_argument("--speed", type=float, metavar="X", help="X times the file's own pace (default: full speed)")
    parser.add_argument("--as-new", action="store_true", help="date each headline now, so that it may fire alerts")
    parser.add_argument(
        "--camera", metavar="NAME", help="the input is this camera's landmarks (default: its file's name)"
    )


def run(args: argparse.Namespace, settings: Settings) -> None:
    from isyarat.infra.bus.connect import locate, open_bus
    from isyarat.producers.replay import camera_name, holds_landmarks, replay_headlines, replay_landmarks

    if args.speed is not None and not args.speed >= 0.001:
        raise IsyaratError("--speed must be 0.001 or more")
    if args.camera is not None and not re.match(CAMERA_NAME, args.camera):
        raise IsyaratError(f"--camera takes {NAME_RULE}")
    paths, settings = chosen_files(args), locate(settings)
    if settings.kafka.brokers:
        from isyarat.infra.bus.kafka.admin import ensure_topics

        ensure_topics(settings)
    with closing(open_bus(settings).publisher()) as publisher:
        for path in paths:
            if args.camera or holds_landmarks(path):
                camera = args.camera or camera_name(path)
                frames = replay_landmarks(path, camera, publisher, speed=args.speed)
                log.info("%s: sent %d frames as camera %s", name_of(path), frames, camera)
                continue
            batches, sent = read_batches([path], _CHUNK, skip_bad_rows=args.skip_bad_rows), 0
            try:
                for count in replay_headlines(batches, publisher, speed=args.speed, as_new=args.as_new):
                    sent += count
            finally:
                log.info("%s: sent %d headlines", name_of(path), sent)
