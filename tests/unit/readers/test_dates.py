from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.events import WIB
from isyarat.readers.dates import ZONES, parse_date

NOW = datetime.fromisoformat("2026-01-02T03:00:00Z")
MONTHS = [
    "Januari",
    "Februari",
    "Maret",
    "April",
    "Mei",
    "Juni",
    "Juli",
    "Agustus",
    "September",
    "Oktober",
    "November",
    "Desember",
]
DAYS = ["Senin", "Selasa", "Rabu", "Kamis", "Jumat", "Sabtu", "Minggu"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fri, 16 Oct 2026 14:16:31 WIB", "2026-10-16T07:16:31Z"),
        ("Fri, 16 Oct 2026 14:16:31 +0700", "2026-10-16T07:16:31Z"),
        ("Fri, 16 Oct 2026 14:16:31 GMT+7", "2026-10-16T07:16:31Z"),
        ("Fri, 16 Oct 2026 14:16:31 +0700 (WIB)", "2026-10-16T07:16:31Z"),
        ("Fri Oct 16 2026 14:16:31 GMT+0700 (Western Indonesia Time)", "2026-10-16T07:16:31Z"),
        ("Fri, 16 Oct 26 14:16:31 GMT", "2026-10-16T14:16:31Z"),
        ("Fri, 16 Oct 2026 14:16:31 EDT", "2026-10-16T18:16:31Z"),
        ("Senin, 28 April 2025 / 20:46 WIB", "2025-04-28T13:46Z"),
        ("Jumat, 12 Juni 2026 | 07:28 WIB", "2026-06-12T00:28Z"),
        ("Jum'at, 12 Jun 2026 - 07:28 wita", "2026-06-11T23:28Z"),
        ("Min, 3 Agu 2025 09:00 WIT", "2025-08-03T00:00Z"),
        ("Sel, 2 Des 2025 pukul 09.05", "2025-12-02T02:05Z"),
        ("Selasa 02 Des 2025 09:05WIB", "2025-12-02T02:05Z"),
        ("7 Mei 2026, 12.09", "2026-05-07T05:09Z"),
        ("7 Mei 2026 12.09.30", "2026-05-07T05:09:30Z"),
        ("7 Mei 2026 WITA", "2026-05-06T16:00Z"),
        ("01 August 2018 10:27", "2018-08-01T03:27Z"),
        ("January 2, 2024 1:05 PM", "2024-01-02T06:05Z"),
        ("02-Jan-24", "2024-01-02T00:00+07:00"),
        ("2 Okt. 2024", "2024-10-02T00:00+07:00"),
        ("02/01/2024", "2024-01-02T00:00+07:00"),
        ("2-1-24", "2024-01-02T00:00+07:00"),
        ("02.01.2024 10.30", "2024-01-02T10:30+07:00"),
        ("Selasa (2/1/2024) 10:30 WIB", "2024-01-02T10:30+07:00"),
        ("2024/01/02", "2024-01-02T00:00+07:00"),
        ("2024-01-02 12.09", "2024-01-02T12:09+07:00"),
        ("2024-01-02 10:30:00 +07:00", "2024-01-02T10:30+07:00"),
        ("2024-01-02 10:30:00 UTC", "2024-01-02T10:30Z"),
        ("2024-01-02T10:30:00.5Z", "2024-01-02T10:30:00.5Z"),
        ("20240102", "2024-01-02T00:00+07:00"),
        ("45293.5", "2024-01-02T12:00+07:00"),
        ("1704164400", "2024-01-02T03:00Z"),
        ("1704164400000", "2024-01-02T03:00Z"),
    ],
)
def test_a_full_date(text, expected):
    assert parse_date(text) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5 menit yang lalu", "2026-01-02T09:55"),
        ("Market - 1 jam yang lalu", "2026-01-02T09:00"),
        ("1 Jam 5 Menit lalu", "2026-01-02T08:55"),
        ("seminggu yang lalu", "2025-12-26T10:00"),
        ("3 hours ago", "2026-01-02T07:00"),
        ("baru saja", "2026-01-02T10:00"),
        ("Kemarin, 20:46 WIB", "2026-01-01T20:46"),
        ("Hari ini", "2026-01-02T00:00"),
        ("Hari ini 08.15", "2026-01-02T08:15"),
        ("31 Des, 20:46", "2025-12-31T20:46"),
        ("Kamis (1/1) 20:46", "2026-01-01T20:46"),
        ("09:30 WIB", "2026-01-02T09:30"),
        ("23:30 WIB", "2026-01-01T23:30"),
    ],
)
def test_a_date_that_counts_from_now(text, expected):
    assert parse_date(text, NOW) == datetime.fromisoformat(f"{expected}+07:00")
    with pytest.raises(ValueError, match="month and"):
        parse_date(text)


@pytest.mark.parametrize(
    "text",
    [
        "01/13/2024",
        "Senin, 01/13/2024",
        "31/02/2024",
        "April 2025",
        "2025",
        "12",
        "Senin",
        "besok",
        "1,5 jam lalu",
        "Senin 20:46",
        "Friday 20:46",
        "0001-01-01",
        "1 Jan 2024 10:00 XYZ",
    ],
)
def test_no_date_is_guessed(text):
    with pytest.raises(ValueError, match="cannot read the date"):
        parse_date(text, NOW)


@pytest.mark.parametrize(
    ("text", "day"), [("02 01 2024", "2024-01-02"), ("02/01/99", "1999-01-02"), ("20240102", "2024-01-02")]
)
def test_a_day_in_bare_numbers(text, day):
    assert parse_date(text).date().isoformat() == day


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)),  # noqa: DTZ001
    st.sampled_from(
        ["{day}, {d} {month} {y} / {t}", "{day:.3}, {d:02} {month:.3} {y} {t}", "{day}, {d}/{m}/{y} | {t}"]
    ),
    st.sampled_from(["", "WIB", "WITA", "WIT"]),
)
def test_any_moment_in_any_style(moment, style, zone):
    moment = moment.replace(second=0, microsecond=0, tzinfo=ZONES.get(zone, WIB))
    words = {"day": DAYS[moment.weekday()], "month": MONTHS[moment.month - 1]}
    text = style.format(**words, d=moment.day, m=moment.month, y=moment.year, t=f"{moment:%H:%M} {zone}")
    assert parse_date(text) == moment


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "0",
                    "1",
                    "29",
                    "99",
                    "2024",
                    "99999999999",
                    "/",
                    ".",
                    ":",
                    "-",
                    "+",
                    "Feb",
                    "WIB",
                    "jam",
                    "lalu",
                    "kemarin",
                    "T",
                    "Z",
                    "e",
                    "٣",
                ],
                " ",
            ]
        ),
        max_size=9,
    )
)
def test_nonsense_is_a_date_or_a_value_error(words):
    with suppress(ValueError):
        assert parse_date("".join(words), NOW).utcoffset() is not None
