"""The sequence model at work: for each frame of a moving hand, the chance that a letter is to be written now."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isyarat.models.runtime import Device, open_session
from isyarat.models.sign.features import Floats
from isyarat.models.sign.model import BUNDLED, SEQUENCE_FILE

Memory = NDArray[np.float16]


class SequenceModel:
    """It reads the chances of any CNN-SVM, so a folder that has no sequence model of its own uses the bundled one."""

    def __init__(self, folder: Path | None = None, *, device: Device = "cpu", threads: int = 1) -> None:
        own = folder and (folder / SEQUENCE_FILE).is_file()
        self._session = open_session((folder if folder and own else BUNDLED) / SEQUENCE_FILE, device, threads)
        self.memory_size: int = self._session.get_inputs()[-1].shape[1]

    def step(self, described: Floats, chances: Floats, motion: Floats, memory: Memory) -> tuple[Floats, Memory]:
        """One frame of each of several hands, whose memory starts as zeros. No row depends on another, to the bit."""
        inputs = {"hands": described, "chances": chances, "motion": motion, "memory": memory}
        written, memory = self._session.run(["written", "next_memory"], inputs)
        return written, memory
