"""The table of commands. Only the module of the one that runs is imported, so that start-up stays quick.

A command's module has `add_arguments(parser)` and `run(args, settings)`, which may return an exit status. One
that sets `OWN_SETTINGS` is given the defaults, and the user's settings are not read for it.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.topology import PIPELINES

GROUPS = {
    "produce": "send news, cameras or a file to Kafka",
    "process": "run a pipeline's stages",
    "consume": "deliver results",
    "train": "train a model on your own data",
    "sweep": "rerun a paper's experiments",
    "evaluate": "score a model on labelled data",
}

# Each command's words, its module and its line of help.
COMMANDS = {
    "demo": ("demo", "run the whole system on sample input, on a temporary stack"),
    "up": ("up", "run the whole system on your feeds and cameras"),
    "classify": ("classify", "label the headlines in files, with no broker"),
    "backtest": ("backtest", "show which alerts past headlines would have fired, with no broker"),
    "spell": ("spell", "read fingerspelling from a camera, video, photos or landmarks, with no broker"),
    "produce news": ("produce_news", "poll news sources"),
    "produce camera": ("produce_camera", "track hands in cameras or videos"),
    "produce replay": ("produce_replay", "send a file of headlines or landmarks"),
    **{
        f"process {name}": (
            "process",
            f"turn {routes[0].reads} into {' and '.join(routes[-1].writes)}, as a Faust worker",
        )
        for name, routes in PIPELINES.items()
    },
    "consume redis": ("consume_redis", "write results to Redis"),
    "consume webhook": ("consume_webhook", "send alerts to webhooks and Telegram"),
    "serve": ("serve", "serve the market board, the kiosk and the API"),
    "link": ("link", "print a page's address with its token, for a kiosk, an operator or a subscriber"),
    "tail": ("tail", "print a topic's events"),
    "dead-letters": ("dead_letters", "list, show and replay records that could not be decoded"),
    "doctor": ("doctor", "check settings, broker, topics, Redis, models and cameras"),
    "train sentiment": ("train_sentiment", "fine-tune IndoBERT, or another encoder, on labelled headlines"),
    "train sign": ("train_sign", "train the CNN-SVM on landmarks or photos"),
    "distil": ("distil", "teach a small sentiment model from a large one"),
    "export": ("export", "turn a Hugging Face classifier into a servable folder"),
    "sweep sentiment": ("sweep_sentiment", "compare split ratios and learning rates"),
    "sweep sign": ("sweep_sign", "run the paper's eight experiments"),
    "evaluate sentiment": ("evaluate_sentiment", "score a sentiment model"),
    "evaluate sign": ("evaluate_sign", "score a sign model"),
    "record": ("record", "record a signer's alphabet, to train on"),
}


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    from isyarat import __doc__ as summary

    parser = argparse.ArgumentParser(prog="isyarat", description=summary)
    levels = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for command, (module_name, line) in COMMANDS.items():
        group, _, name = command.rpartition(" ")
        if group not in levels:
            parent = levels[""].add_parser(group, help=GROUPS[group], description=GROUPS[group])
            levels[group] = parent.add_subparsers(metavar="WHAT", required=True)
        leaf = levels[group].add_parser(name, help=line, description=line)
        if list(argv[: len(command.split())]) == command.split():
            module = importlib.import_module(f"isyarat.cli.{module_name}")
            module.add_arguments(leaf)
            leaf.add_argument("--config", type=Path, metavar="FILE", help="settings file (default: ./isyarat.toml)")
            leaf.add_argument("-v", "--verbose", action="store_true", help="log more")
            leaf.set_defaults(run=module.run, command=command, own_settings=getattr(module, "OWN_SETTINGS", False))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # NumPy's pool of threads gains nothing on our small arrays, and spins on every core of a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        args = build_parser(argv).parse_args(argv or ["--help"])
        from isyarat.infra.runtime.logs import configure_logging
        from isyarat.settings import Settings, find_file, load_settings

        args.config = find_file(args.config)
        settings = Settings() if args.own_settings else load_settings(args.config)
        configure_logging(args.command, verbose=args.verbose, form=settings.monitor.log_format)
        status = args.run(args, settings) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain once more while flushing on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (IsyaratError, OSError) as error:
        from isyarat.infra.runtime.logs import printable, scrub

        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        print(f"isyarat: {printable(scrub(named or str(error)), keep_lines=True)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
