"""Making and judging sentiment models: `train`, `sweep` and `evaluate sentiment`, `distil` and `export`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from cyclopts.validators import Number

from isyarat.cli.options import EITHER, Count, File, Folder, Format, Whole
from isyarat.cli.output import Printer
from isyarat.errors import needs_extra
from isyarat.events import LABELS
from isyarat.models.sentiment import BUNDLED, SentimentModel
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.sentiment.folder import Precision
from isyarat.models.training.report import plot_confusion
from isyarat.models.training.sentiment import evaluate as scoring
from isyarat.models.training.sentiment.labelled import count_trained_on, read_labelled, read_unlabelled
from isyarat.models.training.sentiment.recipe import (
    PAPER_BASE,
    PAPER_LEARNING_RATES,
    PAPER_TEST_SHARES,
    STUDENT_SCHEDULE,
    Schedule,
    Student,
)
from isyarat.settings import Settings

log = logging.getLogger(__name__)

Fraction = Annotated[float, Parameter(validator=Number(gt=0, lte=1), metavar="X")]
Share = Annotated[float, Parameter(validator=Number(gt=0, lt=1), metavar="X")]
Data = Annotated[Path, Parameter(help="A table of headlines and their labels")]
Out = Annotated[Folder, Parameter(help="Where to write")]
Test = Annotated[File | None, EITHER, Parameter(help="Test rows; any that are also in DATA leave training")]
TestShare = Annotated[Share, EITHER, Parameter(help="Or draw them from DATA")]
Base = Annotated[str, Parameter(metavar="NAME", help="A hub name or a folder")]
_SEVERAL = Parameter(consume_multiple=1)


@Parameter(name="*")
@dataclass(frozen=True)
class SweepOptions:
    """A `Schedule` as options, less the rate that a sweep varies."""

    epochs: Count = Schedule.epochs
    "At most"
    patience: Count = Schedule.patience
    "Stop after N epochs with no gain"
    batch_size: Count = Schedule.batch_size
    "Texts in a step"
    layer_decay: Fraction = Schedule.layer_decay
    "A layer's rate over the next's"
    freeze: Whole | None = Schedule.freeze
    "Fix the embeddings and the lowest N layers"
    seed: Whole = Schedule.seed
    "Of the head, the order and dropout"

    @property
    def schedule(self) -> Schedule:
        return Schedule(**asdict(self))


@dataclass(frozen=True)
class TrainOptions(SweepOptions):
    learning_rate: Fraction = Schedule.learning_rate
    "At its peak"


@dataclass(frozen=True)
class DistilOptions(TrainOptions):
    learning_rate: Fraction = STUDENT_SCHEDULE.learning_rate
    epochs: Count = STUDENT_SCHEDULE.epochs
    batch_size: Count = STUDENT_SCHEDULE.batch_size


def train(
    data: Data,
    /,
    *,
    out: Out = Path("sentiment-model"),
    test: Test = None,
    test_share: TestShare = 0.1,
    base: Base = PAPER_BASE,
    cleaning: Cleaning = "paper",
    options: TrainOptions = TrainOptions(),
    form: Format = None,
    settings: Settings,
) -> None:
    """The paper's method, unless options say otherwise.

    Args:
        cleaning: Of the text
    """
    rows, test_rows = read_labelled(data), read_labelled(test) if test else []
    with needs_extra("train"):
        from isyarat.models.training.sentiment import finetune
        from isyarat.models.training.sentiment.splits import make_split

    split = make_split(rows, test_rows, test_share)
    _print_result(finetune.train(split, base, cleaning, options.schedule, out), form)


def distil(
    data: Data,
    /,
    *,
    teacher: list[Folder],
    unlabelled: list[File] | None = None,
    out: Out = Path("sentiment-student"),
    test: Test = None,
    test_share: TestShare = 0.1,
    base: Base = Student.base,
    layers: Count = Student.layers,
    vocabulary: Count = Student.vocabulary,
    augment: Whole = Student.augment,
    options: DistilOptions = DistilOptions(),
    form: Format = None,
    settings: Settings,
) -> None:
    """The recipe of the bundled model, with any teachers.

    Args:
        teacher: A servable folder; may repeat
        unlabelled: More headlines; may repeat
        base: The BERT that the student is cut from
        layers: Layers to keep
        vocabulary: Tokens to keep, at most
        augment: Texts to make up from each labelled row
    """
    rows, test_rows = read_labelled(data), read_labelled(test) if test else []
    texts = [text for path in unlabelled or () for text in read_unlabelled(path)]
    with needs_extra("train"):
        from isyarat.models.training.sentiment.distil import distil
        from isyarat.models.training.sentiment.splits import make_split

    split, student = make_split(rows, test_rows, test_share), Student(base, layers, vocabulary, augment)
    _print_result(distil(split, texts, teacher, student, options.schedule, settings, out), form)


def sweep(
    data: Data,
    /,
    *,
    out: Out = Path("sentiment-sweep"),
    base: Base = PAPER_BASE,
    cleaning: Cleaning = "paper",
    test_shares: Annotated[Sequence[Share], _SEVERAL] = PAPER_TEST_SHARES,
    learning_rates: Annotated[Sequence[Fraction], _SEVERAL] = PAPER_LEARNING_RATES,
    options: SweepOptions = SweepOptions(),
    form: Format = None,
    settings: Settings,
) -> None:
    """The paper's table of split ratios and learning rates.

    Args:
        cleaning: Of the text
    """
    rows = read_labelled(data)
    with needs_extra("train"):
        from isyarat.models.training.sentiment.sweep import sweep

    _print_figures(sweep(rows, test_shares, learning_rates, base, cleaning, options.schedule, out), form)


def evaluate(
    file: Data,
    /,
    *,
    model: Folder | None = None,
    by: Annotated[str | None, EITHER, Parameter(choices=("label", *scoring.PERIODS))] = None,
    mistakes: Annotated[bool, EITHER] = False,
    plot: File | None = None,
    form: Format = None,
    settings: Settings,
) -> None:
    """How often a model agrees with a file's labels.

    Args:
        model: Default: the one in the settings, else the bundled
        by: A line for each label or period
        mistakes: List the rows that it gets wrong, surest first
        plot: Also draw the confusion matrix, as a PNG
    """
    rows, chosen = read_labelled(file, dated=by in scoring.PERIODS), settings.sentiment
    folder = model or chosen.model or BUNDLED
    loaded = SentimentModel(folder, device=chosen.device, threads=chosen.threads, batch_size=chosen.batch_size)
    if seen := count_trained_on(folder, rows):
        log.warning("the model was trained on %d of these %d rows, so its scores lean high", seen, len(rows))
    probabilities = loaded.predict([row.text for row in rows])
    if mistakes:
        lines = scoring.mistakes(probabilities, rows)
    elif by == "label":
        lines = scoring.by_label(probabilities, rows)
    elif by:
        lines = scoring.by_period(probabilities, rows, by)
    else:
        lines = [scoring.figures(probabilities, rows) | {"model": loaded.name}]
    _print_figures(lines, form)
    if plot:
        plot_confusion(scoring.confusion(probabilities, rows), LABELS, plot, loaded.name)


def export(
    source: Annotated[str, Parameter(name="MODEL")],
    /,
    *,
    out: Out,
    labels: str | None = None,
    cleaning: Cleaning | None = None,
    precision: Precision | None = None,
    calibrate: File | None = None,
    settings: Settings,
) -> None:
    """A fine-tuned Hugging Face classifier as a servable folder.

    Args:
        source: A hub name or a folder
        labels: What each output means, if its name does not say: LABEL_0=positive,LABEL_1=neutral,LABEL_2=negative
        cleaning: As in its training (default: what it records, else none)
        precision: Default: int8, unless it strays from PyTorch
        calibrate: Labelled rows that the model has not seen
    """
    calibration = read_labelled(calibrate) if calibrate else []
    with needs_extra("train"):
        from isyarat.models.training.sentiment.export import export_checkpoint

    manifest = export_checkpoint(
        source,
        out,
        labels=labels,
        cleaning=cleaning,
        precision=precision,
        calibration=calibration,
    )
    print(f"{out}: {manifest.precision}, cleaning {manifest.cleaning}, outputs {', '.join(manifest.labels)}")


def _print_figures(lines: Iterable[dict[str, Any]], form: str | None) -> None:
    """A table rounds to two places, which would hide the differences that matter here."""
    printer = Printer(form)
    for line in lines:
        exact = {name: f"{value:.4f}" for name, value in line.items() if isinstance(value, float)}
        printer.write([line | exact if printer.form == "table" else line])


def _print_result(result: dict[str, Any], form: str | None) -> None:
    _print_figures([{"part": "dev", **result["development"]}, {"part": "test", **result["test"]}], form)
