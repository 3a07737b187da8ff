"""The base of every part of the settings."""

from msgspec import Struct


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the settings file. A `Path` in it is relative to that file. `__post_init__` may raise ValueError."""
