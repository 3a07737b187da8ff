import numpy as np
import pytest

from isyarat.models.sign import average_poses
from isyarat.readers.landmarks import COORDINATES
from tests.support.opencv import opencv


@pytest.fixture(scope="session")
def cv2():
    return opencv()


@pytest.fixture
def write_video(tmp_path, cv2):
    def write(name, pictures, fps=25):
        writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter_fourcc(*"mp4v"), fps, pictures[0].shape[1::-1])
        for picture in pictures:
            writer.write(picture)
        writer.release()
        return tmp_path / name

    return write


@pytest.fixture
def empty_room(write_video):
    """60 frames with no hand."""
    return write_video("room.mp4", [np.full((120, 160, 3), 90, np.uint8)] * 60)


@pytest.fixture
def photo_of(shared, cv2):
    return lambda letter: shared / "sign" / "photos" / "lemlitbang_raw" / letter / "1.jpg"


@pytest.fixture
def write_spelling(tmp_path):
    """A landmark file of average poses, in which each word is a take whose clock starts at 0."""

    def write(*words):
        poses, lines = average_poses(), [",".join(["t_ms", "width", "height", *COORDINATES])]
        for word in words:
            hands = [poses[letter] for letter in word for _ in range(20)]
            lines += [",".join(map(str, [40 * n, 480, 480, *hand.flat])) for n, hand in enumerate(hands)]
        (tmp_path / "hands.csv").write_text("\n".join(lines))
        return tmp_path / "hands.csv"

    return write
