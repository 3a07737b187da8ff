"""Memory over a long run on real Kafka and Redis, during which ten minutes of extra load come all at once."""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.stream import inputs
from isyarat.infra.bus import Bus
from isyarat.producers import samples
from tests.system.chaos.cluster import Cluster
from tests.system.chaos.load import Load

ROLES = ("process market", "process sign", "consume redis", "serve")
CAMERAS, HEADLINES = 20, 10
ALLOWED_GROWTH = 1.1


def send_burst(bus: Bus) -> None:
    """What ten times the cameras and headlines send in a minute, as fast as the broker takes it."""
    schedule = inputs.Cameras(10 * CAMERAS, 60, scripts=3).schedule()
    titles = [event.title for _, event in islice(samples.news(datetime.now(UTC)), 600 * HEADLINES)]
    with closing(bus.publisher()) as publisher:
        for _, camera, _, value in schedule:
            publisher.write("landmarks", *inputs.named(camera, value))
        for pair in inputs.headlines(titles):
            publisher.write("headlines", *pair)
        publisher.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        processes = [psutil.Process(cluster.start(role).pid) for role in ROLES]
        cluster.wait_for_workers()
        usual = Load(cluster.bus, 1, CAMERAS, HEADLINES)
        usual.start()
        print(f"{CAMERAS} cameras and {HEADLINES} headlines a second. Most MB resident:")
        print("minute", *(f"{role:>15}" for role in ROLES), f"{'most lag':>10}")
        table = []
        for minute in range(1, minutes + 1):
            if bursting := minute == minutes // 4:
                send_burst(cluster.bus)
            lag, most, until = 0, [0.0] * len(ROLES), time.monotonic() + 60
            while time.monotonic() < until:
                lag = max(lag, sum(cluster.lag(pipeline) for pipeline in ("market", "sign")))
                most = [max(mb, process.memory_info().rss / 1e6) for mb, process in zip(most, processes, strict=True)]
                time.sleep(3)
            table.append(most)
            note = "  the burst" if bursting else ""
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
