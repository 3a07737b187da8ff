"""What release 0.1.0 stored opens whole. A change of format migrates these files; it never rewrites the fixtures."""

import json
from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from isyarat.consumers.delivery.delivery_log import DeliveryLog
from isyarat.consumers.web.auth.tokens import Grant, Tokens
from isyarat.events import Command, Edit, Headline, Signal, Tick, UndecodableError, Word, decode, encode, from_ms
from isyarat.infra.bus.sqlite import FileBus
from isyarat.models.sentiment import SentimentModel
from isyarat.models.sign import SignModel
from isyarat.models.sign.synthesis import sample_signing
from isyarat.processors import snapshots
from isyarat.processors.sign import build
from isyarat.processors.stage import Batch, Received
from isyarat.processors.worker import Worker
from isyarat.producers.news.backlog import Backlog
from isyarat.readers.landmarks import read_landmarks
from isyarat.settings import Settings
from isyarat.topology import ROUTES
from tests.support.released import EXPECTED, installed, lost, records
from tests.support.signing import letters, pack

TOPICS = ("headlines", "sentiment", "signals", "alerts", "landmarks", "signs", "dead-letters")
STAGES = {route.name: route for route in ROUTES}


@pytest.fixture
def settings(tmp_path):
    return installed(tmp_path)


def events(topic):
    return [decode(topic, record.value) for record in records(topic) if record.value != b"not JSON"]


def named(value):
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {name: named(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [named(item) for item in value]
    return value.hex() if isinstance(value, bytes | bytearray) else value


def resumed(name, settings):
    """A function that gives one more event to a stage which has loaded its old snapshot."""
    stage = STAGES[name].build(settings)
    state, position, _ = snapshots.read(records(f"state.{name}"), stage.state_type)
    return lambda event, after_ms=1: stage.step([Batch([Received(event, position.clock + after_ms)], state)])


@pytest.mark.parametrize("topic", TOPICS)
def test_every_record_keeps_every_field(topic):
    old = [json.loads(record.value) for record in records(topic) if record.value != b"not JSON"]
    assert old
    assert lost(old, json.loads(encode(events(topic)))) == []


def test_a_dead_letter_still_holds_its_record():
    [letter] = events("dead-letters")
    assert (letter.origin, letter.record_key, letter.value) == ("headlines", b"key", b"not JSON")
    with pytest.raises(UndecodableError):
        decode(letter.origin, letter.value)


@pytest.mark.parametrize("name", EXPECTED["states"])
def test_a_snapshot_keeps_every_value_under_its_name(name, settings):
    """State structs are saved as arrays, so a field that is moved or put in the middle would take another's value."""
    state, position, _ = snapshots.read(records(f"state.{name}"), STAGES[name].build(settings).state_type)
    changed = lost(EXPECTED["states"][name], named({"position": position, "state": state}))
    # The sign state's open word is migrated, which a test below follows to its end.
    migrated = ("$.state.format", "$.state.cameras.counter.reading") if name == "sign" else ()
    assert [place for place in changed if not place.startswith(migrated)] == []


def test_votes_go_on_from_an_old_snapshot(settings):
    step = resumed("market", settings)
    known = events("sentiment")[0]
    assert step(known) == []
    fresh = replace(known, id="fresh", url=None, title="BBRI Bagikan Dividen Jumbo kepada Pemegang Saham")
    before = [signal for signal in events("signals") if (signal.ticker, signal.window) == ("BBRI", "1d")][-1]
    [after] = [e for e in step(fresh) if isinstance(e, Signal) and (e.ticker, e.window) == ("BBRI", "1d")]
    assert (before.counts.positive, after.counts.positive) == (1, 2)
    assert after.revision > max(signal.revision for signal in events("signals"))


def test_a_visit_and_its_unfinished_word_go_on_from_an_old_snapshot():
    step = resumed("sign", Settings())
    earlier = [sign for sign in events("signs") if isinstance(sign, Word)][-1]
    [edit] = step(Command(id="delete-1", camera="counter", action="delete", word_id=earlier.id))
    assert (type(edit), edit.word_id, edit.visit) == (Edit, earlier.id, earlier.visit)
    [word] = [sign for sign in step(Tick(), 10_000) if isinstance(sign, Word)]
    assert (word.word, word.visit) == ("KAKI", earlier.visit)


def test_the_bus_file_keeps_its_records_and_commits(settings):
    bus = FileBus(settings.local.data_dir)
    for topic in TOPICS:
        assert list(bus.read(topic)) == records(topic)
    assert bus.subscribe(["alerts"], group="delivery.webhook-desk", start="latest").poll(0) == records("alerts")


@pytest.mark.parametrize("pipeline", ["market", "sign"])
def test_a_worker_repeats_nothing_after_the_upgrade(settings, pipeline):
    bus = FileBus(settings.local.data_dir)
    worker = Worker(pipeline, settings, bus)
    for topic in worker.routes:
        worker.turn(records(topic), [(topic, 0)])
        assert worker.offsets() == {(topic, 0): len(records(topic))}
    assert [bus.end(topic) for topic in ("signals", "alerts", "signs")] == [72, 6, len(records("signs"))]


def test_the_scraper_remembers_what_it_sent_and_what_waits(settings):
    sent = Headline(title="Ditulis Ulang", url=events("headlines")[0].url, published_at=from_ms(0))
    with closing(Backlog(settings.local.data_dir / "news" / "stories-isyarat.db")) as backlog:
        assert backlog.add([sent]) == (0, 0)
        assert [headline.title for headline in backlog.take(0).values()] == ["Telkom Bangun Pusat Data Baru"]


def test_a_webhook_remembers_what_it_was_given_and_what_it_turned_down(settings):
    delivered, parked, unsent, *_ = events("alerts")
    with closing(DeliveryLog(settings.local.data_dir / "delivery" / "webhook-desk-isyarat.db", 36_500)) as log:
        assert [log.knows(alert) for alert in (delivered, parked, unsent)] == [True, True, False]
        assert log.first_parked() == parked


def test_tokens_keep_their_grants(settings):
    tokens = Tokens(settings)
    assert len(EXPECTED["tokens"]) == 5
    for token, role in EXPECTED["tokens"].items():
        assert tokens.check(token) == Grant(role, "counter")


def test_a_sentiment_model_gives_what_it_gave(settings):
    gave = EXPECTED["sentiment-model"]
    got = SentimentModel(settings.sentiment.model).predict(list(gave))
    # Int8 kernels differ a little from one processor to another.
    assert got.tolist() == [pytest.approx(row, abs=0.02) for row in gave.values()]


def test_a_sign_model_with_no_sequence_model_spells_with_the_bundled_one(settings):
    stage = build(settings)
    events = stage.step([Batch(pack(sample_signing("LVY", seed=0)), stage.state_type())])
    assert letters(events) == "LVY"


def test_a_sign_model_reads_a_recording_as_it_did(settings):
    rows = list(read_landmarks(settings.sign.model.with_name("recording.csv")))
    assert [(row.label, row.signer) for row in rows] == [(letter, "signer-1") for letter in "ALVY" for _ in range(8)]
    got = SignModel(settings.sign.model).read([row.frame for row in rows[::8]])
    assert got == [(letter, pytest.approx(chance, abs=1e-3)) for letter, chance in EXPECTED["sign-model"]]
