import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from isyarat.errors import IsyaratError
from isyarat.models.hand_model import hand_model_path
from isyarat.producers.camera.photos import find_photos, look_at, read_photo_folder
from isyarat.producers.camera.worker import CameraWorker
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSource
from tests.support.two_hands import with_a_hanging_hand


@pytest.fixture(scope="module")
def worker(cv2):
    with CameraWorker(Settings()) as worker:
        yield worker


def pixels(frame):
    return frame.points[:, :2] * (frame.width, frame.height)


def test_a_phone_photo_is_read_upright(worker, photo_of, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(photo_of("L")).resize((2560, 2560)).rotate(90).save(tmp_path / "phone.jpg", exif=exif)
    upright, phone = (look_at(worker, path).frame for path in (photo_of("L"), tmp_path / "phone.jpg"))
    assert np.abs(pixels(phone) / 4 - pixels(upright)).max() < 15


def test_a_camera_on_its_side_is_read_upright(worker, photo_of, write_video, cv2):
    video = write_video("side.mp4", [cv2.rotate(cv2.imread(str(photo_of("L"))), cv2.ROTATE_90_COUNTERCLOCKWISE)])
    (sighting,) = worker.watch(CameraSource(name="side", file=video, rotate=90))
    assert np.abs(pixels(sighting.frame) - pixels(look_at(worker, photo_of("L")).frame)).max() < 15


def test_tracking_equals_mediapipes_own_python_api(worker, shared, cv2):
    import mediapipe

    from isyarat.producers.camera.tracking import open_landmarker

    clip = shared / "sign" / "videos" / "herihermwn" / "L.mp4"
    capture, ours, theirs = cv2.VideoCapture(str(clip)), [], []
    with open_landmarker(hand_model_path(Settings()), video=True) as landmarker:
        for frame, _, _ in worker.watch(CameraSource(name="clip", file=clip)):
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB))
            hands = landmarker.detect_for_video(image, frame.t_ms).hand_landmarks
            theirs.append([[point.x, point.y, point.z] for point in hands[0]] if hands else None)
            ours.append(None if frame.points is None else frame.points.tolist())
    assert ours == theirs
    assert 0 < ours.count(None) < len(ours)


def test_of_two_hands_the_raised_one_is_taken(worker, shared, write_video, tmp_path, cv2):
    pictures = with_a_hanging_hand(cv2, shared / "sign" / "videos" / "herihermwn", "L")
    frames = [one.frame for one in worker.watch(CameraSource(name="two", file=write_video("two.mp4", pictures)))]
    assert pixels(frames[3])[9, 1] > 300
    assert all(pixels(frame)[9, 1] < 200 for frame in frames[30:48])
    for number in (32, 40):
        cv2.imwrite("two.png", pictures[number])
        assert pixels(look_at(worker, tmp_path / "two.png").frame)[9, 1] < 200


@pytest.mark.parametrize("letter", "ABLSY")
def test_a_hand_that_fills_the_photo_is_found_where_it_is(worker, photo_of, tmp_path, cv2, letter):
    whole = pixels(look_at(worker, photo_of(letter)).frame)
    (left, top), (right, bottom) = np.maximum(whole.min(axis=0) - 10, 0).astype(int), whole.max(axis=0).astype(int) + 10
    cv2.imwrite("crop.png", cv2.imread(str(photo_of(letter)))[top:bottom, left:right])
    found = pixels(look_at(worker, tmp_path / "crop.png").frame) + np.array([left, top])
    assert np.abs(found - whole).mean() < 0.08 * max(right - left, bottom - top)


def test_a_damaged_photo_is_named(worker, tmp_path):
    (tmp_path / "bad.jpg").write_text("no photo")
    with pytest.raises(IsyaratError, match=r"bad\.jpg is not a photo"):
        look_at(worker, tmp_path / "bad.jpg")


def test_folders_give_source_split_and_label(photo_of, tmp_path, cv2):
    for folder in ("venue/Training/A", "venue/validasi/B"):
        (tmp_path / "photos" / folder).mkdir(parents=True)
    shutil.copy(photo_of("A"), "photos/venue/Training/A/ü 1.JPG")
    cv2.imwrite("photos/venue/validasi/B/wall.png", np.zeros((50, 50), np.uint8))
    rows = [(*row[1:4], row.frame.points is not None) for row in read_photo_folder(tmp_path / "photos", Settings())]
    assert rows == [("A", "venue", "train", True), ("B", "venue", "validation", False)]


def test_photos_come_in_natural_order_without_hidden_files(tmp_path):
    for name in ("10.jpg", "2.PNG", "._2.jpg", "Thumbs.db"):
        (tmp_path / name).touch()
    assert [path.name for path in find_photos(tmp_path)] == ["2.PNG", "10.jpg"]
