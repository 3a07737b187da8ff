import base64
import hashlib
import hmac
import json
import logging
import re
import threading
import time
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from msgspec.structs import replace
from prometheus_client import generate_latest

from isyarat.consumers import delivery
from isyarat.consumers.delivery import dispatcher
from isyarat.consumers.delivery.telegram import write_message
from isyarat.errors import IsyaratError
from isyarat.events import Alert, Evidence
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.http import HttpError
from isyarat.infra.runtime import health
from isyarat.settings import load_settings
from isyarat.settings.delivery import DeliverySettings, Webhook
from tests.support.harness import eventually

KEY = b"hush-0123456789abcdef"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"
TOKEN = "123:hush-token"
SEND = f"/bot{TOKEN}/sendMessage"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(dispatcher, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(dispatcher, "LONGEST_RETRY_S", 0.1)
    monkeypatch.setattr(dispatcher, "PARKED_RETRY_S", 0.2)


@pytest.fixture
def bus(tmp_path):
    return FileBus(tmp_path)


def alert(name, age=timedelta(), title="Laba naik", url="https://kabar.example/1"):
    at = datetime.now(UTC) - age
    cited = Evidence(id="h", title=title, url=url, source="Kabar", at=at, label="positive")
    return Alert(id=name, rule="strong", ticker="ABCD", label="positive", reason="why", at=at, headlines=[cited])


def to(site, *paths, telegram=False):
    chats = {"telegram_token": TOKEN, "telegram_chats": [-42], "telegram_api": site.url} if telegram else {}
    webhooks = [Webhook(url=site.url + path, secret=SECRET) for path in paths]
    return replace(load_settings(), delivery=DeliverySettings(webhooks=webhooks, **chats))


def receiver(site, path):
    """The bodies that a webhook has taken."""
    taken = []
    site.pages[path] = lambda asked: taken.append(json.loads(asked.body)) or (204, {}, "")
    return taken


def ids(bodies):
    return [body["id"] for body in bodies]


def test_a_webhook_is_signed_and_says_when_it_is_late(site, bus, running):
    taken = receiver(site, "/hook")
    bus.send(alert("a", timedelta(minutes=14)))
    bus.send(alert("b", timedelta(minutes=16)))
    with running(delivery.run, to(site, "/hook"), bus):
        eventually(lambda: len(taken) == 2, 10)
    assert [(body["id"], body["late"], body["delay_s"] // 60) for body in taken] == [("a", False, 14), ("b", True, 16)]
    assert taken[0]["headlines"][0]["url"] == "https://kabar.example/1"
    _, headers, body = site.requests[0]
    signed = f"a.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    )
    assert headers["webhook-id"] == "a" and abs(int(headers["webhook-timestamp"]) - time.time()) < 60


def test_a_dead_endpoint_delays_no_other_and_loses_nothing(site, bus, running):
    site.pages["/dead"], live = (503, {}, ""), receiver(site, "/live")
    with running(delivery.run, to(site, "/dead", "/live"), bus):
        for name in "abc":
            bus.send(alert(name))
        eventually(lambda: len(live) == 3 and len(site.asked("/dead")) > 4, 10)
        assert "HTTP 503" in health.status()["problems"]["webhook #1"]
    assert {request.headers["webhook-id"] for request in site.asked("/dead")} == {"a"}
    revived = receiver(site, "/dead")
    with running(delivery.run, to(site, "/live", "/dead"), bus):
        eventually(lambda: len(revived) == 3, 10)
    assert ids(revived) == ids(live) == ["a", "b", "c"]


def test_repeats_and_rubbish_are_skipped_even_after_a_restart(site, bus, running):
    taken = receiver(site, "/hook")
    for names, count in (("aab", 2), ("bac", 3)):
        with running(delivery.run, to(site, "/hook"), bus):
            for name, rubbish in zip(names, (None, b"{", b'{"id": 1}'), strict=True):
                bus.write("alerts", None, rubbish)
                bus.send(alert(name))
            eventually(lambda count=count: len(taken) >= count, 10)
    assert ids(taken) == ["a", "b", "c"]


def test_an_id_cannot_break_out_of_its_header(site, bus, running):
    taken = receiver(site, "/hook")
    bus.send(alert("a\r\nX-Extra: 1"))
    with running(delivery.run, to(site, "/hook"), bus):
        eventually(lambda: taken, 10)
    assert site.requests[0].headers["webhook-id"] == taken[0]["id"] and taken[0]["id"].isalnum()


def test_an_alert_that_is_turned_down_waits_aside(site, bus, running):
    taken = receiver(site, "/hook")
    accept = site.pages["/hook"]
    site.pages["/hook"] = lambda asked: (422, {}, "") if asked.headers["webhook-id"] == "a" else accept(asked)
    bus.send(alert("a"))
    bus.send(alert("b"))
    with running(delivery.run, to(site, "/hook"), bus):
        eventually(lambda: taken and "turned down" in str(health.status()), 10)
    site.pages["/hook"] = accept
    with running(delivery.run, to(site, "/hook"), bus):
        eventually(lambda: len(taken) == 2 and not health.status()["problems"], 10)
    assert ids(taken) == ["b", "a"]


@pytest.mark.parametrize("broker", ["file", "kafka"])
def test_a_new_endpoint_gets_all_that_follows_and_nothing_older(broker, site, running, monkeypatch, request):
    monkeypatch.setattr(dispatcher, "HEAD_START", timedelta())
    bus = request.getfixturevalue("stack").bus if broker == "kafka" else request.getfixturevalue("bus")
    publisher, settings = bus.publisher(), to(site, "/hook")
    request.addfinalizer(publisher.close)

    def fire(name):
        publisher.send(alert(name))
        publisher.flush()
        time.sleep(0.01)

    started, enrol = threading.Event(), bus.enrol
    # The first alert is fired before the endpoint has so much as joined its group.
    monkeypatch.setattr(bus, "enrol", lambda *args: started.set() or time.sleep(0.2) or enrol(*args))
    fire("old")
    site.pages["/hook"] = (503, {}, "")
    with running(delivery.run, settings, bus):
        assert started.wait(30)
        fire("first")
        eventually(lambda: site.requests, 60)
    fire("while-stopped")
    # Its place is kept by the broker, so it may start again on another machine.
    taken, elsewhere = receiver(site, "/hook"), replace(settings.local, data_dir=settings.local.data_dir / "other")
    with running(delivery.run, replace(settings, local=elsewhere), bus):
        eventually(lambda: len(taken) >= 2, 60)
    assert [body["id"] for body in taken] == ["first", "while-stopped"]


def test_telegram_is_retried_and_no_secret_is_shown(site, bus, running, caplog):
    caplog.set_level(logging.DEBUG)
    answers = iter(
        [
            (502, {}, "<html>"),
            (401, {}, json.dumps({"ok": False, "description": f"Unauthorized {TOKEN}"})),
            (200, {}, json.dumps({"ok": True})),
        ]
    )
    site.pages |= {SEND: lambda _: next(answers), "/hush-path": (302, {"Location": "/elsewhere"}, "")}
    settings = to(site, "/hush-path", telegram=True)
    bus.send(alert("a"))
    with running(delivery.run, settings, bus):
        eventually(lambda: "telegram #1: delivered" in caplog.text and "redirects" in caplog.text, 10)
        shown = [caplog.text, health.status(), generate_latest(), settings, list(settings.local.data_dir.rglob("*"))]
    assert "Unauthorized" in caplog.text and not site.asked("/elsewhere")
    assert "hush" not in repr(shown) and SECRET not in repr(shown)
    message = json.loads(site.asked(SEND)[-1].body)
    assert message["chat_id"] == -42 and '<a href="https://kabar.example/1">Laba naik</a>' in message["text"]


def test_telegram_says_how_long_to_wait(site):
    site.pages[SEND] = (429, {}, json.dumps({"ok": False, "parameters": {"retry_after": 35}}))
    with pytest.raises(HttpError) as caught:
        delivery.endpoints(to(site, telegram=True).delivery)[0].deliver(alert("a"), timedelta())
    assert caught.value.retry_after_s == 35


def test_a_wait_that_an_endpoint_asks_for_is_kept(site, bus, running):
    times = []
    site.pages["/hook"] = lambda _: times.append(time.monotonic()) or (429, {"Retry-After": 1}, "")
    bus.send(alert("a"))
    with running(delivery.run, to(site, "/hook"), bus):
        eventually(lambda: len(times) > 1, 10)
    assert times[1] - times[0] >= 1


def test_a_title_stays_text_in_telegram():
    text = write_message(alert("a", title="<b>Laba</b> & rugi", url="javascript:go()"), timedelta(minutes=75))
    assert "&lt;b&gt;Laba&lt;/b&gt; &amp; rugi" in text and "href" not in text
    assert text.startswith("<b>Late:</b> this alert fired 1 h 15 min ago.")
    assert 'href="https://a.example/&quot;&gt;"' in write_message(alert("a", url='https://a.example/">'), timedelta())


def test_the_longest_message_fits_telegram():
    long = "📈" * 2_000
    cited = replace(alert("a").headlines[0], title=long, source=long)
    huge = replace(alert(long), rule=long, ticker=long, reason=long, headlines=[cited] * 50, sample=True)
    shown = unescape(re.sub("<[^>]*>", "", write_message(huge, timedelta(days=9))))
    assert len(shown.encode("utf-16-le")) // 2 <= 4_096 and "and 45 more" in shown


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"WEBHOOKS": '[{url = "https://a.example/hush"}]'}, "secret"),
        ({"WEBHOOKS": '[{url = "https://a.example", secret = "hush"}]'}, "needs 16 bytes"),
        ({"WEBHOOKS": f'[{{url = "a.example/hush", secret = "{SECRET}"}}]'}, "starts with http"),
        ({"TELEGRAM_TOKEN": TOKEN}, "go together"),
        ({"TELEGRAM_TOKEN": f"bot{TOKEN}", "TELEGRAM_CHATS": "1"}, "as BotFather gave it"),
    ],
)
def test_wrong_settings_are_refused_without_showing_them(variables, message):
    with pytest.raises(IsyaratError, match=message) as caught:
        load_settings(None, {f"ISYARAT_DELIVERY_{name}": value for name, value in variables.items()})
    assert "hush" not in str(caught.value)


def test_the_command_can_try_each_endpoint(site, cli, monkeypatch):
    taken = receiver(site, "/hook")
    webhooks = ", ".join(f'{{url = "{site.url}/{path}", secret = "{SECRET}"}}' for path in ("hook", "gone"))
    monkeypatch.setenv("ISYARAT_DELIVERY_WEBHOOKS", f"[{webhooks}]")
    done = cli("consume", "webhook", "--test", check=False)
    assert done.returncode == 1 and "#1: delivered" in done.stderr and "#2: it answers HTTP 404" in done.stderr
    assert taken[0]["sample"] is True
