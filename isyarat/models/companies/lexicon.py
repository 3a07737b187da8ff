"""What the linker knows of the Indonesian press's wording. All of it is in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# Tickers that are also words or personal names. These count only in capitals; any other counts however it is written.
WORD_TICKERS = _words("""
    abba aces adhi agar agro aims aksi aldo alto aman amar amin amor andi apex area argo arka army arta arti arto asha asli
    asri atap auto avia awan ayam baby baca bach baik baja bali bank bapa bata baut bayu beef beer beli bell bess best bika
    bike bima bina bino bird blog blue boat boba boga bola bolt boss bram buah budi buka bull bumi camp cani care cars casa
    cash cass cent chek chem chip cita city clay cleo coal coco coin cowl crab cuan dada dart data daya deal defi depo dewa
    dewi digi diva duck east edge elit elsa emas emmi enak envy enzo esta esti euro fast film fire fish folk food fore fuji
    gama gema gems glob gold golf good gria gula guna hade hais hajj halo heal heli hero hexa hill hits hoki home hope icon
    idea ikan imas inci indo indy inet isap jati jawa jaya jeli kayu keen keju kias king kino kios klas klin koci koin koka
    kopi kota kren kuas laba labs laju land lapd lead life link lion live luck lucy maba maha main mang mari mark maxi maya
    meds mega meja meri merk midi mika mina mine mira miti moli mora mutu naik nano nasi nely nest nice nick nine niro nusa
    obat oils pack pada padi palm pans part pico pipa plan plas plin pola poli poll poly pool port pray prim pura pure puri
    rafi raja rans ratu real reli rigs rise rock roda rony roti runs safe sage same satu sema ship sido silo sima simp sini
    sofa soho sola sona soul star sugi suli suni supa sure suri tama tamu tara taxi tebe tech tele tifa tira toba tool tops
    toto toys tram trim trio tris tron true truk trus tugu tyre uang uniq unit vast vern visi viva wapo widi wifi wine wins
    wood yule zinc zone
""")

# Tickers that mean something else even in capitals. They need a sign that a share is meant.
ACRONYM_TICKERS = _words("""
    amin army aspi bess casa defi iata ipcc iptv kbli kbri koni meta mice nasa nato pssi ptsp swat
""")

# Even in a headline that is all capitals, "SAHAM BUMI" is a company. "SAHAM BANK" and "SAHAM NAIK" are not.
KNOWN_WORD_TICKERS = _words("""
    aces adhi arto avia bird bull bumi cleo dada dewa elsa fore gems heal hero hexa imas indy inet kino mapa midi mika mina
    raja ratu sido silo simp soho supa toba tugu wifi
""")

# Capitals beside a ticker that do not mean that the headline is shouting.
ACRONYMS = _words("""
    ihsg msci ftse bumn bumd rups rupst rupslb rupo rupsu pkpu hmetd pmhmetd pmthmetd esop mesop msop pltu plts plta pltp
    ebitda capex umkm esdm kppu ksei djsi apbn
""")

# A name right after one of these is a company: "Laba Garuda", "PT Timah".
BEFORE_COMPANY = _words("""
    pt saham laba rugi pendapatan dividen deviden dirut direktur direksi komisaris komut bos ceo presdir manajemen karyawan
    pegawai rups rupst rupslb ipo obligasi sukuk utang kinerja pkpu buyback divestasi restrukturisasi akuisisi merger capex
    kreditur pengendali emiten grup
""")
AFTER_COMPANY = _words("tbk persero")

# A name right before one of these is a company too: "Garuda Rugi", "Vale Bagikan Dividen".
COMPANY_VERBS = _words("""
    raup bukukan catat catatkan cetak kantongi bagikan tebar rugi merugi terbitkan targetkan bidik incar akuisisi caplok
    anggarkan siapkan alokasikan buyback rights gandeng teken luncurkan ekspansi rombak phk salurkan lunasi raih
""")

SHARE_TALK = _words("""
    saham sahamnya emiten ipo dividen laba rugi pendapatan bei bursa ihsg suspensi disuspensi uma ara arb rups rupst rupslb
    buyback rights obligasi tbk listing delisting kinerja capex akuisisi stock shares
""")

# For a name that is also a word: other words in the headline that show it to be the company.
TOPICS = {
    "garuda": _words("""
        pesawat penerbangan terbang maskapai pilot pramugari penumpang tiket rute citilink boeing airbus lessor pkpu utang
        dirut bos erick danantara bumn kreditur avtur bandara haji pmn talangan pelita rugi saham restrukturisasi karyawan
    """),
    "mandiri": _words("bca bri bni btn bsi himbara livin kopra"),
    "vale": _words("nikel mind divestasi tambang smelter iupk inalum saham sorowako pomalaa kontrak"),
    "amman": _words("tambang smelter tembaga konsentrat saham ekspor"),
    "matahari": _words("gerai ritel lippo ramayana toko"),
    "ramayana": _words("gerai ritel matahari toko phk"),
    "kfc": _words("gerai pengelola rugi phk karyawan gelael"),
    "maybank": _words("kredit nasabah tabungan laba syariah winda pembiayaan"),
    "harita": _words("nikel smelter obi"),
    "airasia": _words("rugi saham bei laba"),
    "surge": _words("internet hashim frekuensi"),
    "xxi": _words("bioskop ipo"),
    "panin": _words("anz gunawan"),
    "pp": _words("wika waskita adhi"),
    "adhi": _words("wika waskita ptpp kontrak"),
}

# Phrases that hold a company's name and mean something else. The longest match wins, so these hide the name.
NOT_COMPANIES = _phrases("""
    bri liga, bri super league, liga 1 bri, bri life, bri finance, bri insurance, bri ventures, bri mi, bri manajemen,
    bri danareksa, bri multifinance, bri asuransi, bca syariah, bca life, bca finance, bca digital, bca insurance,
    bca multifinance, bni syariah, bni life, bni am, bni asset, bni multifinance, bni ventures, bni finance, btn syariah,
    bjb syariah, bukopin syariah, kb bank syariah, bank syariah bukopin, bank mega syariah, bank victoria syariah,
    bank mandiri taspen, bank mandiri syariah, bank syariah mandiri, adira insurance, asuransi adira, asuransi astra,
    astra life, astra honda, astra daihatsu, astra motor, astra financial, astra infra, astra credit, astra sedaya,
    astra zeneca, astra tol, astra property, toyota astra, isuzu astra, menara astra, telkom university, universitas telkom,
    telkom akses, universitas bsi, bank sampoerna, sahabat sampoerna, putera sampoerna, putra sampoerna,
    sampoerna university, sampoerna strategic, sampoerna kayoe, sampoerna telekomunikasi, keluarga sampoerna,
    michael sampoerna, wika realty, wika industri, wika ikon, waskita toll, waskita realty, kimia farma apotek,
    indofarma global, pgn saka, medco power, medco foundation, indomobil finance, malindo air, pt pp london,
    timnas garuda indonesia, skuad garuda indonesia, sig sauer, ukuran xl, pge arena,
    uang rupiah, rupiah digital, digital rupiah, rupiah palsu, rupiah kertas, rupiah logam, cinta rupiah, paham rupiah,
    rupiah cepat, juta rupiah, jutaan rupiah, miliar rupiah, miliaran rupiah, milyar rupiah, triliun rupiah,
    triliunan rupiah, ribu rupiah, ribuan rupiah, nol rupiah, satu rupiah, seribu rupiah, pundi rupiah, pecahan rupiah,
    million rupiah, billion rupiah, trillion rupiah, industri semen indonesia, asosiasi semen indonesia,
    industri telekomunikasi indonesia, sektor telekomunikasi indonesia, perbankan syariah indonesia
""")

# A name before one of these is a broker or a fund that shares it: "BNI Sekuritas".
OTHER_FIRMS = _words("sekuritas securities asset")

# A company right after one of these is a source or a brand, and the news is not about it: "Ekonom BCA", "Emas Antam".
IN_PASSING = _words("ekonom analis riset survei emas mulia batangan perak kurs atm rekening")

# Words that start a new clause. Those of contrast say that the clauses differ in tone.
CONTRASTS = _words(
    "tapi tetapi namun meski meskipun walau walaupun kendati sedangkan sementara padahal but despite while"
)
JOINTS = CONTRASTS | _words("saat ketika kala usai setelah seiring karena gegara imbas as after")
DEFIANCE = _words("malah justru tetap masih")

# Words that stand between the members of a list of subjects.
LIST_WORDS = _words("dan hingga sampai serta atau vs and saham bank pt tbk persero jk dengan maupun")

RISES = _words("""
    naik menguat melesat melonjak meroket melejit terbang melambung tumbuh meningkat menanjak hijau menghijau perkasa
    rebound bangkit reli ngacir ngegas moncer cuan ara terkerek terdongkrak bergairah kenaikan penguatan lonjakan
    pertumbuhan terapresiasi melompat lompat kinclong
""")
FALLS = _words("""
    turun melemah anjlok ambruk ambles amblas ambrol jatuh merosot longsor rontok terjun terkoreksi koreksi merah memerah
    loyo lesu tertekan tumbang jeblok susut menyusut tergerus terpuruk arb boncos terperosok tersungkur keok menurun
    penurunan pelemahan terdepresiasi tergelincir terpangkas melorot drop nyungsep
""")
