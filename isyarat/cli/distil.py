"""`isyarat distil`: the recipe of the bundled model, with any teachers."""

import argparse
from pathlib import Path

from isyarat.cli import training_options as options
from isyarat.cli.training_options import DEFAULT
from isyarat.errors import needs_extra
from isyarat.models.training.sentiment.labelled import read_labelled, read_unlabelled
from isyarat.models.training.sentiment.recipe import STUDENT_SCHEDULE, Student
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser, out="sentiment-student")
    options.add_test(parser)
    add = parser.add_argument
    add("--teacher", type=Path, action="append", required=True, metavar="DIR", help="a servable folder; may repeat")
    add("--unlabelled", type=Path, action="append", default=[], metavar="FILE", help="more headlines; may repeat")
    add("--base", metavar="NAME", help="the BERT that the student is cut from" + DEFAULT)
    add("--layers", type=options.positive, metavar="N", help="layers to keep" + DEFAULT)
    add("--vocabulary", type=options.positive, metavar="N", help="tokens to keep, at most" + DEFAULT)
    add("--augment", type=options.count, metavar="N", help="texts to make up from each labelled row" + DEFAULT)
    parser.set_defaults(**vars(Student()))
    options.add_schedule(parser, STUDENT_SCHEDULE)


def run(args: argparse.Namespace, settings: Settings) -> None:
    rows, test = read_labelled(args.data), args.test and read_labelled(args.test)
    unlabelled = [text for path in args.unlabelled for text in read_unlabelled(path)]
    with needs_extra("train"):
        from isyarat.models.training.sentiment.distil import distil
        from isyarat.models.training.sentiment.splits import make_split

    split = make_split(rows, test, args.test_share)
    student = Student(args.base, args.layers, args.vocabulary, args.augment)
    result = distil(split, unlabelled, args.teacher, student, options.schedule_of(args), settings, args.out)
    options.print_result(result, args.format)
