import random
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from isyarat.consumers import redis_writer
from isyarat.errors import IsyaratError
from isyarat.events import Alert, Counts, Mention, Probabilities, Sentiment, Signal, Word, decode, encode, to_ms
from isyarat.infra.bus import Record
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.redis.reader import Store
from isyarat.settings import load_settings
from isyarat.topology import RESULT_TOPICS
from tests.support.harness import eventually

NOW = datetime.now(UTC).replace(microsecond=0)


class Setup:
    def __init__(self, url, folder, **environ):
        environ |= {"ISYARAT_REDIS_URL": url, "ISYARAT_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}
        self.settings = load_settings(None, environ)
        self.bus, self.store = FileBus(folder), Store(self.settings.redis)

    def write(self, *events):
        for event in events:
            self.bus.send(event)
        redis_writer.rebuild(self.settings, self.bus)

    def keys(self):
        return sorted(self.store.redis.keys(self.store.keys.named("*")))

    def dump(self):
        redis = self.store.redis
        readers = {
            b"hash": redis.hgetall,
            b"zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
            b"stream": redis.xrange,
            b"string": redis.get,
        }
        keys = [key for key in self.keys() if not key.endswith((b":meta", b":offsets", b":clocks"))]
        return {key.decode().removeprefix(self.store.keys.named()): readers[redis.type(key)](key) for key in keys}


@pytest.fixture
def setup(redis_url, tmp_path_factory):
    return lambda **environ: Setup(redis_url, tmp_path_factory.mktemp("bus"), **environ)


def headline(number, score=0.5, ticker="BBCA"):
    label = "positive" if score > 0 else "negative" if score else "neutral"
    return Sentiment(
        id=f"h{number:03}",
        title=f'Berita "{number}" 📈',
        received_at=NOW - timedelta(minutes=number * 7),
        label=label,
        probabilities=Probabilities(0.2, 0.1, 0.7),
        score=score,
        tickers=[Mention(ticker, label, 1, score)],
        model="m",
    )


def signal(revision):
    return Signal(
        id=f"s{revision}",
        ticker="BBCA",
        window="1h",
        revision=revision,
        counts=Counts(),
        majority=None,
        mean_score=0,
        at=NOW,
        expires_at=NOW,
    )


def alert(number):
    return Alert(
        id=f"a{number}",
        rule="r",
        ticker="BBCA",
        label="neutral",
        reason="",
        at=NOW + timedelta(seconds=number),
        headlines=[],
    )


def word(number, at=None):
    at = at or NOW + timedelta(seconds=number)
    return Word(id=f"w{number}", camera="c", visit="v", t_ms=0, at=at, raw="RAHASIA", word="RAHASIA", alternatives=[])


def test_writing_everything_again_changes_nothing(setup):
    redis = setup(ISYARAT_REDIS_MAX_HEADLINES="3", ISYARAT_REDIS_MAX_ALERTS="3", ISYARAT_REDIS_MAX_SIGNS="3")
    events = [make(n) for n in range(1, 9) for make in (headline, signal, alert, word)]
    redis.write(*events)
    before = redis.dump()
    redis.write(*events)
    assert redis.dump() == before
    assert redis.store.headlines() == [headline(3), headline(2), headline(1)]
    assert redis.store.alerts() == [alert(6), alert(7), alert(8)]
    assert redis.store.signs("c") == [word(6), word(7), word(8)]
    assert sum(key.startswith("sign:") for key in before) == 3


def test_what_is_kept_does_not_depend_on_order_or_on_what_was_dropped(setup):
    rng = random.Random(3)
    headlines = [headline(n, rng.choice([-0.4321, 0, 0.9999]), f"T{n // 4}") for n in range(60)]
    bounded, exact = setup(ISYARAT_REDIS_MAX_HEADLINES="10"), setup()
    bounded.write(*rng.sample(headlines, 60))
    exact.write(*headlines[:10])
    assert {**bounded.dump(), "stream:sentiment": None} == {**exact.dump(), "stream:sentiment": None}


def test_mood_counts_each_hour(setup):
    redis = setup()
    twin = headline(0, -0.25)
    twin.id = "twin"
    redis.write(headline(0, 0.5), twin)
    hour = to_ms(NOW.replace(minute=0, second=0))
    wanted = {
        f"{hour}:{name}".encode(): value for name, value in [("positive", b"1"), ("negative", b"1"), ("score", b"2500")]
    }
    assert redis.dump()["mood:BBCA"] == redis.dump()["mood:MARKET"] == wanted


def test_an_older_signal_never_replaces_a_newer(setup):
    redis = setup()
    redis.write(signal(2**52 + 1), signal(2**52))
    assert redis.store.signals() == [signal(2**52 + 1)]


def test_signs_expire_whole(setup):
    redis = setup(ISYARAT_RETENTION_SIGN_HOURS=str(2 / 3600))
    redis.write(word(1, datetime.now(UTC) - timedelta(seconds=9)), word(2, datetime.now(UTC)))
    assert [sign.id for sign in redis.store.signs("c")] == ["w2"]
    assert [key for key, value in redis.dump().items() if "RAHASIA" in str(value)] == ["sign:w2"]
    eventually(lambda: len(redis.keys()) == 3, seconds=10)


def test_streams_stay_bounded(setup):
    redis = setup()
    writer = redis_writer.Writer(redis.settings, redis.store, redis.bus)
    assert writer.write([Record("signals", 0, n, 1, b"BBCA", encode(signal(n))) for n in range(10_005)])
    entries = redis.store.redis.xrange(redis.store.keys.named("stream", "signals"))
    assert [decode("signals", fields[b"event"]).revision for _, fields in entries] == list(range(5, 10_005))


def test_an_emptied_redis_fills_again_by_itself_with_the_same_stream_ids(setup):
    redis, stop = setup(), threading.Event()
    for n in range(1, 4):
        time.sleep(0.002)
        for make in (headline, signal, alert, word):
            redis.bus.send(make(n))
    writer = threading.Thread(target=redis_writer.run, args=(redis.settings, redis.bus, stop))
    writer.start()
    try:
        eventually(lambda: len(redis.store.follow(dict.fromkeys(RESULT_TOPICS, "0"), 0.1)) == 12)
        before, cursors = redis.dump(), redis.store.cursors()
        redis.store.redis.delete(*redis.keys())
        eventually(lambda: redis.dump() == before, seconds=20)
    finally:
        stop.set()
        writer.join()
    assert redis.store.follow(cursors, 0.01) == []


def test_a_new_log_is_read_from_its_start_though_it_has_passed_the_old_offsets(setup, tmp_path):
    redis = setup()
    redis.write(alert(1), alert(2))
    time.sleep(0.002)
    new_log = FileBus(tmp_path)
    for number in (3, 4, 5):
        new_log.send(alert(number))
    writer = redis_writer.Writer(redis.settings, redis.store, new_log)
    assert (writer.start(redis.bus), writer.start(new_log)) == ({("alerts", 0): 2}, {("alerts", 0): 0})


def test_an_address_with_a_wrong_option_is_one_line():
    with pytest.raises(IsyaratError, match="rediss://"):
        Store(load_settings(None, {"ISYARAT_REDIS_URL": "redis://127.0.0.1:1?ssl_ca_certs=ca.pem"}).redis)


def test_a_bad_result_is_set_aside(setup):
    redis = setup()
    redis.bus.write("alerts", b"k", encode(alert(2)).replace(b'"at":"2', b'"at":"9'))
    redis.write(alert(1))
    assert redis.store.alerts() == [alert(1)]
    assert [decode("dead-letters", record.value).origin for record in redis.bus.read("dead-letters")] == ["alerts"]


def test_a_newer_layout_is_left_alone(setup):
    redis = setup()
    redis.store.redis.hset(redis.store.keys.named("meta"), "layout", 2)
    with pytest.raises(IsyaratError, match="newer Isyarat"):
        redis.write(alert(1))
