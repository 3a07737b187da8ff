"""The rules of the package's layout, and the command line's shared parts."""

import ast
import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

import isyarat
from isyarat.cli.output import Printer
from isyarat.events import Headline

ROOT = Path(isyarat.__file__).parent
SIDES = {"producers", "processors", "consumers"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("side", sorted(SIDES | {"infra"}))
def test_producers_processors_and_consumers_never_import_each_other(side):
    barred = tuple(f"isyarat.{other}" for other in (SIDES | {"cli", "models.training"}) - {side})
    files = list((ROOT / side).rglob("*.py"))
    assert files
    assert [(file.name, name) for file in files for name in imports(file) if name.startswith(barred)] == []


def test_models_know_nothing_of_a_roles_health():
    names = [name for file in (ROOT / "models").rglob("*.py") for name in imports(file)]
    assert "isyarat.models.runtime.open_session" in names
    assert "isyarat.infra.runtime.health" not in names


def test_serving_loads_no_training_or_camera_library():
    script = """
import sys
from isyarat.cli import headlines, roles, spell, system
from isyarat.consumers import delivery, redis_writer
from isyarat.consumers.web import server
from isyarat.settings import Settings
from isyarat import topology
from isyarat.processors.hosts import faust
from isyarat.producers import news, replay
[route.build(Settings()) for routes in topology.PIPELINES.values() for route in routes]
print(sorted({"onnxruntime", "torch", "transformers", "sklearn", "cv2", "mediapipe"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['onnxruntime']\n"


def test_a_missing_extra_is_one_line_with_its_install_command(tmp_path):
    (tmp_path / "news.txt").write_text("IHSG Menguat")
    script = "import sys; sys.modules['onnxruntime'] = None; from isyarat.cli.main import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, "classify", "news.txt"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "pip install '.[cpu]'" in done.stderr


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("a\rb", "a\rb"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a;=1", "a;'=1"),
        ("-5%", "'-5%"),
        ("Laba -5%, a=b", "Laba -5%, a=b"),
    ],
)
def test_csv_never_makes_a_formula(capsys, title, cell):
    Printer("csv").write([Headline(title=title)])
    assert next(csv.DictReader(io.StringIO(capsys.readouterr().out, newline="")))["title"] == cell


def test_a_table_marks_samples_and_cannot_steer_the_terminal(capsys):
    Printer("table").write([Headline(title="a\x1b[2J\nb", sample=True)])
    assert capsys.readouterr().out.splitlines()[1].strip() == "a [2J b  (sample)"
