"""Settings for the sentiment model."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from isyarat.settings.section import Section


class SentimentSettings(Section, frozen=True, kw_only=True):
    model: Path | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    threads: Annotated[int, Meta(ge=1)] = 1
    batch_size: Annotated[int, Meta(ge=1)] | None = None
