"""Training, development and test rows, with no headline on both sides of a line."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sklearn.model_selection import StratifiedShuffleSplit

from isyarat.errors import IsyaratError
from isyarat.events import LABELS
from isyarat.models.sentiment import cleaning
from isyarat.models.training.sentiment.labelled import Row, identity

SHUFFLES = 10
DEVELOPMENT_SHARE = 0.07
# Two texts that share this much of their words are near-copies.
NEAR_COPY = 0.7


@dataclass(frozen=True)
class Split:
    train: list[Row]
    development: list[Row]
    test: list[Row]
    repeats: list[Row]  # of test headlines, and so left out


def make_split(
    rows: Sequence[Row], test: Sequence[Row] | None, test_share: float, development: Sequence[Row] = ()
) -> Split:
    """Use the given test rows, or else draw them as the paper does."""
    rows, test = (rows, test) if test else best_jaccard_split(rows, test_share)
    split = carve(rows, test, development)
    if missing := [label for i, label in enumerate(LABELS) if all(row.label != i for row in split.train)]:
        raise IsyaratError(
            f"no {missing[0]} rows are left to train on after test and development rows are set aside "
            f"({len(split.repeats)} rows repeat a test headline); each label needs several different headlines"
        )
    return split


def jaccard(first: Sequence[Row], second: Sequence[Row], cut: Callable[[str], list[str]] = str.split) -> float:
    """How alike two vocabularies are: of words, or of whatever `cut` makes of a cleaned text."""
    ours, theirs = ({part for row in rows for part in cut(cleaning.paper(row.text))} for rows in (first, second))
    return len(ours & theirs) / max(len(ours | theirs), 1)


def best_jaccard_split(rows: Sequence[Row], test_share: float) -> tuple[list[Row], list[Row]]:
    """The paper's split: of ten stratified shuffles, the one whose two vocabularies are most alike.

    Words are compared, not one model's tokens, so that every model gets the same split.
    """
    shuffles = StratifiedShuffleSplit(SHUFFLES, test_size=test_share, random_state=0)
    try:
        candidates = [
            ([rows[i] for i in train], [rows[i] for i in test])
            for train, test in shuffles.split(rows, [row.label for row in rows])
        ]
    except ValueError as error:
        counts = ", ".join(f"{sum(row.label == i for row in rows)} {label}" for i, label in enumerate(LABELS))
        raise IsyaratError(f"too few rows ({counts}) to set {test_share:.0%} of each label aside") from error
    return max(candidates, key=lambda pair: jaccard(*pair))


def carve(rows: Sequence[Row], test: Sequence[Row], development: Sequence[Row] = ()) -> Split:
    """Drop the rows that repeat a test headline, and set development rows aside unless they are given.

    The choice rests on a hash of the text, not on a seed or the row order, so every teacher and their student hold
    out the same rows.
    """
    tested = {identity(row.text) for row in test}
    kept, given = (
        [(name, row) for row in part if (name := identity(row.text)) not in tested] for part in (rows, development)
    )
    if development and not given:
        raise IsyaratError("every development row repeats a test row; give --development other headlines")
    held = {name for name, _ in given}
    for label in range(0 if given else len(LABELS)):
        names = sorted({name for name, row in kept if row.label == label})
        held.update(names[: max(1, round(len(names) * DEVELOPMENT_SHARE))])
    train = [row for name, row in kept if name not in held]
    chosen = [row for name, row in given or kept if name in held]
    return Split(train, chosen, list(test), [row for row in rows if identity(row.text) in tested])


def near_copy_test(held_out: Iterable[str]) -> Callable[[str], bool]:
    held = [_words(text) for text in held_out]
    holders = defaultdict(list)
    for words in held:
        for word in words:
            holders[word].append(words)

    def is_near_copy(text: str) -> bool:
        words = _words(text)
        # A near-copy lacks so few of these words that it must hold one of the rarest.
        rarest = sorted(words, key=lambda word: len(holders.get(word, ())))[: int((1 - NEAR_COPY) * len(words)) + 1]
        candidates = (other for word in rarest for other in holders.get(word, ()))
        return any(len(words & other) >= NEAR_COPY * len(words | other) for other in candidates)

    return is_near_copy


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
