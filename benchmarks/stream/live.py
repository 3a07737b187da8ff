"""The system in real time: how many cameras a core carries, how soon a result is in Redis, and what idling costs."""

import multiprocessing
import statistics
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from multiprocessing.connection import Connection

import psutil

from benchmarks.stream import inputs
from benchmarks.stream.inputs import Pair
from benchmarks.stream.rig import Rig, cpu_seconds
from isyarat.events import Sentiment, decode, to_ms
from isyarat.infra.local.stack import Stack
from isyarat.infra.redis.reader import Store
from isyarat.settings.core import RedisSettings

Figures = dict[str, float]
WARM_UP_S = 5


def _play(rig: Rig, timed: Sequence[tuple[float, str, Pair]]) -> list[float]:
    """Send each record at its second. Returns the times at which they were sent."""
    sent, began = [], time.time()
    for second, topic, (key, value) in timed:
        if (early := began + second - time.time()) > 0.001:
            rig.producer.poll(0)
            time.sleep(early)
        sent.append(time.time())
        rig.producer.produce(rig.prefix + topic, value, key)
    rig.producer.flush()
    return sent


def capacity(stack: Stack, cameras: int, seconds: float) -> Figures:
    schedule = inputs.Cameras(cameras, seconds).schedule()
    timed = [(second, "landmarks", inputs.named(camera, value)) for second, camera, _, value in schedule]
    with Rig(stack) as rig:
        worker = rig.start("isyarat", "process", "sign")
        worker.cpu_affinity(worker.cpu_affinity()[:1])
        rig.wait_for_members("sign", 1)
        time.sleep(3)
        before = cpu_seconds(worker)
        sent = _play(rig, timed)
        share = (cpu_seconds(worker) - before) / (sent[-1] - sent[0])
        memory = worker.memory_info().rss / 1e6
        rig.wait_until_acked("sign", "landmarks")
        # A result's `at` is when its frame reached the broker, and its record's time is when it did so itself.
        delays = sorted((to_ms(decode("signs", record.value).at), record.at) for record in rig.bus.read("signs"))
    thirds = [delays[: len(delays) // 3], delays[-len(delays) // 3 :]]
    first, last = (statistics.median(out - arrived for arrived, out in third) for third in thirds)
    return {
        "records a second": len(timed) / (sent[-1] - sent[0]),
        "% of the core": 100 * share,
        "median lag in the first third, ms": first,
        "median lag in the last third, ms": last,
        "MB": memory,
    }


def _observe(settings: RedisSettings, link: Connection) -> None:
    """In a process of its own, so that making the load cannot delay its clock."""
    seen: list[tuple[float, str, int]] = []
    with Store(settings) as store:
        cursors = {"sentiment": "0", "signs": "0"}
        while not link.poll():
            events, now = store.follow(cursors, 0.2), time.time()
            for event in events:
                is_news = isinstance(event, Sentiment)
                seen.append(
                    (now, "", int(event.url.rpartition("/")[2])) if is_news else (now, event.camera, event.t_ms)
                )
    link.send(seen)


def latency_and_footprint(stack: Stack, titles: Sequence[str], seconds: float) -> tuple[Figures, dict[str, Figures]]:
    """100 cameras and 50 headlines a second; then, for each role, its memory after that and its cost at rest."""
    schedule = inputs.Cameras(100, seconds).schedule()
    news = inputs.headlines(titles[: round(50 * seconds)])
    marked = [
        (second, "landmarks", inputs.named(camera, value), f"c{camera}", t_ms)
        for second, camera, t_ms, value in schedule
    ]
    marked += [(number / 50, "headlines", pair, "", number) for number, pair in enumerate(news)]
    marked.sort(key=lambda one: one[0])
    with Rig(stack) as rig:
        names = ("process market", "process sign", "consume redis", "serve")
        roles = {name: rig.start("isyarat", *name.split()) for name in names}
        context = multiprocessing.get_context("spawn")
        link, theirs = context.Pipe()
        observer = context.Process(target=_observe, args=(rig.settings.redis, theirs))
        observer.start()
        for group in ("market", "sign"):
            rig.wait_for_members(group, 1)
        time.sleep(3)
        sent = _play(rig, [one[:3] for one in marked])
        time.sleep(2)
        link.send(None)
        seen = link.recv()
        observer.join()
        # Long enough for the vanished cameras' words to be closed.
        time.sleep(8)
        footprint = _at_rest(roles)

    marks, times = defaultdict(list), defaultdict(list)
    for (*_, source, mark), at in zip(marked, sent, strict=True):
        marks[source].append(mark)
        times[source].append(at)
    delays = defaultdict(list)
    for now, source, mark in seen:
        place = bisect_left(marks[source], mark)
        if place < len(marks[source]) and times[source][place] > sent[0] + WARM_UP_S:
            delays["signs" if source else "headlines"].append(1_000 * (now - times[source][place]))
    if sum(not source for _, source, _ in seen) < len(news):
        raise RuntimeError("not every headline reached Redis within 2 s of the last")
    figures = {}
    for kind, found in sorted(delays.items()):
        figures[f"{kind}, median ms"] = statistics.median(found)
        figures[f"{kind}, 99th percentile ms"] = statistics.quantiles(found, n=100)[-1]
    return figures, footprint


def _at_rest(roles: dict[str, psutil.Process], seconds: float = 15) -> dict[str, Figures]:
    before = {name: cpu_seconds(process) for name, process in roles.items()}
    time.sleep(seconds)
    return {
        name: {
            "MB": process.memory_info().rss / 1e6,
            "% of a core": 100 * (cpu_seconds(process) - before[name]) / seconds,
        }
        for name, process in roles.items()
    }
