"""`isyarat evaluate sentiment`: how often a model agrees with a file's labels."""

import argparse
import logging
from pathlib import Path

from isyarat.cli.output import Printer, add_format
from isyarat.cli.training_options import print_figures
from isyarat.events import LABELS
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.training.report import plot_confusion
from isyarat.models.training.sentiment import evaluate
from isyarat.models.training.sentiment.labelled import count_trained_on, read_labelled
from isyarat.settings import Settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a table of headlines and their labels")
    parser.add_argument("--model", type=Path, metavar="DIR", help="default: the one in the settings, else the bundled")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--by", choices=("label", *evaluate.PERIODS), help="a line for each label or period")
    shown.add_argument("--mistakes", action="store_true", help="list the rows that it gets wrong, surest first")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="also draw the confusion matrix")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    rows, chosen = read_labelled(args.file, dated=args.by in evaluate.PERIODS), settings.sentiment
    folder = args.model or chosen.model or BUNDLED
    model = SentimentModel(folder, device=chosen.device, threads=chosen.threads, batch_size=chosen.batch_size)
    if seen := count_trained_on(folder, rows):
        log.warning("the model was trained on %d of these %d rows, so its scores lean high", seen, len(rows))
    probabilities = model.predict([row.text for row in rows])
    if args.mistakes:
        lines = evaluate.mistakes(probabilities, rows)
    elif args.by == "label":
        lines = evaluate.by_label(probabilities, rows)
    elif args.by:
        lines = evaluate.by_period(probabilities, rows, args.by)
    else:
        lines = [evaluate.figures(probabilities, rows) | {"model": model.name}]
    printer = Printer(args.format)
    for line in lines:
        print_figures(printer, args.format, line)
    if args.plot:
        plot_confusion(evaluate.confusion(probabilities, rows), LABELS, args.plot, model.name)
