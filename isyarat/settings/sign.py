"""Settings for reading signs."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from isyarat.settings.section import Section

Vote = Literal["sequence", "windows", "fixed"]
_WINDOWS = [0.2, 0.4, 0.6]
Seconds = Annotated[float, Meta(ge=0.1, le=5)]


class SignSettings(Section, frozen=True, kw_only=True):
    model: Path | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    threads: Annotated[int, Meta(ge=1)] = 1
    vote: Vote | None = None
    windows_seconds: Annotated[list[Seconds], Meta(min_length=1, max_length=8)] = field(default_factory=_WINDOWS.copy)
    fixed_seconds: Seconds = 2.0
    word_gap_seconds: Annotated[float, Meta(ge=0.3, le=10)] = 1.0
    idle_seconds: Annotated[float, Meta(ge=1, le=3_600)] = 45.0
    word_lists: list[Path] = field(default_factory=list)
    correct_words: bool = True

    @property
    def method(self) -> Vote:
        """Windows are lengthened to demand longer holds, which only the vote of that name does."""
        return self.vote or ("sequence" if sorted(self.windows_seconds) == _WINDOWS else "windows")
