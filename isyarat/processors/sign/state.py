"""What is remembered of each camera. It is saved after every batch, so it is small, and every list has a limit.

The structs travel as arrays: add fields only at the end and with a default, or raise FORMAT.
"""

from msgspec import Struct, field

from isyarat.errors import IsyaratError

FORMAT = 1


class Sample(Struct, array_like=True, gc=False):
    """One frame's hand. Places are in pixels, and `size` is the palm's length. `ms` is the time that it stands for."""

    t: int
    ms: int
    x: float
    y: float
    size: float
    letter: int
    finger: int
    shape: bytes
    costs: bytes
    steady: bool = False


class Slot(Struct, array_like=True, gc=False):
    """One sign of a word, or a pose that was no letter. `costs` holds those of its first frames, end to end.

    `finger` is set if the pose may be the start of a letter that this finger draws, and `doubtful` if it may be a
    hand at rest before the word.
    """

    letter: int
    ms: int
    costs: bytes
    finger: int = 0
    doubtful: bool = False


class Hold(Struct, array_like=True, gc=False):
    """Where the last sign was made. No other is read until the hand has left it."""

    letter: int
    t: int
    x: float
    y: float
    shape: bytes
    drawn: bool = False
    away_ms: int = 0
    left: bool = False


class Point(Struct, array_like=True, gc=False):
    """A fingertip's place, its bearing from the palm, whether that finger stood out alone, and the pose's letter."""

    t: int
    x: float
    y: float
    bearing: float
    alone: bool
    letter: int


class Trail(Struct, array_like=True):
    finger: int
    size: float
    seen_t: int
    points: list[Point]


class Reading(Struct, array_like=True):
    """The word being spelled. The first `told` of `slots` have been announced."""

    recent: list[Sample] = field(default_factory=list)
    hold: Hold | None = None
    trail: Trail | None = None
    slots: list[Slot] = field(default_factory=list)
    told: int = 0
    hand_t: int = 0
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
    reading: Reading | None = None
    visit: str | None = None
    active_at: int = 0
    told: int = 0
    words: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)


class SignState(Struct):
    format: int = FORMAT
    cameras: dict[str, Camera] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise IsyaratError(f"the sign state was saved by a later release (format {self.format}); upgrade Isyarat")
