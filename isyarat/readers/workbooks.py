"""The sheets of an xlsx workbook, as rows of text.

The libraries hold all of a workbook's strings in memory. Here they go to a temporary file, so that memory stays flat.
"""

import posixpath
import re
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import lru_cache
from tempfile import TemporaryFile
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import BadZipFile, ZipFile

from isyarat.errors import IsyaratError

Sheet = Iterator[tuple[int, list[str]]]

# No real row, string or list of styles comes near this much XML; a crafted one would fill the memory.
MAX_ELEMENT_BYTES = 4_000_000

_DAMAGE = (
    BadZipFile,
    ParseError,
    LookupError,
    ValueError,
    OverflowError,
    EOFError,
    RuntimeError,
    zlib.error,
    struct.error,
)
_BUILT_IN_DATE_FORMATS = {*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59)}
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_SPAN = struct.Struct("QI")


def read_sheets(stream: IO[bytes], name: str) -> Iterator[tuple[str, Sheet]]:
    """Each visible sheet: a name for it in messages, and its rows that are not empty, with their numbers."""
    with ExitStack() as stack:
        # A zip is read from its end, which a pipe or a gzip does not allow.
        copy, texts, spans = (stack.enter_context(TemporaryFile()) for _ in range(3))
        shutil.copyfileobj(stream, copy)
        try:
            book = _Workbook(stack.enter_context(ZipFile(copy)), texts, spans)
        except _DAMAGE as error:
            raise IsyaratError(
                f"{name}: not an xlsx workbook, or a damaged one; save it again as xlsx or CSV"
            ) from error
        for title, part in book.sheets:
            origin = name if len(book.sheets) == 1 else f"{name}, sheet {title}"
            yield origin, book.records(part, origin)


class _Workbook:
    def __init__(self, archive: ZipFile, texts: IO[bytes], spans: IO[bytes]) -> None:
        self._archive, self._texts, self._spans = archive, texts, spans
        links = [link.attrib for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship")]
        parts = {link["Id"]: posixpath.normpath(posixpath.join("/xl", link["Target"]))[1:] for link in links}
        kinds = {link["Type"].rpartition("/")[2]: parts[link["Id"]] for link in links}
        self.sheets = [
            (sheet.attrib["name"], parts[{_local(key): value for key, value in sheet.items()}["id"]])
            for sheet in self._elements("xl/workbook.xml", "sheet")
            if sheet.get("state", "visible") == "visible"
        ]
        from_1904 = any(
            book.get("date1904") in ("1", "true") for book in self._elements("xl/workbook.xml", "workbookPr")
        )
        self._epoch = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")
        self._date_styles = self._find_date_styles(kinds["styles"]) if "styles" in kinds else set()
        at = 0
        for string in self._elements(kinds["sharedStrings"], "si") if "sharedStrings" in kinds else ():
            size = texts.write(_text(string).encode())
            spans.write(_SPAN.pack(at, size))
            at += size

    def _elements(self, part: str, tag: str) -> Iterator[Element]:
        """Each element with this tag, in any namespace. All are dropped once read."""
        with self._archive.open(part) as xml:
            source = _Rationed(xml)
            parents: list[Element] = []
            inside = 0
            for event, element in iterparse(source, ("start", "end")):
                wanted = _local(element.tag) == tag
                if event == "start":
                    parents.append(element)
                    inside += wanted
                    continue
                parents.pop()
                inside -= wanted
                if wanted:
                    yield element
                if parents and not inside:
                    parents[-1].clear()
                    source.left = MAX_ELEMENT_BYTES

    def _find_date_styles(self, part: str) -> set[str]:
        formats = {str(number): "d" for number in _BUILT_IN_DATE_FORMATS}
        formats |= {form.attrib["numFmtId"]: form.get("formatCode", "") for form in self._elements(part, "numFmt")}
        dates = {number for number, code in formats.items() if re.search("[dmyhs]", _LITERALS.sub("", code).lower())}
        return {
            str(index)
            for styles in self._elements(part, "cellXfs")
            for index, style in enumerate(styles)
            if style.get("numFmtId") in dates
        }

    def records(self, part: str, origin: str) -> Sheet:
        line = 0
        try:
            for row in self._elements(part, "row"):
                line = int(row.get("r") or line + 1)
                cells: list[str] = []
                place = -1
                for cell in row:
                    place = _column(letters) if (letters := cell.get("r", "").rstrip("0123456789")) else place + 1
                    if text := self._value(cell):
                        cells += [""] * (place - len(cells))
                        cells.append(text)
                if cells:
                    yield line, cells
        except _DAMAGE as error:
            raise IsyaratError(f"{origin}: the sheet is damaged near row {line + 1} ({error})") from error

    def _value(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), ""
        for child in cell:
            if _local(child.tag) == "is":
                return _text(child)
            if _local(child.tag) == "v":
                value = child.text or ""
        if not value or kind == "e":
            return ""
        if kind == "s":
            self._spans.seek(int(value) * _SPAN.size)
            at, size = _SPAN.unpack(self._spans.read(_SPAN.size))
            self._texts.seek(at)
            return self._texts.read(size).decode()
        if kind == "b":
            return "true" if value == "1" else "false"
        if kind == "n" and cell.get("s", "0") in self._date_styles and 0 <= (days := float(value)) < 200_000:
            moment = self._epoch + timedelta(seconds=round(days * 86_400))
            return str(moment.time() if days < 1 else moment.date() if days.is_integer() else moment)
        return value


class _Rationed:
    """A file that may be read only so far before `left` is topped up."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.left = file, MAX_ELEMENT_BYTES

    def read(self, size: int = 16_384, /) -> bytes:
        self.left -= size
        if self.left < 0:
            raise ValueError(f"an element of over {MAX_ELEMENT_BYTES:,} bytes")
        return self._file.read(size)


@lru_cache(maxsize=256)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


@lru_cache(maxsize=1_024)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError("a cell lies in no column")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _text(string: Element) -> str:
    """A string's runs joined, without its phonetic hints."""
    runs = (run for child in string if _local(child.tag) != "rPh" for run in child.iter() if _local(run.tag) == "t")
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), "".join(run.text or "" for run in runs))
