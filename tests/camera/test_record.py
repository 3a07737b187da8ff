from itertools import count

import numpy as np
import pytest

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.infra.files.landmarks import read_landmarks
from isyarat.infra.settings import Settings
from isyarat.models.sign import SignModel
from isyarat.producers.camera.lesson import Lesson
from isyarat.producers.camera.recording import Recording


@pytest.fixture
def show():
    """Show a lesson a hand whose coordinates are all `mark`, or no hand."""
    clock = count(0, 50)

    def frames(lesson, mark, seconds):
        for _ in range(round(seconds * 20)):
            lesson.see(HandFrame(next(clock), mark and np.full((21, 3), mark, np.float32), 640, 480))

    return frames


def saved(path):
    return [(row.signer, row.label, row.frame.points[0, 0]) for row in read_landmarks(path)]


def test_only_a_hand_that_had_time_to_form_the_letter_is_saved(show, tmp_path):
    lesson = Lesson("AB", 1, Recording(tmp_path / "a.csv", "desk", None))
    show(lesson, None, 10)
    show(lesson, 9, 1.5)
    show(lesson, 1, 2)
    show(lesson, None, 2)
    show(lesson, 9, 1.5)
    lesson.pause()
    show(lesson, 9, 10)
    lesson.pause()
    show(lesson, 2, 10)
    assert lesson.label is None
    assert saved(tmp_path / "a.csv") == [("signer-1", "A", 1)] * 10 + [("signer-1", "B", 2)] * 10


def test_going_back_replaces_this_signers_letter_and_no_earlier_row(show, tmp_path):
    file = tmp_path / "a.csv"
    show(Lesson("A", 0.1, Recording(file, "desk", None)), 1, 3)
    file.write_text(file.read_text().rstrip())
    lesson = Lesson("ABC", 0.1, Recording(file, "desk", None))
    show(lesson, 9, 3)
    lesson.back()
    lesson.back()
    show(lesson, 2, 3)
    lesson.skip()
    lesson.back()
    show(lesson, 3, 3)
    assert saved(file) == [("signer-1", "A", 1), ("signer-2", "A", 2), ("signer-2", "B", 3)]


def test_another_file_is_left_alone(tmp_path):
    (tmp_path / "a.csv").write_text("name,phone\n")
    with pytest.raises(IsyaratError, match="not those of a recording"):
        Recording(tmp_path / "a.csv", "desk", None)


def test_recording_from_a_video(cli, photo_of, write_video, tmp_path, cv2):
    video = write_video("signer.mp4", [cv2.imread(str(photo_of(letter))) for letter in "LY" for _ in range(27)], fps=10)
    done = cli("record", "venue.csv", "--camera", video, "--letters", "l,y,none", "--seconds", 0.5, "--no-window")
    assert "Saved 10 hands of signer-1, for 2 of 3 signs" in done.stderr
    rows = list(read_landmarks(tmp_path / "venue.csv"))
    read = [letter for letter, _ in SignModel.from_settings(Settings()).read([row.frame for row in rows])]
    assert read == [row.label for row in rows] == list("LLLLLYYYYY")
