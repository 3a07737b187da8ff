"""What a process does about a loop that hangs. A thread cannot be killed, so the whole process has to go."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable

from isyarat.infra.runtime import health

log = logging.getLogger(__name__)

# Looks are counted, and not seconds, so that a process which was itself frozen gets as long to recover.
_LOOKS, _LOOK_EVERY_S = 12, 5.0


def exit_if_hung() -> None:
    """For a role, since systemd and Docker restart a process that exits, but not one that is merely unhealthy."""
    _when_hung(restarts=lambda: False)


def restart_if_hung(stop: threading.Event) -> None:
    """For roles that share one process. To its data and its children, this is the same as `kill -9` and a new start.

    Once `stop` is set it exits instead, or the new start would undo a Ctrl-C that was waiting for the hung role.
    """
    _when_hung(restarts=lambda: not stop.is_set())


def _when_hung(restarts: Callable[[], bool]) -> None:
    def watch() -> None:
        looks: dict[str, int] = {}
        while not (lasting := sorted(part for part, count in looks.items() if count >= _LOOKS)):
            time.sleep(_LOOK_EVERY_S)
            looks = {part: looks.get(part, 0) + 1 for part in health.hung()}
        remedy = "starting again" if restarts() else "exiting"
        # The hung thread may hold the log's lock, as when nothing reads standard error any more.
        saying = threading.Thread(target=log.error, args=("stuck in %s; %s", ", ".join(lasting), remedy), daemon=True)
        saying.start()
        saying.join(2)
        if restarts():
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        os._exit(1)

    threading.Thread(target=watch, name="hangs", daemon=True).start()
