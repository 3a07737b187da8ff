"""The routes for cameras, their signs and the staff's replies."""

import re
from contextlib import aclosing
from datetime import UTC, datetime
from typing import Annotated, Literal

from litestar.exceptions import ClientException, NotFoundException
from litestar.params import FromQuery, JSONBody, PathParameter, QueryParameter
from msgspec import Meta, Struct

from isyarat.consumers.web.api.endpoints import Call, Cursor, Endpoints, Limit, Page, page_by_name
from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.live.screens import Reply, Screen, Visit
from isyarat.events import CAMERA_NAME, Sign

api = Endpoints("Cameras")

MAX_REPLY = 300
# About twenty words, which keeps a page of a hundred cameras quick.
_LISTED_SIGNS = 130
_ALL_SIGNS = 1_000
_SIGN_CURSOR = re.compile(r"[0-9]{16}:.")

Camera = Annotated[str, PathParameter(pattern=CAMERA_NAME)]
SignType = FromQuery[Literal["letter", "word", "edit", "clear"] | None]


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
async def list_cameras(
    request: Call,
    q: Annotated[str, QueryParameter(max_length=64, description="A part of the name")] = "",
    online: FromQuery[bool | None] = None,
    wait: Annotated[bool, QueryParameter(description="If false it answers at once, and `online` may be null")] = True,
    limit: Limit = 100,
    cursor: Cursor = "",
) -> Page[CameraStatus]:
    """The cameras that the token may see, by name. The first call in two minutes waits a second to hear from each."""
    monitor = request.services.camera_monitor
    await monitor.look(lambda: not wait)
    names = {*_configured(request), *monitor.cameras(), *await request.services.screens.cameras()}
    wanted = (
        (name, name)
        for name in sorted(names & {request.own_camera} if request.own_camera else names)
        if q.casefold() in name.casefold() and (online is None or online == monitor.is_online(name))
    )
    page = page_by_name(wanted, cursor, limit)
    return Page(await _statuses(request, page.items, _LISTED_SIGNS), page.next)


@api.add("GET", "/cameras/{camera:str}", "signs")
async def get_camera(request: Call, camera: Camera) -> CameraStatus:
    """One camera."""
    monitor, screens = request.services.camera_monitor, request.services.screens
    await monitor.look(lambda: monitor.is_online(camera))
    if not (camera in _configured(request) or monitor.has_heard(camera) or await screens.has_camera(camera)):
        raise NotFoundException("no camera of that name has been heard from")
    [status] = await _statuses(request, [camera], _ALL_SIGNS)
    return status


@api.add("GET", "/cameras/{camera:str}/signs", "signs")
async def list_signs(
    request: Call,
    camera: Camera,
    type: SignType = None,
    visit: FromQuery[str] = "",
    limit: Limit = 100,
    cursor: Cursor = "",
) -> Page[Sign]:
    """A camera's letters, words, edits and clears, the newest first. A kiosk or display gets only the present visit."""
    if cursor and not _SIGN_CURSOR.match(cursor):
        raise ClientException("`cursor` is not one that this route gave")
    screens, found = request.services.screens, []
    present = await screens.present_visit(camera) if request.own_camera else None
    async with aclosing(screens.history(camera, cursor.encode() if cursor else None)) as history:
        async for member, sign in history:
            if request.own_camera and sign.visit != present:
                continue
            if type in (None, sign.__struct_config__.tag) and visit in ("", sign.visit):
                found.append((member, sign))
            if len(found) > limit:
                break
    page = found[:limit]
    return Page([sign for _, sign in page], page[-1][0].decode() if found[limit:] else None)


@api.add("POST", "/cameras/{camera:str}/reply", "operator")
async def send_reply(request: Call, camera: Camera, data: JSONBody[ReplyText]) -> Reply:
    """Show a text on the camera's screen, in place of any earlier reply."""
    return await request.services.screens.reply(camera, data.text.strip())


@api.add("DELETE", "/cameras/{camera:str}/reply", "operator")
async def withdraw_reply(request: Call, camera: Camera) -> None:
    """Take the reply off the camera's screen."""
    await request.services.screens.withdraw_reply(camera)


@api.add("GET", "/cameras/{camera:str}/link", "operator")
async def get_link(request: Call, camera: Camera, role: FromQuery[Literal["kiosk", "display"]] = "kiosk") -> Link:
    """The address, with its token, of a kiosk that is this camera, or of a display for it."""
    web, path = request.services.settings.web, request.services.tokens.path(Grant(role, camera))
    return Link((web.url if web.public_url else str(request.base_url).rstrip("/")) + path)


def _configured(request: Call) -> list[str]:
    settings = request.services.settings
    return [*settings.web.kiosks, *(source.name for source in settings.camera.sources)]


async def _statuses(request: Call, cameras: list[str], depth: int) -> list[CameraStatus]:
    screens = request.services.screens
    found = zip(cameras, await screens.are_open(cameras), await screens.read(cameras, depth), strict=True)
    return [_status(request, *one) for one in found]


def _status(request: Call, camera: str, has_screen: bool, screen: Screen) -> CameraStatus:
    monitor, visit = request.services.camera_monitor, (screen.in_public() if request.own_camera else screen).visit
    heard_at, record = monitor.latest(camera) or (None, None)
    live = record if monitor.is_online(camera) else None
    return CameraStatus(
        camera=camera,
        online=live is not None if live or monitor.is_sure else None,
        fps=live.fps if live else 0.0,
        hand=bool(live and any(frame.hand for frame in live.frames)),
        heard_at=datetime.fromtimestamp(heard_at, UTC) if heard_at else None,
        screen=has_screen,
        sample=bool(record and record.sample) or bool(visit and visit.sample),
        text=" ".join([*(shown.word for shown in visit.words), visit.spelling]).strip() if visit else "",
        visit=visit,
        reply=screen.reply,
    )
