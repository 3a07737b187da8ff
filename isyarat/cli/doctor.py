"""`isyarat doctor`. A check yields results, or raises an error whose message holds its own fix."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from redis import RedisError

from isyarat.cli.options import Invocation
from isyarat.errors import IsyaratError
from isyarat.infra.bus.connect import running_stack, with_addresses
from isyarat.infra.bus.kafka.admin import admin_client, alter_command, differing_configs, missing_message, survey
from isyarat.infra.bus.kafka.client import despite_a_dead_broker
from isyarat.infra.local.kafka_server import find_java
from isyarat.infra.local.redis_server import find_redis
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime.logs import printable, scrub
from isyarat.infra.runtime.monitor import probe
from isyarat.settings import Settings


class Result(NamedTuple):
    text: str
    fix: str | None = None


def doctor(*, settings: Settings, invocation: Invocation) -> int:
    # Faulty settings never get this far: every command reports those, with their fix.
    _print("settings", Result(str(invocation.config or "no file; defaults and ISYARAT_* variables")))
    if addresses := running_stack(settings.local.data_dir):
        settings = with_addresses(settings, addresses)
    failed = False
    for name, check in CHECKS.items():
        try:
            for result in check(settings):
                _print(name, result)
                failed |= result.fix is not None
        except IsyaratError as error:
            _print(name, Result(str(error), fix=""))
            failed = True
    return int(failed)


def _print(name: str, result: Result) -> None:
    lines = result.text.splitlines() + ([f"Fix: {result.fix}"] if result.fix else [])
    text = f"\n{'':17}".join(printable(scrub(line)) for line in lines)
    print(f"{'ok' if result.fix is None else 'FAIL':<6}{name:<11}{text}", flush=True)


def broker(settings: Settings) -> Iterator[Result]:
    if not settings.kafka.brokers:
        if running_stack(settings.local.data_dir):
            yield Result("none: `up` is running with --no-kafka")
        else:
            yield Result(f"none is named, so `up` will start one with {find_java()}")
        return
    yield from despite_a_dead_broker(lambda: list(_cluster(settings)))()


def _cluster(settings: Settings) -> Iterator[Result]:
    with admin_client(settings) as admin:
        size = len(admin.describe_cluster()["brokers"])
        yield Result(f"{', '.join(settings.kafka.brokers)} answers, in a cluster of {size}")
        wanted, missing = survey(admin, settings)
        if missing and not settings.kafka.create_topics:
            yield Result(missing_message(settings, wanted, missing, "`kafka.create_topics` is false"), fix="")
        elif missing:
            yield Result(f"the first role to start will create these topics: {', '.join(missing)}")
        present = {settings.kafka.prefix + name: topic for name, topic in wanted.items() if name not in missing}
        differing = differing_configs(admin, present)
        for name, configs in differing.items():
            problem = f"{name} does not have the {', '.join(configs)} that the settings call for"
            yield Result(problem, alter_command(settings, name, configs))
        if present and not differing:
            yield Result(f"{len(present)} topics have the right partitions and retention")


def redis(settings: Settings) -> Iterator[Result]:
    if not settings.redis.url:
        yield Result(f"none is named, so `up` will start {find_redis()}")
        return
    try:
        with Store(settings.redis) as store:
            info = store.redis.info()
            store.redis.eval("return 1", 0)
    except RedisError as error:
        yield Result(f"{settings.redis.address}: {error}", "start Redis, or correct `redis.url` and its password")
        return
    version = str(info["redis_version"])
    if tuple(map(int, version.split(".")[:2])) < (6, 2) or info.get("cluster_enabled"):
        yield Result(f"this is Redis {version}", "use Redis 6.2 or later, or Valkey, and not in cluster mode")
    elif info.get("maxmemory") and info["maxmemory_policy"] != "noeviction":
        yield Result("Redis may evict results when it is full", "CONFIG SET maxmemory-policy noeviction")
    else:
        yield Result(f"{settings.redis.address} answers, version {version}")


def sentiment(settings: Settings) -> Iterator[Result]:
    from isyarat.models.scorer import HeadlineScorer
    from isyarat.processors import market

    model = HeadlineScorer(settings).model
    market.build(settings)
    model.predict(["IHSG menguat"])
    yield Result(f"{model.name} runs on {model.provider}")


def sign(settings: Settings) -> Iterator[Result]:
    from isyarat.models.sign import SignModel
    from isyarat.processors.sign import build

    model = SignModel.from_settings(settings)
    build(settings)
    yield Result(f"{model.name} runs on {model.provider}")


def cameras(settings: Settings) -> Iterator[Result]:
    stack = running_stack(settings.local.data_dir)
    if not settings.camera.sources or stack:
        # A webcam has one reader at a time, and the running role reports on its cameras below.
        yield Result("in use by `up`" if settings.camera.sources else "none is named")
        return
    from isyarat.producers.camera.worker import CameraWorker

    for source in settings.camera.sources:
        try:
            with CameraWorker(settings) as worker:
                frame = next(worker.watch(source)).frame
        except (IsyaratError, StopIteration) as error:
            yield Result(f"{source.name}: {error}", "check its power and cable, and its entry in `camera.sources`")
        else:
            yield Result(f"{source.name} gives frames of {frame.width:.0f} by {frame.height:.0f}")


def web(settings: Settings) -> Iterator[Result]:
    from isyarat.consumers.web.auth.tokens import links

    links(settings)
    yield Result(f"pages are served at {settings.web.url}")


def roles(settings: Settings) -> Iterator[Result]:
    stack = running_stack(settings.local.data_dir)
    for role, address in (stack.monitors if stack else {}).items():
        if (state := probe(address)) is None:
            finished = role == "produce camera" and all(source.file for source in settings.camera.sources)
            yield Result(f"`{role}` is not running", None if finished else "see the output of `up` for the cause")
            continue
        for part, problem in state["problems"].items():
            yield Result(f"`{role}`, {part}: {problem}", "mend that cause; the role keeps trying by itself")
        if state["stuck"]:
            yield Result(f"`{role}` is stuck in {', '.join(state['stuck'])}", "restart `up`, if it does not recover")
        elif not state["problems"]:
            yield Result(f"`{role}` is {state['status']}, with metrics at {address}/metrics")


CHECKS: dict[str, Callable[[Settings], Iterator[Result]]] = {
    check.__name__: check for check in (broker, redis, sentiment, sign, cameras, web, roles)
}
