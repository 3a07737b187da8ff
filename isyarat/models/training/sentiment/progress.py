"""Progress and time left: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

log = logging.getLogger(__name__)

LOG_SECONDS = 60


@contextmanager
def progress(task: str) -> Iterator[Callable[[int, int], None]]:
    """Call the result with the steps done and their total. The pace is of this run alone, so it holds on resuming."""
    first: tuple[int, float] | None = None
    logged_at = 0.0
    with tqdm(desc=task, disable=not sys.stderr.isatty(), leave=False, bar_format=_BAR) as bar, logging_redirect_tqdm():

        def advance(done: int, total: int) -> None:
            nonlocal first, logged_at
            now = time.monotonic()
            if first is None:
                first, logged_at = (done, now), now - LOG_SECONDS + 10
                return
            left = timedelta(seconds=round((total - done) * (now - first[1]) / (done - first[0])))
            if not bar.disable:
                bar.total = total
                bar.set_postfix_str(f"at most {left} left", refresh=False)
                bar.update(done - bar.n)
            elif now - logged_at >= LOG_SECONDS:
                log.info("%s: %d of %d, at most %s left", task, done, total, left)
                logged_at = now

        yield advance


_BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt}{postfix}"
