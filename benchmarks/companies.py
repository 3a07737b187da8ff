"""The linker's precision and recall on model-labelled real headlines, and its speed beside one regular expression.

    python -m benchmarks.companies HEADLINES

`companies_labels.csv` names each headline by its file and its row, counted from 0 under the header. A subject that ends
in "?" is only a brand in that headline, as Antam is in the day's gold price, and counts neither way.
"""

import argparse
import csv
import gzip
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from isyarat.models.companies import Company, Linker, Title, load_companies
from isyarat.settings import Settings

Finder = Callable[[str], Collection[str]]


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


def with_linker(companies: Mapping[str, Company]) -> Finder:
    linker = Linker(companies)
    # The sample's labels leave subsidiaries out.
    return lambda text: [link.ticker for link in linker.link(Title(text)) if not link.subsidiary]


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
    parser.add_argument("folder", type=Path, help="holds cnbc/dataset.csv and unlabelled.csv.gz")
    titles = read_titles(parser.parse_args().folder)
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


if __name__ == "__main__":
    main()
