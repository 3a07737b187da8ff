"""`isyarat backtest`: the alerts that past headlines would have fired."""

import argparse
import sys
from collections import Counter

from isyarat.cli.headline_input import add_files, chosen_files, read_all
from isyarat.cli.output import Printer, add_format
from isyarat.errors import IsyaratError
from isyarat.events import WIB, from_ms
from isyarat.processors.market.backtest import Backtest, schedule
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_files(parser, "headlines in any order, in any form that `classify` reads")
    add_format(parser)


def run(args: argparse.Namespace, settings: Settings) -> None:
    paths, backtest = chosen_files(args), Backtest(settings)
    plan = schedule(read_all(paths, skip_bad_rows=args.skip_bad_rows))
    if not plan.arrivals:
        raise IsyaratError("the input holds no headlines")

    printer = Printer(args.format)
    fired = Counter(dict.fromkeys((rule.title for rule in settings.market.all_rules), 0))
    for alerts in backtest.run(plan.arrivals):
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
