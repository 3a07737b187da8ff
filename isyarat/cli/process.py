"""`isyarat process market|sign`."""

import argparse
from functools import partial

from isyarat.errors import IsyaratError
from isyarat.infra.connect import locate
from isyarat.infra.role import run_role
from isyarat.infra.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Start more of these, on any machine, and they share the partitions."


def run(args: argparse.Namespace, settings: Settings) -> None:
    if not locate(settings).kafka.brokers:
        raise IsyaratError("`up --no-kafka` runs its own stages; more workers need Kafka")
    from isyarat.processors import faust_host

    run_role(args.command, settings, partial(faust_host.run, args.command.split()[1]))
