"""Redis, from the event loop."""

from typing import Any

from redis import ResponseError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from isyarat.infra.redis.reader import Store, redis_url
from isyarat.settings.core import RedisSettings

# A place in a stream: the two numbers of an entry's id.
StreamId = tuple[int, int]
START: StreamId = (0, 0)


def parse_position(text: str) -> StreamId:
    ms, sequence = text.split("-")
    return int(ms), int(sequence)


def show_position(position: StreamId) -> str:
    return f"{position[0]}-{position[1]}"


class Database:
    def __init__(self, settings: RedisSettings) -> None:
        # It also checks the address.
        self.keys = Store(settings).keys
        pool = BlockingConnectionPool.from_url(
            redis_url(settings),
            max_connections=32,
            timeout=5,
            socket_timeout=8,
            socket_connect_timeout=3,
            retry=Retry(NoBackoff(), 1),
        )
        self.redis: Any = Redis.from_pool(pool)

    async def check_layout(self) -> None:
        self.keys.check_layout(await self.redis.hget(self.keys.meta, "layout"))

    async def stream_end(self, key: str) -> StreamId:
        last = await self.redis.xrevrange(key, count=1)
        return parse_position(last[0][0].decode()) if last else START

    async def has_dropped(self, key: str, position: StreamId) -> bool:
        """Whether a stream has been trimmed past a position that it once held."""
        try:
            info = await self.redis.xinfo_stream(key)
        except ResponseError:
            return position != START
        if position == START:
            return bool(info.get("entries-added", 0) > info["length"])
        return not info["length"] or parse_position(info["first-entry"][0].decode()) > position
