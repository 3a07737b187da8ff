"""`isyarat train sign`: a CNN-SVM from nothing, or one that goes on from a model."""

import argparse
import logging
from pathlib import Path

from isyarat.cli import sign_data
from isyarat.cli.arguments import count
from isyarat.errors import IsyaratError, needs_extra
from isyarat.models.sign import SignModel
from isyarat.models.sign.model import BUNDLED
from isyarat.models.training.sign.evaluate import figures
from isyarat.settings import Settings

log = logging.getLogger(__name__)

EPOCHS, ADAPTING_EPOCHS, TRIALS = 40, 10, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sign_data.add_data(parser)
    parser.add_argument("--out", type=Path, default=Path("sign-model"), metavar="DIR", help="default: %(default)s")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--adapt", action="store_true", help="go on from the model in the settings, else the bundled one")
    how.add_argument(
        "--trials", type=count, default=TRIALS, metavar="N", help="of random search (default: %(default)s)"
    )
    parser.add_argument(
        "--epochs",
        type=count,
        metavar="N",
        help=f"of 16,384 varied hands (default: {EPOCHS}; {ADAPTING_EPOCHS} to adapt)",
    )
    sign_data.add_seed(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    with needs_extra("train"):
        from isyarat.models.training.sign.train import adapt, train

    sign_data.prepare_training(args.out, settings)
    hands = sign_data.read_hands(args, settings)
    parts = {"training": hands[~hands.held_out], "held out": hands[hands.held_out]}
    if not len(parts["training"]):
        raise IsyaratError("every row's `split` is validation or test, so there is nothing to train on")
    models = {}
    if args.adapt:
        base = settings.sign.model or BUNDLED
        models["before"] = SignModel(base)
        adapt(parts["training"], base, args.out, epochs=args.epochs or ADAPTING_EPOCHS, seed=args.seed)
    else:
        train(parts["training"], args.out, trials=args.trials, epochs=args.epochs or EPOCHS, seed=args.seed)
    models["new"] = SignModel(args.out)
    lines = (
        {"model": name, "part": part} | figures(model.probabilities(rows.points), rows)
        for part, rows in parts.items()
        for name, model in models.items()
        if len(rows)
    )
    sign_data.print_lines(lines, args.format)
    log.info('to use it, put model = "%s" under [sign] in the settings', args.out)
