import csv
import gzip
import io
import json
import os
import sys
import tracemalloc
import zipfile
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.errors import IsyaratError
from isyarat.events import WIB
from isyarat.readers import workbooks
from isyarat.readers.feeds import MAX_FEED_BYTES
from isyarat.readers.headlines import read_headlines
from isyarat.readers.markup import plain_text
from isyarat.readers.tables import read_rows

FIRST, SECOND = "Laba Contoh Naik 5,2%, Saham Menguat", '"Kami Siap" Kata Direktur'
EXPECTED = [(FIRST, datetime(2024, 1, 2, tzinfo=WIB)), (SECOND, None)]
OBJECTS = [{"Title": FIRST, "PublishedDate": "2024-01-02"}, {"title": SECOND}]
QUOTED = '"""Kami Siap"" Kata Direktur"'
FEED = (
    f"<rss version='2.0'><channel><item><title>{FIRST}</title><pubDate>Sel, 02 Jan 2024 00:00 WIB</pubDate></item>"
    f"<item><title>{SECOND}</title></item></channel></rss>"
)


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(name, content):
    return [(headline.title, headline.published_at) for headline in read_headlines(write(name, content))]


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def as_excel_saves(strings, rows):
    """With shared strings, which openpyxl does not write. Style 1 is a date, and days count from 1904."""
    parts = {
        "_rels/workbook.xml.rels": "<Relationships><Relationship Id='a' Type='x/worksheet' Target='worksheets/a.xml'/>"
        "</Relationships>",
        "workbook.xml": "<workbook xmlns:r='urn:r'><workbookPr date1904='1'/><sheets><sheet name='A' r:id='a'/>"
        "<sheet name='B' state='hidden' r:id='a'/></sheets></workbook>",
        "styles.xml": "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></styleSheet>",
        "sharedStrings.xml": f"<sst>{''.join(f'<si>{string}</si>' for string in strings)}</sst>",
        "worksheets/a.xml": f"<worksheet><sheetData>{''.join(f'<row>{row}</row>' for row in rows)}</sheetData>"
        "</worksheet>",
    }
    with zipfile.ZipFile(io.BytesIO(workbook())) as plain:
        others = {name: plain.read(name) for name in ("_rels/.rels", "[Content_Types].xml")}
    return zipped(others | {f"xl/{name}": xml for name, xml in parts.items()})


def as_libreoffice_saves(*rows):
    cells = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    table = f"<table:table table:name='A'>{cells}</table:table>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest></manifest:manifest>",
            "content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>",
        }
    )


def text_cell(text):
    return f"<table:table-cell office:value-type='string'><text:p>{text}</text:p></table:table-cell>"


def zipped(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def shared_cell(number):
    return f"<c t='s'><v>{number}</v></c>"


@pytest.mark.parametrize(
    "content",
    [
        f'title,date\n"{FIRST}",2024-01-02\n{QUOTED},\n',
        f"\ufeffJUDUL;Tanggal\r\n{FIRST};02/01/2024\r\n;\r\n\r\n{QUOTED};-",
        f"sep=;\rNo;Judul Berita;Tgl.\r1;{FIRST};2 Januari 2024\r2;{QUOTED}\r",
        f'Berita\nDiunduh 3 Jan, pagi\n\n, Tanggal , Judul \n,2024/01/02, "{FIRST}" ,,\n,,{QUOTED}\n',
        f"tanggal\ttitle\n45293\t{FIRST}\n\t{SECOND}\n",
        f"title|date\n{FIRST}|2024-01-02\n\ufefftitle|date\n{QUOTED}|\n",
        f"{json.dumps({'Judul': FIRST, 'tanggal': '2024-01-02'})}\n\n{json.dumps({'title': SECOND, 'date': None})}",
        f"```jsonl\n// disalin\n{json.dumps({'title': FIRST, 'date': '2/1/2024'})}\n"
        f"{json.dumps({'text': SECOND})}\n```",
        f"\n<?xml version='1.0'?>{FEED}",
        workbook(
            Catatan=[["Dibuat kemarin"]],
            Januari=[["Berita"], [], [None, "Judul", "Tanggal"], [None, FIRST, EXPECTED[0][1].date(), "catatan"]],
            Februari=[["title"], [SECOND]],
        ),
        as_excel_saves(
            ["<t>Judul</t>", "<t>Tanggal</t>", f"<r><t>{FIRST[:3]}</t></r><r><t>{FIRST[3:]}_x000D_</t></r>"],
            [
                shared_cell(0) + shared_cell(1),
                shared_cell(2) + "<c s='1'><v>43831</v></c>",
                f"<c t='str'><f>A9</f><v>{SECOND}</v></c><c t='e'><v>#N/A</v></c>",
            ],
        ),
        as_libreoffice_saves(
            text_cell("Judul") + text_cell("Tanggal"),
            text_cell(FIRST) + "<table:table-cell office:value-type='date' office:date-value='2024-01-02'/>",
            text_cell(SECOND),
        ),
        Path(__file__).with_name("berita.xls").read_bytes(),
        json.dumps(OBJECTS),
        "\ufeff" + json.dumps({"title": "Kabar", "tags": [{"id": 1}], "data": {"items": OBJECTS}}, indent=2),
        json.dumps({"total": 2, "data": OBJECTS}),
        "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
    ],
    ids=[
        *("clean", "excel", "mac", "titled", "tsv", "joined", "jsonl", "pasted", "feed", "xlsx", "shared-strings"),
        *("ods", "xls", "json-list", "json-wrapped", "json-in-one-line", "json-from-jq"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_a_file_as_people_save_it(content, packed):
    content = content.encode() if isinstance(content, str) else content
    assert read("berita", gzip.compress(content) if packed else content) == EXPECTED


def test_plain_lines_are_whole_titles():
    titles = [
        "[POPULER] Laba Naik, Saham Ikut",
        SECOND,
        "Berita, kata analis itu baik",
        "Laba Naik; Utang Turun",
        "Berita",
    ]
    assert read("berita.txt", "\n\n".join(titles)) == [(title, None) for title in titles]


def test_one_column_needs_no_quotes():
    assert read("a.csv", f'Judul\n{FIRST}\n{SECOND}\n"{FIRST}"\n') == [(FIRST, None), (SECOND, None), (FIRST, None)]


def test_the_header_is_the_row_that_fits_best():
    assert read("a.csv", "Berita\nJudul\nSatu\n") == [("Satu", None)]
    assert read("a.csv", 'judul,"Catatan\nlain"\nSatu,\nDua,berita,\n') == [("Satu", None), ("Dua", None)]


def test_a_time_in_its_own_column():
    expected = [("Laba naik", datetime(2024, 1, 2, 9, 30, tzinfo=WIB))]
    assert read("a.csv", "judul,tanggal,jam\nLaba naik,02/01/2024,09.30\n") == expected
    assert (
        read("a.xlsx", workbook(A=[["judul", "tanggal", "jam"], ["Laba naik", expected[0][1].date(), time(9, 30)]]))
        == expected
    )


@pytest.mark.parametrize(
    "clock",
    ["21:30:00.000", "22:30+08:00", "pukul 21.30", "9:30 PM", "22.30 WITA", "02/01/2024 21:30", "02.01.2024 21.30"],
)
def test_a_time_is_not_dropped_for_its_spelling(clock):
    assert read("a.csv", f"judul,tanggal,waktu\nA,02/01/2024,{clock}\n") == [
        ("A", datetime(2024, 1, 2, 21, 30, tzinfo=WIB))
    ]


def test_a_note_in_the_time_column_leaves_the_date():
    assert read("a.csv", "judul,tanggal,waktu\nA,02/01/2024,2 jam yang lalu\n") == [("A", EXPECTED[0][1])]


@pytest.mark.parametrize("name", ["Tanggal & Waktu", "Tanggal (WIB)", "Hari/Tanggal", "Tgl. Terbit", "Date and Time"])
def test_a_date_column_as_people_name_it(name):
    assert read("a.txt", f"Judul Artikel;{name}\nA;02/01/2024\n") == [("A", EXPECTED[0][1])]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Tanggal (UTC)", "02/01/2024 03:00", "03:00Z"),
        ("published_utc", "2024-01-02 03:00", "03:00Z"),
        ("Tanggal [WITA]", "2 Januari 2024 11.00", "03:00Z"),
        ("Date (GMT-5)", "45293.5", "17:00Z"),
        ("Tanggal;Jam UTC+05:30", "02/01/2024;08.30", "03:00Z"),
        ("Tanggal (UTC)", "02/01/2024 10:00 WIB", "03:00Z"),
        ("Tanggal (dd/mm/yyyy);Jam (24 jam)", "02/01/2024;10.00", "03:00Z"),
        ("Date (mm/dd/yyyy)", "2024-01-02 10:00", "03:00Z"),
        ("Tanggal (diubah);Tanggal", "05/01/2024;02/01/2024 10:00", "03:00Z"),
        ("Timestamp;Tanggal (WIB)", "05/01/2024;02/01/2024 10:00", "03:00Z"),
        ("Date;Tanggal Terbit WITA", "05/01/2024;02/01/2024 11:00", "03:00Z"),
        ("Tanggal WITA (dd/mm/yyyy)", "02/01/2024 11:00", "03:00Z"),
        ("TanggalWIB;jam WIB:", "02/01/2024;10:00", "03:00Z"),
        ("publishedUTC", "2024-01-02 03:00", "03:00Z"),
        ("Tanggal (berita sawit)", "02/01/2024 10:00", "03:00Z"),
        ("Timestamp;Tanggal (dd/mm/yyyy)", "05/01/2024;02/01/2024 10:00", "03:00Z"),
        ("created_at;Tanggal Terbit WITA (format: dd-mm-yy)", "05/01/2024;02/01/2024 11:00", "03:00Z"),
        ("Timestamp;Tanggal (Waktu Indonesia Tengah)", "05/01/2024;02/01/2024 11:00", "03:00Z"),
        ("Tanggal (GMT + 7)", "02/01/2024 10:00", "03:00Z"),
        ("Tanggal;Jam UTC + 08:00", "02/01/2024;11:00", "03:00Z"),
        ("Date (UTC−05:00)", "02/01/2024 10:00", "15:00Z"),
        ("Tanggal (+08:00)", "02/01/2024 11:00", "03:00Z"),
        ("Tanggal (+1 hari)", "02/01/2024 10:00", "03:00Z"),
        ("time (ms)", "1704164400000", "03:00Z"),
        ("Waktu (detik)", "1704164400", "03:00Z"),
        ("Tanggal;Waktu (jam:menit)", "02/01/2024;10:00", "03:00Z"),
        ("Tanggal;Time (24-hour)", "02/01/2024;10:00", "03:00Z"),
        ("Tanggal;Time (hh:mm:ss)", "02/01/2024;10:00:00", "03:00Z"),
        ("Tanggal;Time (mm:ss);Jam", "02/01/2024;3:25;10:00", "03:00Z"),
        ("Tanggal;Time (min);Jam (24 jam)", "02/01/2024;3.25;10:00", "03:00Z"),
    ],
)
def test_a_heading_may_carry_a_note_or_the_zone(header, cells, expected):
    assert read("a.csv", f"Judul (ID);{header}\nA;{cells}\n") == [
        ("A", datetime.fromisoformat(f"2024-01-02T{expected}"))
    ]


def test_a_day_with_no_time_stays_a_day_in_any_zone():
    day = EXPECTED[0][1]
    assert read("a.csv", "judul,Tanggal (UTC)\nA,02/01/2024\nB,02/01/2024 00:00\n") == [
        ("A", day),
        ("B", day.replace(hour=7)),
    ]
    assert read("a.xlsx", workbook(A=[["judul", "Tanggal (WIT)"], ["A", day.date()]])) == [("A", day)]
    for cells in ("Kam, 4 Jan 2024;", "04/01/2024;04/01/2024"):
        assert read("a.csv", f"judul;Tanggal (WITA);Waktu\nA;{cells}\n") == [("A", day.replace(day=4))]


@pytest.mark.parametrize(
    "name", ["Waktu (menit)", "Time (min read)", "time [s]", "Waktu (dalam mnt)", "Time (in hours)", "Waktu (mm:ss)"]
)
def test_a_duration_is_no_time_of_day(name):
    assert read("a.csv", f"Judul;Tanggal;{name}\nA;02/01/2024;3.25\n") == [("A", EXPECTED[0][1])]


def test_a_date_column_that_is_not_read_is_pointed_out(caplog):
    assert read("a.csv", "judul,tanggal_ambil\nA,02/01/2024\nB,\n") == [("A", None), ("B", None)]
    assert caplog.text.count("`tanggal_ambil` is not read") == 1
    read("a.jsonl", '{"title": "A", "date_seen": 1}\n{"title": "B", "date_seen": 1, "url": ""}\n' * 3)
    assert caplog.text.count("`date_seen` is not read") == 1
    assert read("a.csv", "judul,Tanggal Publish,Waktu\nA,02/01/2024,10:00\n") == [("A", None)]
    assert "`Tanggal Publish` is not read" in caplog.text


def test_a_markdown_table():
    assert read("a.md", "| Judul | Tanggal |\n|:---|---:|\n| A | 02/01/2024 |\n") == [("A", EXPECTED[0][1])]


@pytest.mark.parametrize("odd", ["Headline | IHSG Naik", "Berita;BBCA Naik", "Headline, IHSG Naik Tajam Lagi"])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_plain_line_that_opens_like_a_header_hides_none(odd, place):
    titles = ["Laba Naik", "Rugi Turun", "Rupiah Kuat", "Emas Turun", "Saham Naik"]
    titles.insert(place, odd)
    assert read("a.txt", "\n".join(titles)) == [(title, None) for title in titles]


def test_lines_above_a_lone_header_are_not_left_out_in_silence(caplog):
    assert read("a.txt", "Laba Naik\nBerita\nRugi Turun\n") == [("Rugi Turun", None)]
    assert "line 2 is read as the header" in caplog.text


def test_american_dates_are_refused_before_one_is_misread():
    file, skipped = write("a.csv", "title,date\nA,3/4/2024 9:30 AM\nB,nanti\nC,3/14/2024\n"), []
    with pytest.raises(IsyaratError, match="line 4: `3/14/2024` puts the month first"):
        next(read_headlines(file, skipped.append))


@pytest.mark.parametrize(
    "lines",
    ["title,Date (dd/mm/yyyy)\nA,3/4/2024\n", "title,date\nA,2024-04-03\n", "title,date\nA,3/4/24\nB,13/4/24\n"],
)
def test_a_pipe_that_stays_open_is_answered_once_the_order_shows(lines, caplog):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDWR), "w", buffering=1) as writer:
        writer.write(lines)
        assert next(read_headlines(Path("pipe"))).published_at == datetime(2024, 4, 3, tzinfo=WIB)
    assert "taken to be first" not in caplog.text


def test_dates_that_never_show_their_order_are_not_read_in_silence(caplog):
    assert read("a.csv", "title,date\nA,3/4/2024\n") == [("A", datetime(2024, 4, 3, tzinfo=WIB))]
    assert "line 2: `3/4/2024` reads both ways, and no date shows the order" in caplog.text


@pytest.mark.parametrize(
    ("header", "cells", "day"),
    [
        ("published_date,tanggal", "2025-04-14,15/04/2025", 14),
        ("published_date,tanggal", ",15/04/2025", 15),
        ("tanggal,Timestamp", ",15/04/2025", None),
        ("published_date", "1970-01-01 07:00:00+07:00", None),
        ("date", "14+April+2025", 14),
        ("date", "NULL", None),
    ],
)
def test_which_cell_dates_a_row(header, cells, day):
    assert read("a.csv", f"title,{header}\nA,{cells}\n") == [("A", day and datetime(2025, 4, day, tzinfo=WIB))]


def test_a_tables_title_is_cleaned_like_a_feeds():
    content = "judul,portal\n<b>Laba</b> &amp; Dividen - Radar Astra,Radar Astra\nLaba - Rugi,Kabar\n"
    assert [(one.title, one.source) for one in read_headlines(write("a.csv", content))] == [
        ("Laba & Dividen", "Radar Astra"),
        ("Laba - Rugi", "Kabar"),
    ]


def test_a_pages_address_under_source_is_the_link_but_a_sites_is_not():
    file = write("a.csv", "title,source\nA,https://www.kabar.example/a\nB,https://kabar.example/\n")
    assert [(one.url, one.source) for one in read_headlines(file)] == [
        ("https://www.kabar.example/a", "kabar.example"),
        (None, "https://kabar.example/"),
    ]


def test_the_title_column_can_be_named():
    file = write("a.csv", "judul,Komentar\nA,mantap\n")
    assert [one.title for one in read_headlines(file, title_column="komentar")] == ["mantap"]


def test_a_character_cut_in_half_spoils_no_other():
    feed = FEED.replace(SECOND, "Café “Ramai” @").encode().replace(b"@", b"\xe2\x80")
    assert read("a.xml", feed)[1][0] == "Café “Ramai” \ufffd"
    assert read("a.xml", FEED.replace(SECOND, "Café “Ramai”").encode("cp1252"))[1][0] == "Café “Ramai”"


def test_a_time_just_short_of_its_second_is_that_second():
    almost = datetime(2024, 1, 2, 9, 29, 59, 712_000, tzinfo=WIB)
    rows = [["judul", "tanggal", "jam"], ["A", almost.replace(tzinfo=None)], ["B", almost.date(), almost.time()]]
    assert {date for _, date in read("a.xlsx", workbook(A=rows))} == {datetime(2024, 1, 2, 9, 30, tzinfo=WIB)}


def test_rows_that_are_held_back_come_before_a_later_fault():
    headlines = read_headlines(write("a.csv", b"title,date\n" + b"A,3/4/2024\n" * 2_500 + b"caf\xe9,\n"))
    assert len(list(islice(headlines, 2_500))) == 2_500
    with pytest.raises(IsyaratError, match="line 2502: not UTF-8"):
        next(headlines)


def test_one_slip_among_day_first_dates_is_only_a_bad_row():
    file, skipped = write("a.csv", "title,date\nA,3/4/2024\nB,3/14/2024\nC,15/4/2024\n"), []
    assert [f"{one.published_at:%d %b}" for one in read_headlines(file, skipped.append)] == ["03 Apr", "15 Apr"]
    assert len(skipped) == 1


def test_a_stand_in_for_a_link_does_not_make_stories_one():
    file = write("a.csv", "title,url\nSatu,-\nDua,N/A\nTiga,Baca\nEmpat,https://kabar.example/4\n")
    assert [headline.url for headline in read_headlines(file)] == [None, None, None, "https://kabar.example/4"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,date\nA,2024-01-02\n\nB,01/13/2024\n", "a.csv, line 4: .*no month 13"),
        ("a.csv", "title,Date (MM/DD/YYYY)\nA,3/4/2024\n", "line 2: `3/4/2024` puts the month first"),
        ("a.csv", "title,Date (ET)\nA,2024-01-02 10:00\n", r"the zone in `Date \(ET\)` is not known"),
        ("a.csv", "title,Date (Eastern Time)\nA,2024-01-02 10:00\n", "the zone in .* is not known"),
        ("a.csv", "title,Date (GMT 7)\nA,2024-01-02 10:00\n", "the zone in .* is not known"),
        ("a.csv", "title,Date (UTC+5.5)\nA,2024-01-02 10:00\n", "the zone in .* is not known"),
        ("a.csv", "title,date,jam\nA,2024-01-02,0930\n", "line 2: cannot read the time `0930`"),
        ("a.csv", "title,date\nA,02012024\n", "line 2: .*write the year first"),
        ("a.csv", 'title,date\n"A\nB",\n,2024-01-02\n', "line 4: the title is empty"),
        ("a.csv", "title,date\nA, B,2024-01-02\n", "line 2: 3 cells under a header of 2"),
        ("a.csv", 'title,date\nA,\n"B,\nC,\n', "line 3: a quote opens here"),
        ("a.csv", 'title,date\n"A" kata B,\n', "line 2: text follows a closing quote"),
        ("a.csv", "nama,harga\nA,1\n", "no header names the column `title` or `judul`.*found: nama, harga"),
        ("a.txt", "nama,harga\nA,1\n", "no header names"),
        ("a.csv", "title,Title\nA,B\n", "two columns are named"),
        ("a.csv", b"title\nA\ncaf\xe9\n", "line 3: not UTF-8"),
        ("a.txt", "title\nA\n".encode("utf-16"), "line 1: not UTF-8"),
        ("a.txt", "A\nB\0\n", "line 2: it holds a NUL"),
        ("a.txt", "A\n" + "x" * 1_001, "line 2: the title has 1,001 characters"),
        ("a.txt", "x" * 1_000_001, "line 1: the line has over"),
        ("a.jsonl", '{"title": "A"}\n{"title": \n', "line 2: not a JSON object"),
        ("a.jsonl", '{"title": "A"}\n{"name": "B"}\n', "line 2: the object has no `title`"),
        ("a.jsonl", '{title: "A"}\n', "line 1: not a JSON object"),
        ("a.json", '[{"title": "A"}, "B"]', "item 2: not a JSON object"),
        ("a.json", '[{"title": "A"}, ', "not valid JSON"),
        ("a.csv", "\n\ntitle,date\nA,nanti\n", "line 4: cannot read the date"),
        ("a.csv", "title,published,date\nA,,3/4/2024\nB,,3/14/2024\n", "line 3: `3/14/2024` puts the month first"),
        ("a.xlsx", workbook(A=[[], [], [None, "title", "date"], [None, "B", "nanti"]]), "line 4: cannot read"),
        ("a.csv.gz", gzip.compress(b"title\nA\n", mtime=0)[:-9], "damaged or cut short"),
        ("a.xlsx", b"PK\x03\x04 broken", "not a workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "damaged or has a password"),
        ("a.xlsx", workbook(A=[["title", "date"], [], ["B", "nanti"]]), "sheet A, line 3: cannot read the date"),
        ("a.html", "<!DOCTYPE html><p>Halo", "not an RSS or Atom feed"),
        ("a.xml", FEED[:-40], "cut short after item 1"),
        ("a.xml", FEED + " " * MAX_FEED_BYTES, "a feed may have"),
        ("a.xml", f'<!DOCTYPE rss [<!ENTITY a "{"x" * 99}">]>{FEED}', "declares XML entities"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named(name, content, message):
    with pytest.raises(IsyaratError, match=message):
        read(name, content)


def test_bad_rows_can_be_passed_over():
    errors = []
    file = write("a.csv", "title,date\nA,\nB,nanti\nC,1,2\nD,\n")
    assert [headline.title for headline in read_headlines(file, errors.append)] == ["A", "D"]
    assert [str(error)[:13] for error in errors] == ["a.csv, line 3", "a.csv, line 4"]


def test_a_title_may_have_a_thousand_characters():
    assert read("a.txt", "é" * 1_000) == [("é" * 1_000, None)]


def test_a_workbook_may_unpack_only_so_far(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 1_000_000)
    with pytest.raises(IsyaratError, match="a workbook may unpack to"):
        read("a.xlsx", as_excel_saves([f"<t>{'x' * 1_000_000}</t>"], [shared_cell(0)]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
@pytest.mark.parametrize(
    "content",
    [
        as_excel_saves(["<t>title</t>"], [shared_cell(0), "<c r='CA1048576'><v>1</v></c>"]),
        as_excel_saves(["<t>title</t>"], [shared_cell(0), "<c r='XFD1048576'><v>1</v></c>"]),
        as_excel_saves([f"<t>{'x' * 1_000_000}</t>"], [shared_cell(0)] * 2_000),
        as_libreoffice_saves(text_cell("x" * 1_000_000).replace(" ", " table:number-columns-repeated='2000' ")),
    ],
    ids=["far-cell", "last-cell", "shared-text", "repeated-cell"],
)
def test_a_tiny_workbook_cannot_fill_the_memory(content, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_MEMORY", 200_000_000)
    assert len(content) < 5_000
    with pytest.raises(IsyaratError, match="GB of memory"):
        read("a", content)


def test_memory_does_not_grow_with_a_text_file():
    def peak(count):
        rows = ["title", *(f"Laba emiten nomor {number} naik tajam pada kuartal ini" for number in range(count))]
        file = write("a", "\n".join(rows))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_headlines(file)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1_000) + 150_000 > peak(6_000)


CELLS = st.text(st.sampled_from("ab ,;\t|\"'\né"), min_size=1).filter(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("Satu", "Dua"), *rows])
    found = read_rows(write("a.csv", text.getvalue()), {"one": ["satu"], "two": ["dua"], "three": ["tiga"]}, ["one"])
    assert [row.values for row in found] == [{"one": one.strip(), "two": two.strip()} for one, two in rows]


@given(st.sampled_from([FEED.encode(), workbook(A=[["title"], ["A"]]), b'title,date\n"A",2024-01-02\n']), st.data())
def test_a_damaged_file_gives_rows_or_our_own_error(content, data):
    at = data.draw(st.integers(0, len(content)))
    with suppress(IsyaratError):
        assert all(title for title, _ in read("a", content[:at] + data.draw(st.binary(max_size=3)) + content[at + 1 :]))


@pytest.mark.parametrize(
    ("given_title", "expected"),
    [
        (" Laba&nbsp;Naik&#8203;\u200b \n Tajam ", "Laba Naik Tajam"),
        ("Laba\u200d 👩\u200d💻", "Laba 👩\u200d💻"),
        ("S&amp;amp;P <b>Naik</b><br>Lagi", "S&P Naik Lagi"),
        ("&lt;i&gt;Buyback&lt;/i&gt; <img src='a' alt='b>c'><script>x()</script>Usai", "Buyback Usai"),
        ("PER <10x dan ROE >15%: <BBCA> di R&regulasi", "PER <10x dan ROE >15%: <BBCA> di R&regulasi"),
    ],
)
def test_titles_are_cleaned(given_title, expected):
    assert plain_text(given_title) == expected


def test_the_saved_feeds(shared):
    feeds = {file.name[:14]: list(read_headlines(file)) for file in sorted((shared / "feeds").glob("*.xml"))}
    assert [len(headlines) for headlines in feeds.values()] == [3, 20, 6, 3, 25, 8]
    assert feeds["cnbc-market-20"][0].published_at == datetime.fromisoformat("2026-11-04T16:23:39Z")
    for headline in (headline for headlines in feeds.values() for headline in headlines):
        assert headline.url and headline.published_at and headline.source
        assert headline.title.isprintable() and "&#" not in headline.title and "&nbsp" not in headline.title


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("<![CDATA[ <img src='a.jpg?w=1&amp;q=9'/>&nbsp;PT Contoh Tbk untung.&#8203; ]]>", "PT Contoh Tbk untung."),
        ("&lt;figure&gt;&lt;/figure&gt;&lt;p&gt;Laba&lt;/p&gt;&lt;p&gt;naik&lt;/p&gt;", "Laba naik"),
        (f"<![CDATA[Laba naik <img src='data:{'A' * 20_000}'>]]>", "Laba naik"),
        ("<![CDATA[<a href='/a'>Judul</a>&nbsp;&nbsp;<font color='grey'>Kabar</font>]]>", None),
        ("Judul", None),
        ("", None),
    ],
    ids=range(6),
)
def test_a_feeds_description_is_the_summary(description, expected):
    item = f"<title>Judul</title><description>{description}</description><source url='/'>Kabar</source>"
    (headline,) = read_headlines(write("feed.xml", f"<rss version='2.0'><channel><item>{item}</item></channel></rss>"))
    assert headline.summary == expected


def test_a_summary_column_is_read_as_plain_text_and_never_costs_a_row():
    path = write("berita.csv", f"Judul,Ringkasan\nA,<p>Laba &amp; rugi</p>\nB,N/A\nC,{'panjang ' * 900}\n")
    assert [one.summary for one in read_headlines(path)] == ["Laba & rugi", None, " ".join(["panjang"] * 62)]


def test_real_feeds_give_plain_summaries(shared):
    for path in (shared / "feeds").glob("*2026*.xml"):
        for headline in read_headlines(path):
            assert len(headline.summary) > 20
            assert not set(headline.summary) & set("<>\u200b\xa0")
