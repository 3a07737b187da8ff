"""Isyarat beside the alternatives, in one run, on real Kafka, on the same input and cores. Leave the machine idle."""

import argparse
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import camera, report, sentiment
from benchmarks.stream import live, throughput, writer
from isyarat.infra.local.stack import local_stack
from isyarat.models.sentiment import BUNDLED
from isyarat.models.training.sentiment.labelled import read_unlabelled
from isyarat.settings import load_settings

DATA = Path("../shared/data")
PARTS = ("inference", "camera", "full-hd", "headlines", "frames", "writer", "start", "scaling", "capacity", "live")


def start_times(scratch: Path, repeats: int) -> dict[str, list[float]]:
    (scratch / "one.txt").write_text("Laba BBCA Tumbuh 12%")
    times: dict[str, list[float]] = {}
    for name, words in {"isyarat --help": ["--help"], "one headline, cold": ["classify", "one.txt"]}.items():
        for _ in range(repeats):
            began = time.monotonic()
            subprocess.run([sys.executable, "-m", "isyarat", *words], cwd=scratch, check=True, capture_output=True)
            times.setdefault(name, []).append(time.monotonic() - began)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headlines", type=Path, default=DATA / "headlines/cnbc/dataset.csv", help="about 10,000")
    parser.add_argument("--video", type=Path, default=DATA / "sign/videos/herihermwn/A.mp4", help="a clip of a hand")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--out", type=Path, default=Path("bench-results"))
    args = parser.parse_args()
    for file in (args.headlines, args.video):
        if not file.is_file():
            parser.error(f"{file} is missing; name your own with --headlines and --video")
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    # Distinct, since Isyarat scores a repeated title once; shuffled, so that every slice is like the whole.
    titles = list(dict.fromkeys(read_unlabelled(args.headlines)))
    random.Random(0).shuffle(titles)

    results: dict[str, Any] = {}
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch, repeats = Path(folder), args.repeats
        settings = load_settings(None, {"ISYARAT_LOCAL_DATA_DIR": os.fspath(scratch / "stack")})
        with local_stack(settings, temporary=True) as stack:
            parts: dict[str, Callable[[], Any]] = {
                "start": lambda: start_times(scratch, 3 * repeats),
                "inference": lambda: sentiment.measure(titles, BUNDLED, repeats),
                "camera": lambda: camera.measure(args.video, repeats),
                "full-hd": lambda: camera.measure(args.video, repeats, camera.FULL_HD),
                "headlines": lambda: throughput.headline_rates(
                    stack, titles, sentiment.plain_export(BUNDLED, scratch), repeats
                ),
                "frames": lambda: throughput.frame_rates(stack, 200, 20, repeats),
                "writer": lambda: writer.writer_rates(stack, titles, repeats),
                "scaling": lambda: throughput.scaling_rates(stack, titles, repeats),
                "capacity": lambda: live.capacity(stack, 500, 45),
                "live": lambda: live.latency_and_footprint(stack, titles, 45),
            }
            for name in args.only:
                print(f"{time.strftime('%H:%M:%S')} {name}", file=sys.stderr, flush=True)
                results[name] = parts[name]()
                (args.out / "results.json").write_text(json.dumps(results, indent=1))
    (args.out / "results.md").write_text(text := report.tables(results))
    report.chart(results, args.out / "ratios.png")
    print(f"{text}\nWritten to {args.out}")


if __name__ == "__main__":
    main()
