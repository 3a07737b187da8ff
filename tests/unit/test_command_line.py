import shlex
from pathlib import Path

import pytest

from isyarat.cli.main import COMMANDS, main
from isyarat.models.training.sentiment.recipe import STUDENT_SCHEDULE
from tests.support.command_line import arguments


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    shown = capsys.readouterr().out
    assert f"isyarat {command}" in shown
    assert "--config" in shown


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("classify a --format=csv - -v b", {"files": (Path("a"), Path("-"), Path("b")), "form": "csv"}),
        ("--config x.toml classify -- -a.csv", {"files": (Path("-a.csv"),)}),
        ("classify --format csv --format table", {"files": (), "form": "table"}),
        ("spell --frames - 0", {"sources": ["-", "0"], "frames": True}),
        ("produce camera counter=0 1", {"given": ("counter=0", "1")}),
        ("dead-letters replay 1e3 007", {"action": "replay", "ids": ("1e3", "007")}),
        ("link kiosk --token none", {"role": "kiosk", "name": "none", "token": True}),
        ("tail -n 3 signs", {"name": "signs", "count": 3}),
        ("record a.csv --letters NONE --signer null", {"letters": "NONE", "signer": "null"}),
        ("export m --out o --cleaning none", {"cleaning": "none"}),
        ("evaluate sign a b --model none", {"data": [Path("a"), Path("b")], "model": Path("none")}),
        ("train sign --same a,b --same c,d [1].csv", {"data": [Path("[1].csv")], "same": ["a,b", "c,d"]}),
        ("distil --teacher a --teacher b d.csv", {"data": Path("d.csv"), "teacher": [Path("a"), Path("b")]}),
        (
            "sweep sentiment d.csv --test-shares .3 .1 --learning-rates 2e-5",
            {"test_shares": [0.3, 0.1], "learning_rates": [2e-5]},
        ),
    ],
)
def test_arguments_are_taken_as_typed(line, wanted):
    given = arguments(shlex.split(line))
    assert {name: given[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    "line",
    [
        "clasify",
        "produce",
        "produce nothing",
        "classify --fromat csv",
        "classify --batch-size 0",
        "classify --batch-size 1.5",
        "classify --settings x",
        "spell",
        "serve --port 65536",
        "demo --seconds nan",
        "produce replay --realtime --speed 2",
        "distil d.csv",
        "train sign a --adapt --trials 2",
        "train sentiment d.csv --test t.csv --test-share 0.2",
        "train sentiment d.csv --epochs 0",
        "sweep sentiment d.csv --test-shares 0.1 1",
        "sweep sentiment d.csv --test-shares",
        "evaluate sentiment d.csv --by colour",
    ],
)
def test_a_wrong_command_line_exits_with_2(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    out, errors = capsys.readouterr()
    assert errors
    assert not out


def test_the_defaults_of_training_are_the_papers():
    given = arguments(["train", "sentiment", "data.csv"])
    schedule = given["options"].schedule
    assert (given["base"], given["cleaning"], given["test_share"]) == ("indobenchmark/indobert-large-p2", "paper", 0.1)
    assert (schedule.learning_rate, schedule.patience, schedule.batch_size) == (2e-6, 3, 32)
    assert (schedule.freeze, schedule.layer_decay) == (None, 1)


def test_one_option_leaves_the_rest_of_a_students_schedule():
    schedule = arguments(["distil", "data.csv", "--teacher", "t", "--seed", "7"])["options"].schedule
    assert vars(schedule) == vars(STUDENT_SCHEDULE) | {"seed": 7}
