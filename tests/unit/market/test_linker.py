import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import companies as benchmark
from isyarat.models.companies import Linker, Title, lexicon, load_companies
from isyarat.settings import Settings

COMPANIES = load_companies(Settings())
LINKER = Linker(COMPANIES)


def tickers(text):
    return " ".join(dict.fromkeys(link.ticker for link in LINKER.link(Title(text))))


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Laba BCA Tumbuh 12%", "BBCA"),
        ("Saham BUMI Melesat", "BUMI"),
        ("Saham Bumi Melesat", "BUMI"),
        ("BRI, Antam dan Telkom Tebar Dividen", "BBRI ANTM TLKM"),
        ("PT Bank Rakyat Indonesia (Persero) Tbk. (BBRI) Gelar RUPS", "BBRI"),
        ("IHSG dan Rupiah Kompak Lesu", "IHSG IDR"),
        ("Indeks Harga Saham Gabungan Mendatar, Mata Uang Garuda Kuat", "IHSG IDR"),
        ("Bumi Resources Minerals Temukan Cadangan Baru", "BRMS"),
        ("Indofood CBP dan Astra Agro Naik", "ICBP AALI"),
        ("Adaro (ADMR) Bangun Smelter", "ADMR"),
        ("PT Timah Ganti Direktur", "TINS"),
        ("Bumi Siap Bagi Dividen", "BUMI"),
        ("Timah Cetak Laba Besar", "TINS"),
        ("Bunga Deposito BCA, BNI dan Mandiri", "BBCA BBNI BMRI"),
        ("Garuda Tambah Rute ke Jepang", "GIAA"),
        ("Laba IPCC Naik", "IPCC"),
        ("Saham EMAS dan BANK Kena Suspensi", "EMAS BANK"),
        ("RUPSLB BUMI Batal", "BUMI"),
        ("serok bbri atau $buka atau goto.jk?", "BBRI BUKA GOTO"),
        ("Laba B\u200bCA dan ＢＢＲＩ Naik", "BBCA BBRI"),
        ("Nobu & Bank MNC Batal Merger, Bakrie & Brothers Rugi", "NOBU BABP BNBR"),
        ("Saham Hari Ini: DEWA WIFI Masuk Daftar", "DEWA WIFI"),
        ("Emiten Jalan Tol (META) Tambah Ruas", "META"),
        ("USD/IDR Tembus 17.000", "IDR"),
    ],
)
def test_finds_subjects(title, expected):
    assert tickers(title) == expected


@pytest.mark.parametrize(
    "title",
    [
        "Harga Emas Naik, Bank Sentral Borong",
        "MSCI Tunggu Hasil RUPS BUMN",
        "Saham Bank Naik pada Sesi Pertama, Investor Cuan",
        "Saham Emas dan Emiten Ayam Laris",
        "Gempa Bumi Guncang Bali dan Jawa",
        "Harga Timah Dunia Cetak Rekor",
        "Warga Diminta Isolasi Mandiri",
        "BNI Sekuritas dan BRI Danareksa Buka Kelas Investasi",
        "Jadwal BRI Liga 1 Pekan Ini",
        "Skuad Garuda Menang di Laga Tandang",
        "Proyek Itu Menelan Triliunan Rupiah",
        "Investasi Capai IDR 5 Triliun",
        "NASA dan NATO Teken Kerja Sama, PSSI Ikut",
        "Laba Perbankan Ditopang Dana Murah (CASA)",
        "PP Baru Atur Ekspor Pasir",
        "Kredit Bank, Mega Proyek Jalan Terus",
        "Raja dan Ratu Beli Roti di Kios Kota",
        "HARGA EMAS Hari Ini Stabil",
        "CUAN! Harga EMAS Hari Ini NAIK Lagi",
        "Desa Mandiri Dapat Kredit Murah",
        "KBRI Tokyo Dorong Penjualan Kopi",
        "Bank Daerah Luncurkan K-CASH",
        "Transaksi BI-FAST Melonjak",
        "Jaksa Geledah Kantor PT Bumi Rejo",
        "Direktur PT Garuda Sakti Ditahan",
        "Laba Bersih Naik pada Kuartal III",
        "Laba Bank Turun, Saham Chip Ikut Rontok",
        "Ekspor Baja Naik, Film Lokal Laris",
        "Perusahaan Asuransi Jiwa Raih Laba",
        "",
        "🚀🚀",
    ],
)
def test_finds_no_subject_in_any_case(title):
    assert [tickers(text) for text in (title, title.upper(), title.lower())] == ["", "", ""]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("SAHAM BUMI MELESAT", "BUMI"),
        ("LABA BCA NAIK", "BBCA"),
        ("BBRI MELESAT, GOTO MALAH AMBRUK", "BBRI GOTO"),
        ("HARGA EMAS NAIK, ANTM MELESAT", "ANTM"),
        ("MERDEKA GOLD (EMAS) MELANTAI", "EMAS"),
        ("ASING BORONG BBRI, CUAN DAN BREN", "BBRI CUAN BREN"),
        ("LABA BERSIH FILM ANJLOK", "FILM"),
        ("PENGENDALI JUAL SAHAM KOPI SENILAI Rp5 MILIAR", "KOPI"),
        ("BURSA HENTIKAN PERDAGANGAN SAHAM NAIK", "NAIK"),
        ("DIREKTUR UTAMA DATA MUNDUR", "DATA"),
        ("ANAK USAHA RAJA DAPAT PINJAMAN", "RAJA"),
        ("TEKAN BIAYA, BAIK AKAN TERBITKAN OBLIGASI", "BAIK"),
        ("WIFI TAMBAH JARINGAN", "WIFI"),
        ("BBRI LEPAS SAHAM Rp1.025 PER UNIT", "BBRI"),
        ("BUMI, CUAN, AMMN PALING RAMAI", "BUMI CUAN AMMN"),
        ("BUMI RESOURCES (BRMS) TEMUKAN CADANGAN", "BRMS"),
    ],
)
def test_headlines_in_capitals(title, expected):
    assert tickers(title) == expected


def spans(text):
    title = Title(text)
    return [(link.ticker, title.span(link.start, link.end), link.subsidiary) for link in LINKER.link(title)]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Telkomsel dan Telkom Tambah Jaringan", [("TLKM", "Telkomsel", True), ("TLKM", "Telkom", False)]),
        ("Premi BNI Life Naik, Kata BNI Sekuritas", [("BBNI", "BNI Life", True)]),
        ("PT Astra Honda Motor Tarik Skuter", [("ASII", "PT Astra Honda Motor", True)]),
        ("Citilink (GIAA) Tambah Rute", [("GIAA", "Citilink", True), ("GIAA", "GIAA", False)]),
        ("Laba PT Bank BRI Tbk Naik", [("BBRI", "PT Bank BRI Tbk", False)]),
        ("Laba Impack Pratama Naik", [("IMPC", "Impack Pratama", False)]),
        ("Laba Janu Putra Naik", [("AYAM", "Janu Putra", False)]),
        ("Widodo Makmur (WMUU) Rugi", [("WMUU", "Widodo Makmur", False), ("WMUU", "WMUU", False)]),
        ("IMC Pelita (PSSI) Beli Kapal", [("PSSI", "IMC Pelita", False), ("PSSI", "PSSI", False)]),
        ("Widodo Makmur Rugi", []),
        ("Janu Putra Menang Lomba", []),
    ],
)
def test_a_link_covers_the_name_as_written_and_tells_a_subsidiary(title, expected):
    assert spans(title) == expected


ONE = "PT Petrosea Tbk (PTRO), milik Prajogo Pangestu, meraih kontrak. Ekonom BCA menilai IHSG akan naik."


@pytest.mark.parametrize(
    ("title", "summary", "expected"),
    [
        ("Emiten Ini Raih Kontrak", ONE, "Emiten"),
        ("IHSG Lesu, Saham Tambang Ini Melesat", ONE, "Saham"),
        ("Emiten Prajogo Pangestu Panen Kontrak", ONE, "Emiten"),
        ("EMITEN MILIK PRAJOGO PANEN KONTRAK", ONE, "EMITEN"),
        ("Emiten Ini Raih Kontrak", "", None),
        ("Emiten Ini Raih Kontrak", "Petrosea dan Telkom meraih kontrak.", None),
        ("Emiten Ini Raih Kontrak", "Begitu kata Trimegah Sekuritas.", None),
        ("Emiten Ini Salip BBCA", ONE, None),
        ("Asing Borong 5 Saham Ini", ONE, None),
        ("Saham-saham Ini Melesat", ONE, None),
        ("Rekomendasi Saham Hari Ini", ONE, None),
        ("Emiten Diminta Lapor", ONE, None),
        ("Harga Batu Bara Naik", ONE, None),
    ],
)
def test_a_summary_names_the_one_issuer_that_a_title_hints_at(title, summary, expected):
    title = Title(title)
    link = LINKER.implied(title, summary)
    assert (link and (link.ticker, title.span(link.start, link.end))) == (expected and ("PTRO", expected))


def test_every_issuer_is_found_by_ticker_and_by_each_name():
    for ticker, company in COMPANIES.items():
        assert tickers(f"Saham {ticker} Naik") == ticker
        for name in (*company.names, *company.subsidiaries):
            assert tickers(f"PT {name.lstrip('?')} Tbk Gelar Paparan") == ticker, name


def test_the_lists_of_doubtful_tickers_hold_only_tickers_and_do_not_overlap():
    lists = [lexicon.NAME_TICKERS, lexicon.WORD_TICKERS, lexicon.ACRONYM_TICKERS, lexicon.RIVAL_TICKERS]
    listed = [word.upper() for words in lists for word in words]
    assert len(listed) == len(set(listed))
    assert set(listed) <= set(COMPANIES)
    assert lexicon.FAMOUS_WORD_TICKERS | lexicon.TOPIC_TICKERS | lexicon.GRAMMAR_TICKERS <= lexicon.WORD_TICKERS
    assert lexicon.SECTOR_TICKERS <= lexicon.TOPIC_TICKERS


PIECES = ["BBRI", "BUMI", "Bank", "Mandiri", "IHSG", "Timah", "(TINS)", "dan", "tapi", "di", "tengah", "Naik", "Turun"]


MORE = ["PT", "Tbk", "(Persero)", "Telkomsel", "Widodo", "Makmur", "(WMUU)", "Emiten", "Ini", "Grup", ",", "-"]


@given(st.lists(st.sampled_from(PIECES + MORE)))
def test_links_lie_in_order_and_never_overlap(pieces):
    title = Title(" ".join(pieces))
    links = LINKER.link(title)
    edges = [0, *(edge for link in links for edge in (link.start, link.end)), len(title.words)]
    assert edges == sorted(edges)
    assert all(link.start < link.end for link in links)
    if link := LINKER.implied(title, ONE):
        assert 0 <= link.start < link.end <= len(title.words)


def test_precision_and_recall_on_real_headlines(shared):
    sample = list(benchmark.read_labels(benchmark.read_titles(shared / "headlines")))
    result = benchmark.judge(benchmark.with_linker(COMPANIES), sample, ignored=("IHSG", "IDR"))
    assert result.precision >= 0.97
    assert result.recall >= 0.90
