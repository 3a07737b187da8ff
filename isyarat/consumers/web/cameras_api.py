"""The routes for cameras, their signs and the staff's replies."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from isyarat.consumers.web.endpoints import Call, Cursor, Endpoints, Limit, Page, Query, page_by_name
from isyarat.consumers.web.screens import Reply, Screen, Visit
from isyarat.consumers.web.tokens import Grant
from isyarat.events import CAMERA_NAME, Camera, Sign

api = Endpoints()

MAX_REPLY = 300
# About twenty words, which keeps a page of a hundred cameras quick.
_LISTED_SIGNS = 130
_ALL_SIGNS = 1_000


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
    watcher = call.services.watcher
    await watcher.look(lambda: not query.wait)
    known = await _known(call)
    wanted = {
        name: name
        for name in known
        if query.q.casefold() in name.casefold() and (query.online is None or query.online == watcher.is_online(name))
    }
    page = page_by_name(wanted, query.cursor, query.limit)
    screens = await call.services.screens.read(page.items, _LISTED_SIGNS)
    return Page(
        [_status(call, name, known[name], one) for name, one in zip(page.items, screens, strict=True)], page.next
    )


@api.add("GET", "/cameras/{camera}", "signs")
async def get_camera(call: Call, query: CameraQuery) -> CameraStatus:
    """One camera."""
    watcher = call.services.watcher
    await watcher.look(lambda: watcher.is_online(query.camera))
    known = await _known(call)
    if query.camera not in known:
        raise HTTPException(404, "no camera of that name has been heard from")
    [screen] = await call.services.screens.read([query.camera], _ALL_SIGNS)
    return _status(call, query.camera, known[query.camera], screen)


@api.add("GET", "/cameras/{camera}/signs", "signs")
async def list_signs(call: Call, query: SignsQuery) -> Page[Sign]:
    """A camera's letters, words, edits and clears, the newest first. A kiosk or display gets only the present visit."""
    database = call.services.database
    members = await database.redis.zrange(database.key("signs", query.camera), 0, -1, desc=True)
    if query.cursor:
        # History is dropped from its old end, so if the cursor's own sign has gone, so has all that followed it.
        members = members[members.index(after) + 1 :] if (after := query.cursor.encode()) in members else []
    found = [
        (member, sign)
        for member, sign in (await call.services.screens.load(members)).items()
        if query.type in (None, sign.__struct_config__.tag) and query.visit in (None, sign.visit)
    ]
    if call.own_camera:
        present = await call.services.screens.present_visit(query.camera)
        found = [(member, sign) for member, sign in found if sign.visit == present]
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


async def _known(call: Call) -> dict[str, bool]:
    """Every camera that the caller may see, and whether it has a screen open."""
    services = call.services
    heard = [name for name in services.watcher.cameras() if re.match(CAMERA_NAME, name)]
    configured = [*services.settings.web.kiosks, *(source.name for source in services.settings.camera.sources)]
    known = dict.fromkeys([*configured, *heard], False) | await services.screens.known()
    return {name: screen for name, screen in known.items() if call.grant and call.grant.reads_signs(name)}


def _status(call: Call, camera: str, has_screen: bool, screen: Screen) -> CameraStatus:
    watcher, visit = call.services.watcher, (screen.in_public() if call.own_camera else screen).visit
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
