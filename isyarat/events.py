"""The messages on every topic, defined once. Each travels as one JSON object."""

import hashlib
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec
from msgspec import Meta, Struct

WIB = timezone(timedelta(hours=7), "WIB")
MAX_TITLE = 1_000
MAX_SUMMARY = 500
MAX_URL = 2_048
MAX_FRAMES = 64
HAND_BYTES = 21 * 3 * 4
CAMERA_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z"
NAME_RULE = "up to 64 letters (A to Z), digits, dots, dashes and underscores, starting with a letter or digit"

# The key of a tick. No event can have it, so readers of a topic skip ticks without decoding them.
TICK_KEY = b"#tick"

Label = Literal["negative", "neutral", "positive"]
LABELS: tuple[Label, ...] = get_args(Label)

# The main thing that happened to a subject.
EventKind = Literal[
    "earnings",
    "dividend",
    "buyback",
    "share_issue",
    "debt",
    "distress",
    "credit_rating",
    "analyst",
    "deal",
    "ownership",
    "trading_status",
    "index",
    "legal",
    "management",
    "incident",
    "business",
    "price_move",
    "publicity",
    "other",
]
EVENT_KINDS: tuple[EventKind, ...] = get_args(EventKind)

Time = Annotated[datetime, Meta(tz=True)]
Camera = Annotated[str, Meta(pattern=CAMERA_NAME)]
Share = Annotated[float, Meta(ge=0, le=1)]
Score = Annotated[float, Meta(ge=-1, le=1)]
Count = Annotated[int, Meta(ge=0, lt=2**53)]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)


def derive_id(*parts: object) -> str:
    """The same parts give the same id on any machine, so a replay repeats ids and never makes new ones."""
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=12).hexdigest()


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(milliseconds=1)


def from_ms(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def _check_time(field: str, time: datetime | None) -> None:
    # Arithmetic on the calendar's first and last years overflows, which would stop a processor for good.
    if time is not None and not _EPOCH <= time < _END_OF_TIME:
        raise ValueError(f"`{field}` must lie between 1970 and 2199")


def _shortened(summary: str) -> str | None:
    """A summary is only a help, so a long one never costs the headline. Half a word could read as another name."""
    summary = summary.strip()
    if len(summary) > MAX_SUMMARY:
        summary = summary[: MAX_SUMMARY + 1].rsplit(maxsplit=1)[0][:MAX_SUMMARY]
    return summary or None


class Event(Struct, kw_only=True):
    topic: ClassVar[str]

    v: Literal[1] = 1
    id: str = ""

    @property
    def key(self) -> str:
        """The record's key, which picks its partition."""
        return self.id


class Tick(Event, kw_only=True, tag="tick"):
    """Written by a host into a stage's input when a timeout is due. Its time on the broker is all that it says."""


class Headline(Event, kw_only=True):
    """A piece of news. Only `title` is needed: scoring derives the id again.

    `summary` is the feed's own short text, without markup. A long one is cut, and it is no part of the id.
    `backlog` says that it was already waiting when its producer first looked, so its arrival says nothing of its age.
    """

    topic = "headlines"

    title: Annotated[str, Meta(max_length=MAX_TITLE)]
    summary: Annotated[str, Meta(description=f"Cut to {MAX_SUMMARY} characters")] | None = None
    url: Annotated[str, Meta(max_length=MAX_URL)] | None = None
    source: Annotated[str, Meta(max_length=200)] | None = None
    published_at: Time | None = None
    sample: bool = False
    backlog: bool = False

    def __post_init__(self) -> None:
        if not self.title.strip():
            raise ValueError("`title` is empty")
        _check_time("published_at", self.published_at)
        if self.summary is not None:
            self.summary = _shortened(self.summary)


class Probabilities(Struct):
    negative: Share
    neutral: Share
    positive: Share


class Mention(Struct):
    """What a headline says of one subject: an issuer, `IHSG` or `IDR`. `label` is the direction for its holders.

    `event` is null where the result was written without one.
    """

    ticker: str
    label: Label
    relevance: Share
    score: Score
    event: EventKind | None = None


class Sentiment(Headline, kw_only=True):
    """A headline with its verdict. `score` is the probability of positive less that of negative.

    `off_topic` news is not about business or the economy, and has no vote.
    """

    topic = "sentiment"

    received_at: Time
    label: Label
    probabilities: Probabilities
    score: Score
    off_topic: bool = False
    tickers: list[Mention]
    model: str

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_time("received_at", self.received_at)

    @property
    def time(self) -> datetime:
        """When the news happened: its own date, unless it has none or claims to come from the future."""
        return min(self.published_at or self.received_at, self.received_at)


class Counts(Struct):
    negative: Count = 0
    neutral: Count = 0
    positive: Count = 0


class Signal(Event, kw_only=True):
    """The vote on one subject in one window. It holds until `expires_at`, or until a higher `revision` comes."""

    topic = "signals"

    ticker: str
    kind: Literal["ticker", "sector", "market"] = "ticker"
    window: str
    revision: Count
    counts: Counts
    majority: Label | None
    mean_score: Score
    at: Time
    expires_at: Time
    sample: bool = False

    def __post_init__(self) -> None:
        _check_time("at", self.at)
        _check_time("expires_at", self.expires_at)

    @property
    def key(self) -> str:
        return self.ticker


class Evidence(Struct, kw_only=True):
    """A headline behind an alert."""

    id: str
    title: str
    url: str | None = None
    source: str | None = None
    at: Time
    label: Label

    def __post_init__(self) -> None:
        _check_time("at", self.at)


class Alert(Event, kw_only=True):
    """A rule fired. The first of `headlines` set it off."""

    topic = "alerts"

    rule: str
    ticker: str
    label: Label
    reason: str
    at: Time
    headlines: list[Evidence]
    sample: bool = False

    def __post_init__(self) -> None:
        _check_time("at", self.at)

    @property
    def key(self) -> str:
        return self.ticker


class Frame(Struct, array_like=True, gc=False):
    """`[t_ms, hand]`: the hand is 21 points of x, y, z as little-endian float32 in base64, or null for no hand."""

    t_ms: Annotated[int, Meta(ge=0, lt=2**42)]
    hand: Annotated[bytes, Meta(min_length=HAND_BYTES, max_length=HAND_BYTES)] | None


class CameraEvent(Event, kw_only=True):
    camera: Camera
    sample: bool = False

    @property
    def key(self) -> str:
        return self.camera


class Landmarks(CameraEvent, kw_only=True, tag="frames"):
    """About 100 ms of one camera. `t_ms` counts from `started_at`, which changes when the camera's clock restarts.

    x times `width` and y times `height` are pixels. `end` says that the input is over.
    """

    topic = "landmarks"

    started_at: Time
    width: Annotated[float, Meta(ge=0.01, le=100_000)]
    height: Annotated[float, Meta(ge=0.01, le=100_000)]
    frames: Annotated[list[Frame], Meta(max_length=MAX_FRAMES)]
    fps: Annotated[float, Meta(ge=0)] = 0.0
    end: bool = False

    def __post_init__(self) -> None:
        _check_time("started_at", self.started_at)
        for frame in self.frames:
            # Every fourth byte holds a sign and the top of an exponent: this finds NaN, infinity and absurd sizes.
            if frame.hand and frame.hand[3::4].translate(None, _SMALL_EXPONENTS):
                raise ValueError(f"the hand at t_ms {frame.t_ms} has a coordinate that is NaN, infinite or over 131071")


_SMALL_EXPONENTS = bytes(byte for byte in range(256) if byte & 0x7F < 0x48)


class Command(CameraEvent, kw_only=True, tag="command"):
    """A visitor's touch. It travels with the camera's frames, so that the stage sees both in one order."""

    topic = "landmarks"

    action: Literal["pick", "delete", "clear"]
    word_id: Annotated[str, Meta(max_length=64)] | None = None
    word: Annotated[str, Meta(max_length=64)] | None = None


class SignEvent(CameraEvent, kw_only=True):
    """`t_ms` is on the camera's clock and `at` on the broker's. A visit is one person's turn at a camera."""

    topic = "signs"

    visit: str
    t_ms: int
    at: Time

    def __post_init__(self) -> None:
        _check_time("at", self.at)


class Letter(SignEvent, kw_only=True, tag="letter"):
    """A letter was read. `raw` is the word so far, with this letter."""

    letter: str
    confidence: Share
    raw: str


class Word(SignEvent, kw_only=True, tag="word"):
    """A word was closed: `raw` as read, `word` as corrected, and the runners-up."""

    raw: str
    word: str
    alternatives: list[str]


class Edit(SignEvent, kw_only=True, tag="edit"):
    """The visitor replaced the word `word_id` with `word`, or deleted it, and then `word` is null."""

    word_id: str
    word: str | None


class Clear(SignEvent, kw_only=True, tag="clear"):
    """The visit is over."""

    reason: Literal["visitor", "idle"]


Sign = Letter | Word | Edit | Clear


class DeadLetter(Event, kw_only=True):
    """A record that could not be decoded: where it stood, why, and its bytes in base64."""

    topic = "dead-letters"

    origin: str
    partition: int
    offset: int
    at: Time
    reason: str
    record_key: bytes | None
    value: bytes | None

    def __post_init__(self) -> None:
        _check_time("at", self.at)


TOPIC_TYPES: dict[str, Any] = {
    "headlines": Headline,
    "sentiment": Sentiment,
    "signals": Signal,
    "alerts": Alert,
    "landmarks": Landmarks | Command,
    "signs": Sign,
    "dead-letters": DeadLetter,
}

_DECODERS = {topic: msgspec.json.Decoder(kind) for topic, kind in TOPIC_TYPES.items()}

encode = msgspec.json.Encoder().encode


class UndecodableError(ValueError):
    """A record's bytes are not an event of its topic."""


def decode(topic: str, value: bytes | None) -> Any:
    if not value:
        raise UndecodableError("the record is null" if value is None else "the record is empty")
    try:
        return _DECODERS[topic].decode(value)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UndecodableError(str(error)) from error
