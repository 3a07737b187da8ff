"""`isyarat tail TOPIC`."""

import argparse
import math
import time
from contextlib import ExitStack, closing
from itertools import islice

from isyarat.cli import arguments
from isyarat.cli.output import Printer, add_format
from isyarat.consumers.reading import fresh_events, keep_polling
from isyarat.errors import IsyaratError
from isyarat.events import TOPIC_TYPES
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime.role import stop_on_signals
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", metavar="TOPIC", help=", ".join(TOPIC_TYPES))
    parser.add_argument("--from-start", action="store_true", help="begin with what the topic already holds")
    parser.add_argument("--no-follow", action="store_true", help="print what the topic holds now, then exit")
    parser.add_argument("-n", "--count", type=arguments.count, metavar="N", help="exit after N events")
    parser.add_argument("--seconds", type=arguments.seconds, default=math.inf, metavar="N", help="exit after N seconds")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    topic = args.topic if args.topic in TOPIC_TYPES else args.topic.removeprefix(settings.kafka.prefix)
    if topic not in TOPIC_TYPES:
        raise IsyaratError(f"there is no topic `{args.topic}`; choose from {', '.join(TOPIC_TYPES)}")
    bus, printer = open_bus(locate(settings)), Printer(args.format)
    with ExitStack() as cleanup:
        if args.no_follow:
            records = bus.read(topic)
        else:
            subscription = bus.subscribe([topic], start="earliest" if args.from_start else "latest")
            cleanup.enter_context(closing(subscription))
            stop, deadline = stop_on_signals(), time.monotonic() + args.seconds
            records = keep_polling(subscription, lambda: stop.is_set() or time.monotonic() >= deadline)
        for event in islice(fresh_events(records), args.count):
            printer.write([event])
