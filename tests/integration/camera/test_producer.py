"""The camera role, on real streams over loopback."""

import logging
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from prometheus_client import REGISTRY

from isyarat.errors import IsyaratError
from isyarat.events import decode
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.runtime import health
from isyarat.producers import camera
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSettings, CameraSource
from tests.support.harness import eventually
from tests.support.streams import Stream


@pytest.fixture
def bus(tmp_path):
    return FileBus(tmp_path / "bus")


def records(bus, name):
    return [decode("landmarks", record.value) for record in bus.read("landmarks") if record.key == name.encode()]


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"isyarat_camera_{name}", labels) or 0


def problem(name):
    return health.status()["problems"].get(f"camera {name}", "")


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if child.status() != "zombie" and "worker_main" in " ".join(child.cmdline())]


@contextmanager
def serving(bus, streams, **options):
    sources = [CameraSource(name=name, url=stream.url) for name, stream in streams.items()]
    stop = threading.Event()
    settings = Settings(camera=CameraSettings(sources=sources, **options))
    role = threading.Thread(target=camera.run, args=[settings, bus, stop], daemon=True)
    role.start()
    try:
        yield
        assert role.is_alive()
    finally:
        stop.set()
        role.join(5)
    assert not role.is_alive()
    assert not workers()


def test_a_camera_that_stalls_harms_neither_the_others_nor_shutdown(bus, caplog, capfd):
    caplog.set_level(logging.DEBUG, "isyarat")
    with Stream() as well, Stream() as sick, serving(bus, {"well": well, "sick": sick}, stall_seconds=2):
        eventually(lambda: records(bus, "well") and records(bus, "sick"))
        assert not any("hunter2" in " ".join(worker.cmdline()) for worker in workers())
        sick.mode, before = "stall", metric("frames_total", camera="well")
        eventually(lambda: "sent no picture for 2 s" in problem("sick"))
        eventually(lambda: records(bus, "sick")[-1].end)
        assert metric("frames_total", camera="well") > before + 5
        assert (metric("online", camera="well"), metric("online", camera="sick")) == (1, 0)
        assert health.status()["status"] == "degraded"

        sick.mode = "play"
        eventually(lambda: len({record.started_at for record in records(bus, "sick")}) == 2)
        assert not problem("sick")
        sick.mode = "stall"
    assert len(well.visits) == 1
    assert [record.end for record in records(bus, "well")].count(True) == 1
    assert "hunter2" not in caplog.text + str([record.value for record in bus.read("landmarks")])
    assert capfd.readouterr() == ("", "")


def test_an_absent_camera_is_retried_ever_more_slowly_and_a_crash_is_survived(bus):
    with Stream(mode="cut") as stream, serving(bus, {"late": stream}):
        eventually(lambda: len(stream.visits) >= 4)
        first, _, third, fourth = stream.visits[:4]
        assert third - first >= 1.5
        assert fourth - third >= 2
        stream.mode = "play"
        eventually(lambda: records(bus, "late"))
        workers()[0].kill()
        eventually(lambda: "lost its tracking process" in problem("late"))


def test_a_fast_camera_gives_its_newest_frames_and_the_rest_are_counted(bus):
    def accounted():
        return metric("frames_total", camera="fast") + metric("dropped_frames_total", camera="fast", reason="skipped")

    with Stream(fps=60) as stream, serving(bus, {"fast": stream}, max_fps=5, stall_seconds=30):
        eventually(lambda: metric("frames_total", camera="fast") >= 8)
        # Frames that were passed over are counted with the next one that is tracked.
        stream.fps = 4
        # The decoder holds the last picture or two until the next one starts.
        eventually(lambda: stream.sent - 2 <= accounted() <= stream.sent, seconds=5)
        assert metric("frames_total", camera="fast") < stream.sent / 5


def test_a_camera_at_just_the_limit_loses_no_frame_to_jitter(cv2, monkeypatch):
    from isyarat.producers.camera import capture

    def count(fps, max_fps):
        clock, made = [100.0], []
        arrivals = iter(100 + (np.arange(300) + np.random.default_rng(0).uniform(0, 0.9, 300)) / fps)
        monkeypatch.setattr(capture, "time", SimpleNamespace(monotonic=lambda: clock[-1]))
        webcam = SimpleNamespace(
            get=lambda _: 0,
            grab=lambda: clock.append(next(arrivals, None)) or clock[-1],
            retrieve=lambda: (True, made.append(1) or np.zeros((1, 1, 3))),
        )
        shots = list(capture._live_shots(webcam, max_fps))
        return len(shots), len(made), sum(shot.dropped for shot in shots)

    assert count(30, 30) == (300, 300, 0)
    assert count(30, 15) == pytest.approx((150, 150, 150), abs=3)


def test_files_drop_nothing_and_a_bad_one_stops_no_other(bus, empty_room, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    sources = [CameraSource(name="bad", file=tmp_path / "bad.mp4"), CameraSource(name="room", file=empty_room)]
    with pytest.raises(IsyaratError, match=r"could not read .*bad\.mp4"):
        camera.run(Settings(camera=CameraSettings(sources=sources, max_fps=5)), bus, threading.Event())
    assert metric("frames_total", camera="room") == 60
    assert [frame.t_ms for record in records(bus, "room") for frame in record.frames] == [0, 1000, 2000]
    assert records(bus, "room")[-1].end


def test_a_worker_stuck_in_a_read_does_not_outlive_its_parent():
    with (
        Stream(mode="stall") as stream,
        subprocess.Popen([sys.executable, "-m", "isyarat", "spell", stream.url]) as parent,
    ):
        try:
            eventually(lambda: stream.visits)
            (worker,) = workers(parent.pid)
        finally:
            parent.kill()
        eventually(lambda: not worker.is_running() or worker.status() == "zombie", seconds=5)
