"""Every address that the server answers."""

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from isyarat.consumers.web.guard import Guard
from isyarat.consumers.web.services import Services
from isyarat.infra import health


def create_app(services: Services) -> ASGIApp:
    app = Starlette(routes=[Route("/healthz", lambda request: JSONResponse(health.status()))])
    return Guard(app, services.settings.web, services.tokens)
