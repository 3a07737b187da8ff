"""The delivery guarantee, with a stage whose every result depends on all that came before."""

import random
import time
from itertools import product
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct
from onnxruntime import InferenceSession

from isyarat.errors import IsyaratError
from isyarat.events import TICK_KEY, Headline, Tick, decode, derive_id
from isyarat.infra.bus import BusTimeoutError, Publisher, Record
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.runtime import health
from isyarat.processors import snapshots
from isyarat.processors import worker as worker_module
from isyarat.processors.snapshots import Position
from isyarat.processors.worker import STALL_S, Worker
from isyarat.settings import Settings
from isyarat.topology import Route

OWNED = [("headlines", 0)]


class Chain(Struct):
    digest: str = ""
    due: int | None = None


class Result(Headline):
    topic = "sentiment"


class ChainStage:
    state_type = Chain

    def step(self, batches):
        results = []
        for records, state in batches:
            for event, at in records:
                title = "tick" if isinstance(event, Tick) else event.title
                if title == "boom":
                    raise RuntimeError(title)
                state.digest, state.due = derive_id(state.digest, title), at if title == "wait" else None
                results.append(Result(id=state.digest, title=title))
        return results

    def deadline(self, state):
        return state.due


class ChainRoute(Route):
    def build(self, settings):
        return ChainStage()


class CrashError(Exception):
    pass


class Unsent(Publisher):
    """Like Kafka's publisher, it holds records until a flush, and a crash may come with any of them unsent."""

    def __init__(self, bus):
        self.bus, self.queue, self.crash_after, self.away = bus, [], None, False

    def write(self, *record):
        self.queue.append(record)

    def flush(self):
        if self.away:
            raise BusTimeoutError("away")
        # Topics have no order among themselves, so the worst one is taken: state first.
        self.queue.sort(key=lambda record: record[0], reverse=True)
        while self.queue:
            if self.crash_after == 0:
                raise CrashError
            self.crash_after = self.crash_after and self.crash_after - 1
            self.bus.write(*self.queue.pop(0))

    def close(self):
        pass


class LossyBus(FileBus):
    def publisher(self):
        self.last = Unsent(self)
        return self.last


@pytest.fixture(autouse=True, scope="module")
def chain_pipeline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(worker_module.PIPELINES, "chain", (ChainRoute("chain", "headlines", ("sentiment",)),))
        patch.setattr(snapshots, "CHUNK_BYTES", 16)
        yield


def fill(bus, titles):
    for title in titles:
        bus.send(Headline(title=str(title)))
    return list(bus.read("headlines"))


def results(bus):
    return list(dict.fromkeys(decode("headlines", record.value).id for record in bus.read("sentiment")))


def chain(titles):
    digest = ""
    return [digest := derive_id(digest, title) for title in titles]


@given(st.integers(0, 2**32))
def test_rival_workers_that_crash_skip_and_repeat_still_give_every_result(tmp_path_factory, seed):
    rng, bus = random.Random(seed), LossyBus(tmp_path_factory.mktemp("bus"))
    log = fill(bus, range(40))

    def fresh():
        return Worker("chain", Settings(), bus), bus.last

    rivals = [fresh(), fresh()]
    for _ in range(30):
        which, start = rng.randrange(2), rng.randrange(len(log))
        worker, publisher = rivals[which]
        publisher.crash_after = rng.choice([None, None, rng.randrange(12)])
        try:
            acked = worker.turn(log[start : start + rng.randint(0, 6)], OWNED)
            acked |= rng.choice([worker.checkpoint, worker.release, dict])()
        except CrashError:
            rivals[which] = fresh()
        else:
            assert set(chain(range(acked.get(OWNED[0], 0)))) <= set(results(bus))
    last, _ = fresh()
    last.turn(log[-1:], OWNED)
    last.release()
    assert results(bus) == chain(range(40))


def test_a_successor_repeats_nothing_and_old_snapshots_go(tmp_path):
    bus = FileBus(tmp_path)
    log = fill(bus, range(9))
    for end in (3, 6, 9):
        worker = Worker("chain", Settings(), bus)
        worker.turn(log[:end], OWNED)
        worker.release()
    assert len(list(bus.read("sentiment"))) == 9
    assert {record.key.split(b"/")[2] for record in bus.read("state.chain")} == {b"9"}


def test_a_stage_that_raises_saves_nothing(tmp_path):
    bus = FileBus(tmp_path)
    with pytest.raises(RuntimeError, match="boom"):
        Worker("chain", Settings(), bus).turn(fill(bus, ["a", "boom", "b"]), OWNED)
    assert not [*bus.read("state.chain"), *bus.read("sentiment"), *bus.read("dead-letters")]


@pytest.mark.parametrize("cheap", [b"not JSON", b'{"title": "Laba naik"}'])
@pytest.mark.parametrize(("seconds_a_run", "stuck"), [(20, False), (61, True)])
def test_a_slow_model_on_a_full_batch_is_stuck_only_if_one_run_is(tmp_path, monkeypatch, cheap, seconds_a_run, stuck):
    bus, now, seen = FileBus(tmp_path), [0.0], []
    titles = [b'{"title": "Laba %s naik"}' % bytes(name) for name in product(b"abcdefghij", repeat=3)]
    for value in [cheap] * 32 + titles[32:]:
        bus.write("headlines", None, value)
    worker, run = Worker("market", Settings(), bus), InferenceSession.run

    def slow_run(*args):
        now[0] += seconds_a_run
        seen.append(health.hung())
        return run(*args)

    monkeypatch.setattr(InferenceSession, "run", slow_run)
    monkeypatch.setattr(health, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(health, "_due", {})
    health.beat(worker.name, STALL_S)
    assert worker.turn(list(bus.read("headlines")), OWNED) == {OWNED[0]: 1_000}
    assert now[0] > 3 * STALL_S
    assert any(seen) == stuck


@pytest.mark.parametrize(("pipeline", "kind"), [("market", "sentiment"), ("sign", "sign")])
def test_a_workers_health_names_its_model(tmp_path, monkeypatch, pipeline, kind):
    monkeypatch.setattr(health, "_facts", {})
    Worker(pipeline, Settings(), FileBus(tmp_path))
    assert health.status()[f"{kind} model"]
    assert health.status()[f"{kind} provider"] == "CPUExecutionProvider"


def test_a_stage_may_write_only_the_topics_that_the_topology_names(tmp_path, monkeypatch):
    monkeypatch.setattr(Result, "topic", "alerts")
    bus = FileBus(tmp_path)
    with pytest.raises(AssertionError, match="may write only"):
        Worker("chain", Settings(), bus).turn(fill(bus, "a"), OWNED)


def test_nothing_is_acked_while_the_broker_is_away(tmp_path):
    bus = LossyBus(tmp_path)
    worker = Worker("chain", Settings(), bus)
    bus.last.away = True
    assert worker.turn(fill(bus, "ab"), OWNED) == worker.checkpoint() == {}
    bus.last.away = False
    assert worker.checkpoint() == {OWNED[0]: 2}


def test_a_new_owner_writes_the_tick_that_was_due_and_only_one(tmp_path):
    bus = FileBus(tmp_path)
    log = fill(bus, ["wait"])
    for key, chunk in snapshots.write(Chain("x", due=log[0].at), Position(log[0].at, 1)).items():
        bus.write("state.chain", key, chunk)
    worker = Worker("chain", Settings(), bus)
    for _ in range(3):
        worker.turn([], OWNED)
    ticks = list(bus.read("headlines", start=1))
    assert [record.key for record in ticks] == [TICK_KEY]
    worker.turn(ticks, OWNED)
    assert results(bus) == [derive_id("x", "tick")]


def test_an_input_topic_made_anew_is_read_and_not_skipped(tmp_path):
    bus = FileBus(tmp_path)
    for key, chunk in snapshots.write(Chain(), Position(round(time.time() * 1000) - 5_000, 500)).items():
        bus.write("state.chain", key, chunk)
    worker = Worker("chain", Settings(), bus)
    assert worker.turn(fill(bus, "abc")[1:], OWNED) == {OWNED[0]: 3}
    assert results(bus) == chain("abc")
    assert snapshots.read(bus.read("state.chain"), Chain)[1].offset == 3


@pytest.mark.parametrize("new", ["x", "wxyz"])
@pytest.mark.parametrize("restarted", [False, True])
def test_a_log_that_lost_its_tail_gives_its_new_records_once_and_no_old_one_again(tmp_path, new, restarted):
    bus = FileBus(tmp_path)
    worker = Worker("chain", Settings(), bus)
    worker.turn(fill(bus, "abcde"), OWNED)
    with bus.transaction() as db:
        db.execute("DELETE FROM records WHERE topic = 'headlines' AND position >= 3")
        db.execute("UPDATE ends SET position = 3 WHERE topic = 'headlines'")
    time.sleep(0.002)
    log = fill(bus, new)
    if restarted:
        worker = Worker("chain", Settings(), bus)
    worker.turn(log[5:] if restarted else log, OWNED)
    assert results(bus) == chain("abcde" + new)


def as_records(*written):
    return [Record("state.chain", 0, 0, 0, key, value) for chunks in written for key, value in chunks.items()]


def test_neither_a_stale_snapshot_nor_half_of_a_newer_one_is_taken():
    good, stale, half = (snapshots.write(Chain(str(n) * 9 + derive_id(n)), Position(7, n)) for n in (5, 3, 8))
    half.popitem()
    state, position, keys = snapshots.read(as_records(good, stale, half), Chain)
    assert (state.digest[0], position) == ("5", Position(7, 5))
    assert snapshots.older(keys, position) == set(stale)


def test_state_from_a_newer_release_is_refused():
    with pytest.raises(IsyaratError, match="newer Isyarat"):
        snapshots.read(as_records({b"2/1/1/00/1/0": b"?"}), Chain)
