from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.errors import IsyaratError
from isyarat.producers.camera.sources import parse_sources
from isyarat.settings import load_settings


def test_kinds_and_names():
    Path("take=1 (é).mp4").touch()
    texts = [
        "desk=0",
        "rtsp://u:p@127.0.0.1:554/a?channel=1",
        "rtsp://127.0.0.1:554/b",
        "take=1 (é).mp4",
        "a=/dev/video2",
    ]
    assert [(source.name, source.device, source.url, source.file) for source in parse_sources(texts)] == [
        ("desk", 0, None, None),
        ("127.0.0.1-554", None, texts[1], None),
        ("127.0.0.1-554-2", None, texts[2], None),
        ("take-1", None, None, Path(texts[3])),
        ("a", "/dev/video2", None, None),
    ]


@given(
    st.sampled_from(
        ["rtsp://u:{}@cam/1", "u:{}@cam/1", "my cam=rtsp://u:{}@cam", "a=rstp://u:{}@cam", "http://cam/?p={}"]
    ),
    st.lists(st.sampled_from(["987", "@", "/", "?", "#", ":", "=", " "]), max_size=5).map("".join),
)
def test_no_part_of_a_password_reaches_a_name_or_a_message(shape, password):
    try:
        said = repr(parse_sources([shape.format(f"987{password}987")]))
    except IsyaratError as error:
        said = str(error)
    assert "987" not in said


def test_two_cameras_may_not_share_a_name():
    with pytest.raises(IsyaratError, match="two cameras are named desk"):
        parse_sources(["desk=0", "desk=1"])


def test_a_camera_in_the_settings_goes_by_its_name(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "a.toml").write_text('[[camera.sources]]\nname = "desk"\nfile = "clip.mp4"\nrotate = 90')
    (source,) = parse_sources(["desk"], load_settings(tmp_path / "site" / "a.toml").camera.sources)
    assert (source.file, source.rotate) == (tmp_path / "site" / "clip.mp4", 90)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ('{name = "a"}', "exactly one"),
        ('{name = "a", url = "admin:hunter2@cam"}', "must start with rtsp"),
        ('{name = "a", device = 0}, {name = "a", device = 1}', "two cameras"),
    ],
)
def test_bad_settings(sources, message):
    with pytest.raises(IsyaratError, match=message) as raised:
        load_settings(None, {"ISYARAT_CAMERA_SOURCES": f"[{sources}]"})
    assert "hunter2" not in str(raised.value)
