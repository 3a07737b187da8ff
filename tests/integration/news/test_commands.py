import csv
import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from isyarat.cli.headlines import read_batches
from isyarat.cli.output import Printer
from isyarat.events import LABELS, Headline, decode
from isyarat.infra.bus import BusTimeoutError
from isyarat.infra.bus.sqlite import FileBus
from isyarat.producers import replay

TABLE = "Judul;Tanggal\nLaba BCA Tumbuh 12%;02/01/2024\n=1+1;\nLaba BCA Tumbuh 12%;03/01/2024\n"


def write(name, text):
    Path(name).write_text(text)
    return Path(name)


def on(bus, topic):
    return [decode(topic, record.value) for record in bus.read(topic)]


def test_classify_keeps_order_repeats_and_dates(cli):
    results = [
        json.loads(line)
        for line in cli("classify", write("a.csv", TABLE), "-", input="Rupiah Melemah").stdout.splitlines()
    ]
    assert [(one["title"], one["published_at"]) for one in results] == [
        ("Laba BCA Tumbuh 12%", "2024-01-02T00:00:00+07:00"),
        ("=1+1", None),
        ("Laba BCA Tumbuh 12%", "2024-01-03T00:00:00+07:00"),
        ("Rupiah Melemah", None),
    ]
    assert all(one["label"] in LABELS for one in results) and results[0]["tickers"][0]["ticker"] == "BBCA"


def test_classify_prints_what_came_before_a_bad_row_and_no_formula(cli):
    done = cli("classify", "--format", "csv", input=f"{TABLE}Rusak;nanti\nSesudah;\n", check=False)
    assert [row["title"][:5] for row in csv.DictReader(done.stdout.splitlines())] == ["Laba ", "'=1+1", "Laba "]
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith(
        "isyarat: standard input, line 5: cannot read the date"
    )


def test_csv_cannot_steer_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    Printer("csv").write([Headline(title="Laba\x1b[2JNaik")])
    assert ",Laba [2JNaik," in capsys.readouterr().out


def test_american_dates_on_standard_input_are_refused_before_any_is_printed(cli):
    done = cli("classify", input="title,date\n" + "Laba Naik,3/4/2024\n" * 5_000 + "Rugi,3/14/2024\n", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 5002: `3/14/2024` puts the month first" in done.stderr


def test_classify_answers_a_slow_pipe_line_by_line():
    command = [sys.executable, "-m", "isyarat", "classify"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for title in ("Laba naik", "Laba turun"):
            print(title, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["title"] == title
    assert process.returncode == 0


def test_batches_run_on_from_file_to_file():
    file = write("a.csv", f"{TABLE}Rusak;nanti\n")
    assert [len(batch) for batch in read_batches([file, file], 4, skip_bad_rows=True)] == [4, 2]


def test_an_empty_file_is_pointed_out(caplog):
    assert not list(read_batches([write("a.csv", "judul\n")], 4))
    assert "a.csv holds no headlines" in caplog.text


def test_replay_keeps_the_pace_of_the_dates(tmp_path, monkeypatch):
    bus, start, waits = FileBus(tmp_path), datetime(2024, 1, 2, tzinfo=UTC), []
    monkeypatch.setattr(time, "sleep", lambda seconds: waits.append((round(seconds, -2), bus.end("headlines"))))
    headlines = [Headline(title=f"Jam {hours}", published_at=start + timedelta(hours=hours)) for hours in (0, -1, 1)]
    assert sum(replay.replay_headlines([headlines], bus, speed=2)) == 3
    assert waits == [(1_800, 2)]
    assert [(one.published_at, one.backlog) for one in on(bus, "headlines")] == [
        (one.published_at, True) for one in headlines
    ]


def test_replay_as_new_dates_headlines_now(tmp_path):
    bus, before = FileBus(tmp_path), datetime.now(UTC)
    list(
        replay.replay_headlines(
            [[Headline(title="Lama", published_at=datetime(2024, 1, 2, tzinfo=UTC))]], bus, as_new=True
        )
    )
    [sent] = on(bus, "headlines")
    assert sent.published_at >= before and not sent.backlog


def test_replay_waits_for_a_slow_broker_without_sending_twice(tmp_path, monkeypatch, caplog):
    bus, timeouts = FileBus(tmp_path), [BusTimeoutError("no answer")] * 2

    def flush():
        if timeouts:
            raise timeouts.pop()

    monkeypatch.setattr(bus, "flush", flush)
    assert sum(replay.replay_headlines([[Headline(title="Satu")]], bus)) == 1
    assert not timeouts and len(on(bus, "headlines")) == 1 and "headlines are waiting" in caplog.text


def test_replay_loses_nothing_of_a_file_on_standard_input(cli, stack):
    with write("a.csv", TABLE).open() as file:
        assert "sent 3 headlines" in cli("produce", "replay", stdin=file).stderr


def test_replay_sends_headlines_and_landmarks_to_kafka(cli, stack):
    header = ",".join(f"{axis}{point}" for point in range(21) for axis in "xyz")
    rows = (f"{33 * frame},640,480," + ",".join(["0.5"] * 63) for frame in range(10))
    hands = write("meja 1.csv", "\n".join([f"t_ms,width,height,{header}", *rows]))
    done = cli("produce", "replay", write("a.csv", TABLE), hands)
    assert "sent 3 headlines" in done.stderr and len({one.id for one in on(stack.bus, "headlines")}) == 3
    records = on(stack.bus, "landmarks")
    assert [frame.t_ms for record in records for frame in record.frames] == [33 * frame for frame in range(10)]
    assert records[-1].end and records[-1].camera == "meja-1"
