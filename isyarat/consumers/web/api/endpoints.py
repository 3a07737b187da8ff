"""How a route of the API is declared. Its types check each request and, in `openapi.py`, describe it."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from isyarat.consumers.web.auth.tokens import Grant
from isyarat.consumers.web.services import Services
from isyarat.events import encode

PREFIX = "/api/v1"
MAX_BODY_BYTES = 16_384

Item = TypeVar("Item")
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])
Access = Literal["open", "market", "signs", "operator"]
Limit = Annotated[int, Meta(ge=1, le=1_000, description="The most items on a page")]
Cursor = Annotated[str, Meta(max_length=300, description="`next` from the page before")]


class Query(Struct, kw_only=True, forbid_unknown_fields=True):
    """A route's parameters, those of its path among them. A misspelt filter is refused, and not ignored."""


class Page(Struct, Generic[Item]):
    """Pass `next` as `cursor` for the page after. It is null on the last."""

    items: list[Item]
    next: str | None


class Call(NamedTuple):
    services: Services
    grant: Grant | None
    request: Request

    @property
    def own_camera(self) -> str | None:
        """That of a kiosk's or a display's token. Such a token is on a public device, so it reads no ended visit."""
        return self.grant.camera if self.grant else None

    def require(self, access: Access, camera: str | None = None) -> None:
        if access != "open" and not (access == "market" and self.services.settings.web.market_is_open):
            self.require_token(access, camera)

    def require_token(self, access: Access, camera: str | None = None) -> None:
        if (grant := self.grant) is None:
            message = "this needs a valid token in `Authorization: Bearer`; `isyarat link` prints one"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        allowed = {
            "market": grant.reads_market,
            "signs": grant.reads_signs(camera),
            "operator": grant.role == "operator",
        }
        if not allowed[access]:
            raise HTTPException(403, f"a {grant.role} token does not allow this")


class Endpoint(NamedTuple):
    """The handler takes a `Call`, then `query` and `body` if it names them."""

    method: str
    path: str
    access: Access
    handler: Callable[..., Awaitable[Any]]
    types: dict[str, Any]

    def route(self, services: Services) -> Route:
        async def answer(request: Request) -> Response:
            call = Call(services, request.state.grant, request)
            call.require(self.access, request.path_params.get("camera"))
            arguments = {}
            try:
                if "query" in self.types:
                    arguments["query"] = _query(request, self.types["query"])
                if "body" in self.types:
                    arguments["body"] = msgspec.json.decode(await _body(request), type=self.types["body"])
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise HTTPException(400, str(error).replace("`$.", "`")) from error
            result = await self.handler(call, **arguments)
            return result if isinstance(result, Response) else Response(encode(result), media_type="application/json")

        return Route(PREFIX + self.path, answer, methods=[self.method])


class Endpoints(list[Endpoint]):
    def add(self, method: str, path: str, access: Access) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Endpoint(method, path, access, handler, inspect.get_annotations(handler)))
            return handler

        return register


def _query(request: Request, kind: type[Query]) -> Query:
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    values: dict[str, Any] = {}
    for name, text in request.query_params.multi_items():
        if name not in types:
            known = ", ".join(other for other in types if other not in request.path_params) or "none"
            raise HTTPException(400, f"there is no parameter {name[:60]!r}; this route takes: {known}")
        if _is_list(types[name]):
            values.setdefault(name, []).extend(
                _chosen(name, part, types[name]) for part in map(str.strip, text.split(",")) if part
            )
        elif name in values:
            raise HTTPException(400, f"`{name}` takes one value")
        elif text:
            values[name] = _moment(name, text) if name in ("since", "until") else _chosen(name, text, types[name])
    return msgspec.convert(values | request.path_params, kind, strict=False)


def _chosen(name: str, text: str, kind: Any) -> str:
    """Where the type lists its values, the one that was typed, in any case."""
    if not (choices := _choices(kind)):
        return text
    if text.lower() not in choices:
        raise HTTPException(400, f"`{name}` must be one of: {', '.join(choices)}")
    return text.lower()


def _choices(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return get_args(kind)
    return tuple(choice for inner in get_args(kind) for choice in _choices(inner))


def _moment(name: str, text: str) -> datetime:
    try:
        # The + of an offset, unless it is escaped, arrives as a space.
        return datetime.fromisoformat(re.sub(r" (?=\d\d:?\d\d$)", "+", text))
    except ValueError as error:
        raise HTTPException(400, f"`{name}` must be like 2027-01-31 or 2027-01-31T09:00:00+07:00") from error


def _is_list(kind: Any) -> bool:
    return get_origin(kind.__origin__ if get_origin(kind) is Annotated else kind) is list


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"a request may have {MAX_BODY_BYTES} bytes", {"Connection": "close"})
    return body


def page_by_name(named: Iterable[tuple[str, Item]], cursor: str | None, limit: int) -> Page[Item]:
    """`named` is in order of name, and is read no further than the page needs."""
    found = list(islice(((name, item) for name, item in named if cursor is None or name > cursor), limit + 1))
    return Page([item for _, item in found[:limit]], found[limit - 1][0] if found[limit:] else None)
