"""The linker's precision and recall on model-labelled real headlines, and its speed beside one regular expression.

    python -m benchmarks.companies HEADLINES

`companies_labels.csv` names each headline by its file and its row, counted from 0 under the header. A subject that ends
in "?" is only a brand in that headline, as Antam is in the day's gold price, and counts neither way.
Those labels leave subsidiaries out, and so does the linker when it is judged on them.

Recall is also measured against the tickers that IQPlus tags its own headlines with, in weeks that tuning never used.
"""

import argparse
import csv
import gzip
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from isyarat.models.companies import Company, Linker, Title, load_companies
from isyarat.settings import Settings

Finder = Callable[[str], Collection[str]]

HELD_OUT_WEEKS = ("2024-W47", "2025-W01", "2025-W06")


class Labelled(NamedTuple):
    title: str
    subjects: set[str]
    optional: set[str]


class Result(NamedTuple):
    right: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float:
        return self.right / (self.right + self.wrong)

    @property
    def recall(self) -> float:
        return self.right / (self.right + self.missed)


def read_titles(folder: Path) -> dict[str, list[str]]:
    with (
        (folder / "cnbc" / "dataset.csv").open(encoding="utf-8-sig", newline="") as cnbc,
        gzip.open(folder / "unlabelled.csv.gz", "rt", encoding="utf-8", newline="") as unlabelled,
    ):
        return {
            "cnbc": [row["judul"] for row in csv.DictReader(cnbc)],
            "unlabelled": [row["title"] for row in csv.DictReader(unlabelled)],
        }


def read_labels(titles: Mapping[str, Sequence[str]]) -> Iterator[Labelled]:
    with Path(__file__).with_name("companies_labels.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            subjects = set(row["subjects"].split())
            optional = {subject for subject in subjects if subject.endswith("?")}
            yield Labelled(titles[row["file"]][int(row["row"])], subjects - optional, {text[:-1] for text in optional})


def read_tagged(folder: Path) -> list[Labelled]:
    """A publisher gives one tag however many companies are named, so these measure recall alone."""
    with gzip.open(folder / "iqplus.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return [
            Labelled(row["title"], {row["ticker"]}, set())
            for row in csv.DictReader(file)
            if row["ticker"] and f"{datetime.fromisoformat(row['published_at']):%G-W%V}" in HELD_OUT_WEEKS
        ]


def with_linker(companies: Mapping[str, Company], *, subsidiaries: bool = False) -> Finder:
    linker = Linker(companies)
    return lambda text: [link.ticker for link in linker.link(Title(text)) if subsidiaries or not link.subsidiary]


def with_pattern(companies: Mapping[str, Company]) -> Finder:
    """The usual way, on the same table: tickers in capitals and names in any case, in one regular expression."""
    owners = {name.lower(): ticker for ticker, company in companies.items() for name in company.names if name[0] != "?"}
    names = "|".join(map(re.escape, sorted(owners, key=len, reverse=True)))
    pattern = re.compile(rf"\b(?:(?i:{names})|{'|'.join(companies)})\b")
    return lambda text: [owners.get(match.lower(), match) for match in pattern.findall(text)]


def judge(find: Finder, sample: Sequence[Labelled], ignored: Collection[str] = ()) -> Result:
    right = wrong = missed = 0
    for title, subjects, optional in sample:
        found, wanted = set(find(title)).difference(optional, ignored), subjects.difference(ignored)
        right, wrong, missed = right + len(found & wanted), wrong + len(found - wanted), missed + len(wanted - found)
    return Result(right, wrong, missed)


def cpu_time_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds cnbc/dataset.csv, unlabelled.csv.gz and iqplus.csv.gz")
    folder = parser.parse_args().folder
    titles = read_titles(folder)
    sample, companies = list(read_labels(titles)), load_companies(Settings())
    print(f"{len(sample)} labelled headlines; speed on {len(titles['cnbc']):,}, the best of 3 runs")
    for name, build in (("linker", with_linker), ("one pattern", with_pattern)):
        start = cpu_time_of(partial(build, companies))
        find = build(companies)
        each = min(cpu_time_of(partial(list, map(find, titles["cnbc"]))) for _ in range(3)) / len(titles["cnbc"])
        print(f"{name}: ready in {start * 1e3:.0f} ms, {each * 1e6:.1f} µs a headline")
        for scope, ignored in (("all subjects", ()), ("issuers only", ("IHSG", "IDR"))):
            result = judge(find, sample, ignored)
            print(f"  {scope}: precision {result.precision:.1%}, recall {result.recall:.1%}, {result}")
    tagged = read_tagged(folder)
    spelled = [row for row in tagged if row.subjects.intersection(Title(row.title).written)]
    for scope, rows in (("publisher's tags", tagged), ("those spelled out", spelled)):
        result = judge(with_linker(companies, subsidiaries=True), rows)
        print(f"linker, {scope}: recall {result.recall:.1%}, {result.right} of {len(rows)}")


if __name__ == "__main__":
    main()
