"""Whether this process is doing its job. Its parts promise to check in, so one that hangs fails as one that died."""

import logging
import threading
import time
from typing import Any

from isyarat.infra.runtime.logs import scrub

log = logging.getLogger(__name__)

# When each part must next check in, the thread that last did, and how long it was given.
_due: dict[str, tuple[float, threading.Thread, float]] = {}
_problems: dict[str, str] = {}
_facts: dict[str, str] = {}
_long_running = threading.Event()


def beat(part: str, within_s: float) -> None:
    """The part is working, and will say so again within this many seconds."""
    _due[part] = time.monotonic() + within_s, threading.current_thread(), within_s


def advance() -> None:
    """Long work on this thread has got further, so the part that is waiting for it is not stuck."""
    for part, (_, thread, within_s) in _due.copy().items():
        if thread is threading.current_thread():
            beat(part, within_s)


def report(part: str, problem: str | None) -> None:
    """Show a fault that a restart would not mend, such as a blocked feed; None when it has passed."""
    if problem is None:
        if _problems.pop(part, None):
            log.info("%s: working again", part)
    elif _problems.get(part) != problem:
        _problems[part] = problem
        log.warning("%s: %s", part, problem)


def note(name: str, fact: str) -> None:
    """Show something that an operator should be able to check, such as the model in use."""
    if _facts.get(name) != fact:
        _facts[name] = fact
        log.log(logging.INFO if _long_running.is_set() else logging.DEBUG, "%s: %s", name, fact)


def note_model(kind: str, name: str, provider: str) -> None:
    note(f"{kind} model", name)
    note(f"{kind} provider", provider)


def log_notes() -> None:
    """From now on. They belong in a service's log, but would only clutter the output of a short command."""
    _long_running.set()


def forget(part: str) -> None:
    _due.pop(part, None)
    _problems.pop(part, None)


def keeps_promise(part: str) -> bool:
    return part in _due and _due[part][0] >= time.monotonic()


def hung() -> set[str]:
    """The parts that are late while their threads still run. One whose thread has ended has crashed instead."""
    now = time.monotonic()
    return {part for part, (due, thread, _) in _due.copy().items() if due < now and thread.is_alive()}


def status() -> dict[str, Any]:
    """`status` is `starting` until a part has checked in, then `ok`, `degraded` or `stuck`."""
    now = time.monotonic()
    stuck = sorted(part for part, (due, _, _) in _due.copy().items() if due < now)
    problems = {part: scrub(problem) for part, problem in _problems.copy().items()}
    word = "stuck" if stuck else "starting" if not _due else "degraded" if problems else "ok"
    return {"status": word, "stuck": stuck, "problems": problems, **_facts}


def passes(state: dict[str, Any]) -> bool:
    return state["status"] in ("ok", "degraded")
