"""What the routes share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from isyarat.consumers.web.tokens import Tokens
from isyarat.infra.bus import Bus
from isyarat.infra.settings import Settings


class _Hub:
    def close(self) -> None: ...


class Services:
    def __init__(self, settings: Settings, bus: Bus) -> None:
        self.settings, self.tokens, self.hub = settings, Tokens(settings), _Hub()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
