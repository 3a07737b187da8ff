"""The base of every part of the settings."""

from msgspec import Meta, Struct

from isyarat.events import CAMERA_NAME, NAME_RULE

_WORDS_BY_PATTERN = {CAMERA_NAME: f"a name with no spaces: {NAME_RULE}"}


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the settings file. A `Path` in it is relative to that file. `__post_init__` may raise ValueError."""


def matching(pattern: str, words: str) -> Meta:
    """A rule for a text setting, with the words that stand for its pattern in an error."""
    _WORDS_BY_PATTERN[pattern] = words
    return Meta(pattern=pattern)


def in_words(problem: str) -> str:
    for pattern, words in _WORDS_BY_PATTERN.items():
        problem = problem.replace(f"`str` matching regex {pattern!r}", words)
    return problem
