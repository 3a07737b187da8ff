"""One contract, which Kafka and the file both keep."""

import signal
import threading
import time
from contextlib import closing

import pytest
from aiokafka.partitioner import DefaultPartitioner
from kafka import KafkaProducer

from isyarat.errors import IsyaratError
from isyarat.infra.bus import BusError, BusTimeoutError, sqlite
from isyarat.infra.bus.connect import open_bus
from isyarat.infra.bus.kafka import bus as bus_module
from isyarat.infra.bus.kafka import publisher as publisher_module
from isyarat.infra.bus.kafka import subscription as subscription_module
from isyarat.infra.bus.kafka.admin import admin_client, differing_configs, ensure_topics, topic_configs
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.runtime import health
from isyarat.settings import load_settings
from isyarat.topology import DAY_MS, topic_layouts
from tests.support.harness import eventually


@pytest.fixture(params=["kafka", "file"])
def bus(request, tmp_path):
    return request.getfixturevalue("stack").bus if request.param == "kafka" else FileBus(tmp_path)


def write(bus, *values, topic="alerts"):
    with closing(bus.publisher()) as publisher:
        for value in values:
            publisher.write(topic, b"key", value)
        publisher.flush()


def take(subscription, count):
    values = []
    eventually(lambda: values.extend(record.value for record in subscription.poll(0.2)) or len(values) >= count)
    return values


def test_read_gives_a_range_with_the_brokers_time(bus):
    assert list(bus.read("alerts")) == []
    write(bus, b"0", None, b"", b"3")
    assert [(record.offset, record.value) for record in bus.read("alerts", 0, 1, 3)] == [(1, None), (2, b"")]
    assert all(abs(record.at / 1000 - time.time()) < 120 for record in bus.read("alerts"))


@pytest.mark.parametrize(
    ("start", "wanted"),
    [("earliest", b"abc"), ("latest", b"c"), ({("alerts", 0): 1}, b"bc"), ({("alerts", 0): 99}, b"abc")],
)
def test_where_a_reader_starts(bus, start, wanted):
    write(bus, b"a", b"b")
    with closing(bus.subscribe(["alerts"], start=start)) as subscription:
        write(bus, b"c")
        assert b"".join(take(subscription, len(wanted))) == wanted
        assert subscription.lag() == {("alerts", 0): 0}


def test_a_group_starts_where_it_enrolled_and_goes_on_from_its_commit(bus):
    write(bus, b"old")
    bus.enrol("g", "alerts", next(bus.read("alerts")).at + 1)
    write(bus, b"a")
    bus.enrol("g", "alerts", 0)
    with closing(bus.subscribe(["alerts"], group="g")) as subscription:
        assert take(subscription, 1) == [b"a"]
        subscription.commit()
        write(bus, b"b")
        assert take(subscription, 1) == [b"b"]
    with closing(bus.subscribe(["alerts"], group="g")) as subscription:
        assert take(subscription, 1) == [b"b"]


def test_both_kafka_clients_send_a_key_to_the_same_partition(stack):
    for number in range(200):
        stack.publisher.write("landmarks", f"loket-{number}é".encode(), b"x")
    stack.publisher.flush()
    records, partitions = list(stack.bus.read("landmarks")), [0, 1, 2]
    assert len(records) == 200
    assert all(record.partition == DefaultPartitioner()(record.key, partitions, partitions) for record in records)


def test_topics_have_their_partitions_and_retention_and_follow_the_settings(stack, monkeypatch):
    def differing(settings):
        with admin_client(settings) as admin:
            return differing_configs(
                admin, {settings.kafka.prefix + n: topic for n, topic in topic_layouts(settings).items()}
            )

    with closing(stack.bus.subscribe([])) as reader:
        sizes = {name: len(reader.partitions([name])) for name in ("headlines", "sentiment", "landmarks", "state.sign")}
    assert sizes == {"headlines": 3, "sentiment": 1, "landmarks": 3, "state.sign": 3}
    assert differing(stack.settings) == {}
    monkeypatch.setenv("ISYARAT_RETENTION_MARKET_DAYS", "90")
    assert differing(load_settings())[stack.settings.kafka.prefix + "alerts"] == {"retention.ms": str(90 * DAY_MS)}
    ensure_topics(load_settings(), update=True)
    eventually(lambda: differing(load_settings()) == {})


def test_by_default_no_topic_keeps_sign_data_for_a_day():
    for name in ("landmarks", "signs", "state.sign", "dead-letters"):
        configs = topic_configs(topic_layouts(load_settings())[name])
        assert "delete" in configs["cleanup.policy"]
        assert 0 < int(configs["retention.ms"]) + int(configs["segment.ms"]) < DAY_MS


def test_a_topic_that_a_stranger_made_gets_the_brokers_time_and_keeps_its_retention(stack, monkeypatch):
    monkeypatch.setenv("ISYARAT_KAFKA_PREFIX", prefix := stack.settings.kafka.prefix + "x.")
    settings = load_settings()
    with admin_client(settings) as admin, closing(KafkaProducer(bootstrap_servers=settings.kafka.brokers)) as theirs:
        admin.create_topics(
            {prefix + "headlines": {"num_partitions": 2, "configs": {"retention.ms": "-1"}}}, wait_for_metadata=True
        )
        theirs.send(prefix + "headlines", b"{}", timestamp_ms=0).get(30)
        ensure_topics(settings)
        wanted = {prefix + "headlines": topic_layouts(settings)["headlines"]}
        eventually(lambda: "message.timestamp.type" not in differing_configs(admin, wanted)[prefix + "headlines"])
        assert "retention.ms" in differing_configs(admin, wanted)[prefix + "headlines"]
    assert [record.at for record in open_bus(settings).read("headlines")] == [0]


def test_health_says_when_the_broker_does_not_answer(stack, kafka, monkeypatch):
    monkeypatch.setattr(bus_module, "_WATCH_EVERY_S", 0.05)
    monkeypatch.setattr(subscription_module, "_WAIT_MS", 500)
    threading.Thread(target=stack.bus.watch, args=(stop := threading.Event(),), daemon=True).start()
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: "broker" in health.status()["problems"])
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    eventually(lambda: "broker" not in health.status()["problems"])
    stop.set()


def test_a_split_sentiment_topic_is_refused(stack):
    with admin_client(stack.settings) as admin:
        admin.create_partitions({stack.settings.kafka.prefix + "sentiment": 2})
    with pytest.raises(IsyaratError, match="must have one"):
        eventually(lambda: ensure_topics(stack.settings), seconds=10)


def test_the_file_loses_the_very_bytes_of_expired_signs(tmp_path, monkeypatch):
    bus = FileBus(tmp_path / "bus", load_settings())
    write(bus, b"RAHASIA" * 999, topic="signs")
    write(bus, b"news")
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(sqlite.time, "time", lambda: tomorrow)
    assert len(FileBus(tmp_path / "bus").subscribe(["signs"]).poll(0)) == 1, "a mere reader deletes nothing"
    assert all(file.stat().st_mode & 0o077 == 0 for file in (tmp_path / "bus").iterdir())
    assert [record.value for record in bus.subscribe(["signs", "alerts"]).poll(0)] == [b"news"]
    assert not any(b"RAHASIA" in file.read_bytes() for file in (tmp_path / "bus").iterdir())


def test_with_the_broker_frozen_the_backlog_is_bounded_and_nothing_is_lost(stack, kafka, monkeypatch):
    monkeypatch.setattr(publisher_module, "_WAIT_S", 0.5)
    monkeypatch.setattr(publisher_module, "_BACKLOG_BYTES", 5_000)
    quitter = stack.bus.publisher()
    for publisher, topic in ((stack.publisher, "alerts"), (quitter, "signals")):
        publisher.write(topic, None, b"first")
        eventually(lambda: list(stack.bus.read(topic)))  # noqa: B023
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        for number in range(5):
            stack.publisher.write("alerts", None, b"%d" % number)
        with pytest.raises(BusError, match="backlog is full"):
            stack.publisher.write("alerts", None, b"refused")
        with pytest.raises(BusTimeoutError):
            stack.publisher.flush()
        quitter.write("signals", None, b"given up")
        quitter.close()
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    monkeypatch.setattr(publisher_module, "_WAIT_S", 30)
    stack.publisher.flush()
    assert b"".join(record.value for record in stack.bus.read("alerts")) == b"first01234"
