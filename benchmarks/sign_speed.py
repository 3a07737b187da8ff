"""What the sign stage costs for each frame, with many cameras spelling at once.

python -m benchmarks.sign_speed
"""

import argparse
import time
from itertools import islice

import msgspec
import numpy as np

from isyarat.events import Word, from_ms
from isyarat.hands import Packer
from isyarat.infra.settings import Settings
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.sign.words import read_words
from isyarat.processors.sign import build
from isyarat.processors.stage import Batch, Received

FPS, PARTITIONS = 30, 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cameras", type=int, nargs="+", default=[1, 50, 500])
    parser.add_argument("--seconds", type=int, default=20)
    args = parser.parse_args()
    stage, common = build(Settings()), list(read_words())[:5_000]
    for cameras in args.cameras:
        logs = []
        for seed in range(cameras):
            text = " ".join(np.random.default_rng(seed).choice(common, args.seconds))
            frames, packer = islice(sample_signing(text, seed=seed), FPS * args.seconds), Packer(f"c{seed}", from_ms(0))
            logs.append([Received(record, 0) for frame in frames for record in packer.add(frame)])
        states = [stage.state_type() for _ in range(PARTITIONS)]
        stepping, saving, words, largest = 0.0, 0.0, 0, 0
        for records in zip(*logs, strict=False):
            start = time.process_time()
            events = stage.step([Batch(records[part::PARTITIONS], state) for part, state in enumerate(states)])
            stepped = time.process_time()
            largest = max(largest, sum(len(msgspec.msgpack.encode(state)) for state in states))
            stepping, saving = stepping + stepped - start, saving + time.process_time() - stepped
            words += sum(isinstance(event, Word) for event in events)
        count = cameras * FPS * args.seconds
        print(
            f"{cameras} cameras, {words} words: {1e6 * stepping / count:.1f} µs a frame to read and "
            f"{1e6 * saving / count:.1f} to save, or {(stepping + saving) / args.seconds:.1%} of a core; "
            f"state at most {largest // cameras} bytes a camera"
        )


if __name__ == "__main__":
    main()
