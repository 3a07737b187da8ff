import threading
import time

import pytest
from prometheus_client import REGISTRY

from isyarat.events import Frame, Landmarks, from_ms
from isyarat.infra.bus import BusError, BusTimeoutError
from isyarat.infra.runtime import health
from isyarat.producers.camera import outbox as module
from isyarat.producers.camera.outbox import Outbox
from tests.support.harness import eventually


class Broker:
    """A bus and its publisher, which fail with `fault` while it is set."""

    def __init__(self, fault):
        self.fault, self.queued, self.held = fault, [], []

    def publisher(self):
        return self

    def send(self, record):
        self.queued.append((record.camera, record.frames[0].t_ms))

    def flush(self):
        if fault := self.fault:
            time.sleep(0.02)
            if fault is BusError:
                self.queued.clear()
            raise fault("away")
        self.held += self.queued
        self.queued.clear()

    def close(self):
        pass


def record(camera, t_ms):
    return Landmarks(camera=camera, started_at=from_ms(0), width=4, height=3, frames=[Frame(t_ms, None)])


@pytest.mark.parametrize("fault", [BusError, BusTimeoutError])
def test_while_the_broker_is_away_files_wait_and_stale_frames_are_counted(fault, monkeypatch):
    for name, value in {"_FILE_RECORDS": 5, "_SLOW_S": 0.1}.items():
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("isyarat.infra.bus.sender.RETRY_S", 0.02)
    broker, live = Broker(fault), fault.__name__
    outbox = Outbox(broker, 0.2, threading.Event())
    threading.Thread(target=outbox.send_until_closed, daemon=True).start()
    file = threading.Thread(target=lambda: [outbox.put_from_file(record("file", n)) for n in range(100)], daemon=True)
    file.start()
    for n in range(100):
        outbox.put_live(record(live, n))
        time.sleep(0.01)
    outbox.report()
    assert "files wait" in health.status()["problems"]["camera backlog"]
    assert file.is_alive()
    assert outbox.size() < 60

    outbox.put_live(record(live, 100))
    broker.fault = None
    file.join()
    eventually(lambda: not outbox.size())
    outbox.report()
    assert "camera backlog" not in health.status()["problems"]
    assert outbox.close(0) == 0
    assert [t for camera, t in broker.held if camera == "file"] == list(range(100))
    kept = [t for camera, t in broker.held if camera == live]
    dropped = REGISTRY.get_sample_value("isyarat_camera_dropped_frames_total", {"camera": live, "reason": "stale"})
    assert kept == sorted(set(kept))
    assert dropped > 50
    assert len(kept) + dropped == 101
