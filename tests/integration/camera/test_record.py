from itertools import count

import numpy as np
import pytest

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.models.sign import SignModel
from isyarat.producers.camera.recording import Recording
from isyarat.producers.camera.recording_session import RecordingSession
from isyarat.readers.landmarks import read_landmarks
from isyarat.settings import Settings


@pytest.fixture
def show():
    """Show a session a hand whose coordinates are all `mark`, or no hand."""
    clock = count(0, 50)

    def frames(session, mark, seconds):
        for _ in range(round(seconds * 20)):
            session.see(HandFrame(next(clock), mark and np.full((21, 3), mark, np.float32), 640, 480))

    return frames


def saved(path):
    return [(row.signer, row.label, row.frame.points[0, 0]) for row in read_landmarks(path)]


def test_only_a_hand_that_had_time_to_form_the_letter_is_saved(show, tmp_path):
    session = RecordingSession("AB", 1, Recording(tmp_path / "a.csv", "desk", None))
    show(session, None, 10)
    show(session, 9, 1.5)
    show(session, 1, 2)
    show(session, None, 2)
    show(session, 9, 1.5)
    session.pause()
    show(session, 9, 10)
    session.pause()
    show(session, 2, 10)
    assert session.label is None
    assert saved(tmp_path / "a.csv") == [("signer-1", "A", 1)] * 10 + [("signer-1", "B", 2)] * 10


def test_going_back_replaces_this_signers_letter_and_no_earlier_row(show, tmp_path):
    file = tmp_path / "a.csv"
    show(RecordingSession("A", 0.1, Recording(file, "desk", None)), 1, 3)
    file.write_text(file.read_text().rstrip())
    session = RecordingSession("ABC", 0.1, Recording(file, "desk", None))
    show(session, 9, 3)
    session.back()
    session.back()
    show(session, 2, 3)
    session.skip()
    session.back()
    show(session, 3, 3)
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
