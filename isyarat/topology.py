"""Every topic, with its partitions and retention."""

from typing import NamedTuple

from isyarat.infra.bus import MAX_RECORD_BYTES
from isyarat.settings import Settings

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
STATE_PREFIX = "state."


class Topic(NamedTuple):
    partitions: int
    retention_ms: int | None
    # A state topic is compacted, and is partitioned like the input whose state it holds.
    state_of: str | None = None

    def configs(self) -> dict[str, str]:
        configs: dict[str, object] = {
            # Stages take their time from the broker, the one clock that all producers share.
            "message.timestamp.type": "LogAppendTime",
            "cleanup.policy": "delete",
            "retention.ms": self.retention_ms or -1,
            # Kafka deletes whole segments, so a record outlives its retention by as long as a segment stays open.
            "segment.ms": min(DAY_MS, (self.retention_ms or HOUR_MS * 8) // 8),
            "max.message.bytes": MAX_RECORD_BYTES + 48_588,
        }
        if self.state_of:
            configs |= {
                "cleanup.policy": "compact,delete" if self.retention_ms else "compact",
                # A new owner reads all of it, and only closed segments are compacted.
                "segment.bytes": 8 << 20,
                "delete.retention.ms": 600_000,
                # A snapshot that was the newest when a reader began is still there when the reader reaches it.
                "min.compaction.lag.ms": 30_000,
            }
        return {name: str(value) for name, value in configs.items()}


def topics(settings: Settings) -> dict[str, Topic]:
    many = settings.kafka.partitions
    market = settings.retention.market_days * DAY_MS
    signs = max(1_000, round(settings.retention.sign_hours * HOUR_MS))
    return {
        "headlines": Topic(many, market),
        "sentiment": Topic(1, market),
        "signals": Topic(1, market),
        "alerts": Topic(1, market),
        # Frames go before their state does, or a worker that finds no state would read them a second time.
        "landmarks": Topic(many, signs // 2),
        "signs": Topic(many, signs),
        # A dead letter may hold what a visitor spelled.
        "dead-letters": Topic(1, signs),
        f"{STATE_PREFIX}score": Topic(many, None, "headlines"),
        f"{STATE_PREFIX}market": Topic(1, None, "sentiment"),
        f"{STATE_PREFIX}sign": Topic(many, signs, "landmarks"),
    }
