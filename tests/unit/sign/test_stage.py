from itertools import pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.errors import IsyaratError
from isyarat.events import Clear, Command, Edit, Frame, Landmarks, Tick, Word, decode, encode, from_ms
from isyarat.models.sign.synthesis import sample_signing
from isyarat.processors.sign.state import SignState
from isyarat.processors.stage import Batch, Received
from tests.support.signing import NOON, POSES, at, letters, model, pack, perform, run, stage, words

HALO = pack(sample_signing("HALO", seed=0))
OPEN_WORD = HALO[:17]
TEXTS = {"a": "JADI APA", "b": "IZIN MAAF", "c": "KAEBAR"}
LOGS = {name: pack(sample_signing(text, seed=1), name) for name, text in TEXTS.items()}


def reload(state):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=SignState)


def command(action, after=HALO, **fields):
    return Received(Command(camera="a", action=action, **fields), after[-1].at)


@st.composite
def troubled_logs(draw):
    """Three cameras in one partition, with repeats, losses, ticks and touches among their records."""
    log = sorted((record for log in LOGS.values() for record in log), key=lambda record: record.at)
    for _ in range(draw(st.integers(0, 8))):
        place, other = (draw(st.integers(0, len(log) - 1)) for _ in range(2))
        touch = Command(camera=draw(st.sampled_from("abz")), action=draw(st.sampled_from(["delete", "clear"])))
        late = Received(Tick(), log[place].at + draw(st.sampled_from([0, 5_000, 50_000, 10**6])))
        log[place : place + draw(st.integers(0, 12))] = [
            draw(st.sampled_from([log[other], late, Received(touch, log[place].at)]))
        ]
    return log


@given(troubled_logs(), st.lists(st.integers(0, 230), max_size=25), st.sampled_from(["sequence", "windows", "fixed"]))
def test_batches_and_saves_change_nothing(log, cuts, vote):
    reader, whole, state, events = stage(vote=vote), SignState(), SignState(), []
    expected = reader.step([Batch(log, whole)])
    for start, end in pairwise([0, *sorted(cuts), 10**6]):
        other_partition = Batch(HALO[: end % 7], SignState())
        told = reader.step([other_partition, Batch(log[start:end], state)])
        events += told[len(reader.step([other_partition._replace(state=SignState())])) :]
        state = reload(state)
    assert events == expected
    assert state == whole
    assert len({event.id for event in events}) == len(events)


def test_cameras_in_one_batch_are_read_apart_and_share_their_inferences(monkeypatch):
    calls, classify = [], model().classify
    monkeypatch.setattr(model(), "classify", lambda hands: calls.append(len(hands)) or classify(hands))
    mixed = sorted(LOGS["a"] + LOGS["b"], key=lambda record: record.at)
    events = stage().step([Batch(mixed, SignState()), Batch(LOGS["c"], SignState())])
    assert [words(event for event in events if event.camera == name) for name in "abc"] == [
        ["JADI", "APA"],
        ["IZIN", "MAAF"],
        ["KABAR"],
    ]
    assert min(calls[:-1]) > 100


def test_full_speed_reads_as_real_time_does():
    log = pack([*sample_signing("HALO", seed=0), *sample_signing("JADI", seed=0, start_ms=90_000)])
    reader, state, live = stage(), SignState(), []
    for record in log:
        while (due := reader.deadline(state)) is not None and due <= record.at:
            live += reader.step([Batch([Received(Tick(), due)], state)])
        live += reader.step([Batch([record], state)])
    fast = run([record._replace(at=0) for record in log])
    assert [(event.raw, event.t_ms) for event in live if not isinstance(event, Clear)] == [
        (event.raw, event.t_ms) for event in fast
    ]
    assert words(fast) == ["HALO", "JADI"]


def test_a_vanished_camera_has_its_word_closed_then_its_visit_then_its_state():
    reader, state, seen = stage(), SignState(), []
    reader.step([Batch(OPEN_WORD, state)])
    while (due := reader.deadline(state)) is not None:
        assert reader.step([Batch([Received(Tick(), due - 1)], state)]) == []
        events = reader.step([Batch([Received(Tick(), due)], state)])
        seen.append((round((due - OPEN_WORD[-1].at) / 1000), [type(event) for event in events]))
    assert seen == [(4, [Word]), (45, [Clear]), (600, [])]
    assert state == SignState()


def test_a_visit_ends_while_a_resting_hand_stays_in_view():
    events = run(
        pack(perform((at("A"), 600), (at("B", turn=180), 100), (at("B", turn=180), 7000), fps=10)), idle_seconds=5
    )
    assert [type(event) for event in events[1:]] == [Word, Clear]
    assert events[-1].reason == "idle"


def test_touches_become_edits_and_unknown_words_are_ignored():
    state = SignState()
    word = run(HALO, state)[-1]
    pick = command("pick", id="1", word_id=word.id, word="HAL")
    touches = [pick, pick, command("pick", word_id="other", word="X"), command("pick", word_id=word.id)]
    events = run([*touches, *[command("delete", word_id=word.id)] * 2], state)
    assert [(type(event), event.word_id, event.word, event.visit) for event in events] == [
        (Edit, word.id, "HAL", word.visit),
        (Edit, word.id, None, word.visit),
    ]


def test_delete_with_no_word_named_takes_the_word_being_spelled():
    *_, word, edit = run([*OPEN_WORD, command("delete", OPEN_WORD)])
    assert (word.raw, edit.word_id, edit.word) == ("HA", word.id, None)


def test_clear_drops_the_open_word_and_starts_another_visit():
    events = run([*OPEN_WORD, command("clear", OPEN_WORD), command("clear", OPEN_WORD), *HALO[17:]])
    (clear,) = (event for event in events if isinstance(event, Clear))
    assert (clear.reason, clear.visit) == ("visitor", events[0].visit)
    assert events[-1].raw == "LO"
    assert events[-1].visit != clear.visit


def test_a_hand_of_zeros_is_no_hand():
    frames = list(sample_signing("APA KABAR", seed=0))
    zeros = [
        frame if frame.points is not None else frame._replace(points=np.zeros((21, 3), np.float32)) for frame in frames
    ]
    assert any(frame.points is None for frame in frames)
    assert words(run(pack(zeros))) == ["APA", "KABAR"]


def test_sample_is_carried_through():
    log = pack(sample_signing("YA", seed=0), sample=True)
    assert [event.sample for event in run([*log, command("clear", log)])] == [True] * 4


def test_repeated_and_overtaken_records_do_no_harm():
    expected = run(HALO)
    resent = [record._replace(at=record.at + delay) for delay in (5_000, 9_000) for record in HALO]
    assert run([record for record in HALO for _ in range(2)]) == expected
    assert run([*HALO[:25], *(record._replace(at=HALO[24].at) for record in HALO[:25]), *HALO[25:]]) == expected
    assert run([*HALO, *(record._replace(at=record.at // 4_000 * 60_000) for record in resent)]) == expected
    assert words(run([*HALO[:12], HALO[13], HALO[12], *HALO[14:]])) == ["HALO"]


@pytest.mark.parametrize("started", [NOON + 5_000, NOON - 10**7])
def test_a_restart_closes_the_word_and_late_records_of_the_old_run_are_ignored(started):
    again = pack(sample_signing("APA", seed=0), started=started)
    events = run([*OPEN_WORD, *again[:12], HALO[30], HALO[-1], *again[12:]])
    assert [event.raw for event in events if isinstance(event, Word)] == ["HA", "APA"]


@pytest.mark.parametrize("start", range(1_500, 2_700, 150))
@pytest.mark.parametrize("reconnects", [False, True])
def test_a_link_that_drops_in_mid_word_does_not_split_it(start, reconnects):
    frames = list(sample_signing("SAKIT", seed=0))
    before, after = [f for f in frames if f.t_ms < start], [f for f in frames if f.t_ms >= start + 300]
    *first, end = pack(before)
    second = pack(after, started=NOON + 1)
    log = [*first, *second[:20], end, *second[20:]] if reconnects else pack(before + after)
    assert [(event.raw, event.word) for event in run(log) if isinstance(event, Word)] == [("SAKIT", "SAKIT")]


@pytest.mark.parametrize(("outage", "expected"), [(1_500, ["KAKI"]), (2_500, ["KA", "KI"])])
def test_a_word_waits_two_seconds_for_a_link_to_come_back(outage, expected):
    first = perform((at("K"), 600), (at("A"), 200), (at("A"), 600))
    second = [f._replace(t_ms=f.t_ms + 1_400 + outage) for f in perform((at("K"), 600), (at("I"), 200), (at("I"), 600))]
    events = run(pack(first, end=False) + pack(second, started=NOON + 1))
    assert [event.raw for event in events if isinstance(event, Word)] == expected


@pytest.mark.parametrize("vote", ["sequence", "windows"])
def test_a_letter_that_was_held_as_format_1_was_saved_is_not_read_twice(vote):
    def slot(letter):
        return [ord(letter) - 65, 600, bytes(0 if other == ord(letter) - 65 else 160 for other in range(27)), 0, False]

    cut = HALO[15][0].frames[-1].t_ms
    holding_a = [0, cut - 300, 320.0, 240.0, bytes(10), False, 0, False]
    reading = [[], holding_a, None, [slot("H"), slot("A")], 2, cut, cut]
    camera = [NOON + cut, NOON, [], cut, None, False, reading, "visit", NOON + cut, 2, [], []]
    state = reload({"format": 1, "cameras": {"a": camera}})
    events = run(HALO[16:], reload(state), vote=vote)
    assert (letters(events), words(events), {event.visit for event in events}) == ("LO", ["HALO"], {"visit"})


def test_a_memory_saved_under_another_sequence_model_is_dropped():
    state = SignState()
    run(HALO[:3], state)
    state.cameras["a"].reading.memory = bytes(10)
    assert words(run(HALO[3:], state)) == ["HALO"]


def test_reading_goes_on_after_a_clock_leaps_forward_and_back():
    ahead = pack(sample_signing("APA", seed=0, start_ms=10**9))
    back = pack(sample_signing("YA KABAR", seed=0))
    log = [record._replace(at=NOON + 100 * place) for place, record in enumerate([*HALO, *ahead, *back])]
    assert words(run(log)) == ["HALO", "APA", "KABAR"]


hands = st.one_of(
    st.none(),
    st.sampled_from([np.zeros(63), np.ones(63), np.arange(63), np.full(63, 1e-42), np.full(63, -131_000)]),
    st.builds(
        lambda pose, scale: pose * scale, st.sampled_from(list(POSES.values())), st.sampled_from([1, 1e-30, 1e5])
    ),
    st.builds(lambda seed: np.random.default_rng(seed).normal(0, 1, 63), st.integers(0, 99)),
).map(lambda hand: None if hand is None else hand.astype("<f4").tobytes())
sizes = st.sampled_from([0.01, 1, 640, 100_000])


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.lists(st.tuples(hands, st.integers(1, 12)), max_size=5), sizes, sizes), max_size=12),
    st.data(),
)
def test_no_record_that_decodes_does_harm(records, data):
    log, t = [], 0
    for runs, width, height in records:
        t = max(0, t + data.draw(st.sampled_from([0, 0, 0, -500, 2_000, 2**37])))
        frames = [Frame(t := t + 70, hand) for hand, count in runs for _ in range(count)]
        record = Landmarks(camera="a", started_at=from_ms(0), width=width, height=height, frames=frames)
        log.append(Received(decode("landmarks", encode(record)), len(log) * 900))
    state = SignState()
    for event in run([*log, Received(Tick(), 10**9), Received(Tick(), 2 * 10**9)], state):
        assert decode("signs", encode(event)) == event
    assert state == SignState()


def test_points_that_are_no_hand_give_no_letter():
    line = np.repeat(np.linspace(0, 1, 21)[:, None], 3, axis=1)
    assert letters(run(pack(perform((np.zeros((21, 3)), 2000), (line, 1), (line, 2000), noise=0)))) == ""


def test_endless_spelling_is_cut_into_words_and_state_stays_small():
    state = SignState()
    log = pack(sample_signing("ABC" * 50 + " YA" * 70 + " " + "ABC" * 13, seed=0, fps=10), end=False)[:-20]
    events = run(log, state)
    assert max(len(event.raw) for event in events) == 40
    assert len(msgspec.msgpack.encode(state)) < 6_000


def test_state_of_a_later_release_is_refused():
    with pytest.raises(IsyaratError, match="later release"):
        msgspec.msgpack.decode(msgspec.msgpack.encode({"format": 3}), type=SignState)
