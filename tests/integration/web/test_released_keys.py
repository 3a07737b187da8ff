"""The Redis keys of release 0.1.0 are read whole, and today's writer goes on from them."""

import json

import pytest

from isyarat.consumers.redis_writer import Writer
from isyarat.events import encode
from isyarat.infra.bus.sqlite import FileBus
from tests.support.released import REDIS_KEYS, installed, lost, records

RESULTS = ("sentiment", "signals", "alerts", "signs")


@pytest.fixture
def site(serve):
    site = serve(retention={"sign_hours": 876_000})
    pipeline = site.store.redis.pipeline()
    for name, (kind, value) in REDIS_KEYS.items():
        key = site.settings.redis.prefix + name
        if kind == "string":
            pipeline.set(key, value)
        elif kind == "hash":
            pipeline.hset(key, mapping=dict(value))
        elif kind == "zset":
            pipeline.zadd(key, dict(value))
        else:
            for entry, fields in value:
                pipeline.xadd(key, dict(fields), id=entry)
    pipeline.execute()
    return site


def by_id(events):
    return {event["id"]: event for event in events}


def on_topic(topic):
    return by_id(json.loads(record.value) for record in records(topic))


def test_the_api_gives_every_old_result(site):
    signs = [sign for camera in ("door", "counter") for sign in site.pages(f"/cameras/{camera}/signs", "reader")]
    for topic, got in {"sentiment": site.pages("/headlines"), "alerts": site.pages("/alerts"), "signs": signs}.items():
        assert lost(on_topic(topic), by_id(got)) == []
    assert len(list(site.pages("/headlines", ticker="GOTO"))) == 5
    latest = {(signal["ticker"], signal["window"]): signal for signal in on_topic("signals").values()}
    assert lost(by_id(latest.values()), by_id(json.loads(encode(site.store.signals())))) == []


def test_the_writer_goes_on_from_its_old_offsets_and_doubles_nothing(site, tmp_path):
    writer = Writer(site.settings, site.store, None)
    old_bus = FileBus(installed(tmp_path).local.data_dir)
    assert writer.start(old_bus) == {(topic, 0): len(records(topic)) for topic in RESULTS}
    ends = site.store.cursors()
    assert writer.write([record for topic in RESULTS for record in records(topic)])
    assert site.store.cursors() == ends
