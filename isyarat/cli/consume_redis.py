"""`isyarat consume redis`."""

import argparse

from isyarat.consumers import redis_writer
from isyarat.infra.bus.connect import locate, open_bus
from isyarat.infra.runtime.role import run_role
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rebuild", action="store_true", help="write all that the result topics hold, then exit")


def run(args: argparse.Namespace, settings: Settings) -> None:
    if args.rebuild:
        settings = locate(settings)
        print(f"Redis holds the results of {redis_writer.rebuild(settings, open_bus(settings))} records")
    else:
        run_role(args.command, settings, redis_writer.run)
