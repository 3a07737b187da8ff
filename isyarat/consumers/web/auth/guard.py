"""What every request passes first: its host, its origin, its rate and its token. And the headers of every answer."""

import time
from urllib.parse import urlsplit

from litestar.datastructures import Headers
from litestar.enums import ScopeType
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client import Counter

from isyarat.consumers.web.auth.tokens import Tokens
from isyarat.events import encode
from isyarat.settings.web import WebSettings, is_loopback

REFUSED = Counter("isyarat_web_refused", "Requests and messages turned away", ["reason"])

# `connect-src` is also what keeps MediaPipe from reporting to its makers.
_POLICY = (
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; media-src 'self' blob:; worker-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"permissions-policy", b"camera=(self), microphone=(), geolocation=()"),
]
_BURST_S = 3
_REMEMBERED_CLIENTS = 10_000


class Allowance:
    """A token bucket: so many a second, with a few seconds' worth at once."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._left, self._at = per_second * _BURST_S, time.monotonic()

    def spend(self, cost: float = 1) -> bool:
        now = time.monotonic()
        self._left, self._at = min(self._rate * _BURST_S, self._left + (now - self._at) * self._rate), now
        if self._left < cost:
            return False
        self._left -= cost
        return True


class Guard:
    """Leaves the request's grant in `auth`: None if it has no good token."""

    def __init__(self, app: ASGIApp, web: WebSettings, tokens: Tokens) -> None:
        self._app, self._web, self._tokens = app, web, tokens
        self._own_names = {web.host.lower(), urlsplit(web.url).hostname}
        self._allowances: dict[object, Allowance] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cache = b"no-store" if scope["path"].startswith("/api/") else b"no-cache"
                message["headers"] = [*message.get("headers", ()), *_HEADERS, (b"cache-control", cache)]
            await send(message)

        if not (refusal := self._refusal(scope)):
            await self._app(scope, receive, send_with_headers)
            return
        status, reason, text = refusal
        REFUSED.labels(reason).inc()
        if scope["type"] == ScopeType.WEBSOCKET:
            await send({"type": "websocket.close", "code": 1000, "reason": ""})
        else:
            headers = {"Retry-After": "1"} if status == 429 else None
            answer = ASGIResponse(body=encode({"error": text}), status_code=status, headers=headers)
            await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str, str] | None:
        headers = Headers(scope["headers"])
        host = headers.get("host", "").lower()
        if not self._is_ours(host, scope):
            return 400, "host", "this server does not go by that name; its owner can set `web.public_url`"
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", self._web.url.lower()):
            return 403, "origin", "pages of other sites may not use this server"
        grant = scope["auth"] = self._tokens.check(_token(scope, headers))
        # A good token has an allowance of its own, so that strangers behind the same proxy cannot use it up.
        if not self._allowance(grant or (scope.get("client") or [""])[0]).spend():
            return 429, "rate", "too many requests; try again in a second"
        return None

    def _is_ours(self, host: str, scope: Scope) -> bool:
        """A foreign name that leads here is another site's attempt to pass for this one."""
        name, _, port = host.rpartition(":")
        name = (name if port.isdigit() else host).removeprefix("[").removesuffix("]")
        return is_loopback(name) or name in self._own_names or name == (scope.get("server") or [None])[0]

    def _allowance(self, client: object) -> Allowance:
        allowance = self._allowances.pop(client, None) or Allowance(self._web.requests_per_second)
        self._allowances[client] = allowance
        if len(self._allowances) > _REMEMBERED_CLIENTS:
            del self._allowances[next(iter(self._allowances))]
        return allowance


def _token(scope: Scope, headers: Headers) -> str:
    if scope["type"] == ScopeType.WEBSOCKET:
        # A browser can set no other header on a WebSocket, and an address would reach a proxy's log.
        return headers.get("sec-websocket-protocol", "").rpartition(",")[2].strip()
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
