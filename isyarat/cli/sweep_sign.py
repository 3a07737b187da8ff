"""`isyarat sweep sign`: the paper's eight experiments, with its table and curves."""

import argparse
import sys
from pathlib import Path

from isyarat.cli import sign_data
from isyarat.cli.arguments import count
from isyarat.errors import needs_extra
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sign_data.add_data(parser)
    parser.add_argument("--out", type=Path, default=Path("sign-sweep"), metavar="DIR", help="default: %(default)s")
    parser.add_argument(
        "--trials", type=count, default=3, metavar="N", help="of each CNN search (default: %(default)s)"
    )
    parser.add_argument("--epochs", type=count, metavar="N", help="for a quick look (default: the paper's 100 or 150)")
    sign_data.add_seed(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    with needs_extra("train"):
        from isyarat.models.training.sign import paper

    sign_data.prepare_training(args.out, settings)
    hands = sign_data.read_hands(args, settings)
    lines = list(paper.run_experiments(hands, args.out, trials=args.trials, epochs=args.epochs, seed=args.seed))
    table, differences = paper.tabulate(lines), paper.differences(hands, args.trials)
    (args.out / "results.md").write_text(f"{table}\n\n{differences}\n", encoding="utf-8")
    sign_data.print_lines(lines, args.format)
    print(differences, file=sys.stderr)
