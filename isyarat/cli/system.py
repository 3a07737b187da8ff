"""The whole system in one command: the stack, every role, and the results on the terminal."""

import importlib
import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TextIO

from isyarat.infra.bus import Bus
from isyarat.infra.local.parts import LocalServer, Part, RoleProcess, RoleThread
from isyarat.infra.local.stack import Stack
from isyarat.infra.local.supervisor import Supervisor
from isyarat.infra.runtime import health
from isyarat.infra.runtime.monitor import serving_monitor
from isyarat.infra.runtime.role import Work
from isyarat.settings import Settings
from isyarat.topology import CORE_ROLES, ROLES

log = logging.getLogger(__name__)


def configured_roles(settings: Settings) -> list[str]:
    return [name for name, role in ROLES.items() if not role.wanted or role.wanted(settings)]


@contextmanager
def running(
    stack: Stack,
    bus: Bus,
    roles: Sequence[str],
    options: Sequence[str],
    env: Mapping[str, str],
    stop: threading.Event,
) -> Iterator[Supervisor]:
    """Start the roles and wait for them. `options` and `env` give a role's process the settings that `stack` has."""
    settings = stack.settings
    with ExitStack() as cleanup:
        parts: list[Part] = [LocalServer(server) for server in (stack.kafka, stack.redis) if server]
        if settings.kafka.brokers:
            processes = [RoleProcess(name, stack.children, options, env) for name in roles]
            parts += processes
            stack.announce({process.name: process.address for process in processes})
        else:
            health.log_notes()
            parts += [RoleThread(name, _work(name), settings, bus, checks_in=name in CORE_ROLES) for name in roles]
            stack.announce({"up": cleanup.enter_context(serving_monitor(settings.monitor))})
        supervisor = Supervisor()
        cleanup.callback(supervisor.stop)
        supervisor.start(parts, stop)
        yield supervisor


def greet(settings: Settings, pages: Mapping[str, str], out: TextIO) -> None:
    kafka = f"Kafka at {', '.join(settings.kafka.brokers)}" if settings.kafka.brokers else "no Kafka"
    log.info("ready: %s, Redis at %s. Ctrl-C stops it", kafka, settings.redis.address)
    # Not through the log, which must hold no token.
    for label, address in pages.items():
        print(f"  {label:<{max(map(len, pages))}}  {address}", file=out, flush=True)


def _work(name: str) -> Work:
    role = ROLES[name]
    run = importlib.import_module(role.module).run
    work: Work = partial(run, role.pipeline) if role.pipeline else run
    return work
