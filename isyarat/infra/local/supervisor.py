"""Keeping every part of the system running, for `demo` and `up`."""

import logging
import threading
import time
from collections.abc import Sequence

from isyarat.errors import IsyaratError
from isyarat.infra.local.parts import Part

log = logging.getLogger(__name__)

_READY_S = 180
_PROBE_EVERY_S = 5
# A role that fails its health check for this long is killed, and so started again.
_UNHEALTHY_S = 60
_LONGEST_BACKOFF_S = 30


class Supervisor:
    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._well_at: dict[Part, float] = {}
        self._started_at: dict[Part, float] = {}
        self._restart_at: dict[Part, float] = {}
        self._backoff_s: dict[Part, float] = {}
        self._next_probe = 0.0

    def start(self, parts: Sequence[Part], stop: threading.Event) -> None:
        """Returns once all are at work. One that cannot even start has wrong settings, which no restart would mend."""
        for part in parts:
            self._parts.append(part)
            self._start(part)
        waiting, deadline = list(parts), time.monotonic() + _READY_S
        while waiting and not stop.wait(0.1):
            for part in self._parts:
                if part.exited() and not part.finished():
                    raise IsyaratError(f"`{part.name}` could not start; its own message is above")
            waiting = [part for part in waiting if not (part.finished() or part.healthy())]
            if waiting and time.monotonic() > deadline:
                raise IsyaratError(f"`{waiting[0].name}` was not ready in {_READY_S} s")

    def check(self) -> None:
        """Restart what has died or is stuck. Call it at least once a second."""
        now = time.monotonic()
        if probing := now >= self._next_probe:
            # After a laptop's sleep or a long pause of our own, no part is to blame for the silence.
            if now > self._next_probe + _UNHEALTHY_S / 2:
                self._well_at = dict.fromkeys(self._parts, now)
            self._next_probe = now + _PROBE_EVERY_S
        for part in self._parts:
            if part in self._restart_at:
                if now >= self._restart_at[part]:
                    del self._restart_at[part]
                    self._start(part)
            elif part.exited():
                if part.finished():
                    continue
                ran_long = now - self._started_at[part] > 2 * _LONGEST_BACKOFF_S
                wait = 1 if ran_long else min(_LONGEST_BACKOFF_S, 2 * self._backoff_s.get(part, 0.5))
                self._backoff_s[part], self._restart_at[part] = wait, now + wait
                log.warning("`%s` has stopped; starting it again in %d s", part.name, wait)
            elif probing and part.healthy():
                self._well_at[part] = now
            elif probing and now > self._well_at[part] + _UNHEALTHY_S:
                log.warning("`%s` has failed its health check for %d s", part.name, _UNHEALTHY_S)
                self._well_at[part] = now
                part.kill()

    def stop(self) -> None:
        for part in self._parts:
            part.ask_to_stop()
        for part in self._parts:
            part.join()

    def _start(self, part: Part) -> None:
        part.start()
        self._started_at[part] = self._well_at[part] = time.monotonic()
