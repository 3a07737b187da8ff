"""The manual's links lead somewhere, its settings load, and its commands parse."""

import re
import shlex
from pathlib import Path

import pytest

from isyarat.settings import Settings, load_settings
from tests.support.command_line import command_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def found(pattern):
    matches = [(page, text) for page in PAGES for text in re.findall(pattern, page.read_text().replace("\\\n", " "))]
    assert matches
    return pytest.mark.parametrize(("page", "text"), matches, ids=[page.name for page, _ in matches])


@found(r"\]\((?!https?:)([^)\s]+)\)")
def test_links(page, text):
    path, _, anchor = text.partition("#")
    target = page.parent / (path or page.name)
    assert target.exists()
    if anchor:
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@found(r"(?s)```toml\n(.*?)```")
def test_settings(page, text, tmp_path):
    (tmp_path / "isyarat.toml").write_text(text)
    assert isinstance(load_settings(tmp_path / "isyarat.toml", {}), Settings)


@found(r"(?m)^(?:\$ |\w.*\| )?isyarat ([a-z][^|>#\n]*)")
def test_commands(page, text):
    assert command_of(shlex.split(text))
