"""The machine's own Chromium, for tests, the benchmark and the screenshots."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
# With no GPU, MediaPipe's WebGL runs in software.
FLAGS = (
    "--disable-quic",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
    "--disable-accelerated-2d-canvas",
)


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def launcher():
    """Yields a function that starts a browser with more flags."""
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=find_chromium(), args=[*FLAGS, *flags])
