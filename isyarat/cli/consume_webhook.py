"""`isyarat consume webhook`: send alerts to webhooks and Telegram."""

import argparse
import logging

from isyarat.settings import Settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--test", action="store_true", help="send each endpoint one sample alert, with no broker")


def run(args: argparse.Namespace, settings: Settings) -> int:
    from isyarat.consumers import delivery
    from isyarat.infra.runtime.role import run_role

    if not args.test:
        run_role(args.command, settings, delivery.run)
        return 0
    problems = delivery.send_sample(settings.delivery)
    for label, problem in problems.items():
        log.log(logging.WARNING if problem else logging.INFO, "%s: %s", label, problem or "delivered")
    return int(any(problems.values()))
