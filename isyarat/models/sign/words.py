"""The words that spelling knows: a bundled Indonesian frequency list, and the operator's own lists."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.models.sign.model import BUNDLED

MAX_LIST_BYTES = 20_000_000
# Occurrences in a billion words. A venue's few words are likely there; the many of a whole dictionary are not.
_OWN_LIST, _COMMONEST, _RAREST = 50_000_000, 200_000, 1_000
_ENTRY = re.compile(r'"?(?P<words>[A-Z][A-Z .\'’()-]*?)"?(?:[ \t,;]+"?(?P<count>\d+)"?)?[ \t,;]*')
_HEADINGS = re.compile(r'"?(WORDS?|KATA)"?([ \t,;]+"?(COUNT|FREQUENCY|FREQ|JUMLAH|FREKUENSI)"?)')
_TOTAL = re.compile(r'"?(GRAND |SUB ?)?(TOTAL|JUMLAH)( TOTAL| KATA| SEMUA| KESELURUHAN)?[\s\d":.,;]*')
_COUNTED = re.compile(r'[\t,;]"?\d+"?$')
_TITLE_LINES = 5


def read_words(own_lists: Sequence[Path] = ()) -> dict[str, int]:
    """Each word in capitals, with how often it occurs in a billion words."""
    fields = (BUNDLED / "words.txt").read_text(encoding="ascii").split()
    words = dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
    for path in own_lists:
        counts = _read_list(path)
        total = sum(counts.values())
        for word, count in counts.items():
            words[word] = max(words.get(word, 0), min(_OWN_LIST * count // total, _COMMONEST), _RAREST)
    return words


def _read_list(path: Path) -> dict[str, int]:
    """A word or phrase on each line, with or without a count. Accents, hyphens and apostrophes have no sign."""
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise IsyaratError(f"{path}: a word list may have {MAX_LIST_BYTES // 10**6} MB at most")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise IsyaratError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise IsyaratError(f"{path}: not UTF-8 text; save the word list as UTF-8") from error
    lines = [
        (number, line, plain)
        for number, line in enumerate(text.splitlines(), 1)
        if (plain := (line if line.isascii() else _without_marks(line)).upper().strip(" \t,;-")) and plain[0] != "#"
    ]
    counts: dict[str, int] = {}
    for number, line, plain in _entries(lines):
        entry = _ENTRY.fullmatch(plain) if len(plain) <= 200 else None
        if entry is None:
            raise IsyaratError(f"{path}, line {number}: expected a word, or a word and its count; found {line[:40]!r}")
        for part in entry["words"].split():
            if word := re.sub("[^A-Z]", "", part):
                counts[word] = counts.get(word, 0) + max(int(entry["count"] or 1), 1)
    if not counts:
        raise IsyaratError(f"{path}: the word list is empty")
    return counts


def _entries(lines: list[tuple[int, str, str]]) -> Iterator[tuple[int, str, str]]:
    """Without what a spreadsheet adds: a title above the headings, the headings, and totals."""
    top = next((place for place, line in enumerate(lines[:_TITLE_LINES]) if _HEADINGS.fullmatch(line[2])), 0)
    for place, line in enumerate(lines):
        is_title = place < top and not _COUNTED.search(line[2])
        # In a frequency list TOTAL and JUMLAH may be words, but the bundled list has both.
        if not (is_title or _HEADINGS.fullmatch(line[2]) or _TOTAL.fullmatch(line[2])):
            yield line


def _without_marks(text: str) -> str:
    return "".join(
        char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char) not in ("Mn", "Cf")
    )
