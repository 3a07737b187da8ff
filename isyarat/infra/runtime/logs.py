"""Quiet logs on standard error, safe to show in a terminal and free of passwords."""

import json
import logging
import re
from datetime import datetime

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=password=)[^&\s]+")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Text from outside, without the control characters that could steer a terminal."""
    return _CONTROL.sub(lambda found: "\n" if keep_lines and found[0] == "\n" else " ", text)


def scrub(text: str) -> str:
    """Hide the login of every URL in the text, and a password in its query."""
    return _URL_LOGIN.sub("***", text)


class _Formatter(logging.Formatter):
    def __init__(self, role: str, form: str) -> None:
        super().__init__()
        self._role, self._form = role, form

    def format(self, record: logging.LogRecord) -> str:
        message = scrub(super().format(record)).removeprefix(f"{self._role}: ")
        when = datetime.fromtimestamp(record.created).astimezone()
        if self._form == "text":
            return f"{when:%H:%M:%S} {self._role}: {printable(message, keep_lines=True)}"
        time = when.isoformat(timespec="milliseconds")
        return json.dumps({"time": time, "level": record.levelname.lower(), "role": self._role, "message": message})


def configure_logging(role: str, *, verbose: bool = False, form: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(role, form))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("isyarat").setLevel(logging.DEBUG if verbose else logging.INFO)
    # The Kafka clients log every retry as an error. We report what lasts, in our own words.
    for client in ("kafka", "aiokafka", "faust", "mode"):
        logging.getLogger(client).setLevel(logging.INFO if verbose else logging.CRITICAL)
