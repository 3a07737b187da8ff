import numpy as np
import pytest

from isyarat.errors import IsyaratError
from isyarat.readers.landmarks import COORDINATES, read_landmarks, read_sequence

HAND = (np.arange(63, dtype=np.float32).reshape(21, 3) + 1) / 128
CELLS = dict(zip(COORDINATES, map(str, HAND.flat), strict=True))


@pytest.fixture
def table(tmp_path):
    def write(*rows, separator=","):
        lines = [rows[0].keys(), *(map(str, row.values()) for row in rows)]
        (tmp_path / "hands.csv").write_text("\n".join(map(separator.join, lines)))
        return tmp_path / "hands.csv"

    return write


def test_a_row_keeps_its_hand_and_labels(table):
    (row,) = read_landmarks(table({"Label": "A", "signer": "", "note": "x", "width": 640, "height": 480} | CELLS))
    assert np.array_equal(row.frame.points, HAND)
    assert (row.frame.width, row.frame.height, row.label, row.signer, row.source, row.line) == (
        640,
        480,
        "A",
        None,
        None,
        2,
    )


def test_decimal_commas(table):
    (row,) = read_landmarks(table({name: text.replace(".", ",") for name, text in CELLS.items()}, separator=";"))
    assert np.array_equal(row.frame.points, HAND)


@pytest.mark.parametrize("marks", [".,", ",."])
def test_the_coordinates_tell_a_thousands_separator_from_a_decimal_mark(table, marks):
    no_hand = dict.fromkeys(COORDINATES, "")
    times = {"66.733": CELLS, "1,120": CELLS, "1,160": no_hand, "1,200,000": CELLS}
    rows = ({"t_ms": time, "width": "1,280", "height": "720"} | hand for time, hand in times.items())
    rows = [{"t_ms": "33.367", "width": "1280", "height": "720"} | no_hand, *rows]
    local = str.maketrans(".,", marks)
    file = table(*({name: text.translate(local) for name, text in row.items()} for row in rows), separator=";")
    wanted = [(t_ms, 1280) for t_ms in (33, 67, 1120, 1160, 1_200_000)]
    assert [(row.frame.t_ms, row.frame.width) for row in read_landmarks(file)] == wanted
    assert [(frame.t_ms, frame.width) for frame in read_sequence(file)] == wanted


@pytest.mark.parametrize("depth", [{}, dict.fromkeys(COORDINATES[2::3], "")])
def test_unknown_depth_is_zero_and_unknown_size_is_square(table, depth):
    (row,) = read_landmarks(table({name: text for name, text in CELLS.items() if name[0] != "z"} | depth))
    assert np.array_equal(row.frame.points, HAND * (1, 1, 0))
    assert row.frame.width == row.frame.height


@pytest.mark.parametrize("blank", ["", "NaN", "0", "#N/A"])
def test_no_hand(table, blank):
    (row,) = read_landmarks(table({"width": 4, "height": 3} | dict.fromkeys(COORDINATES, blank)))
    assert row.frame.points is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"y7": ""}, "`y7` is blank, but the rest"),
        ({"y7": "nan"}, "`y7` is blank, but the rest"),
        ({"x1": "1.234.567"}, "`x1` is '1.234.567'"),
        ({"z1": "inf"}, "`z1` is too large"),
        ({"width": 640, "height": ""}, "must both be"),
        ({"width": -640, "height": 480}, "must both be"),
        ({"width": "1.280", "height": 720}, "thousands separator"),
        ({"t_ms": "1.120"} | dict.fromkeys(COORDINATES, 320), "`t_ms` is 1.120, which reads two ways"),
        ({"t_ms": -1}, "no time in milliseconds"),
    ],
)
def test_a_bad_cell_is_named(table, cells, message):
    with pytest.raises(IsyaratError, match=f"line 2: .*{message}"):
        list(read_landmarks(table(CELLS | cells)))


def test_a_clock_that_restarts_begins_a_take_after_a_pause(table):
    frames = list(read_sequence(table(*({"t_ms": t} | CELLS for t in (0, 40, 80, 0, 40, 0, 33.4)))))
    times = [frame.t_ms for frame in frames]
    assert times == sorted(set(times))
    assert [frame.t_ms for frame in frames if frame.points is not None] == [0, 40, 80, 2080, 2120, 4120, 4153]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ((0, 40, 120, 80), "falls from 120 to 80"),
        ((120, 80, 40), "falls from 120 to 80"),
        ((0, 960, "1.000"), "thousands separator"),
        ((0, ""), "`t_ms` is blank"),
    ],
)
def test_times_that_cannot_be_trusted(table, times, message):
    with pytest.raises(IsyaratError, match=message):
        list(read_sequence(table(*({"t_ms": t} | CELLS for t in times))))


def test_stills_are_no_sequence(table):
    with pytest.raises(IsyaratError, match="no `t_ms` column"):
        list(read_sequence(table(CELLS)))
