import os
import socket
import subprocess
import sys
from itertools import islice

import pytest

from isyarat.consumers.web import server
from isyarat.consumers.web.live import broadcaster
from isyarat.events import Word
from tests.support.harness import eventually
from tests.support.results import alert, headline, sign, signal


def test_a_client_resumes_on_any_server_with_nothing_missed_or_repeated(serve):
    site = serve()
    site.write(headline("Before anyone listened"))
    with site.events() as events:
        name, last_id, _ = next(events)
    assert name == "ready"
    news = [headline(f"Berita {n}") for n in range(450)]
    sent = [*news, *(alert("BBCA", one) for one in news[:30]), signal("BBCA", "positive")]
    site.write(*sent)
    # A server that starts now has none of it in memory.
    servers, got = [site, serve()], []
    while len(got) < len(sent):
        servers.reverse()
        with servers[0].events(last_id=last_id) as events:
            for name, last_id, data in islice(events, 1, 1 + min(77, len(sent) - len(got))):  # noqa: B007
                got.append((name, data["id"]))
    assert sorted(got) == sorted((event.topic, event.id) for event in sent)
    assert [one for name, one in got if name == "sentiment"] == [one.id for one in news]


def test_a_gap_that_cannot_be_filled_is_told(serve):
    site = serve()
    with site.events(topics="sentiment") as events:
        _, from_empty, _ = next(events)
        site.write(*(headline(f"Berita {n}") for n in range(5)))
        ids = [event_id for _, event_id, _ in islice(events, 5)]
    site.store.redis.xtrim(site.store.keys.named("stream", "sentiment"), 2, approximate=False)
    later = serve()
    for last_id, expected in [(from_empty, "gap"), (ids[0], "gap"), (ids[3], "sentiment")]:
        with later.events(topics="sentiment", last_id=last_id) as events:
            assert list(islice(events, 2))[1][0] == expected


def test_filters_and_a_kiosks_own_camera(site):
    with site.events(ticker="bbca") as market, site.events("kiosk", "a", topics="signs") as own:
        next(market), next(own)
        site.write(*(sign(Word, camera, raw=camera, word=camera, alternatives=[]) for camera in "ba"))
        site.write(headline("Lain", tickers={"GOTO": "neutral"}), headline("Ini", tickers={"BBCA": "neutral"}))
        assert next(market)[2]["title"] == "Ini"
        assert next(own)[2]["camera"] == "a"


def test_a_client_that_stops_reading_delays_no_other_and_loses_nothing(site, monkeypatch):
    monkeypatch.setattr(broadcaster, "_KEPT", 50)
    with socket.socket() as slow, site.events(topics="sentiment") as quick:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        slow.connect(("127.0.0.1", site.settings.web.port))
        slow.sendall(b"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b"200 OK" in slow.recv(100)
        next(quick)
        # 10 MB, which is more than the sockets between the two can hold.
        for batch in range(12):
            news = [headline(f"{batch} {n} {'é' * 900}", url="https://example.org/" + "x" * 2000) for n in range(200)]
            site.write(*news)
            assert [data["id"] for _, _, data in islice(quick, 200)] == [one.id for one in news]
        slow.settimeout(30)
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        with slow.makefile("rb") as lines:
            named = (line for line in lines if line.startswith((b"event: sentiment", b"event: gap")))
            assert set(islice(named, 2400)) == {b"event: sentiment\n"}


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux cuts such a client off")
def test_a_client_that_takes_nothing_is_cut_off(serve, monkeypatch):
    monkeypatch.setattr(server, "_UNREAD_S", 1)
    site = serve(max_streams=1)
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", site.settings.web.port))
        stalled.sendall(b"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b"200 OK" in stalled.recv(100)
        assert site.client.head("/api/v1/events").status_code == 503
        site.write(*(headline(f"{n} {'é' * 900}") for n in range(100)))
        eventually(lambda: site.client.head("/api/v1/events").status_code == 200, 30)


def test_a_sectors_own_events_are_found_by_their_ticker(site):
    with site.events(ticker="keuangan") as events:
        next(events)
        site.write(signal("BBCA", "positive"), signal("Keuangan", "positive", kind="sector"))
        assert next(events)[2]["ticker"] == "Keuangan"
    assert [one["ticker"] for one in site.get("/signals", ticker="Keuangan")["items"]] == ["Keuangan"]


def test_streams_are_limited_and_given_back(serve):
    site = serve(max_streams=1)
    with site.events() as events:
        next(events)
        assert site.client.head("/api/v1/events").status_code == 503
        assert site.client.head("/api/v1/events", headers=site.auth("reader")).status_code == 200
    eventually(lambda: site.client.head("/api/v1/events").status_code == 200)


def test_a_signal_ends_the_streams_and_the_server_exits_cleanly(site):
    site.stop()
    script = (
        "from isyarat.cli import web_role; from isyarat.infra.bus.connect import open_bus;"
        "from isyarat.infra.runtime.role import stop_on_signals; from isyarat.settings import load_settings;"
        "web_role.run(load_settings(), open_bus(load_settings()), stop_on_signals())"
    )
    env = os.environ | {"ISYARAT_WEB_PORT": str(site.settings.web.port), "ISYARAT_REDIS_URL": site.settings.redis.url}
    process = site.enter_context(subprocess.Popen([sys.executable, "-c", script], env=env, stderr=subprocess.PIPE))
    site.callback(process.kill)
    eventually(site.listens, 60)
    with site.events() as events:
        next(events)
        process.terminate()
        assert list(events) == []
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 0)
