"""`isyarat serve`."""

import argparse
import logging

from msgspec.structs import replace

from isyarat.cli import arguments, web_role
from isyarat.consumers.web.auth.tokens import Tokens
from isyarat.errors import IsyaratError
from isyarat.infra.runtime.role import run_role
from isyarat.settings import Settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: `web.host`, which is loopback)")
    parser.add_argument("--port", type=arguments.port, metavar="P", help="default: `web.port`, which is 8470")


def run(args: argparse.Namespace, settings: Settings) -> None:
    if args.port == 0:
        raise IsyaratError("--port must be from 1 to 65535")
    chosen = replace(settings.web, host=args.host or settings.web.host, port=args.port or settings.web.port)
    settings = replace(settings, web=chosen)
    # An address that needs tokens is refused before any wait for a broker.
    Tokens(settings)
    # Logs are kept and passed on, so no token goes into one.
    log.info("`isyarat link`, run with the same settings, prints the pages' links with their tokens")
    run_role(args.command, settings, web_role.run)
