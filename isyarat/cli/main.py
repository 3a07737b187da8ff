"""The table of commands. Only the module of the one that runs is imported, so that start-up stays quick.

A command is a function. Its signature gives its arguments, its docstring their help, and it may return an exit status.
Keywords named `settings` and `invocation` are filled in here. The user's settings are read only if it asks for them.
"""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import isyarat
from isyarat.cli.options import Invocation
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

# Each command's words, its function and its line of help.
COMMANDS = {
    "demo": ("system:demo", "run the whole system on sample input, on a temporary stack"),
    "up": ("system:up", "run the whole system on your feeds and cameras"),
    "classify": ("headlines:classify", "label the headlines in files, with no broker"),
    "backtest": ("headlines:backtest", "show which alerts past headlines would have fired, with no broker"),
    "spell": ("spell:spell", "read fingerspelling from a camera, video, photos or landmarks, with no broker"),
    "produce news": ("roles:produce_news", "poll news sources"),
    "produce camera": ("roles:produce_camera", "track hands in cameras or videos"),
    "produce replay": ("roles:produce_replay", "send a file of headlines or landmarks"),
    **{
        f"process {name}": (
            "roles:process",
            f"turn {routes[0].reads} into {' and '.join(routes[-1].writes)}, as a Faust worker\n\n"
            "Start more of these, on any machine, and they share the partitions.",
        )
        for name, routes in PIPELINES.items()
    },
    "consume redis": ("roles:consume_redis", "write results to Redis"),
    "consume webhook": ("roles:consume_webhook", "send alerts to webhooks and Telegram"),
    "serve": ("roles:serve", "serve the market board, the kiosk and the API"),
    "link": ("operate:link", "print a page's address with its token, for a kiosk, an operator or a subscriber"),
    "tail": ("operate:tail", "print a topic's events"),
    "dead-letters": ("operate:dead_letters", "list, show and replay records that could not be decoded"),
    "doctor": (
        "doctor:doctor",
        "check settings, broker, topics, Redis, models and cameras\n\n"
        "It changes nothing in Kafka or Redis, and exits with 1 if any check fails.",
    ),
    "train sentiment": ("sentiment_training:train", "fine-tune IndoBERT, or another encoder, on labelled headlines"),
    "train sign": ("sign_training:train", "train the CNN-SVM on landmarks or photos"),
    "distil": ("sentiment_training:distil", "teach a small sentiment model from a large one"),
    "export": ("sentiment_training:export", "turn a Hugging Face classifier into a servable folder"),
    "sweep sentiment": ("sentiment_training:sweep", "compare split ratios and learning rates"),
    "sweep sign": ("sign_training:sweep", "run the paper's eight experiments"),
    "evaluate sentiment": ("sentiment_training:evaluate", "score a sentiment model"),
    "evaluate sign": ("sign_training:evaluate", "score a sign model"),
    "record": ("sign_training:record", "record a signer's alphabet, to train on"),
}


app = App(
    name="isyarat",
    help=isyarat.__doc__,
    help_format="plaintext",
    version_flags=(),
    result_action="return_value",
    default_parameter=Parameter(
        parse="^(?!(settings|invocation)$)", negative=(), allow_repeating=True, json_list=False, json_dict=False
    ),
)
for place, (command, (function, line)) in enumerate(COMMANDS.items()):
    group, _, name = command.rpartition(" ")
    if group and group not in app:
        app.command(App(name=group, help=GROUPS[group], sort_key=place))
    (app[group] if group else app).command(f"isyarat.cli.{function}", name=name, help=line, sort_key=place)


@app.meta.default
def _run(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    config: Annotated[Path | None, Parameter(metavar="FILE", help="Settings file (default: ./isyarat.toml)")] = None,
    verbose: Annotated[bool, Parameter(alias="-v", help="Log more")] = False,
) -> int | None:
    from isyarat.infra.runtime.logs import configure_logging
    from isyarat.settings import Settings, find_file, load_settings

    function, given, wanted = app.parse_args(words)
    invocation = Invocation(" ".join(app.parse_commands(words)[0]), find_file(config), verbose)
    if invocation.command not in COMMANDS:
        app.help_print(words, console=app.error_console if words else None)
        sys.exit(2 if words else 0)
    settings = load_settings(invocation.config) if "settings" in wanted else Settings()
    configure_logging(invocation.command, verbose=verbose, form=settings.monitor.log_format)
    known = {"settings": settings, "invocation": invocation}
    status: int | None = function(*given.args, **given.kwargs, **{name: known[name] for name in wanted})
    return status


def main(argv: Sequence[str] | None = None) -> int:
    # NumPy's pool of threads gains nothing on our small arrays, and spins on every core of a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        status: int = app.meta(argv) or 0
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
