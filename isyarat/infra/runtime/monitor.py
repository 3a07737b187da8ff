"""A role's `/healthz` and `/metrics`."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from prometheus_client import CONTENT_TYPE_LATEST, disable_created_metrics, generate_latest

from isyarat.errors import IsyaratError
from isyarat.infra.runtime import health
from isyarat.settings.core import MonitorSettings

disable_created_metrics()  # type: ignore[no-untyped-call]


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            self._answer(200, CONTENT_TYPE_LATEST, generate_latest())
        elif path == "/healthz":
            state = health.status()
            self._answer(200 if health.passes(state) else 503, "application/json", json.dumps(state).encode())
        else:
            self.send_error(404)

    def _answer(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        """Probes come every few seconds, and are not worth a line each."""


def probe(address: str) -> dict[str, Any] | None:
    """Another process's health, or None if it does not answer."""
    try:
        with closing(HTTPConnection(urlsplit(address).netloc, timeout=2)) as connection:
            connection.request("GET", "/healthz")
            state: dict[str, Any] = json.load(connection.getresponse())
            return state
    except (OSError, HTTPException, ValueError):
        return None


@contextmanager
def serving_monitor(settings: MonitorSettings) -> Iterator[str]:
    """Yields the server's address."""
    try:
        server = ThreadingHTTPServer((settings.host, settings.port), _Handler)
    except OSError as error:
        raise IsyaratError(
            f"cannot serve /healthz on {settings.host}:{settings.port}: {error.strerror}; change `monitor.port`"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.25,), name="monitor", daemon=True).start()
        try:
            yield f"http://{settings.host}:{server.server_port}"
        finally:
            server.shutdown()
