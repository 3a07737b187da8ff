"""Real-time Indonesian market sentiment and SIBI fingerspelling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isyarat.client import Classifier, Subscriber, classify, subscribe
    from isyarat.errors import IsyaratError
    from isyarat.events import Alert, Clear, Edit, Headline, Letter, Sentiment, Sign, Signal, Word

__all__ = [
    "Alert", "Classifier", "Clear", "Edit", "Headline", "IsyaratError", "Letter", "Sentiment", "Sign", "Signal",
    "Subscriber", "Word", "classify", "subscribe",
]  # fmt: skip

_MODULES = {
    "Classifier": "client",
    "classify": "client",
    "Subscriber": "client",
    "subscribe": "client",
    "IsyaratError": "errors",
}


def __getattr__(name: str) -> Any:
    """The public names are imported when first used, so that every command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'isyarat' has no attribute {name!r}")
    return getattr(import_module(f"isyarat.{_MODULES.get(name, 'events')}"), name)


def __dir__() -> list[str]:
    return __all__
