"""Every topic, the routes between them and the roles that run, declared once.

Kafka's topics, the workers, the Redis writer, subscribers, live events, the AsyncAPI document and `up` all follow these
tables. Code is named here and imported only when it runs, so that a role loads its own libraries and no others.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from isyarat.processors.stage import Stage
    from isyarat.settings import Settings

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
STATE_PREFIX = "state."


class Topic(NamedTuple):
    """`key` says what a record's key is. The topic's events are in `events.py`."""

    key: str
    # It has `kafka.partitions` partitions. Any other has one, and so one order.
    partitioned: bool = False
    # It may hold what a visitor spelled, so it is kept for `retention.sign_hours` and not `market_days`.
    private: bool = False


class Route(NamedTuple):
    """One stage. `name` is the module of `processors` whose `build(settings)` makes it."""

    name: str
    reads: str
    writes: tuple[str, ...]
    # Whether a record with the wrong key is refused: it may have landed in a partition that lacks its state.
    keyed: bool = False

    @property
    def state_topic(self) -> str:
        return STATE_PREFIX + self.name

    def build(self, settings: "Settings") -> "Stage[Any, Any]":
        stage: Stage[Any, Any] = import_module(f"isyarat.processors.{self.name}").build(settings)
        return stage


class Role(NamedTuple):
    """A long-running command. `module` has the `run` that does its work in a thread, when there is no Kafka."""

    module: str
    # For a role that `up` starts only if the settings give it work. `demo` starts the others alone.
    wanted: "Callable[[Settings], object] | None" = None
    # It may come to the end of its work, as cameras do when they are all video files.
    may_finish: bool = False
    pipeline: str | None = None


TOPICS = {
    "headlines": Topic("the headline's id", partitioned=True),
    "sentiment": Topic("the headline's id"),
    "signals": Topic("the ticker, the sector or `MARKET`"),
    "alerts": Topic("the ticker, the sector or `MARKET`"),
    "landmarks": Topic("the camera's name", partitioned=True, private=True),
    "signs": Topic("the camera's name", partitioned=True, private=True),
    "dead-letters": Topic("the key of the record that failed", private=True),
}

PIPELINES = {
    "market": (
        Route("score", reads="headlines", writes=("sentiment",)),
        Route("market", reads="sentiment", writes=("signals", "alerts")),
    ),
    "sign": (Route("sign", reads="landmarks", writes=("signs",), keyed=True),),
}

ROLES = {
    **{f"process {name}": Role("isyarat.processors.hosts.local", pipeline=name) for name in PIPELINES},
    "consume redis": Role("isyarat.consumers.redis_writer"),
    "serve": Role("isyarat.cli.web_role"),
    "consume webhook": Role("isyarat.consumers.delivery", lambda settings: settings.delivery.enabled),
    "produce news": Role("isyarat.producers.news", lambda settings: settings.news.sources),
    "produce camera": Role("isyarat.producers.camera", lambda settings: settings.camera.sources, may_finish=True),
}

# All that is below follows from the three tables.

ROUTES = tuple(route for routes in PIPELINES.values() for route in routes)
RESULT_TOPICS = tuple(name for name in TOPICS if any(name in route.writes for route in ROUTES))
PUBLIC_RESULTS = tuple(name for name in RESULT_TOPICS if not TOPICS[name].private)
INPUT_TOPICS = tuple(route.reads for route in ROUTES if route.reads not in RESULT_TOPICS)
CORE_ROLES = tuple(name for name, role in ROLES.items() if not role.wanted)


class TopicLayout(NamedTuple):
    partitions: int
    retention_ms: int | None
    # A state topic is compacted, and is partitioned like the input whose state it holds.
    state_of: str | None = None


def topic_layouts(settings: "Settings") -> dict[str, TopicLayout]:
    """How the broker is to keep each topic, and each stage's state."""
    public_ms = settings.retention.market_days * DAY_MS
    private_ms = max(1_000, round(settings.retention.sign_hours * HOUR_MS))
    layouts = {}
    for name, topic in TOPICS.items():
        # Private input goes before its state does, or a worker that finds no state would read it a second time.
        kept_ms = public_ms if not topic.private else private_ms // 2 if name in INPUT_TOPICS else private_ms
        layouts[name] = TopicLayout(settings.kafka.partitions if topic.partitioned else 1, kept_ms)
    for route in ROUTES:
        state_ms = private_ms if TOPICS[route.reads].private else None
        layouts[route.state_topic] = TopicLayout(layouts[route.reads].partitions, state_ms, route.reads)
    return layouts
