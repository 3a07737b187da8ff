"""Working on files of headlines, with no broker: `classify` and `backtest`."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from isyarat.cli.options import Count, Folder, Format, SkipBadRows, TitleColumn
from isyarat.cli.output import Printer
from isyarat.errors import IsyaratError
from isyarat.events import WIB, Headline, from_ms
from isyarat.readers.headlines import read_headlines
from isyarat.readers.streams import is_live, name_of, with_pauses
from isyarat.settings import Settings

log = logging.getLogger(__name__)

# Enough for the model to find titles of like length, and few enough for the first results to come soon.
_CHUNK = 1_024


def classify(
    *files: Path,
    model: Folder | None = None,
    batch_size: Count | None = None,
    title_column: TitleColumn = None,
    skip_bad_rows: SkipBadRows = False,
    form: Format = None,
    settings: Settings,
) -> None:
    """
    Args:
        files: CSV, TSV, JSON, a workbook, plain lines or a saved feed; - or nothing for standard input
        model: A model's folder (default: the bundled model)
        batch_size: The most headlines in one run of the model
    """
    from isyarat.models.scorer import HeadlineScorer

    paths, given = chosen_files(files), settings.sentiment
    chosen = replace(given, model=model or given.model, batch_size=batch_size or given.batch_size)
    scorer, printer = HeadlineScorer(replace(settings, sentiment=chosen)), Printer(form)
    for batch in read_batches(
        paths, max(_CHUNK, chosen.batch_size or 0), skip_bad_rows=skip_bad_rows, title_column=title_column
    ):
        printer.write(scorer.score(batch, [datetime.now(UTC)] * len(batch)))


def backtest(
    *files: Path,
    title_column: TitleColumn = None,
    skip_bad_rows: SkipBadRows = False,
    form: Format = None,
    settings: Settings,
) -> None:
    """
    Args:
        files: Headlines in any order, in any form that `classify` reads; - or nothing for standard input
    """
    from isyarat.processors.market.backtest import Backtest, schedule

    paths, stages = chosen_files(files), Backtest(settings)
    plan = schedule(read_all(paths, skip_bad_rows=skip_bad_rows, title_column=title_column))
    if not plan.arrivals:
        raise IsyaratError("the input holds no headlines")

    printer = Printer(form)
    fired = Counter(dict.fromkeys((rule.title for rule in settings.market.all_rules), 0))
    for alerts in stages.run(plan.arrivals):
        printer.write(alerts)
        fired.update(alert.rule for alert in alerts)

    first, last = (f"{from_ms(plan.arrivals[end].at).astimezone(WIB):%Y-%m-%d}" for end in (0, -1))
    by_rule = ", ".join(f"{rule} {count:,}" for rule, count in fired.items()) or "no rules are set"
    notes = [f"Headlines: {len(plan.arrivals):,}, {first} to {last}. Alerts: {fired.total():,} ({by_rule})."]
    if plan.date_only:
        notes.append(f"With a day but no time: {plan.date_only:,}, spread over 08:00 to 20:00 WIB in file order.")
    if plan.undated:
        notes.append(f"With no date: {plan.undated:,}, placed a minute apart after the rest.")
    print(*notes, sep="\n", file=sys.stderr)


def chosen_files(files: Sequence[Path]) -> list[Path]:
    """A misspelt name is found before any work is done."""
    for path in files:
        if str(path) != "-":
            path.stat()
    return list(files) or [Path("-")]


def read_batches(
    paths: Sequence[Path], size: int, *, skip_bad_rows: bool = False, title_column: str | None = None
) -> Iterator[list[Headline]]:
    """Batches of `size`, or of whatever a pipe has given so far. The rows before a bad one come before its error."""
    headlines = read_all(paths, skip_bad_rows=skip_bad_rows, title_column=title_column)
    batch: list[Headline] = []
    try:
        for headline in with_pauses(headlines, size) if any(map(is_live, paths)) else headlines:
            if headline:
                batch.append(headline)
            if batch and (not headline or len(batch) == size):
                yield batch
                batch = []
    except IsyaratError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def read_all(paths: Sequence[Path], *, skip_bad_rows: bool, title_column: str | None) -> Iterator[Headline]:
    on_bad_row = (lambda error: log.warning("skipped %s", error)) if skip_bad_rows else None
    for path in paths:
        headline = None
        for headline in read_headlines(path, on_bad_row, title_column=title_column):
            yield headline
        if headline is None:
            log.warning("%s holds no headlines", name_of(path))
