import gc
import logging
import socket
import ssl
import subprocess
import tracemalloc
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace
from websockets import ConnectionClosed, InvalidStatus

from isyarat.cli import web_role
from isyarat.consumers.web import app, server
from isyarat.consumers.web.auth import tokens
from isyarat.consumers.web.auth.tokens import Grant, Tokens
from isyarat.errors import IsyaratError
from isyarat.settings import load_settings
from isyarat.settings.web import WebSettings

SECRET = "s" * 32
HOLDERS = [
    (),
    ("market",),
    ("reader",),
    ("operator",),
    ("kiosk", "kiosk-1"),
    ("display", "kiosk-1"),
    ("kiosk", "other"),
]


def admitted(site, method, path):
    statuses = {
        holder: site.client.request(method, path, headers=site.auth(*holder), json={"text": "Halo"}).status_code
        for holder in HOLDERS
    }
    assert all(status in (200, 403 if holder else 401) for holder, status in statuses.items()), statuses
    return {holder[-1] if "other" in holder else "".join(holder[:1]) for holder in HOLDERS if statuses[holder] == 200}


def test_sign_data_needs_a_token_even_on_loopback(site):
    own = {"reader", "operator", "kiosk", "display"}
    for method, path, expected in [
        ("GET", "cameras", own | {"other"}),
        ("GET", "cameras/kiosk-1", own),
        ("GET", "cameras/kiosk-1/signs", own),
        ("HEAD", "events?topics=signs&camera=kiosk-1", own),
        ("HEAD", "events?topics=alerts,signs", own | {"other"}),
        ("POST", "cameras/kiosk-1/reply", {"operator"}),
        ("DELETE", "cameras/kiosk-1/reply", {"operator"}),
        ("GET", "cameras/kiosk-1/link", {"operator"}),
    ]:
        assert admitted(site, method, f"/api/v1/{path}") == expected, path
    assert site.get("/cameras", "kiosk", "other")["items"] == []
    for path in ("/", "/kiosk", "/operator", "/ticker/BBCA", "/docs", "/healthz", "/metrics", "/api/v1/headlines"):
        assert site.client.get(path).status_code == 200
    for holder in [(), ("market",), ("reader",)]:
        with pytest.raises(ConnectionClosed) as closed:
            site.socket(*holder).recv(10)
        assert closed.value.rcvd.code == 4401


def test_off_loopback_the_market_and_metrics_need_a_token_too(serve, monkeypatch):
    # It is told that all the world can reach it, but the test listens on loopback alone.
    listen = server._listen
    monkeypatch.setattr(server, "_listen", lambda settings: listen(replace(settings, host="127.0.0.1")))
    site = serve(host="0.0.0.0", secret=SECRET)
    paths = [min(one.paths) for one in app.ENDPOINTS if "GET" in one.http_methods and one.opt["access"] != "signs"]
    for path in ["/metrics", *(path for path in paths if "{" not in path)]:
        assert admitted(site, "HEAD", path) == {"market", "reader", "operator"}, path
    assert site.client.post("/api/v1/classify", json={"title": "Laba"}).status_code == 401
    assert site.client.get("/healthz").json() == {"status": "ok"}
    assert "#token=market." in tokens.links(site.settings)["Market board"]


def test_it_refuses_another_address_without_a_secret(cli):
    done = cli("serve", "--host", "0.0.0.0", check=False)
    assert done.returncode == 1 and "web.secret" in done.stderr and "Traceback" not in done.stderr


def test_serve_says_where_links_come_from_and_logs_no_token(cli):
    said = cli("serve", check=False).stderr
    assert "isyarat link" in said and "token=" not in said


def test_a_busy_port_is_named(site):
    with pytest.raises(IsyaratError, match=rf"127.0.0.1:{site.settings.web.port}.*in use"):
        web_role.run(site.settings, site.bus, None)


def test_a_token_holds_for_its_own_grant_and_secret_until_revoked():
    settings = load_settings()
    first = Tokens(settings)
    token = first.issue(Grant("kiosk", "loket.1"))
    assert Tokens(settings).check(token) == ("kiosk", "loket.1")
    assert (settings.local.data_dir / tokens.SECRET_FILE).stat().st_mode & 0o777 == 0o600
    for altered in ("", "..", token[:-1], token.replace("kiosk", "operator"), token.replace("loket", "x"), token + "é"):
        assert first.check(altered) is None
    assert Tokens(replace(settings, web=WebSettings(secret=SECRET))).check(token) is None

    later = Tokens(replace(settings, web=WebSettings(revoked=(token,))))
    assert later.check(token) is None
    assert later.check(later.issue(Grant("kiosk", "loket.1"))) == ("kiosk", "loket.1")
    assert later.check(first.issue(Grant("operator"))) == Grant("operator")


def test_the_link_command_prints_what_the_server_takes(site, cli):
    token = cli("link", "reader", "--token").stdout.strip()
    assert site.client.get("/api/v1/cameras/a/signs", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert cli("link", "kiosk", "a").stdout == f"http://127.0.0.1:8470/kiosk#token={site.token('kiosk', 'a')}\n"
    assert "no spaces" in cli("link", "kiosk", "loket 1", check=False).stderr


def test_foreign_hosts_and_origins_are_refused(serve):
    site = serve(public_url="https://isyarat.example.org")
    for headers, status in [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "isyarat.example.org", "Origin": "https://isyarat.example.org"}, 200),
        ({"Origin": "https://isyarat.example.org"}, 200),
        ({"Origin": site.url}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert site.client.get("/api/v1/headlines", headers=headers).status_code == status, headers
    plain = serve()
    link = plain.client.get("/api/v1/cameras/a/link", headers={"Host": "localhost:1234", **plain.auth("operator")})
    assert link.json()["url"].startswith("http://localhost:1234/kiosk#")
    with pytest.raises(InvalidStatus):
        site.socket("kiosk", "a", origin="https://other.example")


def test_a_flood_is_slowed_and_a_token_holder_is_not(serve):
    site = serve(requests_per_second=2)
    statuses = [site.client.get("/healthz").status_code for _ in range(40)]
    assert statuses[0] == 200 and statuses.count(429) > 20
    assert site.client.get("/healthz", headers=site.auth("reader")).status_code == 200


def test_headers_without_end_are_cut_off(site):
    with socket.create_connection(("127.0.0.1", site.settings.web.port), 10) as client:
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX-Long: " + b"a" * 70_000)
        assert client.recv(100).startswith(b"HTTP/1.1 400")


def test_long_addresses_are_not_kept(site):
    def held_after(numbers):
        for long in (f"{number}{'a' * 30_000}" for number in numbers):
            assert site.client.get(f"/api/v1/headlines/{long}").status_code == 404
            assert site.client.get(f"/api/v1/headlines?source={long}").status_code == 200
        # The standard library keeps the client's own.
        urlsplit.cache_clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    site.callback(tracemalloc.stop)
    tracemalloc.start()
    before = held_after(range(2))
    assert held_after(range(2, 22)) - before < 400_000


def test_no_token_reaches_a_log_and_no_answer_is_cached(site, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.handler.addFilter(lambda record: record.name != "websockets.client")
    site.socket("display", "a").recv(10)
    answer = site.client.get("/api/v1/cameras/a/signs", headers=site.auth("display", "a"))
    assert site.token("display", "a").rpartition(".")[2] not in caplog.text
    assert (answer.headers["cache-control"], answer.headers["referrer-policy"]) == ("no-store", "no-referrer")


def test_https(serve, tmp_path):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", "cert.pem"], check=True, capture_output=True)
    trust = {"verify": ssl.create_default_context(cafile="cert.pem")}
    site = serve(client=trust, cert_file=tmp_path / "cert.pem", key_file=tmp_path / "key.pem")
    assert site.get("/cameras/a/link", "operator")["url"].startswith("https://127.0.0.1:")
    with pytest.raises(IsyaratError, match="cert_file"):
        web_role.run(replace(site.settings, web=WebSettings(cert_file=tmp_path / "key.pem")), site.bus, None)
