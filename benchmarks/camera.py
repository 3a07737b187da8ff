"""The camera producer's cost for each frame, beside MediaPipe's own tracking time on the same frames.

    python -m benchmarks.camera VIDEO

The video is encoded as H.264 at each size. The producer is the real role, from that file to a bus on disk, with its
worker process. It runs on the video once and on the video several times over, so that start-up cancels out.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import mediapipe

from benchmarks.timing import cpu_seconds
from isyarat.infra.bus.sqlite import FileBus
from isyarat.models.hand_model import hand_model_path
from isyarat.producers.camera import run
from isyarat.producers.camera.tracking import open_landmarker
from isyarat.settings import Settings
from isyarat.settings.camera import CameraSettings, CameraSource

LOOPS = 8
WEBCAM, FULL_HD = (640, 480), (1920, 1080)


def producer_seconds(video: Path) -> float:
    settings = Settings(camera=CameraSettings(sources=[CameraSource(name="bench", file=video)]))
    with tempfile.TemporaryDirectory() as folder:
        start = cpu_seconds()
        run(settings, FileBus(Path(folder)), threading.Event())
        return cpu_seconds() - start


def plain_loop_seconds(video: Path) -> tuple[float, float, int]:
    """The time inside MediaPipe's tracking call, the time inside the decoder, and the number of frames."""
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    tracking, decoding, frames = 0.0, 0.0, 0
    with open_landmarker(hand_model_path(Settings()), video=True) as landmarker:
        while True:
            start = time.process_time()
            if (picture := capture.read()[1]) is None:
                return tracking, decoding, frames
            decoding += time.process_time() - start
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            start = time.process_time()
            landmarker.detect_for_video(image, 40 * frames)
            tracking += time.process_time() - start
            frames += 1


def measure(video: Path, rounds: int = 3, size: tuple[int, int] = WEBCAM) -> dict[str, list[float]]:
    """Frames for each CPU-second in each round. `decoder` is OpenCV's reading of the video, by itself."""
    rates: dict[str, list[float]] = {"MediaPipe": [], "producer": [], "decoder": []}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn"), _quiet) as beside:
        short, long = Path(folder) / "short.mp4", Path(folder) / "long.mp4"
        frame = "{}:{}".format(*size)
        _ffmpeg("-i", video, "-vf", f"scale={frame}:force_original_aspect_ratio=decrease,pad={frame}:-1:-1", short)
        _ffmpeg("-stream_loop", str(LOOPS - 1), "-i", short, "-c", "copy", long)
        for _ in range(rounds):
            # Both run at once, so that whatever else the machine is doing slows them alike.
            plain = beside.submit(plain_loop_seconds, long)
            producer = (producer_seconds(long) - producer_seconds(short)) * LOOPS / (LOOPS - 1)
            tracking, decoding, frames = plain.result()
            for name, seconds in zip(rates, (tracking, producer, decoding), strict=True):
                rates[name].append(frames / seconds)
    return rates


def _quiet() -> None:
    """MediaPipe logs from C++, past Python's logging. Errors still come back as exceptions."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _ffmpeg(*words: str | Path) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *words], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print("| CPU ms a frame | MediaPipe | Producer | OpenCV's decoder alone | Producer / MediaPipe |")
    print("| --- " * 5 + "|")
    for size in (WEBCAM, FULL_HD):
        rates = measure(args.video, args.rounds, size)
        costs = " | ".join(f"{1000 / statistics.median(values):.1f}" for values in rates.values())
        ratios = [alone / ours for alone, ours in zip(rates["MediaPipe"], rates["producer"], strict=True)]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {size[0]} by {size[1]} | {costs} | {ratio} |")


if __name__ == "__main__":
    main()
