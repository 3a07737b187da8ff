import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from isyarat.consumers import redis_writer
from isyarat.consumers.web.app import STATIC
from isyarat.consumers.web.pages import PAGES
from tests.support.desk import Desk
from tests.support.results import ago, alert, headline, signal

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


def test_a_headline_sent_to_kafka_appears_without_a_reload(stack, serve, visit):
    stack.start("process", "market")
    site = serve()
    site.run(redis_writer.run)
    page = visit(site.url)
    expect(page.locator("#headlines")).to_contain_text("No headlines yet")
    page.evaluate("window.same = true")
    stack.publisher.write("headlines", None, b'{"title": "Laba BCA Melonjak 30%, Sahamnya Melesat"}')
    row = page.locator(".headline")
    expect(row).to_contain_text(re.compile(r"Laba BCA Melonjak.*Positive\d+% sure.*BBCA"), timeout=120_000)
    expect(page.locator("#verdict")).to_contain_text("Positive1 story")
    expect(page.locator("#movers")).to_contain_text("Bank Central Asia")
    expect(page.locator("#sectors")).to_contain_text("Keuangan")
    expect(page.get_by_role("img", name="Chart of 1 positive and 0 negative")).to_be_visible()
    assert page.evaluate("window.same")


def test_markup_and_script_links_stay_text_and_times_are_in_wib(site, visit):
    at = datetime(2024, 1, 1, 20, 5, tzinfo=UTC)
    hostile = headline(MARKUP, url="javascript:window.ran=1", source=MARKUP, tickers={MARKUP: "neutral"}, at=at)
    plain = headline("Biasa", url="https://example.org/a", sample=True)
    site.write(
        hostile, plain, alert(MARKUP, hostile, rule=MARKUP, reason=MARKUP), signal(MARKUP, "positive", kind="sector")
    )
    page = visit(site.url, timezone_id="America/New_York", viewport={"width": 360, "height": 700})
    expect(page.locator(".headline .title")).to_have_text(["Biasa", MARKUP])
    expect(page.locator(".alert .reason")).to_have_text(MARKUP)
    expect(page.locator(".headline time").last).to_have_text("03:052 Jan 24")
    expect(page.locator(".headline").first).to_contain_text("Sample")
    assert page.locator("a.title").evaluate_all("links => links.map(link => link.href)") == ["https://example.org/a"]
    assert page.locator("main img, main script").count() == 0 and not page.evaluate("window.ran")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_search_watchlist_trial_and_the_tickers_page(site, visit):
    both = headline("Antam Melesat, GOTO Ambruk", "positive", tickers={"ANTM": "positive", "GOTO": "negative"})
    old = [headline(f"Kabar {n}", at=ago(hours=n + 1)) for n in range(20)]
    site.write(both, *old, signal("GOTO", "negative"), alert("GOTO", both))
    page = visit(site.url)
    titles = page.locator(".headline .title")
    expect(titles).to_have_count(12)
    page.get_by_text("Show more").click()
    expect(titles).to_have_count(21)

    page.get_by_role("searchbox").fill("antam")
    expect(titles).to_have_text([both.title])
    site.write(headline("Bukan ini"), headline("Emas Antam Naik"))
    expect(titles).to_have_text(["Emas Antam Naik", both.title])
    page.locator(".found").get_by_label("Watch ANTM").click()
    page.get_by_label("Ticker or company").fill("gojek")
    page.keyboard.press("Enter")
    expect(page.locator("#watchlist li")).to_have_text(
        [re.compile("ANTM.*No news"), re.compile("GOTO3 stories.*−0.80")]
    )

    page.get_by_label("Try a headline").fill("Saham Telkom Anjlok, Rugi Membengkak")
    page.keyboard.press("Enter")
    expect(page.locator("#trial-result")).to_contain_text("NegativeTLKM")

    page.locator("#watchlist").get_by_role("link", name="GOTO").click()
    expect(page.get_by_label("Watch GOTO")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".headline .label")).to_have_text("Negativefor GOTO")
    expect(page.locator(".alert")).to_have_count(1)
    page.goto(f"{site.url}/ticker/ZZZZ")
    expect(page.get_by_role("heading", name="No company has that ticker")).to_be_visible()
    page.goto(f"{site.url}/ticker/antam")
    page.get_by_role("link", name="ANTM").click()
    expect(page.locator(".headline .title")).to_have_text([both.title])


def test_a_starred_share_that_has_left_the_table_spoils_no_filter(site, visit):
    site.write(headline("Lain"), headline("Ini", tickers={"BBCA": "neutral"}))
    page = visit(site.url, script="""localStorage["isyarat.watchlist"] = '["ZZZZ", "BBCA"]'""")
    expect(page.locator("#state")).to_have_text("Live")
    page.get_by_role("button", name="Watchlist").click()
    expect(page.locator(".headline .title")).to_have_text(["Ini"])


def test_a_private_board_takes_its_link_and_catches_up_after_a_restart(serve, visit):
    site = serve(open_market=False)
    page = visit(site.url, locale="id-ID")
    page.get_by_placeholder("Tempel tautan").fill(site.link("market"))
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_have_text("Langsung")
    assert "token" not in page.url
    site.stop()
    expect(page.locator("#state")).to_have_text("Menyambung ulang")
    site.write(headline("Selagi mati"))
    site.start()
    expect(page.locator(".headline .title")).to_have_text("Selagi mati")


def test_the_reason_of_every_kind_of_rule_is_given_in_indonesian(site, visit):
    flips, bursts = Desk(rules=[{"kind": "flip", "scope": "sector", "name": "Bank berbalik"}]), Desk()
    alerts = [
        *Desk(watchlist=["BBCA"]).news(BBCA=0.4, TLKM=-0.99),
        *(one for score in (0.5, 0.5, -0.5, -0.5, -0.5) for one in flips.news(BBRI=score)),
        *(one for score in (-0.5, 0.0, -0.5, 0.5) for one in bursts.news(GOTO=score)),
    ]
    site.write(*alerts, alert("ASII", headline("Lain"), rule="constructor", reason="Of another form"))
    page = visit(site.url, locale="id-ID")
    expect(page.locator(".alert")).to_have_count(5)
    rules = page.locator(".alert .about > span.quiet").all_inner_texts()
    assert dict(zip(rules, page.locator(".reason").all_inner_texts(), strict=True)) == {
        "pantauan": "Berita positif tentang BBCA, yang sedang dipantau (skor +0,40)",
        "berita kuat": "Berita yang sangat negatif tentang TLKM (skor −0,99)",
        "Bank berbalik": "Mayoritas berita Keuangan dalam 1 hari berbalik dari positif ke negatif: "
        "2 positif, 0 netral, 3 negatif",
        "lonjakan": "4 berita tentang GOTO dalam 1 jam, biasanya 0,0: 1 positif, 1 netral, 2 negatif",
        "constructor": "Of another form",
    }


def test_the_api_page_shows_examples_and_tries_a_route_with_a_token(site, visit):
    page = visit(f"{site.url}/docs")
    classify, events, reply = (
        page.locator(f".opblock[id$='-{name}']") for name in ("classify", "follow_events", "send_reply")
    )
    for route in (classify, events, reply):
        route.locator(".opblock-summary-control").click()
    expect(classify.locator(".opblock-section-request-body")).to_contain_text('"title": "Laba BCA Melonjak"')
    expect(classify.locator(".responses-wrapper")).to_contain_text('"probabilities"')
    expect(events).to_contain_text("event: ready")
    expect(events.get_by_text("Try it out")).to_have_count(0)

    reply.get_by_text("Try it out").click()
    reply.get_by_placeholder("camera").fill("kiosk-1")
    reply.get_by_text("Execute").click()
    expect(reply.locator(".live-responses-table")).to_contain_text("needs a valid token")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator("#auth-bearer-value").fill(site.token("operator"))
    page.get_by_label("Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    reply.get_by_text("Execute").click()
    expect(reply.locator(".live-responses-table")).to_contain_text('"until"')
    assert site.get("/cameras/kiosk-1", "reader")["reply"]["text"] == "Mohon tunggu sebentar"


def test_every_text_has_its_indonesian_and_none_is_left_over():
    dictionary = STATIC / "js" / "indonesian.js"
    known = dict(re.findall(r'^  "(.+?)":\s+"(.+)",$', dictionary.read_text(), re.MULTILINE))
    scripts = [file.read_text() for file in STATIC.glob("js/*") if file != dictionary]
    source = "".join([*scripts, *(page.html() for page in PAGES.values())])
    used = {*re.findall(r'\bt\(\s*"(.+?)"', source), *re.findall(r"data-t>([^<]+)", source)}
    assert used - known.keys() == set()
    assert [text for text in known if text not in source] == []
    assert all(sorted(re.findall(r"\{\d\}", a)) == sorted(re.findall(r"\{\d\}", b)) for a, b in known.items())
