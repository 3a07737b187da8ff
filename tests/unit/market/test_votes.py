import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from isyarat.events import LABELS, Signal, Tick, decode, encode, to_ms
from isyarat.processors.market import MarketState, stories
from isyarat.processors.stage import Batch, Received
from isyarat.settings.market import duration_ms
from tests.support.desk import COMPANIES, DAY, HOUR, MINUTE, START, Desk, label_of, reloaded, scored, stage_of

WINDOWS = ("1h", "1d", "1w")


def test_a_headline_votes_for_its_tickers_their_sectors_and_the_market():
    desk = Desk()
    desk.news(BBRI=0.8, BBCA=0.6, GOTO=-0.9, IHSG=0.0, XXXX=0.5)
    found = {name: (item.kind, item.majority, item.mean_score) for (name, _), item in desk.signals.items()}
    assert found == {
        "BBRI": ("ticker", "positive", 0.8),
        "BBCA": ("ticker", "positive", 0.6),
        "GOTO": ("ticker", "negative", -0.9),
        "IHSG": ("ticker", "neutral", 0.0),
        "Keuangan": ("sector", "positive", 0.7),
        "Teknologi": ("sector", "negative", -0.9),
        "MARKET": ("market", "positive", 0.8),
    }
    assert desk.counts("Keuangan", "1h") == (1, 0, 0)


def test_a_mention_in_passing_has_no_vote():
    desk = Desk()
    desk.news(ANTM=0.9, relevance=0.2)
    assert {name for name, _ in desk.signals} == {"MARKET"}


def test_off_topic_news_has_no_vote_and_no_alert():
    desk = Desk()
    assert desk.news(GIAA=-0.99, off_topic=True) == []
    assert not desk.signals


def test_late_headlines_land_in_their_own_windows():
    desk = Desk()
    for age in (3 * DAY, 0, 8 * DAY, 2 * HOUR):
        desk.news(BBRI=0.5, age=age)
    assert [desk.counts("BBRI", window)[0] for window in WINDOWS] == [1, 2, 3]


def test_a_headline_from_the_future_counts_from_its_arrival_and_pushes_nothing_out():
    desk = Desk()
    desk.news(BBRI=0.5)
    desk.news(BBRI=-0.5, age=-400 * DAY)
    assert (desk.counts("BBRI", "1h"), desk.signals["BBRI", "1h"].majority) == ((1, 0, 1), None)
    desk.wait(HOUR)
    assert desk.counts("BBRI", "1h") == (0, 0, 0)


def test_windows_run_out_on_few_ticks_and_then_nothing_is_kept():
    desk = Desk()
    desk.news(BBRI=0.95, sample=True)
    signal = desk.signals["BBRI", "1h"]
    assert (to_ms(signal.expires_at), signal.sample) == (START + HOUR, True)
    assert desk.wait(HOUR - 1) == 0
    assert desk.wait(30 * DAY) <= 4
    assert all(item.majority is None and item.expires_at == item.at for item in desk.signals.values())
    assert (desk.state.subjects, desk.state.stories, desk.state.seen) == ({}, [], b"")
    assert desk.stage.deadline(desk.state) is None


def test_revisions_grow_after_the_state_is_lost():
    desk = Desk()
    for _ in range(300):
        desk.news(BBRI=0.5)
    before = desk.signals["BBRI", "1h"].revision
    desk.state, desk.now = MarketState(), desk.now + 1
    desk.news(BBRI=0.5)
    assert desk.signals["BBRI", "1h"].revision > before


def test_state_saved_under_other_settings_is_taken_over():
    desk = Desk(windows=["2h"], rules=[{"kind": "headline"}])
    desk.news(BBRI=0.95)
    desk.stage, desk.state = stage_of(windows=["1h"], rules=[]), reloaded(desk.state)
    desk.news(BBRI=0.5)
    assert desk.counts("BBRI", "1h") == (1, 0, 0)
    desk.wait(2 * DAY)
    assert desk.state.subjects == {}


def test_state_stops_growing(monkeypatch):
    monkeypatch.setattr(stories, "MAX_STORIES", 50)
    monkeypatch.setattr(stories, "MAX_IDS", 100)
    desk, sizes = Desk(windows=["1h"], rules=[]), []
    for _ in range(3):
        for _ in range(400):
            desk.now += 10_000
            desk.news(BBRI=0.5)
        sizes.append(len(msgspec.msgpack.encode(desk.state)))
    assert sizes[2] < sizes[0] * 1.02


@st.composite
def logs(draw, titles=None):
    """Ticks, new headlines of any age, and repeats, on a broker clock that may step back."""
    log, now = [], START
    for number in range(draw(st.integers(1, 30))):
        now += draw(st.sampled_from([0, 1, -500, 20_000, 7 * MINUTE, 50 * MINUTE, 9 * HOUR, 3 * DAY]))
        kind = draw(st.sampled_from(["new", "new", "new", "repeat", "tick"]))
        if kind == "new":
            age = draw(st.sampled_from([None, 0, 0, 0, 59 * MINUTE, 5 * HOUR, 6 * DAY, 9 * DAY, -DAY]))
            subjects = st.sampled_from(["BBRI", "BBCA", "GOTO", "IHSG"])
            scores = draw(st.dictionaries(subjects, st.sampled_from([-0.95, -0.5, 0.0, 0.5, 0.95]), max_size=3))
            title = f"Laba Naik {number}%" if titles is None else draw(titles)
            log.append(Received(scored(f"id{number}", title, scores, now, None if age is None else now - age), now))
        else:
            log.append(Received(draw(st.sampled_from(log)).event if log and kind == "repeat" else Tick(), now))
    return log


def recount(log):
    """Every subject's counts and mean score in every window, from the whole log."""
    now, votes = max(at for _, at in log), {}
    for event in {event.id: event for event, _ in log if not isinstance(event, Tick)}.values():
        cast = [("MARKET", event.label, event.score), *((m.ticker, m.label, m.score) for m in event.tickers)]
        for sector in {COMPANIES[m.ticker].sector for m in event.tickers} - {None}:
            members = [m for m in event.tickers if COMPANIES[m.ticker].sector == sector]
            lead = sum(LABELS.index(m.label) - 1 for m in members)
            cast.append((sector, label_of(lead), sum(m.score for m in members) / len(members)))
        for window in WINDOWS:
            length, time = duration_ms(window), to_ms(event.time)
            if time - time % (length // 60) + length > now:
                for name, label, score in cast:
                    votes.setdefault((name, window), []).append((label, score))
    return votes


@given(logs())
def test_signals_equal_a_recount_after_every_record(log):
    stage, state, board = stage_of(), MarketState(), {}
    for end, record in enumerate(log, 1):
        for signal in stage.step([Batch([record], state)]):
            if isinstance(signal, Signal):
                key = signal.ticker, signal.window
                assert key not in board or signal.revision > board[key].revision
                board[key] = signal
        current = {key: signal for key, signal in board.items() if to_ms(signal.expires_at) > state.now}
        expected = recount(log[:end])
        assert current.keys() == expected.keys()
        for key, votes in expected.items():
            tally = Counter(label for label, _ in votes)
            leaders = [label for label in LABELS if tally[label] == max(tally.values())]
            assert [getattr(current[key].counts, label) for label in LABELS] == [tally[label] for label in LABELS]
            assert current[key].majority == (leaders[0] if len(leaders) == 1 else None)
            assert abs(current[key].mean_score - sum(score for _, score in votes) / len(votes)) < 0.001
        assert (stage.deadline(state) or state.now + 1) > state.now


EAGER = [
    {"kind": "flip", "min_stories": 1, "cooldown": "1m"},
    {"kind": "burst", "min_stories": 2, "scope": "sector"},
    {"kind": "headline"},
]
PARTS = ["Laba", "Naik", "Turun", "Dividen", "12,5%", "0", "Rp 1.000.000,5 T", "tak", "Saham", "²", "٣", " - Media"]
TITLES = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=6).map(lambda parts: " ".join(["x", *parts]))


@given(logs(TITLES), st.data())
def test_batches_and_restarts_change_nothing(log, data):
    whole = MarketState()
    expected = stage_of(rules=EAGER).step([Batch(log, whole)])
    cuts = sorted(data.draw(st.sets(st.integers(0, len(log)))) | {0, len(log)})
    state, results = MarketState(), []
    for start, end in pairwise(cuts):
        state = reloaded(state)
        results += stage_of(rules=EAGER).step([Batch(log[start:end], state)])
    assert results == expected
    assert msgspec.msgpack.encode(state) == msgspec.msgpack.encode(whole)
    assert [decode(event.topic, encode(event)) for event in results] == results


def test_the_calendars_ends_raise_nothing():
    desk = Desk()
    last = 7_258_118_399_000
    for number, (received, published) in enumerate([(0, 0), (last, last), (0, last), (last, 0), (last, None)]):
        assert desk.send(scored(f"id{number}", f"Laba Naik {number}%", {"BBRI": 0.5}, received, published)) == []
    assert desk.counts("BBRI", "1h") == (2, 0, 0)


def test_the_hash_seed_changes_nothing():
    script = """
import sys, msgspec
from tests.support.desk import Desk
desk = Desk()
for title in ["Laba Naik 5% Berkat Kredit", "Kredit Bikin Laba Tumbuh", "Saham Anjlok", "Bos Mundur", "Rugi Besar"]:
    sys.stdout.buffer.write(msgspec.json.encode(desk.news(title, BBRI=0.95, GOTO=-0.95, ANTM=0.95)))
sys.stdout.buffer.write(msgspec.msgpack.encode([desk.state, list(desk.signals.values())]))
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=Path(__file__).parents[3], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
