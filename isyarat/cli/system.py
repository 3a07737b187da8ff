"""The whole system in one command: `demo` and `up`."""

import importlib
import logging
import math
import os
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, TextIO

from cyclopts import Parameter
from cyclopts.validators import Number
from redis import RedisError

from isyarat.cli import live
from isyarat.cli.options import Invocation, Seconds
from isyarat.cli.output import Printer
from isyarat.consumers.web.auth.tokens import Grant, Tokens, links
from isyarat.errors import IsyaratError
from isyarat.events import Word
from isyarat.infra.bus import Bus
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.local.children import free_port
from isyarat.infra.local.parts import LocalServer, Part, RoleProcess, RoleThread
from isyarat.infra.local.stack import Stack, local_stack
from isyarat.infra.local.supervisor import Supervisor
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime import health
from isyarat.infra.runtime.hangs import restart_if_hung
from isyarat.infra.runtime.monitor import serving_monitor
from isyarat.infra.runtime.role import Work, stop_on_signals
from isyarat.producers import samples
from isyarat.settings import ENV_PREFIX, Settings, load_settings
from isyarat.topology import CORE_ROLES, PUBLIC_RESULTS, ROLES

log = logging.getLogger(__name__)

# These say only where downloads come from and are kept.
_PASSED_ON = ("ISYARAT_LOCAL_CACHE_DIR", "ISYARAT_LOCAL_MAVEN_REPOSITORY")


def up(*, no_kafka: bool = False, quiet: bool = False, settings: Settings, invocation: Invocation) -> None:
    """
    Args:
        no_kafka: Run every role in this one process, with no broker
        quiet: Print neither results nor links, as a service should
    """
    stop, pages = stop_on_signals(), links(settings)
    log.info("starting, with data in %s", settings.local.data_dir)
    if no_kafka:
        restart_if_hung(stop)
    with local_stack(settings, use_kafka=not no_kafka, stop=stop) as stack, Store(stack.settings.redis) as store:
        try:
            cursors = store.cursors()
        except RedisError as error:
            raise IsyaratError(f"cannot use Redis at {stack.settings.redis.address}: {error}") from error
        roles = configured_roles(settings)
        with running(stack, open_bus(stack.settings, owner=True), roles, invocation, os.environ, stop) as supervisor:
            greet(stack.settings, {} if quiet else pages, sys.stdout)
            # What visitors spell is private, and a service's output goes into logs that are kept.
            cursors = {topic: cursors[topic] for topic in PUBLIC_RESULTS}
            live.watch(store, cursors, supervisor, (lambda events: None) if quiet else live.show_lines, stop)
            log.info("stopping")


def demo(
    *,
    seconds: Seconds | None = None,
    port: Annotated[int, Parameter(validator=Number(gte=0, lte=65_535))] = 0,
    no_kafka: bool = False,
    form: Annotated[Literal["table", "json", "jsonl"], Parameter(name="--format")] = "table",
    invocation: Invocation,
) -> None:
    """It reads no settings, so it can touch nothing of the user's.

    Args:
        seconds: Stop N seconds after all is ready
        port: For the pages; 0 takes any that is free
        no_kafka: Run every role in this one process, with no broker
        form: With json, an event a line, then the counts
    """
    stop = stop_on_signals()
    with tempfile.TemporaryDirectory(prefix="isyarat-demo-") as folder:
        no_settings = Path(folder, "isyarat.toml")
        no_settings.touch()
        env = {
            name: value for name, value in os.environ.items() if not name.startswith(ENV_PREFIX) or name in _PASSED_ON
        }
        env |= {"ISYARAT_LOCAL_DATA_DIR": folder, "ISYARAT_KAFKA_PARTITIONS": "3"}
        env["ISYARAT_WEB_PORT"] = str(_web_port(port))
        invocation = invocation._replace(config=no_settings)
        log.info("starting a temporary %s", "Redis" if no_kafka else "Kafka and Redis")
        with (
            local_stack(load_settings(None, env), use_kafka=not no_kafka, temporary=True, stop=stop) as stack,
            Store(stack.settings.redis) as store,
        ):
            bus, cursors, printer = open_bus(stack.settings, owner=True), store.cursors(), Printer("jsonl")
            with running(stack, bus, CORE_ROLES, invocation, env, stop) as supervisor:
                supervisor.start([RoleThread(samples.NAME, samples.run, stack.settings, bus)], stop)
                greet(stack.settings, _pages(stack.settings), sys.stdout if form == "table" else sys.stderr)
                log.info("all input is samples: invented headlines, and hands made from average poses")
                show = live.show_lines if form == "table" else printer.write
                live.watch(store, cursors, supervisor, show, stop, seconds or math.inf)
            counts = _counts(store)
    if form == "table":
        print("Read back from Redis (samples):", ", ".join(f"{count} {name}" for name, count in counts.items()))
    else:
        printer.write([counts])


def configured_roles(settings: Settings) -> list[str]:
    return [name for name, role in ROLES.items() if not role.wanted or role.wanted(settings)]


@contextmanager
def running(
    stack: Stack,
    bus: Bus,
    roles: Sequence[str],
    invocation: Invocation,
    env: Mapping[str, str],
    stop: threading.Event,
) -> Iterator[Supervisor]:
    """Start the roles and wait for them. `invocation` and `env` give a role's process the settings that `stack` has."""
    settings = stack.settings
    options = ["--config", str(invocation.config.absolute())] if invocation.config else []
    options += ["-v"] if invocation.verbose else []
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


def _web_port(wanted: int) -> int:
    if wanted and free_port(wanted) != wanted:
        raise IsyaratError(f"port {wanted} is in use, or not ours to use; give another to --port, or leave it out")
    return wanted or free_port()


def _pages(settings: Settings) -> dict[str, str]:
    sample_camera = Tokens(settings).link(Grant("display", next(iter(samples.CAMERAS))))
    return links(settings) | {"Kiosk on a sample camera": sample_camera}


def _counts(store: Store) -> dict[str, int]:
    words = sum(isinstance(sign, Word) for camera in store.cameras() for sign in store.signs(camera))
    return {"headlines": len(store.headlines()), "alerts": len(store.alerts()), "words": words}
