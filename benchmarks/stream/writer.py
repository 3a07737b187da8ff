"""Results from Kafka into Redis, for each CPU-second of the writer and of Redis. A warm-up is not counted."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import psutil

from benchmarks.stream.inputs import Pair
from benchmarks.stream.rig import Rig, cpu_seconds, wait_until
from benchmarks.stream.throughput import Rates
from isyarat.events import Event, Letter, Mention, Probabilities, Sentiment, Word, derive_id, encode
from isyarat.infra.local.stack import Stack
from isyarat.infra.redis.reader import Store

_CAMERAS = 10_000
_SUBJECTS = 900


def writer_rates(stack: Stack, titles: Sequence[str], repeats: int, events: int = 30_000) -> Rates:
    """The warm-up fills Redis to its limits, so that each new headline also pushes an old one out."""
    makers: dict[str, Callable[[int, datetime], Event]] = {
        "signs": _sign,
        "sentiment": lambda number, at: _sentiment(number, at, titles[number % len(titles)]),
    }
    assert stack.redis
    assert stack.redis.process
    server = psutil.Process(stack.redis.process.pid)
    rates: Rates = {}
    for topic, make in makers.items():
        with Rig(stack) as rig, Store(rig.settings.redis) as store:
            writer = rig.start("isyarat", "consume", "redis", env={"ISYARAT_REDIS_MAX_HEADLINES": str(events)})
            measured = {f"{topic}, the writer": writer, f"{topic}, Redis": server}
            for repeat in range(1 + repeats):
                began = datetime.now(UTC)
                made = (make(repeat * events + n, began + timedelta(microseconds=n)) for n in range(events))
                pairs = [(event.key.encode(), encode(event)) for event in made]
                before = {name: cpu_seconds(process) for name, process in measured.items()}
                _write(rig, store, topic, pairs)
                for name, process in measured.items() if repeat else ():
                    rates.setdefault(name, []).append(events / (cpu_seconds(process) - before[name]))
            if rig.size("dead-letters"):
                raise RuntimeError(f"the writer refused some `{topic}`")
            store.redis.delete(*store.redis.keys(store.keys.named("*")))
    return rates


def _write(rig: Rig, store: Store, topic: str, pairs: Sequence[Pair]) -> None:
    rig.send(topic, pairs)
    sent = rig.size(topic)
    wait_until(lambda: sum(map(int, store.redis.hvals(store.keys.named("offsets")))) == sent, 120)


def _sign(number: int, at: datetime) -> Event:
    """Cameras take turns, so a batch holds no two events of one camera, which is the writer's worst case."""
    camera = f"loket-{number % _CAMERAS}"
    sign: dict[str, Any] = {"id": derive_id(number), "camera": camera, "visit": "v" * 24, "t_ms": number, "at": at}
    if number % 7:
        return Letter(**sign, letter="A", confidence=0.9731, raw="TERIMA")
    return Word(**sign, raw="TERIMQ", word="TERIMA", alternatives=["TERIAK", "TERIMALAH"])


def _sentiment(number: int, at: datetime, title: str) -> Event:
    return Sentiment(
        id=derive_id(number),
        title=title,
        url=f"https://news.example/{number}",
        received_at=at,
        label="positive",
        probabilities=Probabilities(0.0312, 0.1204, 0.8484),
        score=0.8172,
        tickers=[Mention(f"T{number % _SUBJECTS:03}", "positive", 1.0, 0.8172)],
        model="benchmark",
    )
