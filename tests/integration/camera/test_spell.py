import json
import re
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

from isyarat.events import decode
from isyarat.hands import HandFrame
from isyarat.models.sign import average_poses
from isyarat.producers.camera.jobs import Sighting
from tests.support.harness import eventually
from tests.support.streams import Stream


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def words(events):
    return [event["word"] for event in events if event["type"] == "word"]


def test_takes_in_a_landmark_file_are_words_and_a_pipe_gives_the_same(cli, write_spelling):
    file = write_spelling("APA", "KABAR")
    events = lines(cli("spell", file))
    assert words(events) == ["APA", "KABAR"]
    assert [event["letter"] for event in events if event["type"] == "letter"] == list("APAKABAR")
    with file.open() as redirected:
        assert words(lines(cli("spell", "-", stdin=redirected))) == ["APA", "KABAR"]
    piped = lines(cli("spell", "-", input=file.read_text()))
    assert [(event["t_ms"], event["raw"]) for event in piped] == [(event["t_ms"], event["raw"]) for event in events]


def test_frames_gives_one_answer_for_each_row(cli, write_spelling):
    file = write_spelling("AB")
    file.write_text(file.read_text() + "\n2000,480,480")
    assert [row["letter"] for row in lines(cli("spell", "--frames", file))] == ["A"] * 20 + ["B"] * 20 + [None]


def test_landmarks_need_no_camera_extra_and_a_video_names_it(write_spelling, empty_room):
    program = "import sys; sys.modules.update(cv2=None, mediapipe=None); import isyarat.__main__"
    table, video = (
        subprocess.run([sys.executable, "-c", program, "spell", path], capture_output=True, text=True, check=False)
        for path in (write_spelling("HALO"), empty_room)
    )
    assert words(lines(table)) == ["HALO"]
    assert "pip install '.[camera]'" in video.stderr


def test_a_video_that_is_cut_short_says_so(cli, write_video):
    noise = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)
    whole, cut = (write_video(name, list(noise), fps=10) for name in ("whole.avi", "cut.avi"))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (warning,) = [line for line in cli("spell", whole, cut).stderr.splitlines() if "cut short" in line]
    assert "cut.avi ends at" in warning


def test_photos_spell_a_word_with_no_native_noise(cli, photo_of):
    done = cli("spell", *map(photo_of, "MAAF"))
    assert words(lines(done)) == ["MAAF"]
    assert all(" spell: " in line for line in done.stderr.splitlines())


def test_a_clip_gives_the_same_through_kafka(cli, shared, cv2, stack):
    clips = [shared / "sign" / "videos" / "herihermwn" / f"{letter}.mp4" for letter in "LY"]
    worker = stack.start("process", "sign")
    cli("produce", "camera", *clips)

    def told(events):
        # On a slow machine, a visit may have been cleared as idle by now.
        spelled = [event for event in events if event["type"] != "clear"]
        return sorted((event["camera"], event["t_ms"], event["type"], event["raw"]) for event in spelled)

    def signs():
        events = [json.loads(record.value) for record in stack.bus.read("signs")]
        return len(words(events)) >= len(words(expected)) and events

    expected = lines(cli("spell", *clips))
    assert {"L", "Y"} <= {event.get("letter") for event in expected}
    assert told(eventually(signs, every=0.5)) == told(expected)
    assert worker.poll() is None
    assert (
        sum(
            decode("landmarks", record.value).end for record in stack.bus.read("landmarks") if b"frames" in record.value
        )
        == 2
    )


@pytest.mark.parametrize("ending", ["ctrl-c", "cut"])
def test_the_last_word_of_a_live_camera_is_closed(photo_of, cv2, ending):
    with Stream([cv2.imread(str(photo_of("L")))], fps=15) as stream:
        command = [sys.executable, "-m", "isyarat", "spell", stream.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as spell:
            assert json.loads(spell.stdout.readline())["letter"] == "L"
            if ending == "cut":
                stream.mode = "cut"
            else:
                spell.send_signal(signal.SIGINT)
            out, said = spell.communicate()
    assert json.loads(out)["raw"] == "L"
    assert (spell.returncode, "stopped sending pictures" in said) == ((1, True) if ending == "cut" else (0, False))


def test_a_refused_password_is_told_but_not_shown(cli, cv2):
    def refuse():
        with server.accept()[0] as client:
            while number := re.search(rb"CSeq: \d+", client.recv(4096)):
                client.sendall(b"RTSP/1.0 401 Unauthorized\r\n" + number[0] + b"\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=refuse, daemon=True).start()
        url = f"rtsp://admin:hunter2@127.0.0.1:{server.getsockname()[1]}/live?pwd=hunter2"
        done = cli("spell", "-v", f"door={url}", check=False)
    assert done.stderr.endswith("isyarat: camera door refused the user or password\n")
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_show_without_a_screen(cli, write_spelling, cv2, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "no screen" in cli("spell", "--show", write_spelling("A"), check=False).stderr


@pytest.mark.parametrize("mirror", [False, True])
def test_the_skeleton_lies_on_the_hand(cv2, mirror):
    from isyarat.producers.camera.window import Caption, draw

    points, picture = average_poses()["L"] * 0.5, np.zeros((600, 800, 3), np.uint8)
    x, y = np.rint(points[8, :2] * (800, 600)).astype(int)
    picture[y - 20 : y + 20, x - 20 : x + 20] = (0, 0, 255)
    canvas = draw(Sighting(HandFrame(0, points, 800, 600), 0, picture), Caption("L", "HAL" * 30, ""), mirror=mirror)
    x = 800 - x if mirror else x
    assert canvas[y, x].tolist() == [255, 255, 255]
    assert canvas[y - 15, x].tolist() == [0, 0, 255]
