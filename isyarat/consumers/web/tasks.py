"""Small tools for the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


async def first_to_finish(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run jobs together until one returns or raises, and then end the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        # Before Python 3.12, `wait_for` can swallow a cancellation, and the Redis client uses it. So we insist.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=0.1)
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


async def wait_at_most(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Lazy(Generic[Value]):
    """Something slow to load, loaded off the loop when it is first wanted."""

    def __init__(self, load: Callable[[], Value]) -> None:
        self._load = load
        self._value: Value | None = None
        self._loading = asyncio.Lock()

    async def get(self) -> Value:
        async with self._loading:
            if self._value is None:
                self._value = await asyncio.to_thread(self._load)
        return self._value
