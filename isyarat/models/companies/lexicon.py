"""What the linker knows of the Indonesian press's wording. All of it is in lower case."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# Any ticker that is in none of the next four sets counts however it is written.

# Personal names and foreign words: these count in capitals, or after "saham".
NAME_TICKERS = words("""
    aces adhi aldo alto amar argo arka arto asha avia bino bird bram bull cass cleo digi dyan elsa enzo essa esta esti
    gems heal hexa imas inai indy inet inta kino koci kren lapd mika mina miti mora nely niro okas pani polu raam rans
    sido silo simp soci soho suli supa tebe tifa unic uniq vern vici vico wins zata
""")

# Ordinary words: these count in capitals, unless the headline is shouting.
WORD_TICKERS = words("""
    abba agar agro aims aksi aman amor andi apex area arta arti asli asri atap auto awan ayam baby baca bach baik baja
    bali bank bapa bata baut bayu beef beer beli bell best bika bike bima bina blog blue boat boba boga bola bolt boss
    buah budi buka bumi camp cani care cars cash cent chek chem chip cita city clay coal coco coin cowl crab cuan dada
    dart data daya deal depo dewa dewi diva duck duti east edge elit emas emmi enak envy euro fast film fire fish folk
    food fore fuji gama gema glob gold golf good gria gula guna hade hais hajj halo heli hero hill hits hoki home homi
    hope humi icon idea igar ikan inci indo isap jati jawa jaya jeli kayu keen keju kias king kios klas klin koin koka
    kopi kota kuas laba labs laju land lead life link lion luck lucy maba maha main mang mari mark maxi maya meds mega
    meja meri merk midi mine mira moli mutu naik nano nasi nest nice nick nine nusa obat oils oliv pack pada padi palm
    pans part pico pipa plan plas plin pola poli poll poly pool port posa pray prim pura pure puri rafi raja ratu real
    reli ricy rigs rimo rise rock roda rony roti runs safe sage same satu sema ship sico sima sini sofa sola sona soul
    star sugi suni sure suri tama tamu tara taxi tech tele tira toba tool tops toto toys tram trim trio tris tron true
    truk trus tugu tyre uang unit vast visi viva wapo widi wifi wine wood wows yule zinc zone
""")

# Acronyms of something else: these count in capitals, in a headline about shares.
ACRONYM_TICKERS = words("aspi bess iata ipcc iptv kbli kbri koni mice pssi ptsp swat")

# Acronyms of something that headlines about shares speak of too: these count after "saham", or in a list of tickers.
RIVAL_TICKERS = words("amin army casa defi live meta nasa nato")

# Among the ordinary words: those that any headline may stress, as in "Rekomendasi BELI".
STRESSED_WORD_TICKERS = words("baca beli naik")

# Among the ordinary words: "Saham Bumi" and "SAHAM BUMI" are a company, where "Saham Bank" and "SAHAM NAIK" are not.
FAMOUS_WORD_TICKERS = words("bumi dada dewa fore hero midi raja ratu toba tugu wifi")

# Capitals beside a ticker that do not mean that the headline is shouting.
ACRONYMS = words("""
    ihsg msci ftse bumn bumd rups rupst rupslb rupo rupsu pkpu hmetd pmhmetd pmthmetd esop mesop msop pltu plts plta
    pltp ebitda capex umkm esdm kppu ksei djsi apbn
""")

# A name right after one of these is a company: "Laba Garuda", "PT Timah".
BEFORE_COMPANY = words("""
    pt saham laba rugi pendapatan dividen deviden dirut direktur direksi komisaris komut bos ceo presdir manajemen
    karyawan pegawai rups rupst rupslb ipo obligasi sukuk utang kinerja pkpu buyback divestasi restrukturisasi akuisisi
    merger capex kreditur pengendali wadirut dirkeu bankir dicaplok diakuisisi caplok nasabah kredit
""")
AFTER_COMPANY = words("tbk persero")

# A name right before one of these is a company too: "Garuda Rugi", "Vale Bagikan Dividen".
COMPANY_VERBS = words("""
    raup bukukan kantongi bagikan tebar rugi merugi terbitkan targetkan bidik incar akuisisi caplok anggarkan siapkan
    alokasikan buyback rights gandeng teken luncurkan ekspansi rombak phk salurkan lunasi optimistis pede akui bantah
    genggam
""")

# So is one that opens a clause with one of these just behind it: "Timah Cetak Laba".
RESULTS = words("laba rugi pendapatan dividen kontrak penjualan untung")

SHARE_TALK = words("""
    saham sahamnya emiten ipo dividen laba pendapatan bei bursa suspensi disuspensi uma ara arb rups rupst rupslb rupo
    rights obligasi tbk listing delisting kinerja capex akuisisi penjualan produksi stock shares
""")

# For a name that is also a word: other words in the headline that show it to be the company.
TOPICS = {
    "mandiri": words("bca bri bni btn bsi himbara livin kopra"),
    "amman": words("tambang smelter tembaga konsentrat saham ekspor"),
    "matahari": words("gerai ritel lippo ramayana toko"),
    "ramayana": words("gerai ritel matahari toko phk"),
    "kfc": words("gerai gerainya pengelola rugi phk thr karyawan pekerjanya gelael"),
    "harita": words("nikel smelter obi"),
    "airasia": words("rugi saham bei laba ri indonesia"),
    "surge": words("internet hashim frekuensi"),
    "xxi": words("bioskop ipo"),
    "panin": words("anz gunawan"),
    "pp": words("wika waskita adhi"),
    "map": words("sogo starbucks zara gerai ritel"),
    "permata": words("astra bangkok stanchart"),
    "ancol": words("pengunjung rekreasi wisata dufan laba pendapatan"),
    "adhi": words("wika waskita ptpp kontrak proyek"),
    "hero": words("giant supermarket gerai"),
}

# The other way round: the press mostly means the company, except among these words.
OTHER_TOPICS = {
    "garuda": words("""
        timnas skuad skuat pssi piala laga pelatih gol kualifikasi suporter jersey muda istana biru pancasila lambang
        burung patung wisnu dadaku sang rupiah dolar uang partai sekolah shield kontingen pasukan beasiswa grup
    """),
}

# Phrases that hold a company's name and mean something else. The longest match wins, so these hide the name.
NOT_COMPANIES = _phrases("""
    id food, vale canada, vale base, vale sa, maybank finance, maybank ib, maybank marathon, barito group, axa mandiri,
    mandiri inhealth, mandiri syariah, syariah mandiri, mandiri utama, mandiri tunas, mandiri investasi,
    mandiri manajemen, mandiri capital, mandiri taspen, mandiri institute, isolasi mandiri, vaksin mandiri, panin am,
    ciputra life, ciputra group, grup barito, bri liga, bri super league, liga 1 bri, bri life, bri finance,
    bri insurance, bri ventures, bri mi, bri manajemen, bri danareksa, bri multifinance, bri asuransi, bca syariah,
    bca life, bca finance, bca digital, bca insurance, bca multifinance, bni syariah, bni life, bni am, bni asset,
    bni multifinance, bni ventures, bni finance, btn syariah, bjb syariah, bukopin syariah, kb bank syariah,
    bank syariah bukopin, bank mega syariah, bank victoria syariah, bank mandiri taspen, bank mandiri syariah,
    bank syariah mandiri, adira insurance, asuransi adira, asuransi astra, astra life, astra honda, astra daihatsu,
    astra motor, astra financial, astra infra, astra credit, astra sedaya, astra zeneca, astra tol, astra property,
    toyota astra, isuzu astra, menara astra, telkom university, universitas telkom, telkom akses, universitas bsi,
    bank sampoerna, sahabat sampoerna, putera sampoerna, putra sampoerna, sampoerna university, sampoerna strategic,
    sampoerna kayoe, sampoerna telekomunikasi, keluarga sampoerna, michael sampoerna, wika realty, wika industri,
    wika ikon, waskita toll, waskita realty, kimia farma apotek, indofarma global, pgn saka, medco power,
    medco foundation, indomobil finance, malindo air, pp muhammadiyah, timnas garuda indonesia, skuad garuda indonesia,
    sig sauer, ukuran xl, pge arena, uang rupiah, rupiah digital, digital rupiah, rupiah palsu, rupiah kertas,
    rupiah logam, cinta rupiah, paham rupiah, rupiah cepat, juta rupiah, jutaan rupiah, miliar rupiah, miliaran rupiah,
    milyar rupiah, triliun rupiah, triliunan rupiah, ribu rupiah, ribuan rupiah, nol rupiah, satu rupiah, seribu rupiah,
    pundi rupiah, pecahan rupiah, million rupiah, billion rupiah, trillion rupiah, industri semen indonesia,
    konsumsi semen indonesia, pasar semen indonesia, industri bank syariah indonesia, penukaran rupiah,
    asosiasi semen indonesia, industri telekomunikasi indonesia, sektor telekomunikasi indonesia,
    perbankan syariah indonesia
""")

# A name before one of these is a broker or a fund that shares it: "BNI Sekuritas".
OTHER_FIRMS = words("sekuritas securities asset")

# The news is not about a company that is quoted ("Ekonom BCA"), is a brand ("Emas Antam") or stands in a price list.
SOURCES = words("ekonom analis riset survei")
PRODUCTS = words("emas mulia batangan perak atm rekening")
PRICE_LISTS = words("ubs galeri24 galeri gram kurs")

# Words that start a new clause. Those of contrast say that the clauses differ in tone.
BUTS = words("tapi tetapi namun but")
CONTRASTS = BUTS | words("meski meskipun walau walaupun kendati sedangkan padahal despite while")
JOINTS = CONTRASTS | words("sementara saat ketika kala usai setelah seiring karena gegara imbas after")
DEFIANCE = words("malah justru")

# Words that stand between the members of a list of subjects.
ANDS = words("dan hingga sampai serta atau maupun vs and")
LIST_WORDS = ANDS | words("saham bank pt tbk persero jk dengan")

BUYS = words("borong diborong buru diburu serbu diserbu koleksi dikoleksi akumulasi buy")
SELLS = words("jual dijual lepas dilepas lego dilego obral diobral buang dibuang sell")
RISES = words("""
    naik menguat melesat melonjak meroket melejit terbang melambung tumbuh meningkat menanjak hijau menghijau perkasa
    rebound bangkit reli ngacir ngegas moncer cuan ara terkerek terdongkrak bergairah kenaikan penguatan lonjakan
    pertumbuhan terapresiasi melompat lompat kinclong
""")
FALLS = words("""
    turun melemah anjlok ambruk ambles amblas ambrol jatuh merosot longsor rontok terjun terkoreksi koreksi merah
    memerah loyo lesu tertekan tumbang jeblok susut menyusut tergerus terpuruk arb boncos terperosok tersungkur keok
    menurun penurunan pelemahan terdepresiasi tergelincir terpangkas melorot drop nyungsep
""")
