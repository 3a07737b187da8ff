"""Telling a web address from other text."""

from urllib.parse import urlsplit


def is_web_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def check_web_url(text: str, what: str) -> None:
    """The message leaves the address out, since it may hold a secret."""
    if not is_web_url(text) or text != text.strip():
        raise ValueError(f"{what} must be a full address that starts with http:// or https://")
