"""Each command's CPU time on a small input and on ten times as much. None should take over ten times as long."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import cpu_seconds
from isyarat.infra.local.stack import local_stack
from isyarat.models.sign.synthesis import sample_signing
from isyarat.settings import load_settings

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# A command, the kind of its input, and the smaller number of rows.
COMMANDS = (
    ("classify {input}", "headlines", 980),
    ("backtest {input}", "headlines", 980),
    ("evaluate sentiment {input}", "headlines", 980),
    ("produce replay {input}", "headlines", 980),
    ("spell {input}", "frames", 3_000),
    ("spell {input} --frames", "frames", 3_000),
    ("produce replay {input}", "frames", 3_000),
    ("train sign {input} --trials 1 --epochs 2 --out {out}", "hands", 520),
    (f"train sentiment {{input}} --base {BASE} --freeze 10 --epochs 1 --out {{out}}", "headlines", 300),
)


def some_rows(file: Path, count: int) -> str:
    header, *rows = file.read_text().splitlines(keepends=True)
    return header + "".join(random.Random(0).sample(rows, count))


def sequence(count: int) -> str:
    lines = ["t_ms,width,height," + ",".join(f"{axis}{joint}" for joint in range(21) for axis in "xyz")]
    for frame in sample_signing("SAYA MAU BELI TIKET KERETA " * (count // 300), seed=0):
        points = [""] * 63 if frame.points is None else [f"{value:.5f}" for value in frame.points.flat]
        lines.append(",".join([str(frame.t_ms), str(frame.width), str(frame.height), *points]))
    return "\n".join(lines[: count + 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headlines", type=Path, default=Path("../shared/data/headlines/cnbc/dataset.csv"))
    parser.add_argument("--hands", type=Path, default=Path("../shared/data/sign/landmarks/sila.csv"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        env = {"ISYARAT_LOCAL_DATA_DIR": f"{folder}/stack", "ISYARAT_CONFIG": os.devnull, "OMP_NUM_THREADS": "1"}
        print("| Command | Rows | CPU-seconds | With ten times the rows |\n| --- | --- | --- | --- |")
        with local_stack(load_settings(None, env), temporary=True):
            for command, kind, rows in COMMANDS:
                costs = []
                for count in (rows, 10 * rows):
                    file = Path(folder, f"{kind}.csv")
                    file.write_text(sequence(count) if kind == "frames" else some_rows(getattr(args, kind), count))
                    words = [word.format(input=file, out=tempfile.mkdtemp(dir=folder)) for word in command.split()]
                    before = cpu_seconds()
                    done = subprocess.run(
                        [sys.executable, "-m", "isyarat", *words], env=os.environ | env, capture_output=True, text=True
                    )
                    if done.returncode:
                        sys.exit(done.stderr)
                    costs.append(cpu_seconds() - before)
                name = command.partition(" --trials")[0].partition(" --base")[0].replace(" {input}", "")
                print(f"| `{name}` | {rows:,} {kind} | {costs[0]:.1f} | {costs[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
