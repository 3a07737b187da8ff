"""`isyarat export`: a fine-tuned Hugging Face classifier as a servable folder."""

import argparse
from pathlib import Path
from typing import get_args

from isyarat.errors import needs_extra
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.sentiment.folder import Precision
from isyarat.models.training.sentiment.labelled import read_labelled
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="MODEL", help="a hub name or a folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument(
        "--labels",
        metavar="MAP",
        help="what each output means, if its name does not say: LABEL_0=positive,LABEL_1=neutral,LABEL_2=negative",
    )
    parser.add_argument(
        "--cleaning", choices=get_args(Cleaning), help="as in its training (default: what it records, else none)"
    )
    parser.add_argument("--precision", choices=get_args(Precision), help="default: int8, unless it strays from PyTorch")
    parser.add_argument("--calibrate", type=Path, metavar="FILE", help="labelled rows that the model has not seen")


def run(args: argparse.Namespace, settings: Settings) -> None:
    calibration = read_labelled(args.calibrate) if args.calibrate else []
    with needs_extra("train"):
        from isyarat.models.training.sentiment.export import export_checkpoint

    manifest = export_checkpoint(
        args.source,
        args.out,
        labels=args.labels,
        cleaning=args.cleaning,
        precision=args.precision,
        calibration=calibration,
    )
    print(f"{args.out}: {manifest.precision}, cleaning {manifest.cleaning}, outputs {', '.join(manifest.labels)}")
