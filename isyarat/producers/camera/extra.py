"""What to tell a user whose machine lacks the camera libraries."""

from collections.abc import Iterator
from contextlib import contextmanager

from isyarat.errors import IsyaratError, needs_extra


@contextmanager
def needs_camera_extra() -> Iterator[None]:
    """OpenCV's wheel also needs two system libraries, which servers often lack."""
    try:
        with needs_extra("camera"):
            yield
    except ImportError as error:
        raise IsyaratError(f"{error}; on Debian or Ubuntu, run: apt install libgl1 libglib2.0-0") from error
