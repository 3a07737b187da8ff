"""What is remembered of each camera. It is saved every second, so it is small, and every list has a limit.

The structs travel as arrays: add fields only at the end and with a default, or raise FORMAT.
"""

from math import exp
from typing import Any

from msgspec import Struct, field

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import NO_LETTER
from isyarat.models.sign.spelling import COST_STEPS, Sign, mean_costs

FORMAT = 2
# The time in which the sequence model writes a letter that is being held when it first sees the hand.
_ECHO_MS = 1_100


class Vote(Struct, array_like=True, gc=False):
    """The CNN-SVM's reading of one frame, which stands for `ms`, and the palm's place in pixels."""

    t: int
    ms: int
    letter: int
    costs: bytes
    x: float
    y: float


class Spike(Struct, array_like=True):
    """Frames in a row that speak of one sign: each letter's summed chance, and the chance that none is meant."""

    sums: list[float]
    absent: float = 1.0


class Reading(Struct, array_like=True):
    """A hand in view, and the word that it is spelling. Fields that end in `_t` are on the camera's clock."""

    # The last frame that was read, and how many empty steps have followed it.
    hand_t: int
    hand: bytes = b""
    empty_steps: int = 0
    memory: bytes = b""
    # The windows: their votes, and the letter that last had a majority, with the one before it.
    votes: list[Vote] = field(default_factory=list)
    elected: int = NO_LETTER
    elected_t: int = 0
    elected_before: int = NO_LETTER
    # A sign that is not yet likely enough to write, one that waits for the windows, and one that is still being said.
    spike: Spike | None = None
    pending: Sign | None = None
    fading: int = NO_LETTER
    # The word. The first `told` of `signs` have been announced. Until `echo_t`, the last letter is not written again.
    signs: list[Sign] = field(default_factory=list)
    told: int = 0
    last: int = NO_LETTER
    last_t: int = -(2**42)
    echo_t: int = -1
    # When the hand last wrote a letter or held one.
    sign_t: int = 0


class Behind(Struct, array_like=True, gc=False):
    """An unbroken series of records that are older than what has been read."""

    first_at: int
    last_at: int
    t: int


class Camera(Struct, array_like=True):
    """Fields that end in `_at` are on the broker's clock, and `t` on the camera's, which started at `run`."""

    heard_at: int
    run: int = -1
    earlier_runs: list[int] = field(default_factory=list)
    t: int = -1
    behind: Behind | None = None
    sample: bool = False
    format_1_reading: list[Any] | None = None
    visit: str | None = None
    active_at: int = 0
    told: int = 0
    words: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    reading: Reading | None = None


class SignState(Struct):
    format: int = FORMAT
    cameras: dict[str, Camera] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise IsyaratError(f"the sign state was saved by a later release (format {self.format}); upgrade Isyarat")
        self.format = FORMAT
        for camera in self.cameras.values():
            if camera.format_1_reading:
                camera.reading, camera.format_1_reading = _upgrade(camera.format_1_reading), None


def _upgrade(saved: list[Any]) -> Reading:
    """Format 1 kept the word's signs, and the one that the hand was holding, which must not be read a second time."""
    _, hold, _, slots, told, hand_t, sign_t = saved
    reading = Reading(hand_t, told=told, sign_t=sign_t)
    for letter, _, frames, *_ in slots:
        costs = mean_costs(frames)
        absent = max(exp(-costs[NO_LETTER] / COST_STEPS), 0.5 * (letter == NO_LETTER))
        reading.signs.append(Sign(letter, costs[:NO_LETTER], absent))
    if hold:
        letter, *_, left = hold
        reading.last = reading.elected = letter
        reading.last_t, reading.echo_t = hand_t, -1 if left else hand_t + _ECHO_MS
    return reading
