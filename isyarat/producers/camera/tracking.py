"""Finding the hand that signs in pictures with MediaPipe. It runs in a worker process."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p
from functools import partial
from pathlib import Path
from typing import Any, cast

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from mediapipe.tasks.python.vision.hand_landmarker import HandLandmarkerResultC

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.producers.camera.jobs import Picture
from isyarat.producers.camera.signing_hand import Box, Points, SigningHand, outranks

_PHOTO_SIDE = 1_280
# The palm detector learnt from hands with room around them, and misses most that fill the photo. So a photo gets a
# second and a third look inside a border, of these shares of its longer side.
_BORDERS = (0.0, 0.6, 0.25)
_GREY = (128, 128, 128)


def open_landmarker(model: Path, *, video: bool) -> Any:
    """In video mode it follows one hand from frame to frame, at half the cost of searching. In a photo it finds two."""
    mode, hands = (vision.RunningMode.VIDEO, 1) if video else (vision.RunningMode.IMAGE, 2)
    options = vision.HandLandmarkerOptions(BaseOptions(model_asset_path=str(model)), running_mode=mode, num_hands=hands)
    try:
        return vision.HandLandmarker.create_from_options(options)
    except (RuntimeError, ValueError, OSError) as error:
        raise IsyaratError(f"MediaPipe cannot load {model} as a hand landmarker: {error}") from error


@contextmanager
def tracking(model: Path) -> Iterator[Callable[[Picture, int], HandFrame]]:
    """Gives a function that takes one video's pictures in order, each with its time."""
    signing = SigningHand()

    def look(picture: Picture, t_ms: int, tracker: int, hidden: Box | None) -> Points | None:
        if hidden:
            left, top, right, bottom = map(round, hidden)
            picture = cast(Picture, cv2.rectangle(picture.copy(), (left, top), (right, bottom), _GREY, cv2.FILLED))
        return _detect(second if tracker else first, picture, t_ms)

    def track(picture: Picture, t_ms: int) -> HandFrame:
        size = picture.shape[1], picture.shape[0]
        return HandFrame(t_ms, signing.find(partial(look, picture, t_ms), size), *size)

    with open_landmarker(model, video=True) as first, open_landmarker(model, video=True) as second:
        yield track


def _detect(landmarker: Any, picture: Picture, t_ms: int) -> Points | None:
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
    return points


def find_in_photo(landmarker: Any, photo: Picture) -> HandFrame:
    height, width = photo.shape[:2]
    photo = shrink(photo, _PHOTO_SIDE)
    for border in (round(share * max(photo.shape)) for share in _BORDERS):
        view = cast(Picture, cv2.copyMakeBorder(photo, border, border, border, border, cv2.BORDER_CONSTANT))
        if hands := landmarker.detect(_image(view)).hand_landmarks:
            first, last = _points(hands[0]), _points(hands[-1])
            hand = last if outranks(last, first, (view.shape[1], view.shape[0])) else first
            size = np.array([view.shape[1], view.shape[0], view.shape[1]], np.float32)
            points = (hand * size - np.array([border, border, 0], np.float32)) / (size - 2 * border)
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


def _points(hand: Iterable[Any]) -> Points:
    return np.array([(point.x, point.y, point.z) for point in hand], np.float32)
