"""Options that the commands for training sentiment models share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from isyarat.cli.output import Printer, add_format
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.training.sentiment.recipe import PAPER_BASE, Schedule


def _checked(kind: type, allowed: Callable[[Any], bool], wanted: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if allowed(value := kind(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


count = _checked(int, lambda value: 0 <= value < 2**31, "a whole number from 0 up")
positive = _checked(int, lambda value: 1 <= value < 2**31, "a whole number from 1 up")
fraction = _checked(float, lambda value: 0 < value <= 1, "a number above 0 and up to 1")
share = _checked(float, lambda value: 0 < value < 1, "a number between 0 and 1, such as 0.1")

DEFAULT = " (default: %(default)s)"


def add_data(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a table of headlines and their labels")
    parser.add_argument("--out", type=Path, default=Path(out), metavar="DIR", help="where to write" + DEFAULT)
    add_format(parser)


def add_test(parser: argparse.ArgumentParser) -> None:
    test = parser.add_mutually_exclusive_group()
    test.add_argument("--test", type=Path, metavar="FILE", help="test rows; any that are also in DATA leave training")
    test.add_argument("--test-share", type=share, default=0.1, metavar="X", help="or draw them from DATA" + DEFAULT)


def add_base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", default=PAPER_BASE, metavar="NAME", help="a hub name or a folder" + DEFAULT)
    parser.add_argument("--cleaning", choices=get_args(Cleaning), default="paper", help="of the text" + DEFAULT)


def add_schedule(parser: argparse.ArgumentParser, defaults: Schedule, *, with_rate: bool = True) -> None:
    if with_rate:
        parser.add_argument("--learning-rate", type=fraction, metavar="X", help="at its peak" + DEFAULT)
    parser.add_argument("--epochs", type=positive, metavar="N", help="at most" + DEFAULT)
    parser.add_argument("--patience", type=positive, metavar="N", help="stop after N epochs with no gain" + DEFAULT)
    parser.add_argument("--batch-size", type=positive, metavar="N", help="texts in a step" + DEFAULT)
    parser.add_argument("--layer-decay", type=fraction, metavar="X", help="a layer's rate over the next's" + DEFAULT)
    parser.add_argument("--freeze", type=count, metavar="N", help="fix the embeddings and the lowest N layers")
    parser.add_argument("--seed", type=count, metavar="N", help="of the head, the order and dropout" + DEFAULT)
    parser.set_defaults(**vars(defaults))


def schedule_of(args: argparse.Namespace) -> Schedule:
    return Schedule(**{field.name: getattr(args, field.name) for field in fields(Schedule)})


def print_figures(printer: Printer, form: str, line: dict[str, Any]) -> None:
    """A table rounds to two places, which would hide the differences that matter here."""
    shown = {
        name: f"{value:.4f}" if form == "table" and isinstance(value, float) else value for name, value in line.items()
    }
    printer.write([shown])


def print_result(result: dict[str, Any], form: str) -> None:
    printer = Printer(form)
    for part, name in (("development", "dev"), ("test", "test")):
        print_figures(printer, form, {"part": name, **result[part]})
