"""`isyarat process market|sign`."""

import argparse
from functools import partial

from isyarat.errors import IsyaratError
from isyarat.infra.bus.connect import locate
from isyarat.infra.runtime.role import run_role
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Start more of these, on any machine, and they share the partitions."


def run(args: argparse.Namespace, settings: Settings) -> None:
    if not locate(settings).kafka.brokers:
        raise IsyaratError("`up --no-kafka` runs its own stages; more workers need Kafka")
    from isyarat.processors.hosts import faust

    run_role(args.command, settings, partial(faust.run, args.command.split()[1]))
