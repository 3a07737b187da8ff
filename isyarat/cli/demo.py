"""`isyarat demo`: the whole system on sample input. It reads no settings, so it can touch nothing of the user's."""

import argparse
import logging
import math
import os
import sys
import tempfile
from pathlib import Path

from isyarat.cli import arguments, live, system
from isyarat.cli.output import Printer
from isyarat.consumers.web.auth.tokens import Grant, Tokens, links
from isyarat.errors import IsyaratError
from isyarat.events import Word
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.local.children import free_port
from isyarat.infra.local.parts import RoleThread
from isyarat.infra.local.stack import local_stack
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime.role import stop_on_signals
from isyarat.producers import samples
from isyarat.settings import ENV_PREFIX, Settings, load_settings
from isyarat.topology import CORE_ROLES

log = logging.getLogger(__name__)

OWN_SETTINGS = True
# These say only where downloads come from and are kept.
_PASSED_ON = ("ISYARAT_LOCAL_CACHE_DIR", "ISYARAT_LOCAL_MAVEN_REPOSITORY")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds", type=arguments.seconds, default=math.inf, metavar="N", help="stop N seconds after all is ready"
    )
    parser.add_argument("--port", type=arguments.port, default=0, metavar="P", help="for the pages (default: any free)")
    parser.add_argument("--no-kafka", action="store_true", help="run every role in this one process, with no broker")
    parser.add_argument(
        "--format", choices=("table", "json", "jsonl"), default="table", help="json: an event a line, then the counts"
    )


def run(args: argparse.Namespace, _: Settings) -> None:
    stop = stop_on_signals()
    with tempfile.TemporaryDirectory(prefix="isyarat-demo-") as folder:
        no_settings = Path(folder, "isyarat.toml")
        no_settings.touch()
        env = {
            name: value for name, value in os.environ.items() if not name.startswith(ENV_PREFIX) or name in _PASSED_ON
        }
        env |= {"ISYARAT_LOCAL_DATA_DIR": folder, "ISYARAT_KAFKA_PARTITIONS": "3"}
        env["ISYARAT_WEB_PORT"] = str(_web_port(args.port))
        options = ["--config", str(no_settings), *(["-v"] if args.verbose else [])]
        log.info("starting a temporary %s", "Redis" if args.no_kafka else "Kafka and Redis")
        with (
            local_stack(load_settings(None, env), use_kafka=not args.no_kafka, temporary=True, stop=stop) as stack,
            Store(stack.settings.redis) as store,
        ):
            bus, cursors, printer = open_bus(stack.settings, owner=True), store.cursors(), Printer("jsonl")
            with system.running(stack, bus, CORE_ROLES, options, env, stop) as supervisor:
                supervisor.start([RoleThread(samples.NAME, samples.run, stack.settings, bus)], stop)
                system.greet(
                    stack.settings, _pages(stack.settings), sys.stdout if args.format == "table" else sys.stderr
                )
                log.info("all input is samples: invented headlines, and hands made from average poses")
                show = live.show_lines if args.format == "table" else printer.write
                live.watch(store, cursors, supervisor, show, stop, args.seconds)
            counts = _counts(store)
    if args.format == "table":
        print("Read back from Redis (samples):", ", ".join(f"{count} {name}" for name, count in counts.items()))
    else:
        printer.write([counts])


def _web_port(wanted: int) -> int:
    if wanted and free_port(wanted) != wanted:
        raise IsyaratError(f"port {wanted} is in use, or not ours to use; give another to --port, or leave it out")
    return wanted or free_port()


def _pages(settings: Settings) -> dict[str, str]:
    sample_camera = Tokens(settings).link(Grant("display", next(iter(samples.CAMERAS))))
    return links(settings) | {"Kiosk on a sample camera": sample_camera}


def _counts(store: Store) -> dict[str, int]:
    words = sum(isinstance(sign, Word) for camera in store.cameras() for sign in store.signs(camera))
    return {"headlines": len(store.headlines()), "alerts": len(store.alerts()), "words": words}
