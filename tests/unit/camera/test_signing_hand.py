import pytest

from tests.support.two_hands import follow, hand_at

RAISED, HANGING, RESTING = hand_at(200, 150), hand_at(400, 400, -40), hand_at(400, 400)


@pytest.mark.parametrize(("idle", "most_frames"), [(HANGING, 4), (RESTING, 12)])
def test_a_hand_that_is_raised_takes_over_whenever_it_comes(idle, most_frames):
    for start in range(1, 30):
        chosen, _ = follow([{"idle": idle}] * start + [{"idle": idle, "signs": RAISED}] * 40)
        assert set(chosen[start + most_frames :]) == {"signs"}


def test_it_comes_back_at_once_to_a_hand_that_was_lost_in_a_blur():
    both = {"idle": RESTING, "signs": RAISED}
    chosen, _ = follow([both] * 20 + [{"idle": RESTING}] + [both] * 20)
    assert chosen[19:24] == ["signs", None, "idle", "idle", "signs"]
    assert set(chosen[24:]) == {"signs"}


def test_with_the_signing_hand_lowered_the_hanging_one_is_no_hand_until_the_visitor_leaves():
    word, pause = [{"idle": HANGING, "signs": RAISED}] * 30, [{"idle": HANGING}] * 30
    letter_q = [{"idle": HANGING, "signs": hand_at(200, 150, -40)}] * 30
    chosen, _ = follow(word + pause + letter_q + [{}] * 30 + pause)
    assert (set(chosen[30:60]), set(chosen[65:90]), set(chosen[120:])) == ({None}, {"signs"}, {"idle"})


def test_a_signing_hand_is_taken_up_again_after_the_other_has_gone_to_the_head():
    chosen, _ = follow([{"signs": RAISED, "other": hand_at(400, 30)}] * 20 + [{"signs": RAISED}] * 20)
    assert (chosen[19], set(chosen[21:])) == ("other", {"signs"})


def test_the_signer_may_change_hands():
    first, then = {"left": RAISED, "right": HANGING}, {"left": hand_at(200, 400, -40), "right": hand_at(400, 150)}
    chosen, _ = follow([first] * 30 + [then] * 30)
    assert (set(chosen[:30]), set(chosen[45:])) == ({"left"}, {"right"})


@pytest.mark.parametrize("other", [HANGING, hand_at(400, 120), hand_at(400, 30, palm=15)])
def test_it_is_not_drawn_off_by_a_lower_hand_one_about_as_high_or_one_far_behind(other):
    assert set(follow([{"signs": RAISED, "other": other}] * 60)[0]) == {"signs"}


def test_a_hand_that_is_seen_in_one_frame_is_passed_over():
    for at in range(30):
        scene = [{"signs": RESTING} | ({"ghost": RAISED} if frame == at else {}) for frame in range(40)]
        assert set(follow(scene)[0]) == {"signs"}


@pytest.mark.parametrize(("hands", "looks"), [({}, 120), ({"a": RAISED}, 130), ({"a": RAISED, "b": HANGING}, 130)])
def test_most_frames_take_one_look(hands, looks):
    assert len(follow([hands] * 120)[1]) == looks
