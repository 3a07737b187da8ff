import json
import re
from datetime import datetime
from pathlib import Path

from isyarat.events import WIB, Headline, from_ms
from isyarat.processors import market
from isyarat.processors.market.backtest import schedule
from isyarat.settings import load_settings


def test_past_headlines_fire_in_the_order_of_their_dates(cli, tmp_path):
    (tmp_path / "isyarat.toml").write_text('[market]\nwatchlist = ["BBRI", "GOTO"]\nrules = []\n')
    (tmp_path / "past.csv").write_text(
        "Judul;Tanggal\n"
        "Saham GOTO Ambruk 10%;05/03/2024 14:00\n"
        "Saham BBRI Melesat 5%;04/03/2024 09:30\n"
        "Saham BRI Melonjak 5,2%;04/03/2024 09:35\n"
        "Saham BBCA Melesat;04/03/2024 10:00\n"
    )
    done = cli("backtest", "past.csv")
    alerts = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(alert["ticker"], alert["label"], alert["at"]) for alert in alerts] == [
        ("BBRI", "positive", "2024-03-04T02:30:00Z"),
        ("GOTO", "negative", "2024-03-05T07:00:00Z"),
    ]
    assert "Headlines: 4, 2024-03-04 to 2024-03-05. Alerts: 2 (watchlist 2)." in done.stderr


def test_bad_rows_can_be_skipped(cli):
    done = cli("backtest", "--skip-bad-rows", input="Judul;Tanggal\nSatu;nanti\nDua;04/03/2024 09:30\n")
    assert "line 2: cannot read the date" in done.stderr and "Headlines: 1," in done.stderr


def test_an_empty_file_is_an_error(cli, tmp_path):
    (tmp_path / "empty.csv").write_text("title\n")
    done = cli("backtest", "empty.csv", check=False)
    assert done.returncode == 1
    assert "no headlines" in done.stderr


def test_headlines_with_no_time_are_given_one():
    day = datetime(2024, 3, 4, tzinfo=WIB)
    plan = schedule([Headline(title="c"), Headline(title="a", published_at=day), Headline(title="b", published_at=day)])
    times = [(item.title, f"{from_ms(at).astimezone(WIB):%d %H:%M}") for item, at in plan.arrivals]
    assert times == [("a", "04 08:00"), ("b", "04 14:00"), ("c", "04 14:01")]
    assert (plan.date_only, plan.undated) == (2, 1)


def test_the_settings_in_the_manual_load(tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs" / "alerts.md").read_text(), re.S)
    assert examples
    for example in examples:
        (path := tmp_path / "isyarat.toml").write_text(example)
        market.build(load_settings(path))
