"""Finding one hand in pictures with MediaPipe. It runs in a worker process."""

from collections.abc import Iterable
from ctypes import byref, c_char_p
from pathlib import Path
from typing import Any, cast

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from mediapipe.tasks.python.vision.hand_landmarker import HandLandmarkerResultC
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.producers.camera.jobs import Picture

_PHOTO_SIDE = 1_280
# The palm detector learnt from hands with room around them, and misses most that fill the photo. So a photo gets a
# second and a third look inside a border, of these shares of its longer side.
_BORDERS = (0.0, 0.6, 0.25)


def open_landmarker(model: Path, *, video: bool) -> Any:
    """In video mode it follows the hand from frame to frame, at half the cost of searching for it."""
    mode = vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE
    options = vision.HandLandmarkerOptions(BaseOptions(model_asset_path=str(model)), running_mode=mode, num_hands=1)
    try:
        return vision.HandLandmarker.create_from_options(options)
    except (RuntimeError, ValueError, OSError) as error:
        raise IsyaratError(f"MediaPipe cannot load {model} as a hand landmarker: {error}") from error


def track(landmarker: Any, picture: Picture, t_ms: int) -> HandFrame:
    """The hand that `detect_for_video` would give.

    That method hops threads twice and builds results that we discard, for 5% of a frame's cost, so we call the C
    function beneath it. MediaPipe's version is pinned, and a test holds the two to the same answer.
    """
    library, image, result, error = landmarker._lib._lib, _image(picture), HandLandmarkerResultC(), c_char_p()
    if library.MpHandLandmarkerDetectForVideo(
        landmarker._handle, image._image_ptr, None, t_ms, byref(result), byref(error)
    ):
        raise IsyaratError(f"could not be tracked ({(error.value or b'').decode(errors='replace')})")
    points = _points(result.hand_landmarks[0].landmarks[:21]) if result.hand_landmarks_count else None
    library.MpHandLandmarkerCloseResult(byref(result))
    return HandFrame(t_ms, points, picture.shape[1], picture.shape[0])


def find_in_photo(landmarker: Any, photo: Picture) -> HandFrame:
    height, width = photo.shape[:2]
    photo = shrink(photo, _PHOTO_SIDE)
    for border in (round(share * max(photo.shape)) for share in _BORDERS):
        view = cast(Picture, cv2.copyMakeBorder(photo, border, border, border, border, cv2.BORDER_CONSTANT))
        if hands := landmarker.detect(_image(view)).hand_landmarks:
            size = np.array([view.shape[1], view.shape[0], view.shape[1]], np.float32)
            points = (_points(hands[0]) * size - np.array([border, border, 0], np.float32)) / (size - 2 * border)
            return HandFrame(0, points, width, height)
    return HandFrame(0, None, width, height)


def shrink(picture: Picture, side: int) -> Picture:
    scale = side / max(picture.shape)
    if scale >= 1:
        return picture
    size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
    return cast(Picture, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def _image(picture: Picture) -> Any:
    return mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))


def _points(hand: Iterable[Any]) -> NDArray[np.float32]:
    return np.array([(point.x, point.y, point.z) for point in hand], np.float32)
