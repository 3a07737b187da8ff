"""The typical poses that a model keeps of its training data: means of clusters, which stand in for the rows."""

from pathlib import Path

import msgspec
import numpy as np

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CLASSES, LETTERS, Floats
from isyarat.models.sign.model import BUNDLED, POSES_FILE

_STEPS = 100


def read_poses(folder: Path) -> dict[str, Floats]:
    """Each class's poses, the most typical first: centred on 0, with a root-mean-square radius of 1."""
    try:
        stored = msgspec.json.decode((folder / POSES_FILE).read_bytes(), type=dict[str, list[list[int]]])
        return {
            name: np.array(rows, np.float32).reshape(-1, 21, 3) / np.float32(_STEPS) for name, rows in stored.items()
        }
    except ValueError as error:
        raise IsyaratError(f"{folder / POSES_FILE}: {error}") from error


def write_poses(folder: Path, poses: dict[str, Floats]) -> None:
    stored = {name: np.rint(rows * _STEPS).astype(int).reshape(-1, 63).tolist() for name, rows in poses.items()}
    (folder / POSES_FILE).write_bytes(msgspec.json.encode(stored))


def average_poses() -> dict[str, Floats]:
    """Each letter's average hand, 21 by 3, as MediaPipe would give it in the middle of a square picture."""
    poses = read_poses(BUNDLED)
    return {letter: poses[letter][0] * np.float32(0.13) + np.array([0.5, 0.5, 0], np.float32) for letter in LETTERS}


def shape_distances(folder: Path) -> Floats:
    """How far apart each two classes' typical hands lie, once turned and mirrored to fit: 0 to 1.4, or infinite."""
    poses = read_poses(folder)
    known = [label for label, letter in enumerate(LETTERS) if letter in poses]
    # As complex numbers, a turn is a factor and a mirror is the conjugate.
    hands = np.array([poses[LETTERS[label]][0] @ [1, 1j, 0] for label in known])
    hands /= np.linalg.norm(hands, axis=1, keepdims=True)
    fit = np.maximum(abs(hands @ hands.conj().T), abs(hands @ hands.T))
    distances = np.full((len(CLASSES), len(CLASSES)), np.inf, np.float32)
    distances[np.ix_(known, known)] = np.sqrt(np.maximum(2 - 2 * fit, 0))
    np.fill_diagonal(distances[:-1, :-1], 0)
    return distances
