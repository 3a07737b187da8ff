"""The results in Redis: the connection, and reading what `write.lua` has written."""

from collections.abc import Sequence
from typing import Any, Self

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from isyarat.errors import IsyaratError
from isyarat.events import Alert, Sentiment, Sign, Signal, decode
from isyarat.infra.redis.keys import Keys
from isyarat.settings.core import RedisSettings
from isyarat.topology import RESULT_TOPICS


def redis_url(settings: RedisSettings) -> str:
    if not settings.url:
        raise IsyaratError("no Redis: start `isyarat up`, or name your own in `redis.url` (ISYARAT_REDIS_URL)")
    return settings.url


class Store:
    """Its methods raise `redis.RedisError` while Redis is away; callers choose whether to wait."""

    def __init__(self, settings: RedisSettings) -> None:
        self.keys = Keys(settings.prefix)
        try:
            self.redis: Any = redis.Redis.from_url(
                redis_url(settings), socket_timeout=15, socket_connect_timeout=3, retry=Retry(NoBackoff(), 1)
            )
            # Options in the address are looked at only when a connection is made.
            self.redis.connection_pool.make_connection()
        except (ValueError, TypeError) as error:
            raise IsyaratError(
                "`redis.url` is not a valid address; percent-encode any / # or ? in its password, "
                "and use rediss:// with ssl_ options"
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.redis.close()

    def headlines(self) -> list[Sentiment]:
        return self.by_time("sentiment")

    def alerts(self) -> list[Alert]:
        return self.by_time("alerts")

    def by_time(self, topic: str) -> list[Any]:
        ids, values = (
            self.redis.pipeline().zrange(self.keys.by_time(topic), 0, -1).hgetall(self.keys.events(topic)).execute()
        )
        return [decode(topic, values[one]) for one in ids]

    def signals(self) -> list[Signal]:
        """The latest of each subject and window, whether or not it has expired."""
        return [
            decode("signals", value) for _, value in sorted(self.redis.hgetall(self.keys.events("signals")).items())
        ]

    def cameras(self) -> list[str]:
        return sorted(name.decode() for name in self.redis.zrange(self.keys.cameras, 0, -1))

    def signs(self, camera: str) -> list[Sign]:
        members = self.redis.zrange(self.keys.history(camera), 0, -1)
        return self._signs([self.keys.sign_in_history(member) for member in members])

    def _signs(self, keys: Sequence[str]) -> list[Sign]:
        values = self.redis.mget(keys) if keys else []
        return [decode("signs", value) for value in values if value]

    def cursors(self) -> dict[str, str]:
        """The present end of each stream."""
        lasts = {topic: self.redis.xrevrange(self.keys.stream(topic), count=1) for topic in RESULT_TOPICS}
        return {topic: last[0][0].decode() if last else "0" for topic, last in lasts.items()}

    def follow(self, cursors: dict[str, str], wait_s: float) -> list[Any]:
        """The events after each stream's cursor, which is moved on. Waits for some if there are none."""
        streams = {self.keys.stream(topic): cursor for topic, cursor in cursors.items()}
        events: list[Any] = []
        for key, entries in self.redis.xread(streams, count=500, block=max(1, round(wait_s * 1000))):
            topic = key.decode().rpartition(":")[2]
            if topic == "signs":
                events += self._signs([self.keys.sign(fields[b"id"].decode()) for _, fields in entries])
            else:
                events += [decode(topic, fields[b"event"]) for _, fields in entries]
            cursors[topic] = entries[-1][0].decode()
        return events
