"""Running the independent loops of one role side by side."""

import threading
import time
from collections.abc import Callable, Mapping

Loop = Callable[[threading.Event], None]


def run_threads(loops: Mapping[str, Loop], stop: threading.Event, grace_s: float) -> None:
    """Run each until `stop`, then give them `grace_s` to finish. One that raises ends them all, with its error."""
    # `stop` may be shared with other roles, so a crash here must not set it.
    ending = threading.Event()
    errors: list[Exception] = []

    def guard(loop: Loop) -> None:
        try:
            loop(ending)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=guard, args=[loop], name=name, daemon=True) for name, loop in loops.items()]
    for thread in threads:
        thread.start()
    try:
        while not errors and not stop.wait(0.5):
            pass
    finally:
        ending.set()
    deadline = time.monotonic() + grace_s
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    if errors:
        raise errors[0]
