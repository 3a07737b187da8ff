"""Faults that a user can mend. The command line shows each as one line, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class IsyaratError(Exception):
    """The message names the cause and, where there is one, the fix."""


def check_format(what: object, found: int, latest: int) -> None:
    """Refuse what a later release has stored, which this one could only misread or spoil."""
    if found > latest:
        raise IsyaratError(
            f"{what} has format {found}, from a newer Isyarat; this one reads up to {latest}, so upgrade it"
        )


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise IsyaratError(
            f"{error.name} is not installed; in Isyarat's source folder, run: pip install '.[{extra}]'"
        ) from error
