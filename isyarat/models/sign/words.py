"""The words that spelling knows: a bundled Indonesian frequency list, and the operator's own lists."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from isyarat.errors import IsyaratError
from isyarat.models.sign.model import BUNDLED
from isyarat.readers.rows import NoHeaderError, Row
from isyarat.readers.streams import open_bytes, read_lines
from isyarat.readers.tables import read_rows

MAX_LIST_BYTES = 20_000_000
# Occurrences in a billion words. A venue's few words are likely there; the many of a whole dictionary are not.
_OWN_LIST, _COMMONEST, _RAREST = 50_000_000, 200_000, 1_000
_COLUMNS = {"word": ("word", "words", "kata"), "count": ("count", "frequency", "freq", "jumlah", "frekuensi")}
_PHRASE = re.compile(r"[A-Z][A-Z .'’()-]{0,200}")
_COUNT = re.compile(r"\d{0,15}|\d{1,3}([.,]\d{3}){1,4}")
_COUNT_AT_END = re.compile(r'(?<=[ \t,;])"?(\d+)"?$')
# In a frequency list TOTAL and JUMLAH may be words, but the bundled list has both.
_TOTAL = re.compile(r"(GRAND |SUB ?)?(TOTAL|JUMLAH)( TOTAL| KATA| SEMUA| KESELURUHAN)?[\s\d\":.,;]*")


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


def capitals(text: str) -> list[str]:
    """The words of a text in A to Z. Accents, hyphens and apostrophes have no sign."""
    return [word for part in _without_marks(text).upper().split() if (word := re.sub("[^A-Z]", "", part))]


def _read_list(path: Path) -> Counter[str]:
    if path.is_file() and path.stat().st_size > MAX_LIST_BYTES:
        raise IsyaratError(f"{path}: a word list may have {MAX_LIST_BYTES // 10**6} MB at most")
    counts: Counter[str] = Counter()
    for row in _entries(path):
        phrase, count = _without_marks(row.values["word"]).upper().strip(" -"), row.values.get("count", "")
        if not phrase or phrase[0] == "#" or _TOTAL.fullmatch(phrase):
            continue
        if not (_PHRASE.fullmatch(phrase) and _COUNT.fullmatch(count)):
            found = " ".join(row.values.values()).strip()
            raise row.error(f"expected a word, or a word and its count; found {found[:40]!r}")
        for word in capitals(phrase):
            counts[word] += max(int(re.sub(r"\D", "", count) or 1), 1)
    if not counts:
        raise IsyaratError(f"{path}: the word list is empty")
    return counts


def _entries(path: Path) -> list[Row]:
    """A table's rows, or else a plain list's lines. Alone, KATA is no heading: it is one of the commonest words."""
    if path.suffix.lower() == ".xlsx":
        return list(read_rows(path, _COLUMNS, ["word"]))
    try:
        table = list(read_rows(path, _COLUMNS, list(_COLUMNS)))
    except NoHeaderError:
        table = []
    if not table:
        return list(_lines(path))
    # Of two lists joined end to end, the first may have had no headings. A title has no count in a cell of its own.
    return [*(row for row in islice(_lines(path, separators="\t,;"), table[0].line - 1) if row.values["count"]), *table]


def _lines(path: Path, separators: str = " \t,;") -> Iterator[Row]:
    with open_bytes(path) as stream:
        for number, line in enumerate(read_lines(stream, str(path)), 1):
            text, count = line.strip().strip(" \t,;"), ""
            if (found := _COUNT_AT_END.search(text)) and text[found.start() - 1] in separators:
                text, count = text[: found.start()], found[1]
            yield Row(number, {"word": text.strip(' \t,;"'), "count": count}, str(path))


def _without_marks(text: str) -> str:
    if text.isascii():
        return text
    return "".join(
        char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char) not in ("Mn", "Cf")
    )
