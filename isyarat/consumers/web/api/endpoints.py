"""How a route of the API is declared: who may call it, and the parameters that many routes share."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from itertools import islice
from typing import Annotated, Any, Generic, Literal, TypeVar, cast

from litestar import Request, route
from litestar.exceptions import ClientException, NotAuthorizedException, PermissionDeniedException
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter
from litestar.types import Method
from msgspec import Struct

from isyarat.consumers.web.api.query import tidy_query
from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.services import Services

PREFIX = "/api/v1"

Item = TypeVar("Item")
Access = Literal["open", "market", "signs", "operator"]
Limit = Annotated[int, QueryParameter(ge=1, le=1_000, description="The most items on a page")]
Cursor = Annotated[str, QueryParameter(max_length=300, description="`next` from the page before")]

_WHO = {
    "open": "",
    "market": "Open on loopback. Elsewhere it needs a market, reader or operator token.",
    "signs": "Needs a reader or operator token, or the camera's own.",
    "operator": "Needs an operator token.",
}


class Page(Struct, Generic[Item]):
    """Pass `next` as `cursor` for the page after. It is null on the last."""

    items: list[Item]
    next: str | None


class Error(Struct):
    """Why a request was refused, in words."""

    error: str


class Call(Request[Any, Grant | None, Any]):
    """A request. Its `auth` is the grant that the guard found."""

    @property
    def services(self) -> Services:
        return cast(Services, self.app.state.services)

    @property
    def own_camera(self) -> str | None:
        """That of a kiosk's or a display's token. Such a token is on a public device, so it reads no ended visit."""
        return self.auth.camera if self.auth else None

    def require(self, access: Access, camera: str | None = None) -> None:
        if access != "open" and not (access == "market" and self.services.settings.web.market_is_open):
            self.require_token(access, camera)

    def require_token(self, access: Access, camera: str | None = None) -> None:
        if (grant := self.auth) is None:
            message = "this needs a valid token in `Authorization: Bearer`; `isyarat link` prints one"
            raise NotAuthorizedException(message, headers={"WWW-Authenticate": "Bearer"})
        allowed = {
            "market": grant.reads_market,
            "signs": grant.reads_signs(camera),
            "operator": grant.role == "operator",
        }
        if not allowed[access]:
            raise PermissionDeniedException(f"a {grant.role} token does not allow this")

    async def body(self) -> bytes:
        if not (body := await super().body()):
            raise ClientException("this route needs a JSON body")
        return body

    async def json(self) -> Any:
        try:
            return await super().json()
        except (UnicodeError, RecursionError) as error:
            raise ClientException(str(error)) from error


class Endpoints(list[HTTPRouteHandler]):
    """The routes under one heading of `/docs`. Litestar checks and describes each by its handler's types."""

    def __init__(self, heading: str) -> None:
        self._heading = heading

    def add(
        self, method: Method, path: str, access: Access, answer: ResponseSpec | None = None, **options: Any
    ) -> Callable[[Callable[..., Awaitable[Any]]], None]:
        """`answer` describes a response that is not JSON."""

        async def admit(request: Any) -> None:
            request.require(access, request.path_params.get("camera"))
            tidy_query(request)

        def register(handler: Callable[..., Awaitable[Any]]) -> None:
            summary, _, details = (inspect.getdoc(handler) or "").partition("\n\n")
            refusal = ResponseSpec(Error, generate_examples=False, description="A refusal, as is any other 4xx or 5xx")
            declare = route(
                PREFIX + path,
                http_method=method,
                status_code=200,
                request_class=Call,
                before_request=admit,
                opt={"access": access},
                operation_id=handler.__name__,
                tags=[self._heading],
                summary=summary.replace("`", ""),
                description=f"{details} {_WHO[access]}".strip(),
                security=[{"token": []}, {}] if access in ("open", "market") else [{"token": []}],
                response_description=summary,
                responses={400: refusal} | ({200: answer} if answer else {}),
                **options,
            )
            self.append(declare(handler))

        return register


def page_by_name(named: Iterable[tuple[str, Item]], cursor: str, limit: int) -> Page[Item]:
    """`named` is in order of name, and is read no further than the page needs."""
    found = list(islice(((name, item) for name, item in named if name > cursor), limit + 1))
    return Page([item for _, item in found[:limit]], found[limit - 1][0] if found[limit:] else None)
