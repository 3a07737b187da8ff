"""Running one role: `produce`, `process`, `consume` and `serve`. Each imports its own libraries and no others."""

import logging
import re
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number
from msgspec.structs import replace

from isyarat.cli.options import EITHER, Format, Invocation, SkipBadRows, TitleColumn
from isyarat.cli.output import Printer
from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime.role import run_role
from isyarat.readers.streams import name_of
from isyarat.settings import Settings

log = logging.getLogger(__name__)

_CHUNK = 5_000


def produce_news(
    *urls: str, check: bool = False, form: Format = None, settings: Settings, invocation: Invocation
) -> int:
    """
    Args:
        urls: Feeds to poll in place of `news.sources`
        check: Poll once, print what is found, and send nothing
    """
    from isyarat.producers import news

    try:
        settings = replace(settings, news=replace(settings.news, sources=list(urls) or settings.news.sources))
    except ValueError as error:
        raise IsyaratError(str(error)) from error
    if not check:
        run_role(invocation.command, settings, news.run)
        return 0
    printer, status = Printer(form), 0
    for label, headlines, problem in news.look_once(settings.news):
        printer.write(headlines)
        if problem:
            log.warning("%s: %s", label, problem)
            status = 1
    return status


def produce_camera(
    *given: Annotated[str, Parameter(name="[NAME=]SOURCE")], settings: Settings, invocation: Invocation
) -> None:
    """
    Args:
        given: A webcam's number, a stream's URL, a video, or a camera named in the settings (default: all of those)
    """
    from isyarat.producers import camera
    from isyarat.producers.camera.sources import parse_sources

    sources = parse_sources(given, settings.camera.sources) or settings.camera.sources
    if not sources:
        raise IsyaratError("no camera: name one, as in `isyarat produce camera counter=0`, or set camera.sources")
    run_role(invocation.command, replace(settings, camera=replace(settings.camera, sources=sources)), camera.run)


def produce_replay(
    *files: Path,
    realtime: Annotated[bool, EITHER] = False,
    speed: Annotated[float | None, EITHER] = None,
    as_new: bool = False,
    camera: str | None = None,
    title_column: TitleColumn = None,
    skip_bad_rows: SkipBadRows = False,
    settings: Settings,
) -> None:
    """
    Args:
        files: Headlines, in any form that `classify` reads, or a landmark sequence; - or nothing for standard input
        realtime: Keep the file's own pace
        speed: So many times the file's own pace (default: full speed)
        as_new: Date each headline now, so that it may fire alerts
        camera: The input is this camera's landmarks (default: its file's name)
    """
    from isyarat.cli.headlines import chosen_files, read_batches
    from isyarat.producers.replay import camera_name, holds_landmarks, replay_headlines, replay_landmarks

    speed = 1.0 if realtime else speed
    if speed is not None and not speed >= 0.001:
        raise IsyaratError("--speed must be 0.001 or more")
    if camera is not None and not re.match(CAMERA_NAME, camera):
        raise IsyaratError(f"--camera takes {NAME_RULE}")
    paths, settings = chosen_files(files), locate(settings)
    if settings.kafka.brokers:
        from isyarat.infra.bus.kafka.admin import ensure_topics

        ensure_topics(settings)
    with closing(open_bus(settings).publisher()) as publisher:
        for path in paths:
            if camera or holds_landmarks(path):
                name = camera or camera_name(path)
                frames = replay_landmarks(path, name, publisher, speed=speed)
                log.info("%s: sent %d frames as camera %s", name_of(path), frames, name)
                continue
            batches, sent = read_batches([path], _CHUNK, skip_bad_rows=skip_bad_rows, title_column=title_column), 0
            try:
                for count in replay_headlines(batches, publisher, speed=speed, as_new=as_new):
                    sent += count
            finally:
                log.info("%s: sent %d headlines", name_of(path), sent)


def process(*, settings: Settings, invocation: Invocation) -> None:
    if not locate(settings).kafka.brokers:
        raise IsyaratError("`up --no-kafka` runs its own stages; more workers need Kafka")
    from isyarat.processors.hosts import faust

    run_role(invocation.command, settings, partial(faust.run, invocation.command.split()[1]))


def consume_redis(*, rebuild: bool = False, settings: Settings, invocation: Invocation) -> None:
    """
    Args:
        rebuild: Write all that the result topics hold, then exit
    """
    from isyarat.consumers import redis_writer

    if rebuild:
        settings = locate(settings)
        print(f"Redis holds the results of {redis_writer.rebuild(settings, open_bus(settings))} records")
    else:
        run_role(invocation.command, settings, redis_writer.run)


def consume_webhook(*, test: bool = False, settings: Settings, invocation: Invocation) -> int:
    """
    Args:
        test: Send each endpoint one sample alert, with no broker
    """
    from isyarat.consumers import delivery

    if not test:
        run_role(invocation.command, settings, delivery.run)
        return 0
    problems = delivery.send_sample(settings.delivery)
    for label, problem in problems.items():
        log.log(logging.WARNING if problem else logging.INFO, "%s: %s", label, problem or "delivered")
    return int(any(problems.values()))


def serve(
    *,
    host: str | None = None,
    port: Annotated[int | None, Parameter(validator=Number(gte=1, lte=65_535))] = None,
    settings: Settings,
    invocation: Invocation,
) -> None:
    """
    Args:
        host: The address to listen on (default: `web.host`, which is loopback)
        port: Default: `web.port`, which is 8470
    """
    from isyarat.cli import web_role
    from isyarat.consumers.web.auth.tokens import Tokens

    chosen = replace(settings.web, host=host or settings.web.host, port=port or settings.web.port)
    settings = replace(settings, web=chosen)
    # An address that needs tokens is refused before any wait for a broker.
    Tokens(settings)
    # Logs are kept and passed on, so no token goes into one.
    log.info("`isyarat link`, run with the same settings, prints the pages' links with their tokens")
    run_role(invocation.command, settings, web_role.run)
