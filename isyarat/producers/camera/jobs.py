"""What a producer and its worker process say to each other."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isyarat.hands import HandFrame
from isyarat.settings.camera import CameraSource

# Rows of pixels in OpenCV's order: blue, green, red.
Picture = NDArray[np.uint8]


class Job(NamedTuple):
    """Track a camera or a video, or find the hand in the photo at a path."""

    source: CameraSource | Path
    max_fps: float
    pictures: bool


class Sighting(NamedTuple):
    """A frame, how many were passed over to reach it, and its picture if the job asked for pictures."""

    frame: HandFrame
    dropped: int = 0
    picture: Picture | None = None


class Done(NamedTuple):
    """The last word on a job, and the first word of a worker that has started. `problem` never quotes a URL."""

    problem: str | None = None
    warning: str | None = None
