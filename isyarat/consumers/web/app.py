"""Every address that the server answers."""

import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis import RedisError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from isyarat.consumers import asyncapi
from isyarat.consumers.web.api import cameras, market, openapi, sse
from isyarat.consumers.web.api.endpoints import PREFIX, Call
from isyarat.consumers.web.auth.guard import Guard
from isyarat.consumers.web.kiosk.websocket import serve_kiosk
from isyarat.consumers.web.pages import PAGES
from isyarat.consumers.web.services import Services
from isyarat.errors import IsyaratError
from isyarat.infra.runtime import health
from isyarat.settings.web import is_loopback

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
ENDPOINTS = [*market.api, *sse.api, *cameras.api]


def create_app(services: Services) -> ASGIApp:
    files, web = StaticFiles(directory=STATIC), services.settings.web
    all_open = is_loopback(web.host) and web.market_is_open

    async def tracker_file(request: Request) -> Response:
        if not (file := services.tracker.files.get(request.path_params["name"])):
            raise HTTPException(404)
        return files.file_response(file, file.stat(), request.scope)

    async def healthz(request: Request) -> Response:
        state, grant = health.status(), request.state.grant
        # Probes carry no token, and need only the verdict.
        told = all_open or (grant and grant.reads_market)
        return JSONResponse(state if told else {"status": state["status"]}, 200 if health.passes(state) else 503)

    async def metrics(request: Request) -> Response:
        if not all_open:
            Call(services, request.state.grant, request).require_token("market")
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [
        *(endpoint.route(services) for endpoint in ENDPOINTS),
        WebSocketRoute(f"{PREFIX}/kiosk", partial(serve_kiosk, services)),
        *(Route(f"{root}/openapi.json", _document(partial(openapi.document, ENDPOINTS))) for root in (PREFIX, "")),
        Route(f"{PREFIX}/asyncapi.json", _document(partial(asyncapi.document, services.settings))),
        Route("/alphabet.json", _document(_alphabet)),
        *(Route(path, partial(_page, page.html())) for path, page in PAGES.items()),
        Route("/tracker/{name:path}", tracker_file),
        Route("/healthz", healthz),
        Route("/metrics", metrics),
        Mount("/static", files),
    ]
    handlers = dict.fromkeys((HTTPException, RedisError, IsyaratError, ClientDisconnect), _explain)
    return Guard(Starlette(routes=routes, exception_handlers=handlers), web, services.tokens)


async def _page(html: str, request: Request) -> Response:
    return HTMLResponse(html)


def _document(make: Callable[[], Any]) -> Callable[[Request], Response]:
    """Made on first use. Starlette runs a plain function in a thread."""
    made = cache(make)
    return lambda request: JSONResponse(made())


def _alphabet() -> dict[str, list[list[float]]]:
    from isyarat.models.sign import average_poses

    return {letter: pose.astype(float).round(4).tolist() for letter, pose in average_poses().items()}


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    # The cause may name hosts and paths, so it goes to the operator and not to the caller.
    if isinstance(error, IsyaratError):
        log.error("%s", error)
    what = "the store of results" if isinstance(error, RedisError) else "a model"
    return JSONResponse({"error": f"{what} is not available; try again shortly"}, 503, {"Retry-After": "2"})
