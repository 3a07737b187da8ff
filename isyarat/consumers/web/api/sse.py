"""Live results as server-sent events. An event's id holds the client's position in each of its topics."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from litestar.exceptions import ClientException, ServiceUnavailableException
from litestar.openapi import ResponseSpec
from litestar.openapi.spec import Example
from litestar.params import QueryParameter
from litestar.types import Receive, Scope, Send
from prometheus_client import Gauge
from redis import RedisError

from isyarat.consumers.web.api.endpoints import Call, Endpoints
from isyarat.consumers.web.api.market import Tickers
from isyarat.consumers.web.api.subjects import named_subjects
from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.live.broadcaster import Broadcaster, Entry
from isyarat.consumers.web.live.database import StreamId, parse_position, show_position
from isyarat.consumers.web.tasks import first_to_finish, wait_at_most
from isyarat.events import Camera, Clear, decode
from isyarat.topology import PUBLIC_RESULTS

api = Endpoints("Live events")

STREAMS = Gauge("isyarat_web_streams", "Clients of live events")
KEEP_ALIVE_S = 8
# A private topic is served only with a rule of its own on who may read it.
_TOPICS = (*PUBLIC_RESULTS, "signs")
_MARK = re.compile(rf"({'|'.join(_TOPICS)}):([0-9]{{1,15}}-[0-9]{{1,15}})")
# Without the second, nginx holds events back until its buffer is full.
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]
_EXAMPLE = 'event: ready\nid: alerts:0-0\ndata: {}\n\nevent: alerts\nid: alerts:1799029800000-0\ndata: {"v":1,…}\n\n'
_STREAM = ResponseSpec(str, False, "A stream that stays open", "text/event-stream", [Example(value=_EXAMPLE)])

if TYPE_CHECKING:
    Topic = str
else:
    Topic = Literal[_TOPICS]


class EventStream:
    """`filters` holds each topic with the subjects that are wanted of it: none for all."""

    def __init__(
        self,
        broadcaster: Broadcaster,
        filters: dict[str, set[str]],
        positions: dict[str, StreamId],
        open_streams: Counter[Grant | None],
        holder: Grant | None,
        may_see: Callable[[Entry], bool] | None,
    ) -> None:
        self._broadcaster, self._filters, self._positions, self._may_see = broadcaster, filters, positions, may_see
        self._open, self._holder = open_streams, holder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._open[self._holder] += 1
        try:
            with STREAMS.track_inprogress():
                await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
                if not scope["state"]["head"]:
                    await first_to_finish(self._write(send), _until_gone(receive))
                await send({"type": "http.response.body", "body": b"", "more_body": False})
        finally:
            self._open[self._holder] -= 1

    async def _write(self, send: Send) -> None:
        # The first id lets a client resume even if it is cut off before any event.
        body, spoke_at = b"retry: 1000\n" + self._message("ready", b"{}"), time.monotonic()
        with self._broadcaster.listening(*self._filters) as news, suppress(RedisError):
            while self._broadcaster.connected and not self._broadcaster.closed:
                news.clear()
                before = self._positions.copy()
                body += await self._take()
                if not body and time.monotonic() > spoke_at + KEEP_ALIVE_S:
                    # It carries the id too, since filters may have passed over many events.
                    body = b": alive\nid: %b\n\n" % self._id()
                if body:
                    # This waits while the client's socket is full, and nothing is gathered for it meanwhile.
                    await send({"type": "http.response.body", "body": body, "more_body": True})
                    body, spoke_at = b"", time.monotonic()
                await (wait_at_most(news, KEEP_ALIVE_S / 2) if self._positions == before else asyncio.sleep(0))

    async def _take(self) -> bytes:
        """The next few events of each topic."""
        messages = []
        for topic, wanted in self._filters.items():
            entries, gap = await self._broadcaster.after(topic, self._positions[topic])
            if gap:
                messages.append(self._message("gap", b'{"topic":"%b"}' % topic.encode()))
            if not entries:
                continue
            # Within one topic's run of events, only its own part of the id changes.
            marks = [f"{name}:%b" if name == topic else _mark(name, at) for name, at in self._positions.items()]
            form = f"event: {topic}\nid: {','.join(marks)}\ndata: %b\n\n".encode()
            chosen = [
                entry for entry in entries if entry.data and (not wanted or not wanted.isdisjoint(entry.subjects))
            ]
            if topic == "signs" and self._may_see:
                chosen = list(filter(self._may_see, chosen))
            messages += [form % (entry.id, entry.data) for entry in chosen]
            self._positions[topic] = entries[-1].position
        return b"".join(messages)

    def _message(self, name: str, data: bytes) -> bytes:
        return b"event: %b\nid: %b\ndata: %b\n\n" % (name.encode(), self._id(), data)

    def _id(self) -> bytes:
        return ",".join(_mark(topic, at) for topic, at in self._positions.items()).encode()


@api.add("GET", "/events", "open", _STREAM)
async def follow_events(
    request: Call,
    topics: Annotated[Sequence[Topic], QueryParameter(description="By default all but `signs`")] = (),
    ticker: Tickers = (),
    camera: Annotated[Sequence[Camera], QueryParameter(description="Any of these cameras, for `signs`")] = (),
    last_event_id: Annotated[str, QueryParameter(description="For clients that cannot set `Last-Event-ID`")] = "",
) -> EventStream:
    """Results as they are made, as server-sent events.

    The answer never ends, so this page cannot try it. Use `curl -N http://127.0.0.1:8470/api/v1/events`, or
    `new EventSource("/api/v1/events")` with a listener for each event's name.

    | Event | Its data |
    | --- | --- |
    | `ready` | `{}`. It comes first |
    | `sentiment`, `signals`, `alerts` | A Sentiment, a Signal or an Alert: see Schemas, below |
    | `signs` | A Letter, a Word, an Edit or a Clear. This topic needs a token that reads signs |
    | `gap` | `{"topic": "…"}`: Redis no longer holds all that you missed, so fetch the rest from the lists |

    Send the last `id` that you saw as `Last-Event-ID`, as `EventSource` does, to go on with nothing missed.
    The token of a kiosk or a display is not sent again what was spelled in a visit that is over.
    """
    filters: dict[str, set[str]] = {}
    services, own = request.services, request.own_camera
    topics = list(dict.fromkeys(topics)) or (["signs"] if camera else list(PUBLIC_RESULTS))
    for topic in topics:
        if topic == "signs":
            for name in (own, *camera):
                request.require("signs", name)
            filters[topic] = {own} if own else set(camera)
        else:
            request.require("market")
            filters[topic] = await named_subjects(services, ticker, only_companies=topics == ["sentiment"])
    if camera and "signs" not in topics:
        raise ClientException("`camera` filters `signs`, so name that in `topics`")
    if ticker and topics == ["signs"]:
        raise ClientException("`ticker` filters `sentiment`, `signals` and `alerts`, so name one in `topics`")
    if services.open_streams[request.auth] >= services.settings.web.max_streams:
        raise ServiceUnavailableException("too many live clients; see `web.max_streams`", headers={"Retry-After": "5"})
    if not services.broadcaster.connected:
        raise RedisError
    resumed = _positions(request.headers.get("last-event-id") or last_event_id)
    ends = await services.broadcaster.ends(filters.keys() - resumed.keys())
    positions = {topic: (ends | resumed)[topic] for topic in filters}
    may_see = await _no_ended_visit(request, own) if own and "signs" in filters else None
    return EventStream(services.broadcaster, filters, positions, services.open_streams, request.auth, may_see)


async def _no_ended_visit(request: Call, camera: str) -> Callable[[Entry], bool]:
    """Lets through what is yet to come and, of the past, only the present visit and the ends of others."""
    now = (await request.services.broadcaster.ends(["signs"]))["signs"]
    present = await request.services.screens.present_visit(camera)

    def may_see(entry: Entry) -> bool:
        if entry.position > now:
            return True
        sign = decode("signs", entry.data)
        return sign.visit == present or isinstance(sign, Clear)

    return may_see


def _mark(topic: str, position: StreamId) -> str:
    return f"{topic}:{show_position(position)}"


def _positions(event_id: str) -> dict[str, StreamId]:
    marks = [_MARK.fullmatch(mark) for mark in event_id.split(",") if mark]
    if not all(marks):
        raise ClientException("`Last-Event-ID` is not an id that this server gave")
    return {mark[1]: parse_position(mark[2]) for mark in marks if mark}


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
