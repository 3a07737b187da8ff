"""`isyarat classify`: one verdict for each headline in some files."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from isyarat.cli.arguments import count
from isyarat.cli.headline_input import add_files, chosen_files, read_batches
from isyarat.cli.output import Printer, add_format
from isyarat.settings import Settings

# Enough for the model to find titles of like length, and few enough for the first results to come soon.
_CHUNK = 1_024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "CSV, TSV, JSON Lines, xlsx, plain lines or a saved feed")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model's folder (default: the bundled model)")
    parser.add_argument("--batch-size", type=count, metavar="N", help="the most headlines in one run of the model")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    from isyarat.models.scorer import HeadlineScorer

    paths, given = chosen_files(args), settings.sentiment
    chosen = replace(given, model=args.model or given.model, batch_size=args.batch_size or given.batch_size)
    scorer, printer = HeadlineScorer(replace(settings, sentiment=chosen)), Printer(args.format)
    for batch in read_batches(paths, max(_CHUNK, chosen.batch_size or 0), skip_bad_rows=args.skip_bad_rows):
        printer.write(scorer.score(batch, [datetime.now(UTC)] * len(batch)))
