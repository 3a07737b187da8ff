import random
import threading
from datetime import datetime

import jsonschema
import pytest

from isyarat.cli import web_role
from isyarat.consumers.web.api import market
from isyarat.errors import IsyaratError
from isyarat.events import LABELS, WIB
from tests.support.results import ago, alert, headline, signal


def titles(items):
    return [item["title"] for item in items]


def test_filters_and_pages_agree_with_a_plain_search(serve):
    site, rng = serve(redis={"max_headlines": 150}, requests_per_second=10_000), random.Random(1)
    words, tickers, times = (
        ["Laba", "Rugi", "Naik", "Émas"],
        ["BBCA", "BBRI", "GOTO"],
        [ago(hours=n) for n in range(1, 9)],
    )
    written = []
    for _ in range(4):
        # Many share a time, and later rounds push earlier ones out of Redis.
        batch = [
            headline(
                f"{' '.join(rng.sample(words, 2))} {len(written) + n}",
                rng.choice(LABELS),
                at=rng.choice(times),
                tickers={ticker: rng.choice(LABELS) for ticker in rng.sample(tickers, rng.randint(0, 2))},
                source=rng.choice(["Warta", "Kabar", None]),
            )
            for n in range(70)
        ]
        site.write(*batch)
        written += batch
        stored = site.store.headlines()[::-1]
        assert len(stored) == min(150, len(written))
        assert titles(site.pages("/headlines", limit=40)) == [one.title for one in stored]
        for _ in range(12):
            word, label = (rng.choice([*options, "", ""]) for options in (words, LABELS))
            wanted = rng.sample(tickers, rng.randint(0, 2))
            source, since = rng.choice(["", "", "warta"]), rng.choice(times[4:])
            expected = [
                one.title
                for one in stored
                for labels in [[m.label for m in one.tickers if m.ticker in wanted] if wanted else [one.label]]
                if word in one.title and labels and label in ("", *labels)
                if source in ("", (one.source or "").lower()) and one.time >= since
            ]
            query = {"q": word.upper(), "ticker": ",".join(wanted).lower(), "label": label, "source": source}
            assert titles(site.pages("/headlines", **query, since=since.isoformat(), limit=7)) == expected


def test_search_follows_redis_when_it_is_emptied_and_filled_again(site):
    site.write(headline("Satu"), headline("Dua"))
    assert len(site.get("/headlines")["items"]) == 2
    site.store.redis.delete(*site.store.redis.keys(site.store.keys.named("*")))
    assert site.get("/headlines")["items"] == []
    site.write(headline("Tiga"))
    assert titles(site.get("/headlines")["items"]) == ["Tiga"]


@pytest.mark.parametrize(
    "since", ["2024-01-02", "2024-01-02 00:30", "2024-01-02T00:00:00+07:00", "2024-01-01T17:00:00Z"]
)
def test_times_as_people_type_them_are_in_wib(site, since):
    site.write(
        *(headline(name, at=datetime(2024, 1, *day, tzinfo=WIB)) for name, day in [("A", (1, 23)), ("B", (2, 1))])
    )
    assert titles(site.client.get(f"/api/v1/headlines?since={since}").json()["items"]) == ["B"]
    assert titles(site.client.get(f"/api/v1/headlines?until={since}").json()["items"]) == ["A"]


def test_bad_requests_name_their_cause(site):
    for path, status, cause in [
        ("headlines?lable=positive", 400, "'lable'; this route takes: q, ticker, sector, label"),
        ("headlines?label=good", 400, "`label` must be one of: negative, neutral, positive"),
        ("market?ticker=BBCA", 400, "this route takes: none"),
        ("headlines?limit=0", 400, "Expected `int` >= 1 - at `limit`"),
        ("headlines?limit=1001", 400, "limit"),
        ("headlines?since=yesterday", 400, "since"),
        ("headlines?cursor=x", 400, "cursor"),
        ("headlines?label=positive&label=negative", 400, "one value"),
        ("headlines?sector=Bank", 400, "Keuangan"),
        ("headlines?since=2024-01-02&until=2024-01-01", 400, "later than `until`"),
        ("headlines?ticker=Keuangan", 400, "in `sector`"),
        ("tickers?ticker=market", 400, "whole market"),
        ("alerts?rule=flips", 400, "flip, burst, headline"),
        ("signals?window=24h", 400, "1h, 1d, 1w"),
        ("events?topics=alerts&camera=a", 400, "`camera` filters `signs`"),
        ("events?camera=a&ticker=BBCA", 400, "`ticker` filters"),
        ("cameras/a/signs?cursor=x", 400, "cursor"),
        ("headlines/none", 404, "headline"),
        ("tickers/ZZZZ", 404, "ticker"),
        ("mood?until=9999-01-01", 400, "until"),
        ("events?topics=landmarks", 400, "`topics` must be one of: sentiment"),
        ("events?last_event_id=7", 400, "Last-Event-ID"),
    ]:
        answer = site.client.get(f"/api/v1/{path}", headers=site.auth("reader"))
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), path
    for body, status in [
        (b"", 400),
        (b"{", 400),
        (b'{"title": "\xff"}', 400),
        (b'{"x":' + b"[" * 16_000, 400),
        (b'{"title": " "}', 400),
        (b"\xff", 400),
        (b'{"title": "%b"}' % (b"a" * 1001), 400),
    ]:
        assert site.client.post("/api/v1/classify", content=body).status_code == status
    assert site.client.post("/api/v1/classify", content=b" " * 20_000).status_code == 413


@pytest.mark.parametrize("route", ["headlines", "alerts", "tickers", "signals", "events", "mood"])
def test_a_ticker_that_names_no_company_is_refused_with_the_one_that_was_meant(site, route):
    for typed, advice in [
        ("BCA", "did you mean BBCA (Bank Central Asia)?"),
        ("central asia", "BBCA"),
        ("ZZZZ", "/tickers?q="),
        ("BBCA BBRI", "commas"),
    ]:
        answer = site.client.get(f"/api/v1/{route}", params={"ticker": typed})
        assert answer.status_code == (404 if route == "mood" else 400)
        assert repr(typed) in answer.json()["error"] and advice in answer.json()["error"]


def test_what_only_the_processors_settings_name_is_still_found(site):
    news = headline("Emiten baru", tickers={"ZZZZ": "neutral"})
    votes = [signal("ZZZZ", "neutral", window="4h"), signal("MARKET", "neutral", window="4h", kind="market")]
    site.write(news, alert("ZZZZ", news, rule="Milik saya"), *votes)
    for route, more in [("/headlines", {}), ("/alerts", {"rule": "milik saya"}), ("/signals", {"window": "4h"})]:
        assert len(site.get(route, ticker="zzzz", **more)["items"]) == 1


def test_signals_follow_redis_through_changes_a_long_absence_and_an_emptying(site):
    def agree():
        stored = sorted(site.store.signals(), key=lambda one: f"{one.ticker}|{one.window}")
        assert [one["id"] for one in site.pages("/signals", limit=4)] == [one.id for one in stored]

    subjects = ["IDR", "IDRX", "IDR X", "BBCA"]
    for count in (3, 20, 1, 2_100):
        site.write(*(signal(subjects[n % 4], "positive", window=("1h", "1d", "1w")[n % 3]) for n in range(count)))
        agree()
    site.store.redis.delete(*site.store.redis.keys(site.store.keys.named("*")))
    agree()
    site.write(signal("GOTO", "negative"))
    agree()


def test_tickers_carry_only_votes_that_still_hold(site):
    site.write(
        signal("BBCA", "negative"),
        signal("BBCA", "positive"),
        signal("BBCA", "positive", window="1h", expires_at=ago(seconds=1)),
        signal("Keuangan", "positive", kind="sector"),
    )
    bca = site.get("/tickers/bbca.jk")
    assert (bca["name"], bca["sector"]) == ("Bank Central Asia", "Keuangan")
    assert {window: vote["majority"] for window, vote in bca["signals"].items()} == {"1d": "positive"}
    assert [one["ticker"] for one in site.get("/tickers", active=True)["items"]] == ["BBCA"]
    assert "ANTM" in [one["ticker"] for one in site.get("/tickers", q="antam")["items"]]
    assert [one["ticker"] for one in site.get("/signals", kind="sector")["items"]] == ["Keuangan"]
    everyone = [one["ticker"] for one in site.pages("/tickers", limit=300)]
    assert len(everyone) > 900 and everyone == sorted(set(everyone))


def test_alerts_are_filtered_by_ticker_sector_rule_and_words(site):
    bank, tech = headline("Laba bank naik", "positive", at=ago(hours=2)), headline("Rugi melebar", "negative")
    site.write(alert("BBCA", bank), alert("Keuangan", bank, rule="burst"), alert("GOTO", tech, rule="flip"))
    for query, expected in [
        ({"ticker": "goto,TLKM"}, {"GOTO"}),
        ({"sector": "keuangan"}, {"BBCA", "Keuangan"}),
        ({"rule": "burst"}, {"Keuangan"}),
        ({"q": "rugi"}, {"GOTO"}),
        ({"label": "Positive"}, {"BBCA", "Keuangan"}),
    ]:
        assert {one["ticker"] for one in site.pages("/alerts", **query, limit=1)} == expected


def test_mood_counts_by_days_in_wib_and_owns_up_to_samples(site):
    site.write(
        headline("A", "positive", at=datetime(2024, 1, 1, 23, 59, tzinfo=WIB), sample=True),
        headline("B", "negative", at=datetime(2024, 1, 2, 0, 0, tzinfo=WIB), tickers={"BBCA": "positive"}),
        headline("C", "neutral", at=datetime(2024, 1, 2, 23, 0, tzinfo=WIB)),
        headline("D", "positive", at=datetime(2024, 1, 2, 9, 0, tzinfo=WIB), off_topic=True),
    )
    mood = site.get("/mood", step="1d", points=3, until="2024-01-02")
    assert [(point["at"], point["mean_score"]) for point in mood["points"]] == [
        ("2023-12-30T17:00:00Z", None),
        ("2023-12-31T17:00:00Z", 0.8),
        ("2024-01-01T17:00:00Z", -0.4),
    ]
    own = site.get("/mood", ticker="BBCA", step="1d", points=3, until="2024-01-02")
    assert own["points"][-1]["counts"] == {"negative": 0, "neutral": 0, "positive": 1}
    assert (mood["sample"], own["sample"]) == (True, False)


def test_a_tried_headline_is_scored_and_goes_nowhere(site):
    result = site.client.post("/api/v1/classify", json={"title": "Laba BCA Melonjak, Sahamnya Melesat"}).json()
    assert (result["label"], [one["ticker"] for one in result["tickers"]]) == ("positive", ["BBCA"])
    assert not site.store.headlines() and not list(site.bus.read("headlines"))


def test_a_tried_headline_may_have_a_summary(site):
    body = {"title": "Emiten Ini Untung", "summary": "Laba BCA naik."}
    assert site.client.post("/api/v1/classify", json=body).json()["summary"] == body["summary"]


def test_answers_match_the_openapi_document(site):
    news = headline("Laba naik", "positive", tickers={"BBCA": "positive"})
    site.write(news, alert("BBCA", news), signal("BBCA", "positive"), signal("MARKET", "positive", kind="market"))
    document, checked = site.get("/openapi.json"), 0
    for path, methods in document["paths"].items():
        if "application/json" in (
            content := methods.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        ):
            assert {f"{{{one['name']}}}" for one in methods["get"].get("parameters", ()) if one["in"] == "path"} == {
                part for part in path.split("/") if part.startswith("{")
            }
            address = path.format(id=news.id, ticker="BBCA", camera="kiosk-1").removeprefix("/api/v1")
            schema = content["application/json"]["schema"] | {"components": document["components"]}
            jsonschema.validate(site.get(address, "operator"), schema)
            checked += 1
    assert checked == 12


def test_a_file_is_sent_again_only_if_it_has_changed(site):
    first = site.client.get("/static/js/api.js")
    again = [site.client.get(first.url, headers={"If-None-Match": tag}) for tag in (first.headers["etag"], '"old"')]
    assert [(one.status_code, one.content) for one in again] == [(304, b""), (200, first.content)]
    assert site.client.get("/static/%2e%2e/app.py").json() == {"error": "Not Found"}


def test_a_fault_of_ours_is_logged_and_not_told(site, monkeypatch, caplog):
    monkeypatch.setattr(market, "sectors", lambda services: 1 / 0)
    answer = site.client.get("/api/v1/market")
    assert (answer.status_code, answer.json()) == (500, {"error": "Internal Server Error"})
    assert "ZeroDivisionError" in caplog.text


def test_results_of_a_newer_release_are_refused(site):
    site.stop()
    site.store.redis.hset(site.store.keys.named("meta"), "layout", 99)
    with pytest.raises(IsyaratError, match="newer Isyarat"):
        web_role.run(site.settings, site.bus, threading.Event())


def test_it_outlives_an_absent_redis(serve):
    site = serve(redis={"url": "unix:///nonexistent/redis.sock"})
    assert [site.client.get(f"/api/v1/{path}").status_code for path in ("headlines", "events")] == [503, 503]
    assert site.client.get("/").status_code == 200
    assert site.client.get("/healthz").json()["status"] == "degraded"


def test_a_signal_that_changed_in_a_trimmed_part_of_the_stream_is_not_missed(site):
    site.write(signal("BBCA", "positive"), signal("GOTO", "positive"))
    assert site.get("/tickers/BBCA")["signals"]["1d"]["majority"] == "positive"
    site.write(signal("BBCA", "negative"), *(signal("GOTO", "neutral") for _ in range(700)))
    site.store.redis.xtrim(site.store.keys.stream("signals"), 600, approximate=False)
    assert site.get("/tickers/BBCA")["signals"]["1d"]["majority"] == "negative"
