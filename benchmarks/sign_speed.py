"""What the sign stage alone costs for each record, in batches of several sizes, with no broker.

    python -m benchmarks.sign_speed

A host takes whatever is waiting, so its batches are small until it nears its limit.
"""

import argparse
import gc
import time
from collections import defaultdict
from typing import Any

from benchmarks.stream.inputs import Cameras, named
from isyarat.events import decode
from isyarat.processors.sign import build
from isyarat.processors.stage import Batch, Received, Stage
from isyarat.settings import Settings

PARTITIONS = 6


def microseconds_a_record(stage: Stage[Any, Any], log: list[tuple[int, Received[Any]]], size: int) -> float:
    states, seconds = [stage.state_type() for _ in range(PARTITIONS)], 0.0
    for first in range(0, len(log), size):
        by_partition = defaultdict(list)
        for camera, record in log[first : first + size]:
            by_partition[camera % PARTITIONS].append(record)
        start = time.process_time()
        stage.step([Batch(records, states[partition]) for partition, records in by_partition.items()])
        seconds += time.process_time() - start
    return 1e6 * seconds / len(log)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cameras", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 4, 16, 64, 500], help="records in a batch")
    args = parser.parse_args()
    stage = build(Settings())
    log = [
        (camera, Received(decode("landmarks", named(camera, value)[1]), round(1000 * second)))
        for second, camera, _, value in Cameras(args.cameras, args.seconds).schedule()
    ]
    # As the hosts do once they have started.
    gc.freeze()
    costs = [min(microseconds_a_record(stage, log, size) for _ in range(3)) for size in args.sizes]
    print("| Records in a batch |", *(f"{size} |" for size in args.sizes))
    print("| --- " * (len(costs) + 1) + "|")
    print("| CPU µs a record of 3 frames, best of 3 |", *(f"{cost:.0f} |" for cost in costs))


if __name__ == "__main__":
    main()
