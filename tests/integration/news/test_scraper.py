import gzip
import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from msgspec.structs import replace

from isyarat.errors import IsyaratError
from isyarat.events import decode
from isyarat.identity import headline_id
from isyarat.infra.bus import BusError
from isyarat.infra.bus.sqlite import FileBus
from isyarat.infra.runtime import health
from isyarat.producers import news
from isyarat.producers.news import backlog as backlog_module
from isyarat.producers.news.backlog import Backlog
from isyarat.producers.news.poller import Poller, find_date, source_labels
from isyarat.readers.dates import is_date_only
from isyarat.settings import load_settings
from isyarat.settings.news import NewsSettings, Source
from tests.support.harness import eventually


def rss(*stories, age=timedelta(), query=""):
    date = format_datetime(datetime.now(UTC) - age)
    items = (f"<item><title>{s}</title><link>/baca/{s}{query}</link><pubDate>{date}</pubDate></item>" for s in stories)
    return f"<rss version='2.0'><channel>{''.join(items)}</channel></rss>"


class Watched:
    """One source, polled by hand."""

    def __init__(self, url, backlog, timeout_s=5, **options):
        self.backlog = backlog
        self.poll = Poller(
            Source(url=url, **options), "test", NewsSettings(sources=[], timeout_s=timeout_s), backlog
        ).poll

    def new(self):
        waiting = self.backlog.take(0)
        self.backlog.mark_sent(waiting)
        return list(waiting.values())

    def titles(self):
        return [headline.title for headline in self.new()]


@pytest.fixture
def watch(site, tmp_path):
    with closing(Backlog(tmp_path / "stories.db")) as backlog:
        yield lambda **options: Watched(f"{site.url}/rss", backlog, **options)


def with_sources(*sources):
    return replace(load_settings(), news=NewsSettings(sources=list(sources), interval_s=0.1))


def titles_on(bus):
    return [decode("headlines", record.value).title for record in bus.read("headlines")]


def test_a_story_is_known_by_its_link_and_not_by_its_date(site, watch):
    source, site.pages["/rss"] = watch(), rss("b", "a")
    assert source.poll()[0] is None
    first = source.new()
    assert [(one.title, one.url, one.backlog) for one in first] == [(s, f"{site.url}/baca/{s}", True) for s in "ab"]
    assert first[0].id == headline_id(first[0], datetime.now(UTC))

    site.pages["/rss"] = rss("b", "older", "a", age=timedelta(hours=5), query="?utm_source=rss")
    source.poll()
    assert [(one.title, one.backlog) for one in source.new()] == [("older", False)]


def test_after_a_long_break_a_story_may_be_of_any_age(site, watch, monkeypatch):
    source, site.pages["/rss"] = watch(), rss("a")
    source.poll()
    later, site.pages["/rss"] = time.time() + 3_600, rss("b")
    monkeypatch.setattr(time, "time", lambda: later)
    source.poll()
    assert [one.backlog for one in source.new()] == [True, True]


@pytest.mark.parametrize("date", ["", "<pubDate>Hari ini</pubDate>"])
def test_a_new_story_with_no_time_is_dated_by_its_poll_and_not_by_kafka(site, watch, date):
    def feed(*titles):
        items = "".join(f"<item><title>{title}</title>{date}</item>" for title in titles)
        return f"<rss version='2.0'><channel>{items}</channel></rss>"

    source, site.pages["/rss"] = watch(), feed("a")
    source.poll()
    before, site.pages["/rss"] = datetime.now(UTC), feed("b", "a")
    source.poll()
    after = datetime.now(UTC)
    source.poll()
    first, second = source.new()
    assert first.published_at is None or is_date_only(first.published_at)
    assert before <= second.published_at <= after


def test_a_login_does_not_pass_into_links(site, tmp_path):
    site.pages["/rss"] = rss("a")
    with closing(Backlog(tmp_path / "stories.db")) as backlog:
        source = Watched(f"{site.url.replace('//', '//ani:rahasia@')}/rss", backlog)
        source.poll()
        assert [one.url for one in source.new()] == [f"{site.url}/baca/a"]
    assert site.asked("/rss")[0].headers["Authorization"]


def test_no_site_is_given_the_default_login_of_netrc(site, watch, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login ani password rahasia\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site.pages["/rss"] = rss("a")
    watch().poll()
    assert [request.headers["Authorization"] for request in site.requests] == [None, None]


def test_a_proxy_is_used(site, watch, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "nothing.example")
    # A proxy is asked for the whole address.
    source, site.pages[f"{site.url}/rss"] = watch(), rss("a")
    source.poll()
    assert source.titles() == ["a"]


def test_requests_are_conditional_and_signed_with_our_name(site, watch):
    stamps = {"ETag": '"v1"', "Last-Modified": "Fri, 16 Oct 2026 07:00:00 GMT"}
    site.pages["/rss"] = lambda asked: (304, {}, "") if asked.headers["If-None-Match"] else (200, stamps, rss("a"))
    source = watch()
    assert [source.poll()[0], source.poll()[0]] == [None, None]
    sent = site.asked("/rss")[1].headers
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == tuple(stamps.values())
    assert sent["User-Agent"].startswith("Isyarat/") and len(site.asked("/robots.txt")) == 1
    assert source.titles() == ["a"]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(site, watch, as_date):
    site.pages["/rss"] = (
        429,
        {"Retry-After": format_datetime(datetime.now(UTC) + timedelta(hours=1), True) if as_date else 3600},
        "",
    )
    assert watch().poll() == ("the site answers with an error (HTTP 429)", pytest.approx(3600, abs=5))


def test_failures_back_off_until_one_poll_works(site, watch):
    source, site.pages["/rss"] = watch(), (500, {"Retry-After": "soon"}, "")
    for least in (60, 120, 240, 480, 900, 900):
        assert least <= source.poll()[1] <= least * 1.2
    site.pages["/rss"] = rss("a")
    assert source.poll() == (None, pytest.approx(57, abs=3))


@pytest.mark.parametrize(
    ("robots", "problem"),
    [
        ("User-agent: *\nDisallow: /r*s$", "robots.txt forbids"),
        ("User-agent: *\nAllow: /\n\nUser-agent: isyarat\nDisallow: /", "robots.txt forbids"),
        ((503, {}, ""), "robots.txt: HTTP 503"),
    ],
)
def test_robots_txt_keeps_us_out(site, watch, robots, problem):
    site.pages |= {"/robots.txt": robots, "/rss": rss("a")}
    assert problem in watch().poll()[0]
    assert not site.asked("/rss")


def test_robots_txt_sets_the_pace_and_governs_redirects(site, watch):
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /\nAllow: /rss\nCrawl-delay: 300"
    site.pages |= {"/rss": (301, {"Location": "/rss2"}, ""), "/rss2": rss("a"), "/closed": rss("b")}
    source = watch()
    assert source.poll() == (None, 300)
    site.pages["/rss"] = (302, {"Location": "/closed"}, "")
    assert "forbids" in source.poll()[0]
    assert source.titles() == ["a"]


def drip(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    for _ in range(600):
        handler.wfile.write(b"x")
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ((403, {"cf-mitigated": "challenge"}, ""), "blocks us (HTTP 403)"),
        ("<html><title>Just a moment...</title></html>", "blocks us with a challenge page"),
        ("<html><title>Daftar RSS</title></html>", "not an RSS or Atom feed"),
        ("", "not an RSS or Atom feed"),
        (rss(), "lists no stories"),
        (rss("a", age=timedelta(days=30)), "stale"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 20_000_000)), "over 5,000,000 bytes"),
        ((200, {"Content-Length": 9_999}, rss("a")), "broke off"),
        ((302, {"Location": "/rss"}, ""), "redirects more than"),
        ((302, {"Location": "mailto:nobody"}, ""), "no web address"),
        (rss("&#99999999999999999999;"), "cannot be read"),
        (drip, "in time"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value))[:24],
)
def test_a_fault_is_not_taken_for_no_news(site, watch, page, problem):
    site.pages["/rss"] = page
    assert problem in watch(timeout_s=1 if page is drip else 10).poll()[0]


def test_a_failed_handshake_is_named(site, tmp_path):
    # The stand-in speaks no TLS, and answers the first bytes that it gets with plain text.
    site.server.RequestHandlerClass.handle = lambda self: self.rfile.read(1) and self.wfile.write(b"not TLS at all")
    with closing(Backlog(tmp_path / "stories.db")) as backlog:
        assert "TLS handshake failed" in Watched(site.url.replace("http", "https"), backlog).poll()[0]


def test_a_stale_feed_stays_stale_while_it_is_not_modified(site, watch):
    source, site.pages["/rss"] = watch(), (200, {"ETag": "1"}, rss("a", age=timedelta(days=30)))
    source.poll()
    site.pages["/rss"] = (304, {}, "")
    assert "stale" in source.poll()[0]


def test_half_a_story_is_not_sent_and_is_asked_for_again(site, watch):
    source, whole = watch(), rss("a", "panjang")
    site.pages["/rss"] = (200, {"ETag": "1"}, whole[: whole.index("jang</link>")])
    assert (source.poll()[0], source.titles()) == ("the feed is cut short", ["a"])
    site.pages["/rss"] = whole
    assert (source.poll()[0], source.titles()) == (None, ["panjang"])
    assert "If-None-Match" not in site.requests[-1].headers


@pytest.mark.parametrize(
    "page",
    [
        "<feed xmlns='http://www.w3.org/2005/Atom'><entry><title type='html'>Laba &lt;b&gt;Naik&lt;/b&gt;</title>"
        "<link rel='enclosure' href='/a.jpg'/><link href='/a'/>"
        "<updated>2026-10-16T14:16:31+07:00</updated></entry></feed>",
        "<rss version='2.0'><channel><item><title><![CDATA[Laba&nbsp;Naik - Kabar]]></title><link>/a</link>"
        "<pubDate>Fri, 16 Oct 2026 14:16:31 WIB</pubDate><source url='/'>Kabar</source></item></channel></rss>",
        "<urlset xmlns='urn:s' xmlns:n='urn:n'><url><loc>/a</loc><n:news><n:title>Laba Naik</n:title>"
        "<n:publication_date>2026-10-16T07:16:31Z</n:publication_date></n:news></url></urlset>",
    ],
    ids=["atom", "aggregator", "sitemap"],
)
def test_kinds_of_feed(site, watch, page):
    source, site.pages["/rss"] = watch(), page
    source.poll()
    assert [(one.title, one.url, one.published_at) for one in source.new()] == [
        ("Laba Naik", f"{site.url}/a", datetime.fromisoformat("2026-10-16T07:16:31Z"))
    ]


LISTING = """<nav><a href="/menu">Menu</a></nav>
<article><a href="/pasar">Pasar</a><h2><a href="/baca/2">Saham&nbsp;<em>Contoh</em> &lt;Rp50</a></h2>
  <span class="when">Pasar - 5 menit yang lalu</span></article>
<article><div class="advert"></div></article>
<article><a href="baca/1"><img src="x.jpg"><h2>Kafé Untung</h2>
  <span class="when">Investasi | Senin, 28 April 2025 / 20:46 WIB</span></a></article>"""


@pytest.mark.parametrize("selectors", [{}, {"title": "h2"}])
def test_an_html_listing(site, watch, selectors):
    site.pages["/rss"] = (200, {"Content-Type": "text/html; charset=windows-1252"}, LISTING.encode("cp1252"))
    source = watch(items="article", date=".when", name="Kabar", **selectors)
    assert source.poll()[0] is None
    old, fresh = source.new()
    assert (old.title, old.url, old.source) == ("Kafé Untung", f"{site.url}/baca/1", "Kabar")
    assert old.published_at == datetime.fromisoformat("2025-04-28T13:46Z")
    assert (fresh.title, fresh.url) == ("Saham Contoh <Rp50", f"{site.url}/baca/2")
    assert timedelta(minutes=5) <= datetime.now(UTC) - fresh.published_at < timedelta(minutes=6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pasar | Kemarin 20:46", "2026-01-01T20:46"),
        ("Oleh Ani - April 28, 2025", "2025-04-28T00:00"),
        ("Pasar 02.01.2026", "2026-01-02T00:00"),
        ("Pasar | Senin, pukul 20:46", None),
        ("Pasar 31 Februari 2025 20:46", None),
    ],
)
def test_a_date_after_other_words(text, expected):
    found = find_date(text, datetime.fromisoformat("2026-01-02T21:00+07:00"))
    assert found == (expected and datetime.fromisoformat(f"{expected}+07:00"))


def test_items_that_are_links_themselves(site, watch):
    source, site.pages["/rss"] = watch(items="li a"), "<li><a href='/1'>Satu</a><li><a href='javascript:go()'>Dua</a>"
    source.poll()
    assert [(one.title, one.url) for one in source.new()] == [("Dua", None), ("Satu", f"{site.url}/1")]


def test_selectors_that_miss_are_reported(site, watch):
    site.pages["/rss"] = LISTING
    assert "selectors find no story" in watch(items=".gone").poll()[0]
    assert "`date` finds nothing" in watch(items="article", date=".gone").poll()[0]
    assert "cannot be read" in watch(items="article", date="h2").poll()[0]
    with pytest.raises(IsyaratError, match="not a CSS selector"):
        watch(items="article[")


def test_a_full_backlog_leaves_stories_with_the_source(site, watch, monkeypatch):
    monkeypatch.setattr(backlog_module, "MAX_WAITING", 2)
    source, site.pages["/rss"] = watch(), (200, {"ETag": "1"}, rss("c", "b", "a"))
    assert "backlog is full" in source.poll()[0]
    assert source.titles() == ["a", "b"]
    assert (source.poll()[0], source.titles()) == (None, ["c"])
    assert "If-None-Match" not in site.requests[-1].headers


def test_a_sick_source_holds_up_no_other_and_a_restart_repeats_nothing(site, running, tmp_path):
    site.pages |= {"/slow": drip, "/blocked": (403, {}, ""), "/rss": rss("a")}
    bus, sources = FileBus(tmp_path), [f"{site.url}/{path}" for path in ("rss", "blocked?key=hush", "slow")]
    with running(news.run, with_sources(*sources), bus):
        eventually(lambda: titles_on(bus) and "blocks us" in str(health.status()), 10)
        assert health.status()["status"] == "degraded" and "hush" not in str(health.status())
    site.pages["/rss"] = rss("b", "a")
    with running(news.run, with_sources(sources[0]), bus):
        eventually(lambda: "b" in titles_on(bus), 10)
    assert titles_on(bus) == ["a", "b"]


class LosingBus(FileBus):
    """Takes records and then loses them, as Kafka's client does when the broker stays away."""

    away = True

    def write(self, *record):
        if not self.away:
            super().write(*record)

    def flush(self):
        if self.away:
            raise BusError("Kafka is away")


def test_a_story_is_seen_only_once_the_broker_has_it(site, running, tmp_path, monkeypatch):
    monkeypatch.setattr("isyarat.infra.bus.sender.RETRY_S", 0.05)
    bus, settings, site.pages["/rss"] = LosingBus(tmp_path), with_sources(f"{site.url}/rss"), rss("a")
    with running(news.run, settings, bus):
        eventually(lambda: "headlines are waiting" in str(health.status()), 10)
    # It has left the feed by the time that the scraper, and then the broker, are back.
    site.pages["/rss"] = rss("b")
    with running(news.run, settings, bus):
        polls = len(site.requests)
        eventually(lambda: len(site.requests) > polls + 3, 10)
        bus.away = False
        eventually(lambda: len(titles_on(bus)) == 2, 10)
    assert titles_on(bus) == ["a", "b"]


def test_a_newer_file_of_stories_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "stories.db")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(IsyaratError, match="newer Isyarat"):
        Backlog(tmp_path / "stories.db")


def test_sources_are_named_without_their_secrets():
    urls = ["https://me:pw@www.a.example/rss?key=1", "https://a.example/rss?key=2", "https://b.example/"]
    assert source_labels([Source(url=url) for url in urls]) == ["a.example/rss #1", "a.example/rss #2", "b.example"]


@pytest.mark.parametrize(
    ("sources", "message"),
    [('["kabar.example/rss"]', "starts with http"), ('[{url = "http://a.example", title = "h2"}]', "needs `items`")],
)
def test_a_wrong_source_is_refused(sources, message):
    with pytest.raises(IsyaratError, match=message):
        load_settings(None, {"ISYARAT_NEWS_SOURCES": sources})


def test_check_shows_what_a_source_lists(site, cli):
    site.pages["/rss"] = rss("a")
    done = cli("produce", "news", "--check", f"{site.url}/rss", f"{site.url}/gone", check=False)
    assert [json.loads(line)["title"] for line in done.stdout.splitlines()] == ["a"]
    assert done.returncode == 1 and "HTTP 404" in done.stderr


def test_from_a_feed_to_kafka(site, stack):
    site.pages["/rss"] = rss("b", "a")
    scraper = stack.start("produce", "news", f"{site.url}/rss")
    records = eventually(lambda: found if len(found := list(stack.bus.read("headlines"))) == 2 else None, every=0.5)
    assert all(record.key.decode() == decode("headlines", record.value).id for record in records)
    scraper.terminate()
    assert scraper.wait(20) == 0
