"""Making and judging sentiment models: `train`, `sweep` and `evaluate sentiment`, `distil` and `export`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter
from cyclopts.validators import LimitedChoice, Number

from isyarat.cli.options import EITHER, Count, File, Folder, Format, Whole
from isyarat.cli.output import Printer
from isyarat.errors import needs_extra
from isyarat.events import LABELS
from isyarat.models.sentiment import BUNDLED
from isyarat.models.sentiment.cleaning import Cleaning
from isyarat.models.sentiment.folder import Precision, read_manifest
from isyarat.models.sentiment.reader import HeadlineReader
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
from isyarat.models.training.sentiment.task import Task
from isyarat.settings import Settings

if TYPE_CHECKING:
    from isyarat.models.training.sentiment.splits import Split

log = logging.getLogger(__name__)

Fraction = Annotated[float, Parameter(validator=Number(gt=0, lte=1), metavar="X")]
Share = Annotated[float, Parameter(validator=Number(gt=0, lt=1), metavar="X")]
Data = Annotated[Path, Parameter(help="A table of headlines and their labels")]
Out = Annotated[Folder, Parameter(help="Where to write")]
Test = Annotated[File | None, EITHER, Parameter(help="Test rows; any that are also in DATA leave training")]
TestShare = Annotated[Share, EITHER, Parameter(help="Or draw them from DATA")]
Development = Annotated[File | None, Parameter(help="Rows that pick the epoch and calibrate; default: 7% of DATA")]
Dropout = Annotated[bool, Parameter(negative="--no-dropout")]
Base = Annotated[str, Parameter(metavar="NAME", help="A hub name or a folder")]
# A model that reads companies has a cleaning of its own.
_ONE_TASK = Parameter(group=Group(validator=LimitedChoice(max=1)))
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
    dropout: Dropout = Schedule.dropout
    "Use the base's dropout"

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
    dropout: Dropout = STUDENT_SCHEDULE.dropout


def train(
    data: Data,
    /,
    *,
    out: Out = Path("sentiment-model"),
    test: Test = None,
    test_share: TestShare = 0.1,
    development: Development = None,
    base: Base = PAPER_BASE,
    cleaning: Annotated[Cleaning, _ONE_TASK] = "paper",
    companies: Annotated[bool, _ONE_TASK] = False,
    options: TrainOptions = TrainOptions(),
    form: Format = None,
    settings: Settings,
) -> None:
    """The paper's method, unless options say otherwise.

    Args:
        cleaning: Of the text
        companies: Also learn off_topic, and each company's label and event
    """
    split = _read_split(data, test, test_share, development, companies=companies)
    with needs_extra("train"):
        from isyarat.models.training.sentiment import finetune

    task = Task.with_companies(settings) if companies else Task(cleaning)
    _print_result(finetune.train(split, base, task, options.schedule, out), form)


def distil(
    data: Data,
    /,
    *,
    teacher: list[Folder],
    unlabelled: list[File] | None = None,
    out: Out = Path("sentiment-student"),
    test: Test = None,
    test_share: TestShare = 0.1,
    development: Development = None,
    base: Base = Student.base,
    layers: Count = Student.layers,
    width: Count = Student.width,
    vocabulary: Count = Student.vocabulary,
    augment: Whole = Student.augment,
    options: DistilOptions = DistilOptions(),
    form: Format = None,
    settings: Settings,
) -> None:
    """The recipe of the bundled model, with any teachers. The student reads companies if a teacher does.

    Args:
        teacher: A servable folder; may repeat
        unlabelled: More headlines; may repeat
        base: The BERT that the student is cut from
        layers: Layers to keep, at most
        width: Feed-forward units to keep in each layer, at most
        vocabulary: Tokens to keep, at most
        augment: Texts to make up from each labelled row
    """
    companies = any(read_manifest(folder).reads_subjects for folder in teacher)
    split = _read_split(data, test, test_share, development, companies=companies)
    texts = [text for path in unlabelled or () for text in read_unlabelled(path)]
    with needs_extra("train"):
        from isyarat.models.training.sentiment.distil import distil

    task, student = (
        Task.with_companies(settings) if companies else Task("market"),
        Student(base, layers, width, vocabulary, augment),
    )
    _print_result(distil(split, texts, teacher, student, task, options.schedule, settings, out), form)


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
    by: Annotated[str | None, EITHER, Parameter(choices=("label", "event", *scoring.PERIODS))] = None,
    mistakes: Annotated[bool, EITHER] = False,
    plot: File | None = None,
    form: Format = None,
    settings: Settings,
) -> None:
    """How often a model agrees with a file's labels.

    Args:
        model: Default: the one in the settings, else the bundled
        by: A line for each label, event or period
        mistakes: List the rows that it gets wrong, surest first
        plot: Also draw the confusion matrix, as a PNG
    """
    rows, folder = read_labelled(file, dated=by in scoring.PERIODS, companies=True), model or settings.sentiment.model
    reader = HeadlineReader(settings, folder)
    if seen := count_trained_on(folder or BUNDLED, rows):
        log.warning("the model was trained on %d of these %d rows, so its scores lean high", seen, len(rows))
    readings = reader.read([row.text for row in rows])
    if mistakes:
        lines = scoring.mistakes(readings, rows)
    elif by == "label":
        lines = scoring.by_label(readings, rows)
    elif by == "event":
        lines = scoring.by_event(readings, rows)
    elif by:
        lines = scoring.by_period(readings, rows, by)
    else:
        lines = [scoring.figures(readings, rows) | {"model": reader.model.name}]
    _print_figures(lines, form)
    if plot:
        plot_confusion(scoring.confusion(readings, rows), LABELS, plot, reader.model.name)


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
    calibration = read_labelled(calibrate, companies=True) if calibrate else []
    with needs_extra("train"):
        from isyarat.models.export.sentiment import export_checkpoint

    manifest = export_checkpoint(
        source,
        out,
        labels=labels,
        cleaning=cleaning,
        precision=precision,
        calibration=calibration,
        settings=settings,
    )
    print(f"{out}: {manifest.precision}, cleaning {manifest.cleaning}, outputs {', '.join(manifest.labels)}")


def _read_split(data: Path, test: Path | None, share: float, development: Path | None, *, companies: bool) -> "Split":
    rows, tested, held = (
        read_labelled(path, companies=companies) if path else [] for path in (data, test, development)
    )
    with needs_extra("train"):
        from isyarat.models.training.sentiment.splits import make_split

    return make_split(rows, tested, share, held)


def _print_figures(lines: Iterable[dict[str, Any]], form: str | None) -> None:
    """A table rounds to two places, which would hide the differences that matter here."""
    printer = Printer(form)
    for line in lines:
        exact = {name: f"{value:.4f}" for name, value in line.items() if isinstance(value, float)}
        printer.write([line | exact if printer.form == "table" else line])


def _print_result(result: dict[str, Any], form: str | None) -> None:
    _print_figures([{"part": "dev", **result["development"]}, {"part": "test", **result["test"]}], form)
