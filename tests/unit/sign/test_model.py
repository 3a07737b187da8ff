import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.models.sign import SignModel
from isyarat.models.sign.features import LETTERS, describe
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.motion import movement
from tests.support.signing import POSES, at, model, sequence

STILL = [letter for letter in LETTERS if letter not in "JZ"]
HANDS = (np.array(list(POSES.values()) * 25) + np.random.default_rng(0).normal(0, 0.02, (650, 21, 3))).astype("f4")


def seen(poses, width=1, height=1):
    return [letter for letter, _ in model().read([HandFrame(0, np.float32(pose), width, height) for pose in poses])]


@given(st.lists(st.integers(0, len(HANDS) - 1), min_size=1, max_size=300))
def test_a_frames_probabilities_do_not_depend_on_its_batch(rows):
    assert np.array_equal(model().probabilities(HANDS[rows]), model().probabilities(HANDS)[rows])


def stepped(rows):
    hands, before = HANDS[rows], HANDS[np.subtract(rows, 1)]
    memory = np.resize(hands[:, :, 0].T, (sequence().memory_size, len(rows))).T.astype("f2")
    described = describe(hands)
    return sequence().step(described, model().classify(described), movement(before, hands, np.array(rows))[0], memory)


@given(st.lists(st.integers(0, len(HANDS) - 1), min_size=1, max_size=70))
def test_a_step_of_the_sequence_model_does_not_depend_on_its_batch(rows):
    for own, among_all in zip(stepped(rows), stepped(list(range(len(HANDS)))), strict=True):
        assert np.array_equal(own, among_all[rows])


def test_movement_is_the_same_in_a_mirror_and_from_afar():
    moved, ms = HANDS * np.float32([-40, 40, 40]) + np.float32([300, 20, 0]), np.full(len(HANDS) - 1, 33)
    assert np.allclose(movement(moved[:-1], moved[1:], ms)[0], movement(HANDS[:-1], HANDS[1:], ms)[0], atol=2e-3)


def test_mirror_distance_and_place_change_nothing():
    moved = HANDS * np.float32([-40, 40, 40]) + np.float32([300, 20, 0])
    assert np.allclose(model().probabilities(moved), model().probabilities(HANDS), atol=2e-3)


@pytest.mark.parametrize(("width", "height"), [(1920, 1080), (720, 1280)])
def test_the_pictures_shape_is_undone(width, height):
    assert seen([POSES[letter] * [500 / width, 500 / height, 1] for letter in LETTERS], width, height) == list(LETTERS)


@pytest.mark.parametrize("turn", [-25, 25])
def test_a_tilted_camera_reads_the_same(turn):
    assert seen([at(letter, turn=turn) for letter in STILL]) == STILL


def test_no_hand_and_no_letter_give_none():
    horns = POSES["I"].copy()
    horns[5:9] = POSES["V"][5:9] - POSES["V"][5] + horns[5]
    assert seen([horns, at("B", turn=180), np.zeros((21, 3))]) == [None] * 3
    assert model().read([HandFrame(0, None, 1, 1)]) == [(None, 0)]
    assert model().read([]) == []


def test_a_folder_that_is_no_model_or_a_later_one_is_refused(tmp_path):
    with pytest.raises(IsyaratError, match="not a sign model"):
        SignModel(tmp_path)
    shutil.copytree(BUNDLED, tmp_path / "later")
    (tmp_path / "later" / "model.json").write_text(json.dumps({"format": 2, "name": "later"}))
    with pytest.raises(IsyaratError, match="later release"):
        SignModel(tmp_path / "later")


def test_reading_imports_nothing_of_training():
    code = (
        "import sys; from isyarat.processors.sign import build; from isyarat.settings import Settings;"
        "build(Settings()); print({'torch', 'sklearn', 'scipy', 'cv2', 'mediapipe'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
