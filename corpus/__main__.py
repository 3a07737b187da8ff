"""`python -m corpus HEADLINES MODEL OUT`: write the files that the bundled sentiment model is trained and tested on."""

import argparse
import csv
from pathlib import Path

from corpus.build import Line, build

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("headlines", type=Path, help="the folder of public headlines")
parser.add_argument("model", type=Path, help="a model that was taught the paper's labels alone")
parser.add_argument("out", type=Path)
args = parser.parse_args()
args.out.mkdir(parents=True, exist_ok=True)
for name, lines in build(args.headlines, args.model).items():
    with (args.out / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Line._fields, *lines])
    print(f"{name}: {len(lines):,} rows")
