"""One kiosk's WebSocket: its frames and touches go to the bus, and its screen comes back from Redis."""

import asyncio
import secrets
import time
from collections import deque
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from litestar import WebSocket
from litestar.exceptions import WebSocketDisconnect
from msgspec import Meta, Struct
from prometheus_client import Gauge
from redis import RedisError

from isyarat.consumers.web.auth.guard import REFUSED, Allowance
from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.live.broadcaster import camera_channel
from isyarat.consumers.web.live.screens import PRESENT_S, Screen
from isyarat.consumers.web.services import Services
from isyarat.consumers.web.tasks import first_to_finish, wait_at_most
from isyarat.errors import IsyaratError
from isyarat.events import HAND_BYTES, Command, Landmarks, encode
from isyarat.hands import RECONNECT_MS, HandFrame, Packer, unpack
from isyarat.infra.runtime import health

KIOSKS = Gauge("isyarat_web_kiosks", "Kiosks and displays that are connected")

PROTOCOL = "isyarat.v1"
# Why the server closed a connection. A page tries again by itself unless it is told one of the first two.
BAD_TOKEN, DISPLACED, BAD_MESSAGE, TOO_MUCH = 4401, 4409, 4400, 4429
FRAMES_PER_SECOND, TOUCHES_PER_SECOND = 60, 5
MAX_CONNECTIONS = 8
_STATUS_EVERY_S = 1
_SHOWN_SIGNS = 400

Socket = WebSocket[Any, Grant | None, Any]
Size = Annotated[float, Meta(ge=1, le=20_000)]
Name = Annotated[str, Meta(max_length=64)]


class FrameMessage(Struct, tag="frame", forbid_unknown_fields=True):
    t_ms: Annotated[int, Meta(ge=0, lt=2**42)]
    width: Size
    height: Size
    hand: Annotated[bytes, Meta(min_length=HAND_BYTES, max_length=HAND_BYTES)] | None


class TouchMessage(Struct, tag="touch", forbid_unknown_fields=True):
    action: Literal["pick", "delete", "clear"]
    word_id: Name | None = None
    word: Name | None = None


_decode = msgspec.json.Decoder(FrameMessage | TouchMessage).decode


class _RefusedError(Exception):
    """Takes a code to close with, and the reason."""


async def serve_kiosk(socket: Socket) -> None:
    services, grant = socket.app.state.services, socket.auth
    # Accepted even to be refused, since a page cannot tell a failed handshake from a failed network.
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope["subprotocols"] else None)
    with suppress(WebSocketDisconnect, OSError):
        try:
            if grant is None or grant.camera is None:
                raise _RefusedError(BAD_TOKEN, "this needs the token of a kiosk or a display")
            if services.open_kiosks[grant] >= MAX_CONNECTIONS:
                raise _RefusedError(TOO_MUCH, f"one token may have {MAX_CONNECTIONS} connections")
            await _Kiosk(services, socket, grant).run()
        except _RefusedError as refusal:
            REFUSED.labels("kiosk").inc()
            await socket.close(*refusal.args)


class _Kiosk:
    def __init__(self, services: Services, socket: Socket, grant: Grant) -> None:
        self._services, self._socket, self._grant, self._camera = services, socket, grant, grant.name
        # A token cannot be used to pass off frames as those of a camera that the operator has wired in.
        wired = any(source.name == grant.name for source in services.settings.camera.sources)
        self._has_camera = grant.role == "kiosk" and not wired
        self._id = secrets.token_hex(8)
        self._packer: Packer | None = None
        self._last_ms = -1
        # A screen that falls behind wants only the present, so the oldest frames give way.
        self._seen: deque[Landmarks] = deque(maxlen=3)
        self._has_seen = asyncio.Event()

    async def run(self) -> None:
        services, sign = self._services, self._services.settings.sign
        hold_seconds = sign.fixed_seconds if sign.vote == "fixed" else max(sign.windows_seconds)
        await self._send("hello", camera=self._camera, has_camera=self._has_camera, hold_ms=round(1000 * hold_seconds))
        with ExitStack() as cleanup:
            cleanup.enter_context(KIOSKS.track_inprogress())
            services.open_kiosks[self._grant] += 1
            cleanup.callback(services.open_kiosks.subtract, [self._grant])
            cleanup.callback(self._finish)
            if not self._has_camera:
                cleanup.enter_context(services.camera_monitor.viewing(self._camera, self._see))
            await first_to_finish(self._listen(), self._show_screen(), self._show_hands())

    async def _listen(self) -> None:
        frames, touches = Allowance(FRAMES_PER_SECOND), Allowance(TOUCHES_PER_SECOND)
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            try:
                message = _decode(received.get("text") or received.get("bytes") or b"")
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise _RefusedError(BAD_MESSAGE, ascii(str(error))[1:-1][:120]) from error
            if not (frames if isinstance(message, FrameMessage) else touches).spend():
                raise _RefusedError(TOO_MUCH, "too many messages")
            with suppress(RedisError):
                await (self._on_frame(message) if isinstance(message, FrameMessage) else self._on_touch(message))

    async def _on_frame(self, message: FrameMessage) -> None:
        if not self._has_camera:
            raise _RefusedError(BAD_MESSAGE, "a display sends no frames")
        points = None if message.hand is None else np.frombuffer(message.hand, "<f4").reshape(21, 3)
        if points is not None and not (np.abs(points) < 100).all():
            raise _RefusedError(BAD_MESSAGE, "coordinates are fractions of the picture's width and height")
        if message.t_ms <= self._last_ms:
            return
        self._last_ms = message.t_ms
        if self._packer is None:
            await self._services.screens.take_over(self._camera, self._id)
            self._packer = Packer(self._camera, datetime.now(UTC))
        for record in self._packer.add(HandFrame(message.t_ms, points, message.width, message.height)):
            self._services.producer.send(record)
            self._see(record)

    async def _on_touch(self, touch: TouchMessage) -> None:
        if touch.action == "pick" and not (touch.word_id and touch.word):
            raise _RefusedError(BAD_MESSAGE, "a pick needs `word_id` and `word`")
        command = Command(
            id=secrets.token_hex(12), camera=self._camera, action=touch.action, word_id=touch.word_id, word=touch.word
        )
        if not self._services.producer.send(command):
            await self._send("lost")
        if touch.action == "clear":
            await self._services.screens.withdraw_reply(self._camera)

    def _finish(self) -> None:
        if self._packer:
            # If the page is back by then, its frames have begun a new run, and the stage ignores the end of this one.
            asyncio.get_running_loop().call_later(
                RECONNECT_MS / 1000, self._services.producer.send, self._packer.close()
            )

    def _see(self, record: Landmarks) -> None:
        self._seen.append(record)
        self._has_seen.set()

    async def _show_hands(self) -> None:
        """The letter that the hand shows now. The stage alone decides whether it is written."""
        try:
            model = await self._services.sign_model.get()
        except IsyaratError as error:
            # The stage may run elsewhere, with a model that this machine lacks. Words still come.
            health.report("the kiosk's live letter", str(error))
            model = None
        while True:
            await self._has_seen.wait()
            self._has_seen.clear()
            while self._seen:
                record = self._seen.popleft()
                last = unpack(record)[-1:]
                letter = model.read(last)[0][0] if model and last and last[0].points is not None else None
                if self._has_camera:
                    await self._send("reading", letter=letter)
                else:
                    size = {"width": record.width, "height": record.height}
                    await self._send("reading", letter=letter, frames=record.frames, sample=record.sample, **size)

    async def _show_screen(self) -> None:
        services = self._services
        shown: Screen | None = None
        status_due = check_in_due = 0.0
        with services.broadcaster.listening(camera_channel(self._camera)) as news:
            news.set()
            while not services.broadcaster.closed:
                stored = services.broadcaster.connected
                try:
                    # A screen with something on it also changes by itself, as when a reply runs out.
                    if news.is_set() or shown != Screen(None, None):
                        news.clear()
                        if (screen := await self._screen()) != shown:
                            shown = screen
                            await self._send("screen", visit=screen.visit, reply=screen.reply)
                    if time.monotonic() >= check_in_due:
                        check_in_due = time.monotonic() + PRESENT_S / 3
                        await services.screens.check_in(self._camera)
                except RedisError:
                    stored, shown = False, None
                if time.monotonic() >= status_due:
                    status_due = time.monotonic() + _STATUS_EVERY_S
                    await self._send_status(working=stored and services.producer.works)
                await wait_at_most(news, _STATUS_EVERY_S)

    async def _screen(self) -> Screen:
        screens = self._services.screens
        if self._packer and await screens.is_displaced(self._camera, self._id):
            self._packer = None
            raise _RefusedError(DISPLACED, "this kiosk has been opened elsewhere")
        [screen] = await screens.read([self._camera], _SHOWN_SIGNS)
        return screen.in_public()

    async def _send_status(self, *, working: bool) -> None:
        """Also the heartbeat, by whose absence a page knows that the link is dead."""
        monitor = self._services.camera_monitor
        if self._has_camera:
            await self._send("status", working=working, tracker=self._services.tracker.state())
        else:
            await self._send("status", working=working, offline=monitor.is_sure and not monitor.is_online(self._camera))

    async def _send(self, kind: str, **fields: Any) -> None:
        try:
            await self._socket.send_text(encode({"type": kind, **fields}).decode())
        except (OSError, RuntimeError) as error:
            # How Uvicorn says that the connection was closed a moment ago.
            raise WebSocketDisconnect(detail=str(error)) from error
