"""`isyarat produce news`: poll the news sources."""

import argparse
import logging

from msgspec.structs import replace

from isyarat.cli.output import Printer, add_format
from isyarat.errors import IsyaratError
from isyarat.settings import Settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", nargs="*", metavar="URL", help="feeds to poll in place of `news.sources`")
    parser.add_argument("--check", action="store_true", help="poll once, print what is found, and send nothing")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> int | None:
    from isyarat.infra.runtime.role import run_role
    from isyarat.producers import news

    try:
        settings = replace(settings, news=replace(settings.news, sources=args.urls or settings.news.sources))
    except ValueError as error:
        raise IsyaratError(str(error)) from error
    if args.check:
        return _check(settings, args.format)
    run_role(args.command, settings, news.run)
    return None


def _check(settings: Settings, form: str) -> int:
    from isyarat.producers.news import look_once

    printer, status = Printer(form), 0
    for label, headlines, problem in look_once(settings.news):
        printer.write(headlines)
        if problem:
            log.warning("%s: %s", label, problem)
            status = 1
    return status
