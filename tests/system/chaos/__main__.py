import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from tests.system.chaos import __doc__ as summary
from tests.system.chaos.trial import EVERY_OTHER_ROLE, Trial

TAKEOVER_LIMIT_S = 15


def main():
    parser = argparse.ArgumentParser(description=summary)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=32)
    parser.add_argument("--brokers", type=int, choices=(1, 3), default=3)
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="these faults, in this order")
    parser.add_argument("--ack-early", action="store_true", help="break the guarantee, to see the check fail")
    args = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="isyarat-chaos-"))
    print(f"seed {args.seed}; logs are in {folder}")
    with Trial(folder, args.seed, args.brokers, EVERY_OTHER_ROLE, args.ack_early) as trial:
        report = trial.run(args.only or trial.plan(args.faults), settle_s=30 if args.ack_early else 180)
    print(f"{len(report.faults)} faults. Results: {', '.join(f'{n} {topic}' for topic, n in report.counts.items())}")
    print("Roles that exited by themselves and were started again:", "; ".join(report.exits) or "none")
    if times := report.takeovers:
        print(
            f"From a worker's death to all caught up: median {statistics.median(times):.1f} s, most {max(times):.1f} s"
        )
        if max(times) > TAKEOVER_LIMIT_S:
            report.problems.append(f"a takeover took over {TAKEOVER_LIMIT_S} s")
    print("\n".join(f"FAILED: {problem}" for problem in report.problems) or "Nothing lost, nothing doubled.")
    return int(bool(report.problems))


sys.exit(main())
