from tests.conftest import unavailable


def opencv():
    """`cv2`, or a skip on a machine without the libGL that it needs."""
    try:
        import cv2
    except ImportError as error:
        unavailable(f"OpenCV cannot be loaded: {error}")
    return cv2
