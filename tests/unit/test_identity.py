from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.events import Headline
from isyarat.identity import canonical_url, headline_id

STORY = "https://kabar.example/pasar/laba-bank-naik"
NOON = datetime.fromisoformat("2026-01-02T12:00+07:00")


@pytest.mark.parametrize(
    "url",
    [
        "http://www.KABAR.example:80/pasar/laba-bank-naik/",
        "https://m.kabar.example/pasar/laba-bank-naik?utm_source=rss&utm_medium=feed#komentar",
        "https://amp.kabar.example/amp/pasar/laba-bank-naik",
        "https://kabar.example/pasar/laba-bank-naik/amp?fbclid=1&mtm_campaign=x",
        "https://kabar.example//pasar/x/../laba%2Dbank-naik?page=all&source=home",
        " kabar.example/pasar/laba-bank-naik ",
    ],
)
def test_spellings_of_one_link(url):
    assert canonical_url(url) == STORY


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/read.php?id=1", "/read.php?id=2"),
        ("/?p=1", "/?p=2"),
        ("/berita?ref=1", "/berita?ref=2"),
        ("/s/AbC", "/s/abc"),
        ("/a%2Fb", "/a/b"),
        ("/#/berita/1", "/#/berita/2"),
        (":8001/a", ":8002/a"),
    ],
)
def test_different_stories_stay_apart(one, other):
    assert canonical_url(f"https://kabar.example{one}") != canonical_url(f"https://kabar.example{other}")


@pytest.mark.parametrize(
    "pattern",
    [
        "https://www.cnbcindonesia.com/market/20300101090000-17-{}/{}",
        "https://finance.detik.com/bursa/d-{}/{}",
        "https://www.antaranews.com/berita/{}/{}",
    ],
)
def test_a_story_keeps_its_number_when_its_slug_is_edited(pattern):
    first = canonical_url(pattern.format(1, "laba-naik"))
    assert first == canonical_url(pattern.format(1, "laba-melonjak")) != canonical_url(pattern.format(2, "laba-naik"))


def test_with_no_link_to_a_story_the_title_and_the_day_in_wib_count():
    def id_of(title, at, url=None):
        return headline_id(Headline(title=title, url=url, published_at=datetime.fromisoformat(at)), NOON)

    first = id_of("Laba naik", "2026-01-01T17:00Z")
    assert first == headline_id(Headline(title=" Laba  naik"), NOON)
    assert first == id_of("Laba naik", "2026-01-02T16:59Z", "https://kabar.example/")
    assert first != id_of("Laba naik", "2026-01-02T17:00Z")


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "http:",
                    "//",
                    "a.example",
                    "[",
                    "]",
                    ":",
                    "@",
                    "/",
                    "?",
                    "&",
                    "=",
                    "#",
                    "%",
                    "%ff",
                    "é",
                    "99999",
                    "\\",
                    "..",
                ],
                " ",
            ]
        )
    )
)
def test_any_text_has_a_canonical_form(pieces):
    assert len(headline_id(Headline(title="x", url="".join(pieces)), NOON)) == 24
