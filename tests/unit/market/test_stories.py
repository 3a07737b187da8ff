import pytest

from tests.support.desk import DAY, HOUR, MINUTE, START, Desk, scored

FIVE_OUTLETS = [
    "Laba BCA Tumbuh 12% Jadi Rp 61,3 Triliun",
    "BCA (BBCA) Cetak Laba Bersih Rp61,3 T Sepanjang 2026, Naik 12,4%",
    "Bank Central Asia Kantongi Untung Rp 61,27 Triliun - Harian Contoh",
    "LABA BCA MELESAT 12,4 PERSEN",
    "Ditopang Kredit, Laba BBCA Tembus Rp 61 T",
]


def test_the_same_story_from_five_outlets_counts_once_and_alerts_once():
    desk, alerts = Desk(rules=[{"kind": "headline", "cooldown": "0s"}], watchlist=["BBCA"]), []
    for title in FIVE_OUTLETS:
        alerts += desk.news(title, BBCA=0.95)
        desk.wait(2 * MINUTE)
    assert [desk.counts(name, "1h") for name in ("BBCA", "Keuangan", "MARKET")] == [(1, 0, 0)] * 3
    assert [alert.headlines[0].title for alert in alerts] == FIVE_OUTLETS[:1]


def stories_in(first, second, ticker="BBCA", apart=MINUTE):
    desk, scores = Desk(), {ticker: 0.0} if ticker else {}
    desk.news(first, **scores)
    desk.wait(apart)
    desk.news(second, **scores)
    return sum(desk.counts("MARKET", "1w"))


@pytest.mark.parametrize(
    ("first", "second", "ticker"),
    [
        ("Saham BCA Melesat", "BBCA Menguat 3% Hari Ini", "BBCA"),
        ("BCA Tebar Dividen Rp 70 per Saham", "BBCA Bagikan Dividen Rp 8,6 Triliun", "BBCA"),
        ("BCA Buka Kantor Cabang di Dubai", "Resmi! Kantor Cabang BCA di Dubai Mulai Beroperasi", "BBCA"),
        ("IHSG Ditutup Melemah 1,25% ke 7.100", "IHSG Berakhir Anjlok 1,2 Persen", "IHSG"),
        ("BI Tahan Suku Bunga Acuan di 5%", "Tok! BI Kembali Tahan Suku Bunga 5 Persen", None),
        ("IHSG Ambruk ke 7.100", "IHSG Terjun 147 Poin", "IHSG"),
        ("IHSG Ditutup Anjlok ke 7.100", "IHSG Ditutup Merah, 400 Saham Turun", "IHSG"),
        ("Saham WSKT Digembok", "Bursa Hentikan Sementara Perdagangan WSKT", "WSKT"),
        ("Bursa Buka Gembok WSKT", "Suspensi Saham WSKT Dicabut", "WSKT"),
        ("Badai PHK Hantam GoTo", "GoTo Rumahkan 1.300 Pegawai", "GOTO"),
        ("🚀", "🚀", None),
    ],
)
def test_one_story(first, second, ticker):
    assert stories_in(first, second, ticker) == stories_in(second, first, ticker) == 1


@pytest.mark.parametrize(
    ("first", "second", "ticker"),
    [
        ("Laba BCA Naik", "Saham BCA Naik", "BBCA"),
        ("Laba BCA Naik", "Laba BCA Turun", "BBCA"),
        ("Laba BCA Naik 12%", "Laba BCA Naik 13%", "BBCA"),
        ("Laba BCA Rp 20 T", "Laba BCA Rp 29 T", "BBCA"),
        ("BCA Akuisisi Bank Kecil", "BCA Batal Akuisisi Bank Kecil", "BBCA"),
        ("BCA Buka Cabang di Dubai", "BCA Ganti Direktur Utama", "BBCA"),
        ("Kredit BCA Tumbuh", "Saham BCA Menguat", "BBCA"),
        ("Kredit BCA Tumbuh", "Aset BCA Meningkat", "BBCA"),
        ("IHSG Dibuka Menguat", "IHSG Ditutup Menguat", "IHSG"),
        ("Saham WSKT Digembok", "Bursa Buka Gembok WSKT", "WSKT"),
        ("Suspensi Saham WSKT", "Suspensi Saham WSKT Dicabut", "WSKT"),
        ("Harga Minyak Naik", "Harga Beras Naik", None),
        ("Laba Tesla Naik", "Laba Toyota Naik", None),
    ],
)
def test_two_stories(first, second, ticker):
    assert stories_in(first, second, ticker) == stories_in(second, first, ticker) == 2


@pytest.mark.parametrize("apart", [DAY, 16 * HOUR])
def test_the_next_days_move_is_another_story(apart):
    assert stories_in("IHSG Menguat", "IHSG Menguat", "IHSG", apart) == 2


def test_the_same_words_on_another_company_are_another_story():
    desk = Desk()
    desk.news("Laba BCA Naik 10%", BBCA=0.5)
    desk.news("Laba BRI Naik 10%", BBRI=0.5)
    assert desk.counts("Keuangan", "1h") == (2, 0, 0)


def test_a_repeated_id_changes_nothing_even_under_a_new_title():
    desk = Desk()
    desk.send(scored("same", "Laba BCA Naik", {"BBCA": 0.5}, START))
    before = dict(desk.signals)
    assert desk.send(scored("same", "Bos BCA Mundur", {"BBCA": -0.99}, START)) == []
    assert desk.signals == before


def test_events_with_no_id_are_not_repeats_of_each_other():
    desk = Desk()
    for title in ("Laba BCA Naik", "BCA Tebar Dividen"):
        event = scored("", title, {"BBCA": 0.5}, START)
        event.url = None
        desk.send(event)
    assert desk.counts("BBCA", "1h") == (2, 0, 0)


def test_a_stronger_retelling_alerts_while_the_story_is_fresh():
    desk = Desk()
    assert desk.news(FIVE_OUTLETS[0], BBCA=0.6) == []
    assert len(desk.news(FIVE_OUTLETS[1], BBCA=0.95)) == 1


def test_a_fresh_retelling_of_old_news_does_not_alert():
    desk = Desk()
    desk.news(FIVE_OUTLETS[0], BBCA=0.95, age=5 * HOUR)
    assert desk.news(FIVE_OUTLETS[1], BBCA=0.95) == []
