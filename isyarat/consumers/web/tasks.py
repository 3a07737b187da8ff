"""Two small tools for the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


async def first_to_finish(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run jobs together until one returns or raises, and then end the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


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
