"""Memory over a long run on real Kafka and Redis, with a burst of ten times the usual load in the middle."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.chaos.cluster import Cluster
from tests.chaos.load import Load

ROLES = ("process market", "process sign", "consume redis", "serve")
CAMERAS, HEADLINES = 20, 10
ALLOWED_GROWTH = 1.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        processes = [psutil.Process(cluster.start(role).pid) for role in ROLES]
        cluster.wait_for_workers()
        usual = Load(cluster.bus, 1, CAMERAS, HEADLINES)
        burst = Load(cluster.bus, 2, 9 * CAMERAS, 9 * HEADLINES, name="burst")
        usual.start()
        print(f"{CAMERAS} cameras and {HEADLINES} headlines a second. MB resident:")
        print("minute", *(f"{role:>15}" for role in ROLES), f"{'most lag':>10}")
        table = []
        for minute in range(1, minutes + 1):
            if bursting := minute == minutes // 4:
                burst.start()
            lag, until = 0, time.monotonic() + 60
            while time.monotonic() < until:
                time.sleep(3)
                lag = max(lag, sum(cluster.lag(pipeline) for pipeline in ("market", "sign")))
            if bursting:
                burst.stop()
            table.append([process.memory_info().rss / 1e6 for process in processes])
            note = "  ten times the load" if bursting else ""
            print(f"{minute:>6}", *(f"{mb:>15.0f}" for mb in table[-1]), f"{lag:>10}{note}", flush=True)
        usual.stop()
    grown = [
        role
        for role, half, end in zip(ROLES, table[minutes // 2], table[-1], strict=True)
        if not 0 < end <= ALLOWED_GROWTH * half
    ]
    print(f"FAILED: died, or grew over the second half: {', '.join(grown)}" if grown else "Flat over the second half.")
    return int(bool(grown))


if __name__ == "__main__":
    sys.exit(main())
