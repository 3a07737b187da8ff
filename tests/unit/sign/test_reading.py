from itertools import groupby
from statistics import median

import numpy as np
import pytest

from isyarat.events import Letter, Word
from isyarat.models.sign.features import LETTERS
from isyarat.models.sign.synthesis import Pace, sample_signing, sign_word
from isyarat.models.training.sign.corpus import BUNDLED_CORPUS, read_corpus
from isyarat.models.training.sign.evaluate import by_clip, clip_figures
from isyarat.processors.sign.clips import read_clips
from isyarat.readers.landmarks import read_landmarks
from tests.support.signing import POSES, at, letters, pack, perform, read, run, stage, words

RATES = pytest.mark.parametrize("fps", [10, 15, 30])
HANDS = pytest.mark.parametrize("mirror", [False, True])
STILL = [letter for letter in LETTERS if letter not in "JZ"]


def hold(letter, ms=600, **place):
    return [(at(letter, **place), 200), (at(letter, **place), ms)]


@RATES
def test_words_are_read_at_every_frame_rate(fps):
    text = "HALO APA KABAR MAAF TANGGAL JALAN HIJAU JIKA IZIN WULAN RIZKY"
    assert words(run(pack(sample_signing(text, seed=fps, fps=fps)))) == text.split()


@pytest.mark.parametrize(
    ("fps", "hold_ms", "move_ms"), [(30, 80, 90), (60, 140, 110), (15, 140, 110), (5, 700, 300), (3, 700, 300)]
)
def test_words_are_read_at_every_pace(fps, hold_ms, move_ms):
    text, rng = ["SELAMAT", "BERAPA", "TOLONG", "KASIH", "DAFTAR", "WAKTU"], np.random.default_rng(0)
    signed = [sign_word(word, POSES.get, rng, fps=fps, pace=Pace(hold_ms, move_ms)) for word in text]
    assert [letters(events) for events in read_clips(stage(), signed)] == text


def test_a_letter_held_for_a_minute_is_one_letter_and_the_next_is_still_read():
    assert read((at("L"), 60_000), *hold("A"), *hold("B"), fps=15) == "LAB"


@pytest.mark.parametrize("vote", ["sequence", "windows"])
@HANDS
@pytest.mark.parametrize("turn", [-80, 100], ids=["up", "down"])
def test_a_thumbs_up_or_down_writes_nothing(vote, mirror, turn):
    fist = at("A")
    fist[1:5] = POSES["Y"][1:5] - POSES["Y"][1] + fist[1]
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    thumb = (fist - fist[0]) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + fist[0]
    assert run(pack(perform((thumb, 2_500), mirror=mirror)), vote=vote) == []


def test_windows_write_only_what_is_held_or_drawn():
    quick = [(at("B"), 700), (at("L"), 100), (at("L"), 100), (at("A"), 100), (at("A"), 700)]
    assert [letters(run(pack(perform(*quick)), vote=vote)) for vote in ("sequence", "windows")] == ["BLA", "BA"]
    text = "MAAF JALAN IZIN DADU"
    assert letters(run(pack(sample_signing(text, seed=0)), vote="windows")) == text.replace(" ", "")


@RATES
def test_a_letter_held_for_three_seconds_is_one_letter_and_comes_in_half_a_second(fps):
    events = [run(pack(perform((at(letter), 3000), fps=fps))) for letter in STILL]
    assert [letters(some) for some in events] == STILL
    assert median(some[0].t_ms for some in events) <= 500
    assert max(some[0].t_ms for some in events) <= 1300


@RATES
def test_a_shape_passed_on_the_way_gives_no_letter(fps):
    assert read(*hold("A"), (at("E"), 150), *hold("B"), fps=fps) == "AB"
    assert read(*hold("B"), (at("S"), 700), (at("S"), 600), fps=fps) == "BS"


@RATES
@pytest.mark.parametrize(
    "between",
    [
        [(at("A", down=0.45), 150), (at("A"), 150)],
        [(at("A", right=0.7), 200)],
        [(None, 600), (at("A"), 1)],
    ],
    ids=["bounce", "slide", "away"],
)
def test_a_double_letter_is_signed_twice(fps, between):
    assert read((at("A"), 600), *between, (between[-1][0], 600), fps=fps) == "AA"


@RATES
@pytest.mark.parametrize(
    "middle",
    [
        [(at("A", right=0.8), 2500)],
        [(at("A", turn=25), 2500)],
        [(None, 250)],
        [(at("B"), 1), (at("B"), 90), (at("A"), 1)],
        [(at("A", right=4), 1), (at("A", right=4), 90), (at("A"), 1)],
    ],
    ids=["drift", "tilt", "dropout", "wrong fingers", "other hand"],
)
def test_a_disturbed_hold_is_still_one_letter(fps, middle):
    last = middle[-1][0]
    assert read((at("A"), 1000), *middle, (at("A") if last is None else last, 1000), fps=fps) == "A"


def test_a_trembling_hand_is_read_once():
    assert read((at("B"), 3000), noise=0.018) == "B"


def test_like_letters_follow_each_other():
    assert read(*hold("U"), *hold("R"), *hold("U"), *hold("S"), *hold("N"), *hold("M")) == "URUSNM"


def test_a_double_signed_as_one_hold_comes_from_the_dictionary():
    *_, word = run(pack(perform(*hold("M"), *hold("A", 1400), *hold("F"))))
    assert (word.raw, word.word) == ("MAF", "MAAF")
    assert "MAF" in word.alternatives


@pytest.mark.parametrize(("gap", "expected"), [(800, ["AB"]), (1100, ["A", "B"])])
def test_one_second_with_no_hand_closes_the_word(gap, expected):
    events = run(pack(perform((at("A"), 600), (None, gap), (at("B"), 600))))
    assert [event.raw for event in events if isinstance(event, Word)] == expected


def test_a_hand_that_hangs_in_view_gives_no_letter_and_closes_the_word():
    events = run(pack(perform(*hold("A"), *hold("B", 4000, turn=180)), end=False))
    assert (letters(events), words(events)) == ("A", ["A"])


J_PATHS = {
    "hook": [(at("I", down=1), 300), (at("I", 0.4, 1.3), 130), (at("I", 0.8, 1), 130)],
    "small hook": [(at("I", down=0.6), 250), (at("I", 0.3, 0.8), 120), (at("I", 0.6, 0.6), 120)],
    "swing": [(at("I", turn=turn), 120) for turn in (-20, -40, -60, -80)],
}


@RATES
@HANDS
@pytest.mark.parametrize("path", J_PATHS.values(), ids=J_PATHS)
def test_j_is_read_from_its_movement(fps, mirror, path):
    assert read((at("I"), 500), *path, (path[-1][0], 700), fps=fps, mirror=mirror) == "J"


@RATES
@HANDS
@pytest.mark.parametrize(("size", "ms", "pause"), [(0.8, 200, 1), (2, 300, 1), (1.2, 600, 1), (1.2, 300, 250)])
def test_z_is_read_from_its_movement(fps, mirror, size, ms, pause):
    corners = [at("D", size), at("D", 0, size), at("D", size, size)]
    strokes = [step for corner in corners for step in ((corner, ms), (corner, pause))]
    assert read((at("D"), 400), *strokes, (corners[-1], 700), fps=fps, mirror=mirror) == "Z"


@RATES
@pytest.mark.parametrize("letter", "ID")
@pytest.mark.parametrize(
    "path",
    [[(0, 3)], [(1, 2.5)], [(1.5, 0)], [(0, 0.8), (0, 0)], [(1, 0), (0, 0), (1, 0), (0, 0)]],
    ids=["lowered", "lowered aside", "moved", "bounced", "wagged"],
)
def test_other_movements_make_no_j_or_z(fps, letter, path):
    moves = ((at(letter, *place), 250) for place in path)
    assert read(*hold("A"), *hold(letter), *moves, fps=fps) in ("A" + letter, "A" + 2 * letter)


def test_no_letter_after_i_or_d_makes_a_j_or_z():
    for first in "ID":
        pairs = [first + second for second in STILL if second != first]
        assert [read(*hold(pair[0]), *hold(pair[1], right=0.3, down=0.4), fps=15) for pair in pairs] == pairs


def test_the_papers_vote_takes_two_seconds_a_letter():
    slow = run(pack(perform(*(step for letter in "HALO" for step in hold(letter, 1800)))), vote="fixed")
    assert words(slow) == ["HALO"]
    assert 1900 <= slow[0].t_ms <= 2100
    assert letters(run(pack(perform(*hold("H"), *hold("A"))), vote="fixed")) == ""


def test_longer_windows_wait_longer():
    (letter, _) = run(pack(perform((at("A"), 2000))), windows_seconds=[2.0, 0.5])
    assert isinstance(letter, Letter)
    assert 900 <= letter.t_ms <= 1200


def test_correction_can_be_turned_off():
    *_, word = run(pack(sample_signing("KAEBAR", seed=0)), correct_words=False)
    assert (word.word, word.alternatives[0]) == ("KAEBAR", "KABAR")


def test_sample_signing_repeats_with_its_seed_and_starts_when_asked():
    first, second = (list(sample_signing("ya", seed=3, start_ms=500)) for _ in range(2))
    assert first[0].t_ms == 500
    assert np.array_equal(first[5].points, second[5].points)
    assert POSES["A"].shape == first[5].points.shape == (21, 3)


def test_real_signers_who_were_never_trained_on_are_read(shared):
    clips = [clip for clip in read_corpus(BUNDLED_CORPUS, shared / "sign").clips if clip.split == "test"]

    def score(sources, speed=1, fps=None):
        played = [clip.played(speed, fps) for clip in clips if clip.source in sources]
        return clip_figures(by_clip(played, read_clips(stage(), [clip.frames() for clip in played])))

    assert score({"sakura"}, 9, 30)["letters_right"] > 0.75
    assert score({"sakura"}, 3, 3)["letters_right"] > 0.7
    assert score({"fswild"})["letters_right"] > 0.5
    assert score({"intel_asl", "smarthome_giovane", "tresna"})["wrote_any"] < 0.25


def test_the_real_clips_give_their_letter_and_no_other(shared):
    rows = read_landmarks(shared / "sign" / "sequences" / "herihermwn.csv")
    clips = groupby(rows, lambda row: row.label)
    right = {label for label, clip in clips if letters(run(pack(row.frame for row in clip))) == label}
    assert len(right) >= 24
    assert {"D", "I", "J", "Z"} <= right
