"""The CNN-SVM at work: hands in, calibrated probabilities out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct

from isyarat.errors import IsyaratError
from isyarat.hands import HandFrame
from isyarat.models.runtime import Device, open_session
from isyarat.models.sign.features import CLASSES, LETTERS, NO_LETTER, Floats, describe, is_hand, to_pixels
from isyarat.settings import Settings

BUNDLED = Path(__file__).parents[1] / "bundled" / "sign"
FORMAT = 1
GRAPH_FILE, MANIFEST_FILE, POSES_FILE = "model.onnx", "model.json", "poses.json"
SEQUENCE_FILE = "sequence.onnx"
# Small enough for every step's arrays to stay in the processor's cache.
_CHUNK = 256


class Manifest(Struct, kw_only=True):
    """What a model folder says of itself."""

    format: int
    name: str
    training: dict[str, Any] = {}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not (path.is_file() and (folder / GRAPH_FILE).is_file() and (folder / POSES_FILE).is_file()):
        raise IsyaratError(f"{folder} is not a sign model; `isyarat train sign` makes one")
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise IsyaratError(f"{path}: {error}") from error
    if manifest.format > FORMAT:
        raise IsyaratError(f"{folder} was made by a later release (format {manifest.format}); upgrade Isyarat")
    return manifest


class SignModel:
    """Reads single frames. `folder` is one that `isyarat train sign` wrote; the default is the bundled model."""

    def __init__(self, folder: Path | None = None, *, device: Device = "cpu", threads: int = 1) -> None:
        folder = folder or BUNDLED
        self.name = read_manifest(folder).name
        self._session = open_session(folder / GRAPH_FILE, device, threads)
        self.provider: str = self._session.get_providers()[0]

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings.sign.model, device=settings.sign.device, threads=settings.sign.threads)

    def probabilities(self, hands: Floats) -> Floats:
        """For hands in pixels, a row each: A to Z, then no letter. A row does not depend on the others, to the bit."""
        real = is_hand(hands)
        if 0 < len(hands) <= _CHUNK and real.all():
            return self.classify(describe(hands))
        result = np.zeros((len(hands), len(CLASSES)), np.float32)
        result[:, NO_LETTER] = 1
        rows = np.flatnonzero(real)
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            result[chunk] = self.classify(describe(hands[chunk]))
        return result

    def read(self, frames: Sequence[HandFrame]) -> list[tuple[str | None, float]]:
        """Each frame's letter, or None for no letter, and the confidence in that. No hand is `(None, 0)`."""
        readings: list[tuple[str | None, float]] = [(None, 0.0)] * len(frames)
        rows = [row for row, frame in enumerate(frames) if frame.points is not None]
        chances = self.probabilities(to_pixels([frames[row] for row in rows]))
        for row, best, chance in zip(rows, chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True):
            readings[row] = (None if best == NO_LETTER else LETTERS[best], chance)
        return readings

    def classify(self, described: Floats) -> Floats:
        """The same, for hands that are known to be hands, as `describe` gives them."""
        chances: Floats = self._session.run(["probabilities"], {"hands": described})[0]
        return chances
