import json
import socket
import threading
import uuid
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from msgspec.structs import replace
from websockets.sync.client import connect

from isyarat.cli import web_role
from isyarat.consumers.web.auth.tokens import Grant, Tokens
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.local.children import free_port
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime import health
from isyarat.settings import load_settings
from tests.conftest import unavailable
from tests.support.chromium import find_chromium, launcher
from tests.support.harness import eventually
from tests.support.results import Results


class Site(ExitStack):
    """The server in a thread, on real Redis."""

    def __init__(self, settings, **client_options):
        super().__init__()
        self.settings, self.bus, self.tokens = settings, open_bus(settings), Tokens(settings)
        self.url = settings.web.url if settings.web.cert_file else f"http://127.0.0.1:{settings.web.port}"
        self.store = self.enter_context(Store(settings.redis))
        self.write = Results(settings, self.store).write
        self.client = self.enter_context(httpx.Client(base_url=self.url, timeout=30, trust_env=False, **client_options))
        self.start()

    def run(self, work):
        """Run a role beside the server. Returns a function that stops it."""
        stop = threading.Event()
        thread = threading.Thread(target=work, args=(self.settings, self.bus, stop))
        thread.start()
        return self.callback(lambda: (stop.set(), thread.join()))

    def start(self):
        health.forget("serve")
        self.stop = self.run(web_role.run)
        # Two servers in one process share their health, so the port must say that this one is up.
        eventually(lambda: health.keeps_promise("serve") and self.listens(), 30, 0.02)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.settings.web.port)) == 0

    def token(self, *grant):
        return self.tokens.issue(Grant(*grant))

    def auth(self, *grant):
        return {"Authorization": f"Bearer {self.token(*grant)}"} if grant else {}

    def link(self, *grant):
        return self.url + self.tokens.path(Grant(*grant))

    def get(self, path, *grant, **query):
        answer = self.client.get(f"/api/v1{path}", params=query, headers=self.auth(*grant))
        assert answer.status_code == 200, answer.text
        return answer.json()

    def pages(self, path, *grant, **query):
        page = {"next": ""}
        while page["next"] is not None:
            page = self.get(path, *grant, **query, cursor=page["next"])
            yield from page["items"]

    @contextmanager
    def events(self, *grant, last_id="", **query):
        """An iterator of (name, id, data), once the stream is ready. It yields `ready` first."""
        headers = self.auth(*grant) | {"Last-Event-ID": last_id}
        with self.client.stream("GET", "/api/v1/events", params=query, headers=headers) as answer:
            assert answer.status_code == 200, answer.read()
            yield _events(answer.iter_lines())

    def socket(self, *grant, **options):
        protocols = ["isyarat.v1", *([self.token(*grant)] if grant else [])]
        address = f"ws://127.0.0.1:{self.settings.web.port}/api/v1/kiosk"
        return self.enter_context(connect(address, subprotocols=protocols, proxy=None, max_queue=None, **options))


def _events(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, fields[name] = line.partition(": ")
        elif "data" in fields:
            yield fields["event"], fields["id"], json.loads(fields.pop("data"))


@pytest.fixture
def serve(redis_url, isolated, monkeypatch):
    """`serve(port=…, redis={…})` starts a Site. It is on Kafka if the test uses `stack`, and else on a file."""
    for state in ("_due", "_problems"):
        monkeypatch.setattr(health, state, {})
    own_redis = {"url": redis_url, "prefix": f"w{uuid.uuid4().hex[:8]}:"}

    def start(client=None, **options):
        settings = load_settings()
        sections = {name: options.pop(name) for name in list(options) if hasattr(settings, name)}
        sections["web"] = {"port": free_port(), **options}
        if not settings.redis.url:
            sections["redis"] = own_redis | sections.get("redis", {})
        changed = {name: replace(getattr(settings, name), **values) for name, values in sections.items()}
        return sites.enter_context(Site(replace(settings, **changed), **(client or {})))

    with ExitStack() as sites:
        yield start


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture(scope="module")
def launch():
    if not find_chromium():
        unavailable("Chromium is not on PATH")
    with launcher() as start:
        yield start


@pytest.fixture(scope="module")
def browser(launch):
    return launch()


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a page. The test fails if a page throws, breaks its policy or calls another site."""
    from playwright.sync_api import expect

    expect.set_options(timeout=40_000)
    faults = []

    def open_page(url, *, using=None, script=None, **options):
        context = (using or browser).new_context(**{"locale": "en-GB", "reduced_motion": "reduce", **options})
        contexts.callback(context.close)
        if script:
            context.add_init_script(script)
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith((origin, "blob:")) or faults.append(request.url))
        page.goto(url)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert not faults
