import json
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isyarat import events
from isyarat.events import Frame, Headline, Landmarks, UndecodableError, decode, encode
from isyarat.identity import headline_id
from isyarat.infra.bus import MAX_RECORD_BYTES, BusError, Record, wire
from isyarat.infra.bus.sqlite import FileBus
from isyarat.processors.apply import apply
from isyarat.producers import samples
from isyarat.settings import Settings
from isyarat.topology import PIPELINES
from tests.support.poison import POISON

NOW = datetime(2027, 1, 2, tzinfo=UTC)
ROUTES = {route.reads: route for routes in PIPELINES.values() for route in routes}


@pytest.fixture(scope="module")
def stages():
    return {topic: route.build(Settings()) for topic, route in ROUTES.items()}


def run(stages, topic, *pairs):
    records = [Record(topic, 0, n, events.to_ms(NOW), key, value) for n, (key, value) in enumerate(pairs)]
    return apply(ROUTES[topic], stages[topic], [(records, stages[topic].state_type())])


def test_a_title_is_enough(stages):
    [scored] = run(stages, "headlines", (None, b'{"title": "Laba BBCA Naik", "type": "article", "id": "theirs"}'))
    assert (scored.title, scored.received_at, scored.v) == ("Laba BBCA Naik", NOW, 1)
    assert len(scored.id) == 24
    assert decode("sentiment", encode(scored)) == scored


@pytest.mark.parametrize("topic", POISON)
def test_each_kind_of_poison_becomes_a_dead_letter_with_its_reason(stages, topic):
    letters = run(stages, topic, *((b"poison", value) for value, _ in POISON[topic]))
    for letter, (value, words) in zip(letters, POISON[topic], strict=True):
        assert words in letter.reason
        assert (letter.origin, letter.value) == (topic, value and value[:600_000])
        assert wire(letter)[1] == b"poison"
        assert len(encode(letter)) < MAX_RECORD_BYTES


def test_the_rest_of_a_batch_goes_on(stages):
    results = run(stages, "headlines", (None, b'{"title": "satu"}'), (None, b"{"), (None, b'{"title": "dua"}'))
    assert [getattr(result, "title", None) for result in results] == [None, "satu", "dua"]


def test_limits_admit_their_last_value(tmp_path):
    assert decode("headlines", encode(Headline(title="é" * 1_000)))
    hand = np.full(63, 131_000, "<f4").tobytes()
    full = Landmarks(camera="c" * 64, started_at=NOW, width=1, height=1, frames=[Frame(0, hand)] * 64)
    assert decode("landmarks", encode(full)) == full
    bus = FileBus(tmp_path)
    bus.write("headlines", None, b"x" * MAX_RECORD_BYTES)
    with pytest.raises(BusError, match="over the limit of 1000000"):
        bus.write("headlines", b"k", b"x" * MAX_RECORD_BYTES)


@pytest.fixture(scope="module")
def valid(stages):
    headline = next(samples.news(NOW))[1]
    [scored] = run(stages, "headlines", (None, encode(headline)))
    frames = next(record for _, record in samples.camera("sample-1", NOW) if any(f.hand for f in record.frames))
    return {"headlines": headline, "sentiment": scored, "landmarks": frames}


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.datetimes().map(lambda t: f"{t.isoformat()}Z"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@settings(max_examples=600)
@given(topic=st.sampled_from(sorted(ROUTES)), data=st.data())
def test_no_mangled_record_stops_a_stage(stages, valid, topic, data):
    value = encode(valid[topic])
    if data.draw(st.booleans()):
        fields = json.loads(value)
        value = json.dumps(fields | {data.draw(st.sampled_from(sorted(fields))): data.draw(JSON)}).encode()
    else:
        at = data.draw(st.integers(0, len(value)))
        value = value[:at] + data.draw(st.binary(max_size=4)) + value[at + data.draw(st.integers(0, 4)) :]
    results = run(stages, topic, (valid[topic].key.encode(), value))
    # Whatever comes out must be fit for the next reader.
    assert [decode(result.topic, encode(result)) for result in results] == results
    try:
        decode(topic, value)
    except UndecodableError:
        assert [result.topic for result in results] == ["dead-letters"]


@given(st.text(" \nab", max_size=12), st.integers(1, 200))
def test_a_summary_is_cut_once_and_is_no_part_of_the_id(piece, times):
    headline = decode("headlines", json.dumps({"title": "Laba", "summary": piece * times}).encode())
    assert len(headline.summary or "") <= events.MAX_SUMMARY
    assert (piece * times).strip().startswith(headline.summary or "")
    assert bool(headline.summary) == bool(piece.strip())
    assert decode("headlines", encode(headline)) == headline
    assert headline_id(headline, NOW) == headline_id(Headline(title="Laba"), NOW)
