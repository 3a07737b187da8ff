"""`isyarat evaluate sign`: how often a model, or the way in which it was trained, agrees with the labels."""

import argparse
from pathlib import Path

from isyarat.cli import sign_data
from isyarat.errors import needs_extra
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import CLASSES
from isyarat.models.sign.model import BUNDLED
from isyarat.models.training import report
from isyarat.models.training.sign.evaluate import by_letter, by_source
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sign_data.add_data(parser)
    parser.add_argument("--model", type=Path, metavar="DIR", help="default: the one in the settings, else the bundled")
    parser.add_argument("--by", choices=("source", "letter"), default="source", help="default: %(default)s")
    parser.add_argument(
        "--leave-out",
        type=Path,
        metavar="DIR",
        help="judge each source by a model trained in the same way on all the others, and keep those models in DIR",
    )
    parser.add_argument("--plot", type=Path, metavar="PNG", help="also draw the confusion matrix")


def run(args: argparse.Namespace, settings: Settings) -> None:
    folder, chosen = args.model or settings.sign.model or BUNDLED, settings.sign
    hands = sign_data.read_hands(args, settings)
    if args.leave_out:
        with needs_extra("train"):
            from isyarat.models.training.sign.train import leave_out

        sign_data.prepare_training(args.leave_out, settings)
        title, probabilities = "Each source left out in turn", leave_out(hands, folder, args.leave_out)
    else:
        model = SignModel(folder, device=chosen.device, threads=chosen.threads)
        title, probabilities = model.name, model.probabilities(hands.points)
    sign_data.print_lines((by_letter if args.by == "letter" else by_source)(probabilities, hands), args.format)
    if args.plot:
        matrix = report.confusion(hands.labels, probabilities.argmax(axis=1), len(CLASSES))
        report.plot_confusion(matrix, [*CLASSES[:-1], "–"], args.plot, title)
