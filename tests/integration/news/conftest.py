import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from isyarat.infra.runtime import health


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Site:
    """A loopback server. A page is a body, `(status, headers, body)`, or a function of the handler giving either."""

    def __init__(self):
        self.pages, self.requests = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.requests.append(Request(self.path, self.headers, self.body))
                page = site.pages.get(self.path.partition("?")[0], (404, {}, ""))
                try:
                    page = page(self) if callable(page) else page
                    if page is not None:
                        self.send_page(*(page if isinstance(page, tuple) else (200, {}, page)))
                except ConnectionError:
                    pass

            def send_page(self, status, headers, body):
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = answer

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def asked(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]

    def close(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:
        site = Site()
        stack.callback(site.close)
        yield site


@pytest.fixture
def running():
    """`with running(role, settings, bus):` runs a role in a thread, and raises what it raised."""

    @contextmanager
    def run(role, settings, bus):
        stop, errors = threading.Event(), []

        def work():
            try:
                role(settings, bus, stop)
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(20)
            if errors:
                raise errors[0]
        assert not thread.is_alive()

    yield run
    for part in health.status()["problems"]:
        health.forget(part)
