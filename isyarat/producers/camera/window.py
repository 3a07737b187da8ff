"""The OpenCV window of `spell --show` and `record`: the picture, the hand's skeleton and a panel of text."""

import os
import sys
import time
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.errors import IsyaratError
from isyarat.producers.camera.extra import needs_camera_extra
from isyarat.producers.camera.jobs import Picture, Sighting

with needs_camera_extra():
    import cv2

_TITLE = "Isyarat"
_WIDTH, _HEIGHT, _PANEL = 800, 600, 130
_CHAINS = ((0, 1, 2, 3, 4), (0, 5, 9, 13, 17, 0), (5, 6, 7, 8), (9, 10, 11, 12), (13, 14, 15, 16), (17, 18, 19, 20))
_DARK, _SLATE, _GREY, _WHITE, _GREEN = (28, 24, 22), (58, 50, 46), (175, 168, 165), (255, 255, 255), (130, 220, 70)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_ESCAPE = "\x1b"


class Caption(NamedTuple):
    """`progress`, from 0 to 1, fills a bar. `guide` is a pose for the signer to copy."""

    letter: str
    text: str
    hint: str
    progress: float = 0.0
    guide: NDArray[np.float32] | None = None


class Window:
    """For the main thread alone, as macOS demands."""

    def __init__(self) -> None:
        # Qt would abort the process.
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise IsyaratError("there is no screen to open a window on: DISPLAY is not set")
        # The Qt in OpenCV's wheel warns of missing fonts, which it needs only for a toolbar that we hide.
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
        cv2.namedWindow(_TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
        cv2.resizeWindow(_TITLE, _WIDTH, _HEIGHT + _PANEL)
        self._shown = (0.0, 0)

    def close(self) -> None:
        cv2.destroyAllWindows()

    def show(self, sighting: Sighting, caption: Caption, *, live: bool) -> str:
        """The key that was pressed, if any; `q` also for Escape and a closed window.

        A live camera is shown as a mirror, and a recording at its own pace.
        """
        cv2.imshow(_TITLE, draw(sighting, caption, mirror=live))
        due, t_ms = self._shown
        now = time.monotonic()
        due = now if live else max(now, due + min(1000, sighting.frame.t_ms - t_ms) / 1000)
        self._shown = (due, sighting.frame.t_ms)
        return self.wait(due - now)

    def wait(self, seconds: float) -> str:
        code = cv2.waitKey(max(1, round(1000 * seconds)))
        key = chr(code & 0xFF).lower() if code >= 0 else ""
        try:
            closed = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) == 0
        except cv2.error:
            closed = True
        return "q" if closed or key == _ESCAPE else key


def draw(sighting: Sighting, caption: Caption, *, mirror: bool = False) -> Picture:
    canvas = np.empty((_HEIGHT + _PANEL, _WIDTH, 3), np.uint8)
    _box(canvas, 0, 0, _WIDTH, _HEIGHT + _PANEL, _DARK)
    _scene(canvas[:_HEIGHT], sighting, mirror)
    if caption.guide is not None:
        _box(canvas, _WIDTH - 212, 12, 200, 220, _SLATE)
        _skeleton(canvas, _fit(caption.guide[:, :2] * (-1 if mirror else 1, 1), (_WIDTH - 112, 122), 170), _GREY)
    _box(canvas, 0, _HEIGHT, _PANEL, _PANEL, _SLATE)
    _box(canvas, 0, _HEIGHT, round(_WIDTH * min(1, caption.progress)), 7, _GREEN)
    _text(canvas, caption.letter, (_PANEL - _length(caption.letter, 76)) // 2, _HEIGHT + 100, 76, _GREEN)
    text, left = caption.text[-60:], _PANEL + 20
    while _length(text, 34) > _WIDTH - left - 20:
        text = text[1:]
    _text(canvas, text, left, _HEIGHT + 68, 34, _WHITE)
    _text(canvas, caption.hint, left, _HEIGHT + 110, 15, _GREY)
    return canvas


def _scene(canvas: Picture, sighting: Sighting, mirror: bool) -> None:
    frame, _, picture = sighting
    scale = min(_WIDTH / frame.width, _HEIGHT / frame.height)
    width, height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    left, top = (_WIDTH - width) // 2, (_HEIGHT - height) // 2
    if picture is not None:
        scaled = cv2.resize(picture, (width, height))
        canvas[top : top + height, left : left + width] = cv2.flip(scaled, 1) if mirror else scaled
    if frame.points is not None:
        points = frame.points[:, :2].astype(float)
        if mirror:
            points[:, 0] = 1 - points[:, 0]
        # Some landmark files are in pixels, of a picture whose size they do not give.
        in_pixels = np.abs(points).max() > 3
        placed = _fit(points, (_WIDTH // 2, _HEIGHT // 2), 400) if in_pixels else points * (width, height) + (left, top)
        _skeleton(canvas, placed, _GREEN)


def _fit(points: NDArray[np.floating], centre: tuple[int, int], side: int) -> NDArray[np.floating]:
    low, high = points.min(axis=0), points.max(axis=0)
    fitted: NDArray[np.floating] = (points - (low + high) / 2) * side / max((high - low).max(), 1e-6) + centre
    return fitted


def _skeleton(canvas: Picture, points: NDArray[np.floating], colour: tuple[int, int, int]) -> None:
    pixels = np.rint(points).astype(int).tolist()
    for chain in _CHAINS:
        for start, end in pairwise(chain):
            cv2.line(canvas, pixels[start], pixels[end], colour, 3, cv2.LINE_AA)
    for pixel in pixels:
        cv2.circle(canvas, pixel, 4, _WHITE, cv2.FILLED, cv2.LINE_AA)


def _box(canvas: Picture, left: int, top: int, width: int, height: int, colour: tuple[int, int, int]) -> None:
    if width > 0:
        cv2.rectangle(canvas, (left, top, width, height), colour, cv2.FILLED)


def _style(height: int) -> tuple[float, int]:
    thickness = max(1, height // 14)
    return cv2.getFontScaleFromHeight(_FONT, height, thickness), thickness


def _length(text: str, height: int) -> int:
    return cv2.getTextSize(text, _FONT, *_style(height))[0][0]


def _text(canvas: Picture, text: str, left: int, base: int, height: int, colour: tuple[int, int, int]) -> None:
    scale, thickness = _style(height)
    cv2.putText(canvas, text, (left, base), _FONT, scale, colour, thickness, cv2.LINE_AA)
