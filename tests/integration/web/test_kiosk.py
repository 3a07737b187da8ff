import base64
import json
import random
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

from isyarat.consumers import redis_writer
from isyarat.consumers.web.kiosk.tracker import tracker_files
from isyarat.events import HAND_BYTES, Command, Word, decode
from isyarat.hands import Packer
from isyarat.models.sign.synthesis import sample_signing
from isyarat.processors.hosts import local
from tests.support.harness import eventually
from tests.support.opencv import opencv
from tests.support.results import sign
from tests.support.two_hands import SIZE, follow, hand_at, with_a_hanging_hand

FAKE_CAMERA = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
FPS = 10
SPOKEN = "window.said = []; speechSynthesis.speak = (one) => said.push([one.text, one.lang])"


def write_video(path, takes):
    """Each take is a picture and its length in seconds. Y4M is the one format that sets Chromium's frame rate."""
    with path.open("wb") as video:
        video.write(b"YUV4MPEG2 W320 H240 F%d:1 Ip A1:1 C420jpeg\n" % FPS)
        for picture, seconds in takes:
            light, *colours = ImageOps.pad(picture, (320, 240), color="grey").convert("YCbCr").split()
            frame = b"".join([b"FRAME\n", light.tobytes(), *(plane.reduce(2).tobytes() for plane in colours)])
            video.write(frame * round(seconds * FPS))


def test_a_video_of_real_photos_spells_a_word(stack, serve, launch, visit, shared, tmp_path):
    photos = [Image.open(shared / "sign" / "photos" / "lemlitbang_raw" / letter / "1.jpg") for letter in "BALI"]
    wall = Image.new("RGB", (320, 240), "grey")
    write_video(tmp_path / "hand.y4m", [*((photo, 2) for photo in photos), (wall, 3)])
    stack.start("process", "sign")
    site = serve()
    site.run(redis_writer.run)
    tracker_files(site.settings)
    with_camera = launch(*FAKE_CAMERA, f"--use-file-for-fake-video-capture={tmp_path / 'hand.y4m'}")
    page, sent = visit(f"{site.url}/healthz", using=with_camera, viewport={"width": 640, "height": 400}), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda message: sent.append(json.loads(message))))
    page.goto(site.link("kiosk", "loket"))
    # The video goes round, and the tracker may start in the middle of it.
    expect(page.locator("#sentence").get_by_role("button", name="BALI", exact=True).first).to_be_visible(
        timeout=200_000
    )
    page.close()
    assert {len(base64.b64decode(message["hand"] or "")) for message in sent} == {0, HAND_BYTES}
    assert {key for message in sent for key in message} == {"type", "t_ms", "width", "height", "hand"}
    records = [decode("landmarks", one.value) for one in stack.bus.read("landmarks") if one.key == b"loket"]
    assert {(record.width, record.height) for record in records} == {(320, 240)}
    assert "BALI" in [one.word for one in site.store.signs("loket") if isinstance(one, Word)]


def test_the_kiosk_leaves_a_hanging_hand_for_the_one_that_is_raised(site, launch, visit, shared, tmp_path):
    clip = with_a_hanging_hand(opencv(), shared / "sign" / "videos" / "herihermwn", "L")
    hanging, raised = (Image.fromarray(clip[number][60:, :, ::-1]) for number in (0, 40))
    write_video(tmp_path / "two.y4m", [(Image.new("RGB", (320, 240), "grey"), 8), (hanging, 4), (raised, 6)])
    tracker_files(site.settings)
    with_camera = launch(*FAKE_CAMERA, f"--use-file-for-fake-video-capture={tmp_path / 'two.y4m'}")
    page, sent = visit(f"{site.url}/healthz", using=with_camera, viewport={"width": 640, "height": 400}), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda message: sent.append(json.loads(message))))
    page.goto(site.link("kiosk", "loket"))

    def went_from_low_to_high():
        page.wait_for_timeout(100)
        heights = [np.frombuffer(base64.b64decode(one["hand"]), "<f4")[3 * 9 + 1] for one in sent if one["hand"]]
        # The signer's own hand may be seen in between, as it rests at the waist.
        return any(
            before > 0.7 and after < 0.4 for before, after in pairwise(y for y in heights if not 0.4 <= y <= 0.7)
        )

    eventually(went_from_low_to_high, 200)


def test_the_kiosk_chooses_between_hands_as_the_camera_producer_does(site, visit):
    rng, scene = random.Random(1), []
    for _ in range(150):
        palms = {name: rng.choice([-1, 1]) * rng.uniform(15, 60) for name in rng.sample("abc", rng.randint(0, 3))}
        hands = {name: hand_at(rng.uniform(0, 640), rng.uniform(0, 480), palm) for name, palm in palms.items()}
        scene += [hands] * rng.randint(1, 20)
    chosen, looks = follow(scene)
    replay = """async ([found, frames, size]) => {
      const asked = [];
      const find = (await import("/static/js/hands.js")).signingHand((...look) => found[asked.push(look) - 1]);
      return [Array.from({ length: frames }, () => find(...size)), asked];
    }"""
    found = [None if hand is None else hand.ravel().tolist() for *_, hand in looks]
    hands, asked = visit(f"{site.url}/kiosk").evaluate(replay, [found, len(scene), list(SIZE)])
    assert hands == [name and frame[name].ravel().tolist() for name, frame in zip(chosen, scene, strict=True)]
    assert [(tracker, box and pytest.approx(box)) for tracker, box in asked] == [
        (tracker, box and list(box)) for tracker, box, _ in looks
    ]
    assert {tracker for tracker, box in asked if not box} == {0, 1}


def test_a_visitor_and_the_staff_talk(site, visit):
    site.run(partial(local.run, "sign"))
    site.run(redis_writer.run)
    kiosk, desk = visit(site.link("display", "loket"), script=SPOKEN), visit(site.link("operator"))
    expect(kiosk.locator("#guide-title")).to_have_text("Kamera tidak aktif")
    packer = Packer("loket", datetime.now(UTC), sample=True)
    for frame in sample_signing("HALO APA KABAR", seed=1):
        for record in packer.add(frame):
            site.bus.send(record)
    words = kiosk.locator("#sentence button")
    expect(words).to_have_text(["HALO", "APA", "KABAR"])
    expect(kiosk.locator("#sample")).to_be_visible()
    kiosk.get_by_text("English").click()
    words.nth(1).click()
    kiosk.get_by_text("Delete word").click()
    expect(words).to_have_text(["HALO", "KABAR"])
    kiosk.get_by_text("Speak", exact=True).click()
    assert kiosk.evaluate("said") == [["halo kabar", "id-ID"]]
    kiosk.get_by_text("Alphabet").click()
    expect(kiosk.locator("#alphabet figure")).to_have_count(26)

    card = desk.locator("[data-camera=loket]")
    expect(card).to_contain_text("Visitor nowHALO KABAR")
    card.get_by_role("textbox").fill("<b>Loket 3</b>")
    desk.keyboard.press("Enter")
    expect(kiosk.locator("#reply-text")).to_have_text("<b>Loket 3</b>")

    kiosk.get_by_text("Clear all").click()
    expect(kiosk.get_by_text("Eja pesan Anda")).to_be_visible()
    assert "HALO" not in kiosk.content() and "Loket 3" not in kiosk.content()
    assert [one.__struct_config__.tag for one in site.store.signs("loket")][-2:] == ["edit", "clear"]

    desk.get_by_text("Add a kiosk").click()
    desk.get_by_label("Camera name").fill("loket-2")
    desk.keyboard.press("Enter")
    expect(desk.locator("#link-url")).to_have_value(site.link("kiosk", "loket-2"))
    assert "operator" not in desk.evaluate("JSON.stringify(localStorage) + location.hash")


def test_a_touch_picks_an_alternative_and_a_dropped_link_is_told(site, visit):
    shown = sign(Word, "loket", raw="KAEBAR", word="KABAR", alternatives=["KEMBAR", "KAEBAR"])
    site.write(shown)
    kiosk = visit(site.link("display", "loket"), viewport={"width": 360, "height": 640})
    kiosk.locator("#choices").get_by_text("KEMBAR").click()
    [record] = eventually(lambda: list(site.bus.read("landmarks")))
    command = decode("landmarks", record.value)
    assert command == Command(id=command.id, camera="loket", action="pick", word_id=shown.id, word="KEMBAR")
    site.stop()
    expect(kiosk.locator("#guide-title")).to_have_text("Sambungan terputus")
    site.start()
    expect(kiosk.locator("#guide-title")).not_to_have_text("Sambungan terputus")


def test_each_obstacle_is_named(serve, launch, visit, tmp_path):
    site = serve(local={"cache_dir": tmp_path / "cache"}, mediapipe_package=tmp_path / "missing.tgz")
    expect(visit(f"{site.url}/kiosk").get_by_role("heading")).to_have_text("Halaman ini perlu tautan khusus")
    wrong = visit(f"{site.url}/kiosk?lang=en#token=kiosk.a.wrong")
    expect(wrong.get_by_role("heading")).to_have_text("This link does not open this page")

    link, browser = (
        site.link("kiosk", "a").replace("#", "?lang=en#"),
        launch(FAKE_CAMERA[0], "--deny-permission-prompts"),
    )
    expect(visit(link, using=browser).locator("#guide-title")).to_have_text("The camera is not allowed")
    allowed = visit(link, using=browser, permissions=["camera"])
    expect(allowed.locator("#guide-title")).to_have_text("Hand tracking could not start")
    expect(allowed.locator("#guide-detail")).to_contain_text("missing.tgz")
