"""`isyarat up`: the whole system on the user's feeds and cameras."""

import argparse
import logging
import os
import sys

from redis import RedisError

from isyarat.cli import live, system
from isyarat.consumers.web.auth.tokens import links
from isyarat.errors import IsyaratError
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.local.stack import local_stack
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime.hangs import restart_if_hung
from isyarat.infra.runtime.role import stop_on_signals
from isyarat.settings import Settings
from isyarat.topology import PUBLIC_RESULTS

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-kafka", action="store_true", help="run every role in this one process, with no broker")
    parser.add_argument("--quiet", action="store_true", help="print neither results nor links, as a service should")


def run(args: argparse.Namespace, settings: Settings) -> None:
    stop, pages = stop_on_signals(), links(settings)
    options = [*(["--config", str(args.config.absolute())] if args.config else []), *(["-v"] if args.verbose else [])]
    log.info("starting, with data in %s", settings.local.data_dir)
    if args.no_kafka:
        restart_if_hung(stop)
    with local_stack(settings, use_kafka=not args.no_kafka, stop=stop) as stack, Store(stack.settings.redis) as store:
        try:
            cursors = store.cursors()
        except RedisError as error:
            raise IsyaratError(f"cannot use Redis at {stack.settings.redis.address}: {error}") from error
        roles = system.configured_roles(settings)
        with system.running(
            stack, open_bus(stack.settings, owner=True), roles, options, os.environ, stop
        ) as supervisor:
            system.greet(stack.settings, {} if args.quiet else pages, sys.stdout)
            # What visitors spell is private, and a service's output goes into logs that are kept.
            cursors = {topic: cursors[topic] for topic in PUBLIC_RESULTS}
            live.watch(store, cursors, supervisor, (lambda events: None) if args.quiet else live.show_lines, stop)
            log.info("stopping")
