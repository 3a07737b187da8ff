import pytest

from isyarat.errors import IsyaratError
from isyarat.processors import market
from isyarat.settings import load_settings
from tests.support.desk import DAY, HOUR, MINUTE, START, Desk, scored


def fired(alerts):
    return [(alert.rule, alert.ticker, alert.label) for alert in alerts]


def test_a_strong_headline_alerts_each_company_in_its_own_direction():
    alerts = Desk().news("BBRI Melesat, GOTO Malah Ambruk", BBRI=0.95, GOTO=-0.97, sample=True)
    assert fired(alerts) == [("headline", "BBRI", "positive"), ("headline", "GOTO", "negative")]
    assert alerts[1].reason == "A strongly negative headline on GOTO (score -0.97)"
    assert [(item.url, item.label) for item in alerts[1].headlines] == [("https://example.com/id0", "negative")]
    assert alerts[0].id != alerts[1].id
    assert alerts[0].sample


@pytest.mark.parametrize(
    "news",
    [
        {"BBRI": 0.85},
        {"BBRI": 0.95, "relevance": 0.5},
        {"IHSG": -0.99},
        {"BBRI": 0.99, "title": "BRI Dukung UMKM Lewat Pelatihan"},
        {"BBRI": 0.99, "title": "BRI Dorong UMKM Naik Kelas"},
    ],
)
def test_the_default_rules_keep_quiet(news):
    assert Desk().news(**news) == []


def test_a_cool_down_holds_for_one_subject_and_direction():
    desk = Desk(rules=[{"kind": "headline", "cooldown": "2h"}])
    assert desk.news(BBRI=0.95)
    desk.wait(2 * HOUR - 1)
    assert not desk.news(BBRI=0.95)
    assert desk.news(BBCA=0.95)
    assert desk.news(BBRI=-0.95)
    desk.wait(1)
    assert desk.news(BBRI=0.95)


def test_a_cool_down_outlasts_the_windows():
    desk = Desk(windows=["1h"], rules=[{"kind": "headline", "cooldown": "3d"}])
    assert desk.news(BBRI=0.95)
    desk.wait(2 * DAY)
    assert not desk.news(BBRI=0.95)


def test_a_watchlist_of_tickers_and_sectors():
    desk = Desk(
        rules=[{"kind": "watchlist", "tickers": ["goto.jk", "IDR"], "sectors": ["energi"], "label": "negative"}]
    )
    alerts = desk.news(GOTO=-0.4, ADRO=-0.4, IDR=-0.4, BBRI=-0.9, PTBA=0.9, MEDC=0.0)
    assert [alert.ticker for alert in alerts] == ["GOTO", "ADRO", "IDR"]


def test_the_watchlist_setting_adds_to_the_default_rules():
    alerts = Desk(watchlist=["BBCA"]).news(BBCA=0.4, BBRI=0.95)
    assert fired(alerts) == [("watchlist", "BBCA", "positive"), ("headline", "BBRI", "positive")]


def test_a_majority_that_flips_alerts_once_and_cites_its_stories():
    desk = Desk(rules=[{"kind": "flip"}])
    alerts = [desk.news(BBRI=score) for score in (0.5, 0.5, -0.5, -0.5, -0.5, -0.5)]
    assert [len(found) for found in alerts] == [0, 0, 0, 0, 1, 0]
    (alert,) = alerts[4]
    assert alert.reason == "The 1d majority on BBRI turned from positive to negative: 2 positive, 0 neutral, 3 negative"
    assert [item.id for item in alert.headlines] == ["id4", "id3", "id2"]


@pytest.mark.parametrize(("later", "alerts"), [(2 * DAY, 1), (8 * DAY, 0)])
def test_a_flip_looks_back_as_far_as_the_longest_window(later, alerts):
    desk = Desk(rules=[{"kind": "flip"}])
    desk.news(BBRI=0.5)
    desk.news(BBRI=0.5)
    for _ in range(2):
        desk.wait(later // 2)
        desk.news(BBRI=0.0)
    assert len(desk.news(BBRI=-0.5) + desk.news(BBRI=-0.5) + desk.news(BBRI=-0.5)) == alerts


def test_a_flip_in_old_news_is_not_announced_later():
    desk = Desk(rules=[{"kind": "flip"}])
    for score in (0.5, 0.5, -0.5, -0.5, -0.5):
        assert desk.news(BBRI=score, age=3 * HOUR) == []
    assert desk.news(BBRI=-0.5) == []


@pytest.mark.parametrize(("scope", "subject"), [("sector", "Keuangan"), ("market", "MARKET")])
def test_a_sector_or_the_market_flips_in_a_window_of_its_own(scope, subject):
    desk = Desk(rules=[{"kind": "flip", "scope": scope, "window": "4h", "min_stories": 1}])
    alerts = desk.news(BBRI=0.5) + desk.news(BBCA=-0.5) + desk.news(BMRI=-0.5)
    assert fired(alerts) == [("flip", subject, "negative")]
    assert {window for _, window in desk.signals} == {"1h", "1d", "1w"}


def test_a_burst():
    desk = Desk()
    alerts = [desk.news(GOTO=score) for score in (-0.5, 0.0, -0.5, 0.5, -0.5)]
    assert [fired(found) for found in alerts] == [[], [], [], [("burst", "GOTO", "negative")], []]
    assert alerts[3][0].reason.startswith("4 stories on GOTO within 1h")
    assert [item.id for item in alerts[3][0].headlines] == ["id3", "id2", "id1", "id0"]


def test_a_busy_subjects_usual_rate_is_no_burst():
    desk = Desk(rules=[{"kind": "burst", "cooldown": "0s"}])
    for age in range(HOUR, DAY, 15 * MINUTE):
        desk.news(BBRI=0.0, age=age)
    assert [len(desk.news(BBRI=0.0)) for _ in range(13)] == [0] * 11 + [1, 1]


TODAY = 10 * HOUR


@pytest.mark.parametrize(
    ("age", "backlog", "alerts"),
    [
        (29 * MINUTE, False, 1),
        (29 * MINUTE, True, 1),
        (31 * MINUTE, False, 0),
        (400 * DAY, False, 0),
        (-5 * MINUTE, False, 1),
        (-7 * HOUR, False, 0),
        (None, False, 1),
        (None, True, 0),
        (TODAY, False, 1),
        (TODAY, True, 0),
        (TODAY + DAY, False, 0),
    ],
)
def test_only_fresh_news_alerts(age, backlog, alerts):
    assert len(Desk().news(BBRI=-0.99, age=age, backlog=backlog)) == alerts


def test_an_undated_backlog_makes_no_burst_of_the_next_headline():
    desk = Desk(rules=[{"kind": "burst"}])
    for _ in range(20):
        assert desk.news(BBRI=0.5, age=None, backlog=True) == []
    assert desk.news(BBRI=0.5) == []


def test_headlines_scored_long_after_they_came_do_not_alert():
    assert Desk().send(scored("id", "Saham BBRI Ambruk", {"BBRI": -0.99}, START - HOUR)) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('windows = ["1 hour"]', "not a duration"),
        ('windows = ["24h", "1d"]', "same length"),
        ('windows = ["0m"]', "between 1s and a year"),
        ("replace_companies = true", "needs a file"),
        ('watchlist = ["BBCS"]', "unknown ticker 'BBCS'; did you mean"),
        ('rules = [{kind = "watchlist"}]', "needs `tickers` or `sectors`"),
        ('rules = [{kind = "flip", sectors = ["Bank"]}]', "the sectors are Barang Baku"),
        ('rules = [{kind = "flip"}, {kind = "flip"}]', "two rules are called 'flip'"),
        ('rules = [{kind = "flip", min_score = 1}]', "min_score"),
        ('rules = [{kind = "flip", scope = "market", tickers = ["BBCA"]}]', "takes no `tickers`"),
        ('rules = [{kind = "burst", window = "1w"}]', "a day at most"),
        ('rules = [{kind = "spike"}]', "spike"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, message):
    (path := tmp_path / "isyarat.toml").write_text(f"[market]\n{text}\n")
    with pytest.raises(IsyaratError, match=message):
        market.build(load_settings(path))


def test_a_watchlist_takes_the_names_that_the_press_uses():
    desk = Desk(rules=[], watchlist=["BCA", "telkom", "Rupiah"])
    alerts = desk.news(BBCA=0.5, TLKM=0.5, IDR=0.5, BBRI=0.5)
    assert [alert.ticker for alert in alerts] == ["BBCA", "TLKM", "IDR"]
