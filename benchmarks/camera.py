"""The camera producer's cost for each frame, beside MediaPipe's own tracking time on the same frames.

    python benchmarks/camera.py VIDEO

The producer is the real role, from the video file to a bus on disk, with its worker process. It runs on the video
once and on the video several times over, so that start-up cancels out. Decoding the video is part of its cost.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import cv2
import mediapipe

from isyarat.infra.file_bus import FileBus
from isyarat.infra.settings import Settings
from isyarat.infra.settings.camera import CameraSettings, CameraSource
from isyarat.models.hand_model import hand_model_path
from isyarat.producers.camera import run
from isyarat.producers.camera.tracking import open_landmarker


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def producer_seconds(video: Path) -> float:
    settings = Settings(camera=CameraSettings(sources=[CameraSource(name="bench", file=video)]))
    with tempfile.TemporaryDirectory() as folder:
        start = cpu_seconds()
        run(settings, FileBus(Path(folder)), threading.Event())
        return cpu_seconds() - start


def plain_loop_seconds(video: Path) -> tuple[float, float, int]:
    """The time inside MediaPipe's tracking call, the time inside the decoder, and the number of frames."""
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    tracking, decoding, frames = 0.0, 0.0, 0
    with open_landmarker(hand_model_path(Settings()), video=True) as landmarker:
        while True:
            start = time.process_time()
            if (picture := capture.read()[1]) is None:
                return tracking, decoding, frames
            decoding += time.process_time() - start
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB, dst=picture))
            start = time.process_time()
            landmarker.detect_for_video(image, 40 * frames)
            tracking += time.process_time() - start
            frames += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--loops", type=int, default=8, help="how many times over the long video holds the short one")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder) / f"long{args.video.suffix}"
        loop = ["-stream_loop", str(args.loops - 1), "-i", args.video, "-c", "copy", long]
        subprocess.run(["ffmpeg", "-v", "error", *loop], check=True)
        for _ in range(args.rounds):
            tracking, decoding, frames = plain_loop_seconds(long)
            producer = (producer_seconds(long) - producer_seconds(args.video)) * args.loops / (args.loops - 1)
            ratios.append(producer / tracking)
            each = 1000 / frames
            print(
                f"{frames} frames, CPU ms each: MediaPipe {tracking * each:.2f}, "
                f"producer {producer * each:.2f}, of which decoding {decoding * each:.2f}"
            )
    print(f"producer / MediaPipe: {statistics.median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
