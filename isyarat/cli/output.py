"""Printing events as a table, JSON Lines or CSV, as they come."""

import csv
import re
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from isyarat.events import (
    WIB,
    Alert,
    Clear,
    Command,
    DeadLetter,
    Edit,
    Event,
    Headline,
    Landmarks,
    Letter,
    Sentiment,
    Signal,
    SignEvent,
    Word,
    encode,
)
from isyarat.infra.runtime.logs import printable

OutputRow = Mapping[str, Any]

MARKS = {"positive": "▲", "neutral": "●", "negative": "▼"}

_OPERATOR = re.compile(r"[=+\-@]")
_FORMULA = re.compile(rf"(^|[;\t\r\n])(?=[\s\"]*{_OPERATOR.pattern})")

# A table shows these columns of a row, in this order and at these widths. CSV shows them all.
_WIDTHS = {
    "short_id": 8,
    "at": 19,
    "published_at": 19,
    "camera": 12,
    "type": 7,
    "t_ms": 7,
    "ticker": 8,
    "window": 6,
    "rule": 10,
    "label": 8,
    "majority": 8,
    "score": 6,
    "mean_score": 10,
    "votes": 11,
    "tickers": 12,
    "frames": 6,
    "hands": 5,
    "letter": 6,
    "raw": 14,
    "word": 14,
    "origin": 18,
    "alternatives": 0,
    "reason": 0,
    "title": 0,
    "text": 0,
}


class Printer:
    """Writes one kind of event, or plain rows with the same keys, to standard output."""

    def __init__(self, form: str | None) -> None:
        self._on_terminal = sys.stdout.isatty()
        self.form = form or ("table" if self._on_terminal else "jsonl")
        self._started = False
        self._csv = csv.writer(sys.stdout)

    def write(self, items: Iterable[Event | OutputRow]) -> None:
        if self.form == "jsonl":
            sys.stdout.buffer.write(b"".join(encode(item) + b"\n" for item in items))
            sys.stdout.buffer.flush()
            return
        write_row = self._csv_row if self.form == "csv" else self._table_row
        for item in items:
            write_row(item)
            self._started = True
        sys.stdout.flush()

    def _csv_row(self, item: Event | OutputRow) -> None:
        row = to_row(item) if isinstance(item, Event) else item
        if self._on_terminal:
            row = {name: printable(value) if isinstance(value, str) else value for name, value in row.items()}
        if not self._started:
            self._csv.writerow(row)
        self._csv.writerow(map(_csv_cell, row.values()))

    def _table_row(self, item: Event | OutputRow) -> None:
        if isinstance(item, Event):
            row: OutputRow = to_row(item)
            if isinstance(item, Sentiment):
                row = {**row, "tickers": describe_tickers(item)}
            widths = {name: width for name, width in _WIDTHS.items() if name in row}
        else:
            row, widths = item, {name: _WIDTHS.get(name, max(len(name), 10)) for name in item}
        if not self._started:
            print("  ".join(name.upper().ljust(width) for name, width in widths.items()).rstrip())
        line = "  ".join(_table_cell(row[name]).ljust(width) for name, width in widths.items()).rstrip()
        print(f"{line}  (sample)" if row.get("sample") else line)


def describe_tickers(event: Sentiment) -> str:
    return " ".join(mention.ticker + MARKS[mention.label] for mention in event.tickers)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    # A spreadsheet runs a cell that starts like a formula. Where it splits rows at semicolons or tabs, as it does in
    # Indonesia, a cell can also start in the middle of ours.
    if isinstance(value, str) and _OPERATOR.search(value):
        return _FORMULA.sub(r"\1'", value)
    return value


def _table_cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(WIB):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else printable(str(value))


def to_row(event: Event) -> dict[str, Any]:
    """An event laid flat. All events of one topic have the same columns."""
    if isinstance(event, Headline):
        row = _pick(event, "id", "title", "url", "source", "published_at", "sample")
        if isinstance(event, Sentiment):
            row |= _pick(event, "label", "score") | _pick(event.probabilities, "negative", "neutral", "positive")
            row["tickers"] = " ".join(mention.ticker for mention in event.tickers)
            row["ticker_labels"] = " ".join(mention.label for mention in event.tickers)
            row["model"] = event.model
            row["ticker_events"] = " ".join(mention.event or "-" for mention in event.tickers)
            row["off_topic"] = event.off_topic
        return row
    if isinstance(event, Signal):
        counts = event.counts
        row = _pick(event, "id", "at", "ticker", "kind", "window", "majority", "mean_score", "expires_at", "sample")
        votes = f"{counts.positive}▲ {counts.neutral}● {counts.negative}▼"
        return row | _pick(counts, "negative", "neutral", "positive") | {"votes": votes}
    if isinstance(event, Alert):
        first = event.headlines[0] if event.headlines else None
        return _pick(event, "id", "at", "ticker", "rule", "label", "reason", "sample") | _pick(first, "title", "url")
    if isinstance(event, Letter | Word | Edit | Clear):
        row = _pick(event, "id", "camera", "visit", "t_ms", "letter", "confidence", "raw", "word", "word_id", "sample")
        return _kind(event) | row | {"alternatives": " ".join(event.alternatives) if isinstance(event, Word) else ""}
    if isinstance(event, Landmarks | Command):
        frames = event.frames if isinstance(event, Landmarks) else []
        row = {"t_ms": frames[0].t_ms if frames else None, "frames": len(frames)}
        row["hands"] = sum(frame.hand is not None for frame in frames)
        return _kind(event) | _pick(event, "id", "camera", "action", "sample") | row
    if isinstance(event, DeadLetter):
        origin = f"{event.origin}/{event.partition}@{event.offset}"
        text = (event.value or b"")[:200].decode(errors="replace")
        return _pick(event, "id", "at", "reason") | {"short_id": event.id[:8], "origin": origin, "text": text}
    return _pick(event, "id", "at") | {"text": encode(event).decode()}


def _pick(item: object, *names: str) -> dict[str, Any]:
    return {name: getattr(item, name, None) for name in names}


def _kind(event: SignEvent | Landmarks | Command) -> dict[str, Any]:
    return {"type": event.__struct_config__.tag}
