"""`isyarat train sentiment`: the paper's method, unless options say otherwise."""

import argparse

from isyarat.cli import training_options as options
from isyarat.errors import needs_extra
from isyarat.models.training.sentiment.labelled import read_labelled
from isyarat.models.training.sentiment.recipe import Schedule
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser, out="sentiment-model")
    options.add_test(parser)
    options.add_base(parser)
    options.add_schedule(parser, Schedule())


def run(args: argparse.Namespace, settings: Settings) -> None:
    rows, test = read_labelled(args.data), args.test and read_labelled(args.test)
    with needs_extra("train"):
        from isyarat.models.training.sentiment.finetune import train
        from isyarat.models.training.sentiment.splits import make_split

    split = make_split(rows, test, args.test_share)
    options.print_result(train(split, args.base, args.cleaning, options.schedule_of(args), args.out), args.format)
