"""All of the real input through Kafka to Redis, with each processor killed on the way."""

import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from isyarat.events import encode
from tests.support.harness import eventually
from tests.support.oracle import Oracle

VERDICT = ("title", "url", "published_at", "label", "probabilities", "score", "tickers", "model")


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def pick(event, names):
    return {name: event.get(name) for name in names}


@pytest.fixture
def feeds(shared):
    handler = partial(SimpleHTTPRequestHandler, directory=shared / "feeds")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield {file: f"http://127.0.0.1:{site.server_port}/{file.name}" for file in (shared / "feeds").glob("*.xml")}
        site.shutdown()


def test_every_headline_arrives_once_and_as_classify_gives_it(stack, cli, shared, feeds):
    dataset = shared / "headlines/cnbc/dataset.csv"
    classified = printed(cli("classify", dataset, *feeds, "--format", "jsonl"))
    assert len(classified) == 9_819 + 65
    wanted = {}
    for event in classified:
        wanted.setdefault(event["id"], pick(event, VERDICT))
    with dataset.open(newline="") as file:
        distinct = {(" ".join(row["judul"].split()), row["tanggal"]) for row in csv.DictReader(file)}
    assert len(wanted) == len(distinct) + 65

    def count():
        return stack.store.redis.hlen(stack.store.keys.named("headlines"))

    stack.start("consume", "redis")
    stack.start("produce", "news", env={"ISYARAT_NEWS_SOURCES": ",".join(feeds.values())})
    cli("produce", "replay", dataset)
    worker = stack.start("process", "market")
    eventually(lambda: count() > 1_500, every=0.01)
    worker.kill()
    assert len(list(stack.bus.read("sentiment"))) < 9_819, "the kill came too late to be in mid-stream"
    stack.start("process", "market")
    eventually(lambda: count() >= len(wanted), seconds=200)

    stored = [json.loads(encode(event)) for event in stack.store.headlines()]
    assert {event["id"]: pick(event, VERDICT) for event in stored} == wanted
    assert Oracle(stack.settings, stack.bus, stack.store, ["market"]).settle() == []


def test_real_clips_give_what_spell_gives(stack, cli, shared):
    clips = {f"clip-{letter}": shared / f"sign/videos/herihermwn/{letter}.mp4" for letter in "AHJLOY"}
    fields = ("type", "t_ms", "letter", "confidence", "raw", "word", "alternatives")

    def spelled(events):
        return [pick(event, fields) for event in events if event["type"] in ("letter", "word")]

    wanted = {name: spelled(printed(cli("spell", clip, "--format", "jsonl"))) for name, clip in clips.items()}
    assert sum(bool(events) for events in wanted.values()) >= 5

    stack.start("consume", "redis")
    worker = stack.start("process", "sign")
    cameras = stack.start("produce", "camera", *(f"{name}={clip}" for name, clip in clips.items()))
    eventually(stack.store.cameras, every=0.01)
    worker.kill()
    stack.start("process", "sign")
    assert cameras.wait(200) == 0

    assert Oracle(stack.settings, stack.bus, stack.store, ["sign"]).settle() == []
    assert {name: spelled(json.loads(encode(sign)) for sign in stack.store.signs(name)) for name in clips} == wanted
