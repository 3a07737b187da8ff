"""What the commands for sign models share: reading labelled hands, and printing figures."""

import argparse
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from isyarat.cli.output import Printer, add_format
from isyarat.errors import IsyaratError, needs_extra
from isyarat.models.training.sign.data import Hands, gather, join, source_name
from isyarat.models.training.sign.evaluate import Line
from isyarat.readers.landmarks import read_landmarks
from isyarat.settings import Settings

log = logging.getLogger(__name__)


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="a landmark CSV with a `label` column, a folder of them, or a folder of photos as LETTER/*.jpg",
    )
    parser.add_argument(
        "--same",
        action="append",
        default=[],
        metavar="A,B",
        help="these sources share signers or photos, and count as the first of them",
    )
    add_format(parser)


def add_seed(parser: argparse.ArgumentParser) -> None:
    def seed(text: str) -> int:
        return int(text) % 2**32

    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="of every random choice (default: 0)")


def read_hands(args: argparse.Namespace, settings: Settings) -> Hands:
    parts = []
    for path in args.data:
        tables = sorted(path.glob("[!.]*.[cC][sS][vV]")) if path.is_dir() else [path]
        parts += [gather(table, read_landmarks(table)) for table in tables]
        if not tables:
            from isyarat.producers.camera.photos import read_photo_folder

            parts.append(gather(path, read_photo_folder(path, settings)))
    hands = join(parts)
    known = np.unique(hands.sources).tolist()
    for group in args.same:
        names = [source_name(name) for name in group.split(",")]
        if unknown := [name for name in names if name not in known]:
            raise IsyaratError(f"--same: no source is named {unknown[0]!r}; there are {', '.join(known)}")
        hands = replace(hands, sources=np.where(np.isin(hands.sources, names), names[0], hands.sources))
    log.info("read %d hands", len(hands))
    return hands


def prepare_training(out: Path, settings: Settings) -> None:
    """A folder that is in use is found out now, and not after the training."""
    with needs_extra("train"):
        import torch

    torch.set_num_threads(settings.sign.threads)
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise IsyaratError(f"{out} is not empty; name another folder")


def print_lines(lines: Iterable[Line], form: str) -> None:
    printer = Printer(form)
    for line in lines:
        shares = {name: f"{value:.1%}" for name, value in line.items() if isinstance(value, float)}
        printer.write([line | shares if form == "table" else line])
