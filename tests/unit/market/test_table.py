import pytest

from isyarat.errors import IsyaratError
from isyarat.models.companies import Linker, Title, load_companies
from isyarat.settings import Settings
from isyarat.settings.market import MarketSettings


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "companies.csv"
        path.write_text(text, encoding="utf-8")
        return load_companies(Settings(market=MarketSettings(companies=path, **options)))

    return load


def tickers(companies, text):
    return [link.ticker for link in Linker(companies).link(Title(text))]


def test_the_bundled_table():
    companies = load_companies(Settings())
    issuers = [company for company in companies.values() if company.is_issuer]
    assert (len(issuers), len({company.sector for company in issuers})) == (962, 11)
    assert (companies["BBCA"].name, companies["BBCA"].sector) == ("Bank Central Asia", "Keuangan")
    assert (companies["TINS"].name, companies["IDR"].sector) == ("Timah", None)


def test_a_table_adds_companies_and_names(load):
    companies = load(
        "\ufeffKode;Nama Perusahaan;Sektor;Alias\n"
        "zzzz.jk;PT Zamrud Zaitun Tbk.;energi;Zamzai, ?Zamrud\n\nTLKM;;;Telkomsel\n"
    )
    assert (companies["ZZZZ"].name, companies["ZZZZ"].sector) == ("Zamrud Zaitun", "Energi")
    assert (companies["TLKM"].name, companies["TLKM"].sector) == ("Telkom Indonesia", "Infrastruktur")
    assert tickers(companies, "Zamzai, Telkomsel, Telkom, ZZZZ") == ["ZZZZ", "TLKM", "TLKM", "ZZZZ"]
    assert tickers(companies, "Laba Zamrud Naik") == ["ZZZZ"]
    assert tickers(companies, "Cincin Zamrud Dilelang") == []


def test_a_table_adds_subsidiaries_and_takes_them_from_others(load):
    companies = load('kode,alias,anak usaha\nZZZZ,,"PT Zaitun Niaga, Tokopedia"\nTLKM,Telkomsel,\nTOWR,,Protelindo\n')
    links = Linker(companies).link(Title("Zaitun Niaga, Tokopedia, Telkomsel, IndiHome, Protelindo"))
    found = [(link.ticker, link.subsidiary) for link in links]
    assert found == [("ZZZZ", True), ("ZZZZ", True), ("TLKM", False), ("TLKM", True), ("TOWR", True)]


def test_a_new_ticker_may_be_a_word_so_it_counts_only_in_capitals(load):
    companies = load("ticker\nSUSU\n")
    found = [tickers(companies, text) for text in ("Saham SUSU Naik", "Harga Susu Naik", "HARGA SUSU NAIK")]
    assert found == [["SUSU"], [], []]


def test_the_exchanges_own_list_loads_and_adds_no_company(shared):
    theirs = load_companies(Settings(market=MarketSettings(companies=shared / "idx" / "issuers.csv")))
    ours = load_companies(Settings())
    assert {key: item.sector for key, item in theirs.items()} == {key: item.sector for key, item in ours.items()}


def test_a_name_moves_to_the_company_that_the_user_gives_it_to(load):
    assert tickers(load("ticker,aliases\nAADI,Adaro\n"), "Adaro Bagi Dividen") == ["AADI"]


def test_a_table_replaces_ours(load):
    companies = load("ticker,name\nBBCA,Bank Central Asia\n", replace_companies=True)
    assert set(companies) == {"BBCA", "IHSG", "IDR"}
    assert tickers(companies, "IHSG, BBRI dan Bank Central Asia") == ["IHSG", "BBCA"]


@pytest.mark.parametrize("replace", [False, True])
def test_an_official_name_that_is_a_plain_word_stays_doubtful(load, replace):
    companies = load("ticker,name\nTINS,TIMAH (Persero) Tbk.\nPTPP,PP (Persero) Tbk\n", replace_companies=replace)
    assert tickers(companies, "Harga Timah Naik Usai PP Terbit") == []
    assert tickers(companies, "PT Timah Untung") == ["TINS"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nZamrud\n", "ticker"),
        ("ticker,name\nZZZZ,Zamrud\nno ticker,Zaitun\n", "line 3: 'no ticker' is no ticker"),
        ("ticker,name\nMARKET,Pasar\n", "line 2"),
        ("ticker,name\nZZZZ,Zamrud\nYYYY,zamrud\n", "line 3: 'zamrud' is already a name of ZZZZ"),
        ("ticker,sector\nZZZZ,BBCA\n", "has the name of a ticker"),
        (f"ticker,name\nZZZZ,{'z' * 201}\n", "over 200 characters"),
        ("ticker,name\n", "holds no companies"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(load, text, message):
    with pytest.raises(IsyaratError, match=message):
        load(text)
