"""`isyarat doctor`: check all that the system needs, and name the fix for each fault."""

import argparse

from isyarat.cli.checks import CHECKS, Finding
from isyarat.errors import IsyaratError
from isyarat.infra.bus.connect import running_stack, with_addresses
from isyarat.infra.runtime.logs import printable, scrub
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It changes nothing in Kafka or Redis, and exits with 1 if any check fails."


def run(args: argparse.Namespace, settings: Settings) -> int:
    # Faulty settings never get this far: every command reports those, with their fix.
    _print("settings", Finding(str(args.config or "no file; defaults and ISYARAT_* variables")))
    if addresses := running_stack(settings.local.data_dir):
        settings = with_addresses(settings, addresses)
    failed = False
    for name, check in CHECKS.items():
        try:
            for finding in check(settings):
                _print(name, finding)
                failed |= finding.fix is not None
        except IsyaratError as error:
            _print(name, Finding(str(error), fix=""))
            failed = True
    return int(failed)


def _print(name: str, finding: Finding) -> None:
    lines = finding.text.splitlines() + ([f"Fix: {finding.fix}"] if finding.fix else [])
    text = f"\n{'':17}".join(printable(scrub(line)) for line in lines)
    print(f"{'ok' if finding.fix is None else 'FAIL':<6}{name:<11}{text}", flush=True)
