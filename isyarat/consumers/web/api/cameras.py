"""The routes for cameras, their signs and the staff's replies."""

import re
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from isyarat.consumers.web.api.endpoints import Call, Cursor, Endpoints, Limit, Page, Query, page_by_name
from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.live.screens import Reply, Screen, Visit
from isyarat.events import Camera, Sign

api = Endpoints()

MAX_REPLY = 300
# About twenty words, which keeps a page of a hundred cameras quick.
_LISTED_SIGNS = 130
_ALL_SIGNS = 1_000
_SIGN_CURSOR = re.compile(r"[0-9]{16}:.")


class CamerasQuery(Query, kw_only=True):
    q: Annotated[str, Meta(max_length=64, description="A part of the name")] = ""
    online: bool | None = None
    wait: Annotated[bool, Meta(description="If false it answers at once, and `online` may still be null")] = True
    limit: Limit = 100
    cursor: Cursor | None = None


class CameraQuery(Query, kw_only=True):
    camera: Camera


class SignsQuery(CameraQuery, kw_only=True):
    type: Literal["letter", "word", "edit", "clear"] | None = None
    visit: str | None = None
    limit: Limit = 100
    cursor: Cursor | None = None


class LinkQuery(CameraQuery, kw_only=True):
    role: Literal["kiosk", "display"] = "kiosk"


class CameraStatus(Struct, kw_only=True):
    """`online`: it is sending, or null while that is not known. `screen`: a kiosk's page is open on it.

    `text` is what stands on its screen, or stood there last if `visit.over` is true. The token of a kiosk or a display
    is not told of a visit that is over.
    """

    camera: str
    online: bool | None
    fps: float
    hand: bool
    heard_at: datetime | None
    screen: bool
    sample: bool
    text: str
    visit: Visit | None
    reply: Reply | None


class ReplyText(Struct):
    text: Annotated[str, Meta(max_length=MAX_REPLY, pattern=r"\S")]


class Link(Struct):
    url: str


@api.add("GET", "/cameras", "signs")
async def list_cameras(call: Call, query: CamerasQuery) -> Page[CameraStatus]:
    """The cameras that the token may see, by name. The first call in two minutes waits a second to hear from each."""
    watcher = call.services.camera_monitor
    await watcher.look(lambda: not query.wait)
    names = {*_configured(call), *watcher.cameras(), *await call.services.screens.cameras()}
    wanted = (
        (name, name)
        for name in sorted(names & {call.own_camera} if call.own_camera else names)
        if query.q.casefold() in name.casefold() and (query.online is None or query.online == watcher.is_online(name))
    )
    page = page_by_name(wanted, query.cursor, query.limit)
    return Page(await _statuses(call, page.items, _LISTED_SIGNS), page.next)


@api.add("GET", "/cameras/{camera}", "signs")
async def get_camera(call: Call, query: CameraQuery) -> CameraStatus:
    """One camera."""
    watcher, camera = call.services.camera_monitor, query.camera
    await watcher.look(lambda: watcher.is_online(camera))
    if not (camera in _configured(call) or watcher.has_heard(camera) or await call.services.screens.has_camera(camera)):
        raise HTTPException(404, "no camera of that name has been heard from")
    [status] = await _statuses(call, [camera], _ALL_SIGNS)
    return status


@api.add("GET", "/cameras/{camera}/signs", "signs")
async def list_signs(call: Call, query: SignsQuery) -> Page[Sign]:
    """A camera's letters, words, edits and clears, the newest first. A kiosk or display gets only the present visit."""
    if query.cursor and not _SIGN_CURSOR.match(query.cursor):
        raise HTTPException(400, "`cursor` is not one that this route gave")
    screens, found = call.services.screens, []
    present = await screens.present_visit(query.camera) if call.own_camera else None
    async with aclosing(screens.history(query.camera, query.cursor.encode() if query.cursor else None)) as history:
        async for member, sign in history:
            if call.own_camera and sign.visit != present:
                continue
            if query.type in (None, sign.__struct_config__.tag) and query.visit in (None, sign.visit):
                found.append((member, sign))
            if len(found) > query.limit:
                break
    page = found[: query.limit]
    return Page([sign for _, sign in page], page[-1][0].decode() if found[query.limit :] else None)


@api.add("POST", "/cameras/{camera}/reply", "operator")
async def send_reply(call: Call, query: CameraQuery, body: ReplyText) -> Reply:
    """Show a text on the camera's screen, in place of any earlier reply."""
    return await call.services.screens.reply(query.camera, body.text.strip())


@api.add("DELETE", "/cameras/{camera}/reply", "operator")
async def withdraw_reply(call: Call, query: CameraQuery) -> None:
    """Take the reply off the camera's screen."""
    await call.services.screens.withdraw_reply(query.camera)


@api.add("GET", "/cameras/{camera}/link", "operator")
async def get_link(call: Call, query: LinkQuery) -> Link:
    """The address, with its token, of a kiosk that is this camera, or of a display for it."""
    web, path = call.services.settings.web, call.services.tokens.path(Grant(query.role, query.camera))
    return Link((web.url if web.public_url else str(call.request.base_url).rstrip("/")) + path)


def _configured(call: Call) -> list[str]:
    settings = call.services.settings
    return [*settings.web.kiosks, *(source.name for source in settings.camera.sources)]


async def _statuses(call: Call, cameras: list[str], depth: int) -> list[CameraStatus]:
    screens = call.services.screens
    found = zip(cameras, await screens.are_open(cameras), await screens.read(cameras, depth), strict=True)
    return [_status(call, *one) for one in found]


def _status(call: Call, camera: str, has_screen: bool, screen: Screen) -> CameraStatus:
    watcher, visit = call.services.camera_monitor, (screen.in_public() if call.own_camera else screen).visit
    heard_at, record = watcher.latest(camera) or (None, None)
    live = record if watcher.is_online(camera) else None
    return CameraStatus(
        camera=camera,
        online=live is not None if live or watcher.is_sure else None,
        fps=live.fps if live else 0.0,
        hand=bool(live and any(frame.hand for frame in live.frames)),
        heard_at=datetime.fromtimestamp(heard_at, UTC) if heard_at else None,
        screen=has_screen,
        sample=bool(record and record.sample) or bool(visit and visit.sample),
        text=" ".join([*(shown.word for shown in visit.words), visit.spelling]).strip() if visit else "",
        visit=visit,
        reply=screen.reply,
    )
