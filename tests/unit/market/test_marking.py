import pytest
from hypothesis import given
from hypothesis import strategies as st

from isyarat.models.companies import Linker, load_companies
from isyarat.models.sentiment.cleaning import news
from isyarat.models.sentiment.marking import INDICATOR_MARKERS, ISSUER, READ_MARKERS
from isyarat.models.sentiment.reader import link_and_mark
from isyarat.settings import Settings

LINKER = Linker(load_companies(Settings()))


@pytest.mark.parametrize(
    ("title", "text", "tickers"),
    [
        ("Laba Bank Mandiri (BMRI) Naik, Saham BMRI Turun", "laba <issuer> naik, saham <again> turun", "BMRI"),
        ("IHSG Loyo, Rupiah dan BCA Kuat", "<ihsg> loyo, <idr> dan <issuer> kuat", "IHSG IDR BBCA"),
        ("<issuer> ＜issuer＞ BBRI", "issuer issuer <issuer>", "BBRI"),
        ("BBRI naik https://x.id/goto-rugi corsec@bca.co.id", "<issuer> naik", "BBRI"),
        ("Cuaca Cerah", "cuaca cerah", ""),
    ],
)
def test_each_subject_is_marked_where_it_is_first_named(title, text, tickers):
    marked = link_and_mark(LINKER, title)
    assert (news(marked.text), [link.ticker for link in marked.subjects]) == (text, tickers.split())


def test_what_describes_an_unnamed_issuer_stays_in_the_text():
    text, _ = link_and_mark(LINKER, "Emiten Gagal Bayar Ini Disorot", "Waskita Karya gagal bayar kupon.")
    assert news(text) == "<issuer> gagal bayar ini disorot"


def test_a_parent_named_beside_its_subsidiary_counts_as_named_itself():
    [link] = link_and_mark(LINKER, "Telkomsel Topang Laba Telkom").subjects
    assert not link.subsidiary


PIECES = [
    "BBRI",
    "Bank",
    "Mandiri",
    "IHSG",
    "Timah",
    "(TINS)",
    "dan",
    "Naik",
    "<issuer>",
    "<",
    ">",
    "https://",
    "@",
    "İ",
]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", ", ", "-", "Rp", "5"]) | st.text(max_size=2)))
def test_any_text_reaches_the_model_with_one_marker_for_each_subject(pieces):
    for title in ("".join(pieces), " ".join(pieces)):
        text, subjects = link_and_mark(LINKER, title)
        markers = [word for word in (word.rstrip(",:?!") for word in news(text).split()) if word in READ_MARKERS]
        assert markers == [INDICATOR_MARKERS.get(link.ticker, ISSUER) for link in subjects]
        assert len({link.ticker for link in subjects}) == len(subjects)
