"""`isyarat sweep sentiment`: the paper's table of split ratios and learning rates."""

import argparse

from isyarat.cli import training_options as options
from isyarat.cli.output import Printer
from isyarat.errors import needs_extra
from isyarat.models.training.sentiment.labelled import read_labelled
from isyarat.models.training.sentiment.recipe import PAPER_LEARNING_RATES, PAPER_TEST_SHARES, Schedule
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser, out="sentiment-sweep")
    options.add_base(parser)
    for flag, kind, default in (
        ("--test-shares", options.share, PAPER_TEST_SHARES),
        ("--learning-rates", options.fraction, PAPER_LEARNING_RATES),
    ):
        shown = " ".join(map(str, default))
        parser.add_argument(flag, type=kind, nargs="+", default=default, metavar="X", help=f"default: {shown}")
    options.add_schedule(parser, Schedule(), with_rate=False)


def run(args: argparse.Namespace, settings: Settings) -> None:
    rows = read_labelled(args.data)
    with needs_extra("train"):
        from isyarat.models.training.sentiment.sweep import sweep

    printer, schedule = Printer(args.format), options.schedule_of(args)
    for line in sweep(rows, args.test_shares, args.learning_rates, args.base, args.cleaning, schedule, args.out):
        options.print_figures(printer, args.format, line)
