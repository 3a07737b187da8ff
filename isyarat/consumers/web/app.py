"""Every address that the server answers."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from litestar import Litestar, MediaType, Response, get, websocket
from litestar._asgi.routing_trie.traversal import parse_path_params
from litestar._kwargs.extractors import create_query_default_dict
from litestar._parsers import parse_query_string
from litestar.datastructures import State
from litestar.exceptions import HTTPException, NotFoundException, ValidationException
from litestar.handlers import HTTPRouteHandler
from litestar.response.file import File, create_etag_for_file
from litestar.types import ASGIApp, Receive, Scope, Send
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis import RedisError

from isyarat.consumers import asyncapi
from isyarat.consumers.web.api import cameras, docs, market, sse
from isyarat.consumers.web.api.endpoints import PREFIX, Call, Error
from isyarat.consumers.web.auth.guard import Guard
from isyarat.consumers.web.kiosk.websocket import serve_kiosk
from isyarat.consumers.web.pages import PAGES
from isyarat.consumers.web.services import Services
from isyarat.consumers.web.tasks import Lazy
from isyarat.errors import IsyaratError
from isyarat.infra.runtime import health
from isyarat.settings.web import is_loopback

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
ENDPOINTS = [*market.api, *sse.api, *cameras.api]
MAX_BODY_BYTES = 16_384
_LONG_ADDRESS = 300


def create_app(services: Services) -> ASGIApp:
    web = services.settings.web
    all_open = is_loopback(web.host) and web.market_is_open
    static = {f"/{file.relative_to(STATIC.parent)}": file for file in STATIC.rglob("*") if file.is_file()}

    @get(["/static/{name:path}", "/tracker/{name:path}"])
    async def files(request: Call) -> Response[bytes]:
        path = request.scope["path"]
        if not (file := static.get(path) or services.tracker.files.get(path.removeprefix("/tracker/"))):
            raise NotFoundException
        tag = create_etag_for_file(file, (stat := file.stat()).st_mtime, stat.st_size)
        # Litestar gives the tag but never compares it, and a kiosk would fetch its tracker at every start.
        if tag in request.headers.get("if-none-match", ""):
            return Response(b"", status_code=304, headers={"etag": tag})
        return File(file, filename=file.name, content_disposition_type="inline")

    @get("/healthz")
    async def healthz(request: Call) -> Response[Any]:
        state, grant = health.status(), request.auth
        # Probes carry no token, and need only the verdict.
        told = state if all_open or (grant and grant.reads_market) else {"status": state["status"]}
        return Response(told, status_code=200 if health.passes(state) else 503)

    @get("/metrics")
    async def metrics(request: Call) -> Response[bytes]:
        if not all_open:
            request.require_token("market")
        return Response(generate_latest(), headers={"content-type": CONTENT_TYPE_LATEST})

    app = Litestar(
        [
            *ENDPOINTS,
            websocket(f"{PREFIX}/kiosk")(serve_kiosk),
            _made_once([f"{PREFIX}/openapi.json", "/openapi.json"], partial(docs.document, ENDPOINTS)),
            _made_once([f"{PREFIX}/asyncapi.json"], partial(asyncapi.document, services.settings)),
            _made_once(["/alphabet.json"], _alphabet),
            *(_made_once([path], page.html, MediaType.HTML) for path, page in PAGES.items()),
            files,
            healthz,
            metrics,
        ],
        state=State({"services": services}),
        request_class=Call,
        request_max_body_size=MAX_BODY_BYTES,
        exception_handlers={Exception: _explain},
        after_exception=[_log],
        logging_config=None,
        openapi_config=None,
        # Left unsaid, both would be read from the environment.
        debug=False,
        pdb_on_exception=False,
    )
    return Guard(partial(_pass_on, app), web, services.tokens)


async def _pass_on(app: Litestar, scope: Scope, receive: Receive, send: Send) -> None:
    # Litestar keeps the last thousand addresses, parsed. Of long ones, that would be gigabytes.
    if len(scope["path"]) + len(scope["query_string"]) > _LONG_ADDRESS:
        for kept in (app.asgi_router.handle_routing, parse_path_params, parse_query_string, create_query_default_dict):
            kept.cache_clear()
    # It would want a second handler on each route for HEAD. Uvicorn keeps the original scope, and drops the body.
    scope["state"]["head"] = head = scope.get("method") == "HEAD"
    await app(cast(Scope, scope | {"method": "GET"}) if head else scope, receive, send)


def _made_once(paths: list[str], make: Callable[[], Any], media_type: str = MediaType.JSON) -> HTTPRouteHandler:
    made = Lazy(make)

    @get(paths, media_type=media_type)
    async def answer() -> Any:
        return await made.get()

    return answer


def _alphabet() -> dict[str, list[list[float]]]:
    from isyarat.models.sign import average_poses

    return {letter: pose.astype(float).round(4).tolist() for letter, pose in average_poses().items()}


def _explain(request: Any, error: Exception) -> Response[Error]:
    match error:
        case ValidationException(extra=[{"message": message, "key": key}, *_]):
            status, text, headers = 400, message if key == "data" else f"{message} - at `{key}`", None
        case HTTPException(status_code=413):
            status, text, headers = 413, f"a request may have {MAX_BODY_BYTES} bytes", {"Connection": "close"}
        case HTTPException():
            status, text, headers = error.status_code, error.detail, error.headers
        case RedisError() | IsyaratError():
            what = "the store of results" if isinstance(error, RedisError) else "a model"
            status, text, headers = 503, f"{what} is not available; try again shortly", {"Retry-After": "2"}
        case _:
            status, text, headers = 500, "Internal Server Error", None
    return Response(Error(text), status_code=status, headers=headers, media_type=MediaType.JSON)


async def _log(error: Exception, scope: Scope) -> None:
    """The cause may name hosts and paths, so it goes to the operator and not to the caller."""
    if not isinstance(error, HTTPException | RedisError):
        log.error("%s", error, exc_info=None if isinstance(error, IsyaratError) else error)
