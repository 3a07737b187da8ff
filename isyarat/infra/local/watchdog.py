"""Run as a script beside `demo` and `up`: if they die without stopping their children, it does so.

It reads `+PID` and `-PID` lines. Its input ends when the parent has gone, however that came about, even by `kill -9`.
Its arguments are folders to delete afterwards. It imports only the standard library, to stay small.
"""

import os
import shutil
import signal
import sys
import time


def _signal_all(groups: set[int], number: int) -> set[int]:
    """Returns the process groups that still exist."""
    alive = set()
    for group in groups:
        try:
            os.killpg(group, number)
        except (ProcessLookupError, PermissionError):
            continue
        alive.add(group)
    return alive


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    groups = _signal_all(groups, signal.SIGTERM)
    deadline = time.monotonic() + 10
    while groups and time.monotonic() < deadline:
        time.sleep(0.1)
        groups = _signal_all(groups, 0)
    _signal_all(groups, signal.SIGKILL)
    for folder in sys.argv[1:]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
