"""`demo` and `up`, run as users run them."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest
import redis

from isyarat.infra.bus.connect import running_stack
from isyarat.infra.local.children import free_port
from isyarat.infra.redis.reader import Store
from isyarat.infra.runtime.monitor import probe
from isyarat.settings import load_settings
from isyarat.settings.core import RedisSettings
from tests.support.harness import eventually


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


@contextmanager
def started(*args, log, program=("-m", "isyarat")):
    with log.open("w") as output:
        process = subprocess.Popen([sys.executable, *program, *args], stdout=output, stderr=output)
    try:
        eventually(lambda: "ready:" in log.read_text() or process.poll() is not None, seconds=180)
        assert process.poll() is None, log.read_text()
        yield process, psutil.Process(process.pid).children(recursive=True)
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("options", [[], ["--no-kafka"]])
def test_the_demo_gives_all_three_and_touches_nothing_of_the_users(tmp_path, monkeypatch, options):
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        address = f"127.0.0.1:{theirs.getsockname()[1]}"
        (tmp_path / "isyarat.toml").write_text(f'[kafka]\nbrokers = ["{address}"]')
        monkeypatch.setenv("ISYARAT_REDIS_URL", f"redis://{address}")
        (scratch := tmp_path / "scratch").mkdir()
        monkeypatch.setenv("TMPDIR", str(scratch))
        # ONNX Runtime's telemetry would leave a file there too, unless the demo itself turns it off.
        monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
        log = tmp_path / "demo.log"
        with started("demo", "--format", "json", *options, log=log) as (demo, children):
            eventually(lambda: '"word":"HALO"' in log.read_text() and '"rule":' in log.read_text())
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        theirs.setblocking(False)
        with pytest.raises(BlockingIOError):
            theirs.accept()
    *events, counts = (json.loads(line) for line in log.read_text().splitlines() if line.startswith("{"))
    assert list(counts) == ["headlines", "alerts", "words"]
    assert all(counts.values())
    assert all(event["sample"] for event in events)
    assert children
    assert not alive(children)
    assert not list(scratch.iterdir())
    assert not (tmp_path / "isyarat-data").exists()


@pytest.mark.parametrize("options", [[], ["--no-kafka"]])
def test_up_keeps_its_data_through_kill_9_and_restarts_what_crashes(tmp_path, monkeypatch, cli, options):
    monkeypatch.setenv("ISYARAT_NEWS_SOURCES", "[]")
    monkeypatch.setenv("ISYARAT_KAFKA_PARTITIONS", "2")
    monkeypatch.setenv("ISYARAT_WEB_PORT", str(free_port()))
    data, log = load_settings().local.data_dir, tmp_path / "up.log"

    def send(title):
        (tmp_path / "news.txt").write_text(title)
        cli("produce", "replay", "news.txt")

    def votes():
        with suppress(redis.RedisError), Store(RedisSettings(url=running_stack(data).redis_url)) as store:
            counts = [signal.counts for signal in store.signals() if (signal.ticker, signal.window) == ("BBCA", "1d")]
            return len(store.headlines()), sum(c.negative + c.neutral + c.positive for c in counts)

    with started("up", *options, log=log) as (_, children):
        send("Laba BBCA Melonjak Tajam")
        eventually(lambda: votes() == (1, 1))
        with monkeypatch.context() as other:
            other.setenv("ISYARAT_KAFKA_BROKERS", f"127.0.0.1:{free_port()}")
            assert not options or cli("tail", "sentiment", "--no-follow").stdout
        assert "another Isyarat is using" in cli("up", check=False).stderr
    with started("up", *options, log=log) as (up, new_children):
        assert not alive(children)
        stack = running_stack(data)
        victims = [child for child in new_children if "redis" in " ".join(child.cmdline()) or "valkey" in child.name()]
        assert victims
        for victim in victims:
            victim.kill()
        send("BBCA Tunjuk Direktur Baru dalam RUPS")
        # Two votes: the state from before the crash was kept.
        eventually(lambda: votes() == (2, 2))
        eventually(lambda: all((probe(at) or {}).get("status") == "ok" for at in stack.monitors.values()))
        assert "FAIL" not in cli("doctor").stdout
        assert len(cli("tail", "sentiment", "--no-follow").stdout.splitlines()) == 2
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(port=int(stack.redis_url.rpartition(":")[2])).ping()
        assert all(path.stat().st_mode & 0o077 == 0 for path in (data, data / "stack.json"))
        new_children += psutil.Process(up.pid).children(recursive=True)
        up.terminate()
        assert up.wait(90) == 0
    assert not alive(new_children)
    assert "starting it again in 1 s" in log.read_text()
    assert "no broker" in cli("tail", "alerts", check=False).stderr


# Isyarat, with a Redis writer that hangs for good when it finds the file `hang`, and less patience than usual.
# If it finds `stop` too, it is told to stop at that moment.
HANGS_ONCE = """
import os, signal, sys, threading
from isyarat.cli import system
from isyarat.cli.main import main
from isyarat.consumers import redis_writer
from isyarat.infra.runtime import hangs
from isyarat.infra.runtime import health

def write(*args, write=redis_writer.Writer.write):
    if os.path.exists("hang"):
        os.remove("hang")
        if os.path.exists("stop"):
            os.kill(os.getpid(), signal.SIGTERM)
            stop.wait()
        health.beat(redis_writer.NAME, 0)
        threading.Event().wait()
    return write(*args)

redis_writer.Writer.write, hangs._LOOK_EVERY_S = write, 0.05
stop = system.stop_on_signals()
system.stop_on_signals = lambda: stop
sys.exit(main())
"""


def test_a_role_that_hangs_exits(stack, tmp_path):
    (tmp_path / "hang").touch()
    done = subprocess.run([sys.executable, "-c", HANGS_ONCE, "consume", "redis"], capture_output=True, timeout=90)
    assert (done.returncode, b"stuck in consume redis; exiting" in done.stderr) == (1, True)


def test_up_with_no_kafka_starts_again_when_a_role_hangs(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("ISYARAT_NEWS_SOURCES", "[]")
    monkeypatch.setenv("ISYARAT_WEB_PORT", str(free_port()))
    (tmp_path / "news.txt").write_text("Laba BBCA Melonjak Tajam")
    log = tmp_path / "up.log"
    with started("up", "--no-kafka", log=log, program=("-c", HANGS_ONCE)) as (up, children):
        (tmp_path / "hang").touch()
        eventually(lambda: log.read_text().count("ready:") == 2)
        assert "stuck in consume redis; starting again" in log.read_text()
        assert not alive(children)
        cli("produce", "replay", "news.txt")
        eventually(lambda: "Laba BBCA Melonjak Tajam" in log.read_text())

        # Once told to stop, it does not come back.
        children = psutil.Process(up.pid).children(recursive=True)
        (tmp_path / "stop").touch()
        (tmp_path / "hang").touch()
        eventually(lambda: up.poll() is not None or log.read_text().count("starting again") > 1)
        assert (up.poll(), log.read_text().count("starting again")) == (1, 1)
        eventually(lambda: not alive(children))
