"""The metrics that several roles share. A role declares its own beside the code that they count."""

import time
from collections.abc import Mapping

from prometheus_client import Counter, Gauge, Histogram

from isyarat.infra.bus import Partition

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

RECORDS = Counter("isyarat_records", "Records handled", ["reader"])
DEAD_LETTERS = Counter("isyarat_dead_letters", "Records that could not be decoded", ["topic"])
_BATCH = Histogram("isyarat_batch_records", "Records in a batch", ["reader"], buckets=(1, 4, 16, 64, 256, 1024, 4096))
_LAG = Gauge("isyarat_lag_records", "Records waiting on the broker", ["reader", "topic", "partition"])
_LATENCY = Histogram(
    "isyarat_latency_seconds",
    "From the broker's taking the oldest input of a batch to its result; for `redis`, across the whole pipeline",
    ["reader"],
    buckets=SECONDS,
)

_lagging: dict[str, set[Partition]] = {}


def count_batch(reader: str, size: int, oldest_ms: int) -> None:
    RECORDS.labels(reader).inc(size)
    _BATCH.labels(reader).observe(size)
    _LATENCY.labels(reader).observe(max(0.0, time.time() - oldest_ms / 1000))


def set_lag(reader: str, lag: Mapping[Partition, int]) -> None:
    """Partitions that have moved to another worker leave the gauge, so that sums over workers stay true."""
    for partition in _lagging.get(reader, set()) - lag.keys():
        _LAG.remove(reader, *partition)
    _lagging[reader] = set(lag)
    for partition, waiting in lag.items():
        _LAG.labels(reader, *partition).set(waiting)
