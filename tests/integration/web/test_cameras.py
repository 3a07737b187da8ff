import base64
import json
import tarfile
import threading
import time
from datetime import UTC, datetime
from functools import partial
from itertools import count, islice

import numpy as np
import pytest
from websockets import ConnectionClosed

from isyarat.consumers import redis_writer
from isyarat.consumers.web.kiosk import tracker
from isyarat.consumers.web.live.camera_monitor import CameraMonitor
from isyarat.consumers.web.live.screens import latest_visit
from isyarat.errors import IsyaratError
from isyarat.events import Clear, Command, Edit, Landmarks, Letter, Word, decode
from isyarat.hands import HandFrame, Packer
from isyarat.infra.bus import BusTimeoutError
from isyarat.models.sign.synthesis import sample_signing
from isyarat.processors.hosts import local
from isyarat.producers.kiosk import KioskProducer
from isyarat.settings import load_settings
from isyarat.settings.camera import CameraSource
from tests.support.harness import eventually
from tests.support.results import ago, sign

EMPTY = {"type": "frame", "t_ms": 1, "width": 640, "height": 480, "hand": None}


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(tracker.Tracker, "_fetch", lambda self: None)


def word(camera, text, **more):
    return sign(Word, camera, raw=text, word=text, alternatives=[], **more)


def until(socket, kind, wanted=lambda message: True):
    deadline = time.monotonic() + 40
    while (message := json.loads(socket.recv(30)))["type"] != kind or not wanted(message):
        assert time.monotonic() < deadline, f"no such {kind} came"
    return message


def words(screen):
    return [shown["word"] for shown in screen["visit"]["words"]] if screen["visit"] else []


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        until(socket, "never")
    return closed.value.rcvd.code


def test_a_visit_is_the_sum_of_its_signs():
    kept, gone = sign(Word, "a", raw="KAEBAR", word="KABAR", alternatives=["KEMBAR"]), word("a", "SALAH")
    signs = [
        word("a", "DULU", visit="v0"),
        kept,
        gone,
        sign(Edit, "a", word_id=gone.id, word=None),
        sign(Edit, "a", word_id=kept.id, word="KEMBAR"),
        sign(Letter, "a", letter="I", confidence=1, raw="BAI"),
    ]
    visit = latest_visit(signs)
    assert [(one.word, one.choices) for one in visit.words] == [("KEMBAR", ["KABAR", "KEMBAR", "KAEBAR"])]
    assert (visit.spelling, visit.over) == ("BAI", False)
    assert latest_visit([*signs, sign(Clear, "a", reason="idle")]).over


def test_frames_become_a_word_and_touches_reach_subscribers(site):
    site.run(partial(local.run, "sign"))
    site.run(redis_writer.run)
    kiosk = site.socket("kiosk", "a")
    for frame in sample_signing("HALO", seed=1):
        hand = None if frame.points is None else base64.b64encode(frame.points.astype("<f4")).decode()
        kiosk.send(json.dumps(EMPTY | {"t_ms": frame.t_ms, "width": frame.width, "height": frame.height, "hand": hand}))
    [shown] = until(kiosk, "screen", words)["visit"]["words"]
    assert shown["word"] == "HALO"
    with site.events("reader", topics="signs") as events:
        next(events)
        for touch, told, left in [
            ({"action": "pick", "word_id": shown["id"], "word": "HALUS"}, {"type": "edit", "word": "HALUS"}, ["HALUS"]),
            ({"action": "delete"}, {"type": "edit", "word_id": shown["id"], "word": None}, []),
            ({"action": "clear"}, {"type": "clear", "reason": "visitor"}, []),
        ]:
            kiosk.send(json.dumps({"type": "touch", **touch}))
            assert next(events)[2].items() >= told.items()
            assert words(until(kiosk, "screen")) == left
    assert {record.key for record in site.bus.read("landmarks")} <= {b"a", b"#tick"}
    history = [one["type"] for one in site.pages("/cameras/a/signs", "reader", limit=3)]
    assert history == ["clear", "edit", "edit", "word", *["letter"] * 4]


def test_a_word_goes_on_when_the_kiosks_link_drops_and_comes_back(site):
    site.run(partial(local.run, "sign"))
    site.run(redis_writer.run)
    frames = list(sample_signing("SAKIT", seed=1))
    for part in (frames[:66], frames[75:]):
        kiosk = site.socket("kiosk", "a")
        for frame in part:
            hand = None if frame.points is None else base64.b64encode(frame.points.astype("<f4")).decode()
            size = {"width": frame.width, "height": frame.height}
            kiosk.send(json.dumps(EMPTY | size | {"t_ms": frame.t_ms, "hand": hand}))
        if part[0] is frames[0]:
            until(kiosk, "screen", lambda screen: screen["visit"] and screen["visit"]["spelling"].startswith("SA"))
            kiosk.close()
    assert words(until(kiosk, "screen", words)) == ["SAKIT"]


def test_a_kiosk_never_sees_an_earlier_visitor_or_another_camera(site):
    site.write(
        word("a", "RAHASIA"), sign(Clear, "a", reason="idle"), word("b", "LAIN"), word("c", "LAMA", at=ago(minutes=5))
    )
    assert [until(site.socket("kiosk", camera), "screen")["visit"] for camera in "ac"] == [None, None]


def test_a_kiosks_token_reads_no_visit_that_is_over(site):
    site.write(word("a", "RAHASIA", visit="v0"), sign(Clear, "a", "v0", reason="visitor"))
    site.write(word("b", "LAMA", at=ago(minutes=5)))

    def read(camera, *holder):
        paths = ["/cameras?wait=false", f"/cameras/{camera}", f"/cameras/{camera}/signs"]
        paths.append(f"/cameras/{camera}/signs?visit=v0")
        return [site.client.get(f"/api/v1{path}", headers=site.auth(*holder)).raise_for_status().text for path in paths]

    assert all("RAHASIA" in text for text in read("a", "reader"))
    for role in ("kiosk", "display"):
        assert not [text for text in read("a", role, "a") + read("b", role, "b") if "RAHASIA" in text or "LAMA" in text]
    site.write(word("a", "KINI"))
    texts = read("a", "kiosk", "a")
    assert [("KINI" in text, "RAHASIA" in text) for text in texts] == [*[(True, False)] * 3, (False, False)]
    with site.events("kiosk", "a", topics="signs", last_id="signs:0-0") as events:
        next(events)
        site.write(sign(Clear, "a", reason="idle"), word("a", "NANTI", visit="v2"))
        assert [data.get("word") for _, _, data in islice(events, 4)] == [None, "KINI", None, "NANTI"]


def test_cameras_are_listed_at_once_for_a_caller_that_will_ask_again(site, monkeypatch):
    monkeypatch.setattr(CameraMonitor, "is_sure", False)
    packer = Packer("door", datetime.now(UTC))
    frames = (HandFrame(1_000 * n, None, 640, 480) for n in count())

    def states():
        for record in packer.add(next(frames)):
            site.bus.send(record)
        answer = site.client.get("/api/v1/cameras?wait=false", headers=site.auth("reader"), timeout=4)
        return {one["camera"]: one["online"] for one in answer.json()["items"]}

    eventually(lambda: states() == {"door": True, "kiosk-1": None})


def test_a_long_visit_is_shown_whole_or_says_that_it_is_not(site):
    site.write(*(word("a", f"K{n}") for n in range(100)), *(word("b", f"K{n}") for n in range(200)))
    visits = {one["camera"]: one["visit"] for one in site.get("/cameras", "reader")["items"]}
    assert (len(visits["a"]["words"]), visits["a"]["cut"], visits["b"]["cut"]) == (100, False, True)


def test_a_long_history_is_paged_and_searched_to_its_end(site):
    signs = [word("a", f"K{n}", visit=f"v{n // 5}") for n in range(450)]
    site.write(*signs)
    for limit in (67, 201, 1_000):
        assert [one["id"] for one in site.pages("/cameras/a/signs", "reader", limit=limit)] == [
            one.id for one in reversed(signs)
        ]
    assert len(site.get("/cameras/a/signs", "reader", visit="v0")["items"]) == 5
    assert site.client.get("/api/v1/cameras/b", headers=site.auth("reader")).status_code == 404


def test_a_reply_crosses_servers_and_leaves_nothing_behind(serve):
    desk, counter = serve(), serve()
    kiosk = counter.socket("kiosk", "a")
    until(kiosk, "screen")
    desk.client.post("/api/v1/cameras/a/reply", json={"text": " Loket 3 "}, headers=desk.auth("operator"))
    assert until(kiosk, "screen")["reply"]["text"] == "Loket 3"
    redis = desk.store.redis
    assert all(0 < redis.ttl(key) <= 86_400 for key in redis.keys(desk.store.keys.named("web", "*")))
    assert redis.ttl(desk.store.keys.named("web", "reply", "a")) <= 60
    kiosk.send('{"type": "touch", "action": "clear"}')
    assert until(kiosk, "screen")["reply"] is None


def test_a_reply_runs_out(serve):
    site = serve(reply_seconds=2)
    kiosk = site.socket("kiosk", "a")
    until(kiosk, "screen")
    site.client.post("/api/v1/cameras/a/reply", json={"text": "Tunggu"}, headers=site.auth("operator"))
    assert [bool(until(kiosk, "screen")["reply"]) for _ in range(2)] == [True, False]


def test_bad_messages_close_the_link_and_reach_no_topic(site):
    not_a_number = base64.b64encode(np.full(63, np.nan, "<f4")).decode()
    for message, code in [
        ("é" * 500, 4400),
        (json.dumps(EMPTY | {"hand": not_a_number}), 4400),
        (json.dumps(EMPTY | {"hand": "AAAA"}), 4400),
        (json.dumps(EMPTY | {"camera": "b"}), 4400),
        (json.dumps(EMPTY | {"é" * 200: 1}), 4400),
        ('{"type": "touch", "action": "pick"}', 4400),
        (" " * 5_000, 1009),
    ]:
        kiosk = site.socket("kiosk", "a")
        kiosk.send(message)
        assert close_code(kiosk) == code, message[:40]
    assert not list(site.bus.read("landmarks"))


def test_only_a_kiosk_of_its_own_sends_frames_and_not_without_limit(serve):
    site = serve(camera={"sources": [CameraSource(name="wired", device=0)]})
    for holder in [("display", "a"), ("kiosk", "wired")]:
        socket = site.socket(*holder)
        assert not until(socket, "hello")["has_camera"]
        socket.send(json.dumps(EMPTY))
        assert close_code(socket) == 4400
    flood = site.socket("kiosk", "a")
    with pytest.raises(ConnectionClosed) as closed:
        for _ in range(100):
            flood.send('{"type": "touch", "action": "delete"}')
        until(flood, "never")
    assert closed.value.rcvd.code == 4429


def test_a_second_browser_displaces_the_first(site):
    first, second = site.socket("kiosk", "a"), site.socket("kiosk", "a")
    first.send(json.dumps(EMPTY))
    until(first, "reading")
    second.send(json.dumps(EMPTY))
    assert close_code(first) == 4409
    second.close()
    eventually(lambda: [one for one in site.bus.read("landmarks") if decode("landmarks", one.value).end])


def test_cameras_are_watched_on_kafka(stack, serve):
    site = serve()
    display = site.socket("display", "door")
    assert until(display, "status", lambda status: status["offline"])
    stack.publisher.write("landmarks", b"door", b'{"frames": "no"}')
    packer = Packer("door", datetime.now(UTC), sample=True)
    held = [frame for frame in sample_signing("L", seed=0) if frame.points is not None][:15]
    stack.send(*(record for frame in held for record in packer.add(frame)), Command(camera="door", action="clear"))
    assert until(display, "reading", lambda seen: seen["letter"] == "L")["frames"]
    [door] = site.get("/cameras", "reader", online=True)["items"]
    assert (door["camera"], round(door["fps"]), door["hand"], door["screen"], door["sample"]) == (
        "door",
        30,
        *[True] * 3,
    )
    stack.send(packer.close())
    eventually(lambda: not site.get("/cameras/door", "reader")["online"])


def test_the_kiosk_producer_drops_frames_while_the_broker_is_away(monkeypatch):
    class Broker:
        def __init__(self):
            self.sent, self.back = [], threading.Event()
            self.send, self.publisher, self.close = self.sent.append, lambda: self, lambda: None

        def flush(self):
            if not self.back.wait(0.02):
                raise BusTimeoutError("away")

    monkeypatch.setattr("isyarat.producers.kiosk._PATIENCE_S", 0.05)
    broker, stop = Broker(), threading.Event()
    link = KioskProducer(broker)
    threading.Thread(target=link.run, args=(stop,), daemon=True).start()
    records = [Landmarks(id=name, camera="a", started_at=ago(), width=1, height=1, frames=[]) for name in "abc"]
    assert link.send(records[0])
    eventually(lambda: not link.works)
    assert not link.send(records[1])
    broker.back.set()
    eventually(lambda: link.works and link.send(records[2]))
    eventually(lambda: broker.sent == [records[0], records[2]])
    stop.set()


def test_a_package_with_other_contents_is_refused(tmp_path, monkeypatch):
    (tmp_path / "bundle").write_text("export {}")
    with tarfile.open("other.tgz", "w:gz") as package:
        package.add("bundle", "package/vision_bundle.mjs")
    monkeypatch.setenv("ISYARAT_LOCAL_CACHE_DIR", "cache")
    for name, cause in [("other.tgz", "SHA-256"), ("bundle", "not the package")]:
        monkeypatch.setenv("ISYARAT_WEB_MEDIAPIPE_PACKAGE", name)
        with pytest.raises(IsyaratError, match=cause):
            tracker.tracker_files(load_settings())
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]
