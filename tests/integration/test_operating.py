"""Health, metrics, logs, `dead-letters`, `tail` and `doctor`."""

import json
import logging
import threading
import urllib.request
from types import SimpleNamespace

import pytest

from isyarat.events import TICK_KEY, Headline
from isyarat.infra.local import supervisor as supervisor_module
from isyarat.infra.local.children import free_port
from isyarat.infra.local.parts import Part
from isyarat.infra.local.supervisor import Supervisor
from isyarat.infra.runtime import health
from isyarat.infra.runtime.logs import configure_logging
from isyarat.infra.runtime.monitor import probe, serving_monitor
from isyarat.settings.core import MonitorSettings
from tests.support.harness import eventually


@pytest.fixture
def fresh_health(monkeypatch):
    for name in ("_due", "_problems", "_facts"):
        monkeypatch.setattr(health, name, {})


def test_health_fails_when_a_part_is_stuck_but_not_when_a_feed_is_down(fresh_health):
    with serving_monitor(MonitorSettings()) as address:

        def code():
            try:
                return urllib.request.urlopen(f"{address}/healthz").status
            except urllib.error.HTTPError as error:
                return error.code

        assert (code(), probe(address)["status"]) == (503, "starting")
        health.beat("loop", 60)
        health.report("feed", "http://me:secret@host is blocked")
        assert (code(), probe(address)["problems"]) == (200, {"feed": "http://***@host is blocked"})
        health.beat("loop", -1)
        assert (code(), probe(address)["stuck"]) == (503, ["loop"])


def test_a_part_whose_thread_has_ended_is_stuck_but_not_hung(fresh_health):
    health.beat("waits", -1)
    health.beat("works", 60)
    crashed = threading.Thread(target=health.beat, args=("crashed", -1))
    crashed.start()
    crashed.join()
    assert (health.hung(), health.status()["stuck"]) == ({"waits"}, ["crashed", "waits"])


def test_work_on_another_thread_does_not_vouch_for_a_part(fresh_health, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(health, "time", SimpleNamespace(monotonic=lambda: now[0]))
    health.beat("loop", 60)
    now[0] = 61
    other = threading.Thread(target=health.advance)
    other.start()
    other.join()
    assert health.hung() == {"loop"}
    health.advance()
    assert health.hung() == set()


@pytest.mark.parametrize("form", ["text", "json"])
def test_logs_hold_no_password_and_no_escape(capsys, monkeypatch, form):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging("role", form=form)
    logging.getLogger("isyarat.x").warning("redis://:p@ss@host?password=p&db=1 \x1b[2J")
    line = capsys.readouterr().err
    assert "redis://***@host?password=***&db=1" in (json.loads(line)["message"] if form == "json" else line)
    assert "\x1b" not in line


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now


class Sick(Part):
    name = "sick"

    def __init__(self, clock, crashes):
        self.clock, self.crashes, self.starts, self.dead = clock, crashes, [], False

    def start(self):
        self.starts.append(self.clock.now)
        self.dead = False

    def exited(self):
        return self.dead or (self.crashes and self.clock.now > self.starts[-1])

    def healthy(self):
        return self.clock.now == 0

    def kill(self):
        self.dead = True


@pytest.mark.parametrize(
    ("crashes", "starts"), [(True, [0, 2, 5, 10, 19, 36, 67, 98, 129]), (False, [0, 63, 128])], ids=["dies", "hangs"]
)
def test_up_restarts_a_role_with_backoff(monkeypatch, crashes, starts):
    clock, supervisor = Clock(), Supervisor()
    monkeypatch.setattr(supervisor_module, "time", clock)
    supervisor.start([part := Sick(clock, crashes)], threading.Event())
    for clock.now in range(1, 140):
        supervisor.check()
    assert part.starts == starts


def test_a_dead_letter_is_counted_listed_mended_and_replayed(stack, cli, tmp_path):
    port = free_port()
    stack.start("process", "market", env={"ISYARAT_MONITOR_PORT": str(port)})
    broken = b'{"judul": "Saham BBCA Melesat\x1b[2J"}'
    stack.publisher.write("headlines", b"k", broken)
    stack.send(Headline(title="Rupiah Menguat"))
    eventually(lambda: list(stack.bus.read("dead-letters")) and list(stack.bus.read("sentiment")))

    def metrics():
        return urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()

    eventually(lambda: 'isyarat_lag_records{partition="0",reader="process market",topic="sentiment"} 0.0' in metrics())
    assert 'isyarat_dead_letters_total{topic="headlines"} 1.0' in metrics()
    assert all(
        f"isyarat_{name}_count" in metrics() for name in ("batch_records", "inference_seconds", "latency_seconds")
    )
    assert "CPUExecutionProvider" in probe(f"http://127.0.0.1:{port}").values()

    table = cli("dead-letters", "--format", "table").stdout
    assert "malformed" in table
    assert "\x1b" not in table
    short_id = table.splitlines()[1].split()[0]
    assert cli("dead-letters", "show", short_id).stdout.encode() == broken
    assert "still cannot be decoded" in cli("dead-letters", "replay", "--all", check=False).stderr
    (tmp_path / "mended.json").write_text('{"title": "Saham BBCA Melesat"}')
    cli("dead-letters", "replay", short_id, "--mended", "mended.json")
    scored = cli("tail", "sentiment", "--from-start", "-n", 2, "--format", "csv").stdout.splitlines()
    assert [line.split(",")[1] for line in scored] == ["title", "Rupiah Menguat", "Saham BBCA Melesat"]


def test_a_worker_that_is_asked_to_stop_repeats_nothing(stack):
    stack.send(*(Headline(title=f"Saham BBCA Naik {number} Persen") for number in range(6_000)))
    for least in (1, 6_000):
        worker = stack.start("process", "market")
        eventually(lambda: len(list(stack.bus.read("sentiment"))) >= least)  # noqa: B023
        worker.terminate()
        assert worker.wait(60) == 0
    assert sum(record.key != TICK_KEY for record in stack.bus.read("sentiment")) == 6_000


def test_doctor_names_each_fault_and_its_fix(stack, cli, monkeypatch):
    assert "10 topics have the right partitions" in cli("doctor").stdout
    monkeypatch.setenv("ISYARAT_RETENTION_SIGN_HOURS", "1")
    monkeypatch.setenv("ISYARAT_REDIS_URL", f"redis://:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setenv("ISYARAT_SENTIMENT_DEVICE", "cuda")
    monkeypatch.setenv("ISYARAT_CAMERA_SOURCES", '[{name = "door", file = "gone.mp4"}]')
    done = cli("doctor", check=False)
    assert done.returncode == 1
    failed = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAIL")}
    assert failed == {"broker", "redis", "sentiment", "cameras"}
    assert all(fix in done.stdout for fix in ("retention.ms=3600000", "`redis.url`", ".[gpu]", "`camera.sources`"))
    assert "hunter2" not in done.stdout
