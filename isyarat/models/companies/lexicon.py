"""What the linker knows of the Indonesian press's wording. All of it is in lower case."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# Any ticker that is in none of the next four sets counts however it is written.

# Personal names and foreign words: these count in capitals, or after "saham".
NAME_TICKERS = words("""
    aces adhi aldo alto amar arka arto asha avia bika bino bird bram bull cani cass chek chem cleo cowl digi duti dyan
    elsa emmi enzo essa esta esti gems glob gria hade hais heal hexa homi humi igar imas inai indy inet inta kino klas
    klin koci koka kren lapd maba meds mika miti moli mora nely niro okas oliv pani pans pico plin polu poly prim raam
    rans ricy rimo sema sico sido silo simp soci soho sola sona suli suni supa tebe tifa tris tron trus unic uniq vern
    vici vico wapo wins wows yule zata
""")

# Ordinary words: these count in capitals. Where the headline is shouting, they must also stand in a company's place.
WORD_TICKERS = words("""
    abba agar agro aims aksi aman amor andi apex area argo arta arti asli asri atap auto awan ayam baby baca bach baik
    baja bali bank bapa bata baut bayu beef beer beli bell best bike bima bina blog blue boat boba boga bola bolt boss
    buah budi buka bumi camp care cars cash cent chip cita city clay coal coco coin crab cuan dada dart data daya deal
    depo dewa dewi diva duck east edge elit emas enak envy euro fast film fire fish folk food fore fuji gama gema gold
    golf good gula guna hajj halo heli hero hill hits hoki home hope icon idea ikan inci indo isap jati jawa jaya jeli
    kayu keen keju kias king kios koin kopi kota kuas laba labs laju land lead life link lion luck lucy maha main mang
    mari mark maxi maya mega meja meri merk midi mina mine mira mutu naik nano nasi nest nice nick nine nusa obat oils
    pack pada padi palm part pipa plan plas pola poli poll pool port posa pray pura pure puri rafi raja ratu real reli
    rigs rise rock roda rony roti runs safe sage same satu ship sima sini sofa soul star sugi sure suri tama tamu tara
    taxi tech tele tira toba tool tops toto toys tram trim trio true truk tugu tyre uang unit vast visi viva widi wifi
    wine wood zinc zone
""")

# Acronyms of something else: these count in capitals, in a headline about shares or in a company's place.
ACRONYM_TICKERS = words("aspi bess iata ipcc iptv ptsp swat")

# Acronyms of something better known than the company: these count after "saham", or in a list of tickers.
RIVAL_TICKERS = words("amin army casa csis defi kbli kbri koni live meta mice nasa nato pssi")

# Among the ordinary words: things that the news is about in their own right, as in "EKSPOR BAJA NAIK".
TOPIC_TICKERS = words("""
    agro aksi area argo atap auto awan ayam baja bali bank best blue bola buah budi buka cash chip cita city coal cuan
    dada data daya deal dewi emas enak euro fast film fire food gold golf good gula home ikan indo jawa jaya kayu keju
    king koin kopi kota land life link lion main mark mega mina nasi obat padi pipa plan pola port pura raja real roti
    safe sini star tamu tech trio truk uang unit visi wine
""")

# Among those topics: the ones by which the press groups shares.
SECTOR_TICKERS = words("ayam baja chip coal cuan emas gold tech")

# Among the ordinary words: those that may follow any noun, as in "LABA BERSIH NAIK".
GRAMMAR_TICKERS = words("agar aman arti asli baca baik beli guna hits laba laju mari naik pada reli satu")

# Among the ordinary words: those that any headline may stress, as in "Rekomendasi BELI".
STRESSED_WORD_TICKERS = words("baca beli naik")

# Among the ordinary words: "Saham Bumi" and "SAHAM BUMI" are a company, where "Saham Bank" and "SAHAM NAIK" are not.
FAMOUS_WORD_TICKERS = words("bumi dada dewa fore hero midi raja ratu toba tugu wifi")

# Capitals beside a ticker that do not mean that the headline is shouting.
ACRONYMS = words("""
    ihsg msci ftse bumn bumd rups rupst rupslb rupo rupsu pkpu hmetd pmhmetd pmthmetd esop mesop msop pltu plts plta
    pltp ebitda capex umkm esdm kppu ksei djsi apbn
""")

# What only a company has. The next word is its name: "RUPSLB Garuda", "Direktur Utama Timah".
OFFICERS = words("""
    dirut direktur direksi komisaris komut presdir wadirut dirkeu ceo cfo bos petinggi manajemen pengendali rups rupst
    rupslb rupo
""")

# The same, though a topic or a verb may follow these too: "Laba Garuda", but "Laba Naik".
ACCOUNTS = words("laba rugi pendapatan dividen deviden ipo buyback capex pkpu waran entitas")

# What a company often has, or has done to it: "Utang Garuda".
BELONGINGS = words("""
    akuisisi bankir caplok diakuisisi dicaplok divestasi emiten gaet gandeng issue karyawan kinerja kredit kreditur
    merger nasabah nasib obligasi pegawai prospek pt restrukturisasi saham strategi sukuk utang
""")

# What may stand between those and the name: "Laba Bersih Garuda".
QUALIFIERS = words("bersih utama independen baru interim keuangan usaha neto tunai")

# How the exchange's notices and the press lead up to a ticker.
LEAD_INS = frozenset(
    _phrases("""
        perdagangan saham, pergerakan saham, kepemilikan saham, suspensi saham, pemegang saham, sukarela saham,
        anak usaha, cucu usaha, unit usaha, anak perusahaan, entitas usaha
    """)
)

# Parts of a name as the press writes it in full: "PT Bank BRI (Persero) Tbk".
LEGAL_FORMS = words("tbk persero perseroda")

# Words that tell no company from another, so a name cut short needs two others: "Abadi Lestari", not "Bank Syariah".
TRADE_WORDS = words("""
    bank asuransi industri pabrik perusahaan kawasan pelayaran hotel pembangunan daerah nasional syariah jiwa maskapai
    rs dan and of indonesia negara digital asia global pacific internasional international energi energy grup group
""")

# What a company does and a thing does not: "Garuda Rugi", "Vale Bagikan Dividen".
DEEDS = words("""
    akui akuisisi alihkan alokasikan anggarkan bagikan bantah berencana bidik bukukan buyback caplok catatkan dirikan
    divestasi ekspansi gaet gandeng gelar gelontorkan genggam genjot hadirkan incar jajaki jalin kantongi kebut
    kembangkan kucurkan listing lunasi luncurkan melantai merugi optimis optimistis pacu pede perbesar perkuat perluas
    perpanjang phk raih raup rayakan resmikan rights rombak rugi salurkan sepakati serap siapkan suntik tabur targetkan
    tawarkan tebar teken terbitkan torehkan tuntaskan umumkan
""")

# A name that opens a clause with one of these just behind it is a company too: "Timah Cetak Laba".
RESULTS = words("laba rugi pendapatan dividen kontrak penjualan untung")

# What may stand between a subject and its verb.
AUXILIARIES = words("""
    akan bakal belum bisa ingin kembali kian langsung makin masih mau mulai resmi segera siap sudah sukses tak telah
    terus tetap tidak
""")

# Headlines drop the prefixes by which other verbs are known.
VERBS = words("""
    ada ajak akhiri ambil andalkan angkat awali bagi bangun bantu bawa bayar beber beli bentuk beri bicara bikin borong
    buang buat buka butuh capai cari catat cek cermati cetak cuan dapat dekati dorong drop dukung ekspor fokus ganti
    garap gaspol gelar gencar genjot gugat guyur hadapi hadir ikut ikuti impor izin jadi jadwal jaga jamin janji jawab
    jual justru kaji kasih kejar keluar kena kerek klaim kompak kuasai lakukan lanjut lapor layani lego lepas lirik
    malah masuk miliki minta mundur pamit pangkas pasang pasok pastikan patok patuhi pilih pimpin pindah punya rambah
    rancang rencana rilis sabet sambut sebar sebut sentuh sepakati serap serok setop setor setujui suplai tabur tahan
    tambah tanam tancap tanggapi tarik tekan tekor tembus tempuh terima tolak top tuai tunda tunggu tunjuk tutup ubah
    ungkap untung yakin
""")

# These only look like verbs.
NOT_VERBS = words("""
    berita berlian bersama digital dinamika dinamis direksi direktur diskon distribusi dividen divisi media medika mega
    menara mentah mentari merah merdeka perbankan perikanan terminal
""")

FUNCTION_WORDS = words("""
    agar akhir and atas atau bagi cs dalam dan dari demi dengan di dkk guna hari hingga ini jelang karena ke kuartal
    lagi lewat melalui meski milik oleh pada paruh per saat sampai sebagai sebesar sejak selama semester senilai
    sepanjang serta setelah soal tahun tapi terhadap terkait triwulan untuk usai via vs yang
""")

SHARE_TALK = words("""
    saham sahamnya emiten ipo dividen laba pendapatan bei bursa suspensi disuspensi uma ara arb rups rupst rupslb rupo
    rights obligasi tbk listing delisting kinerja capex akuisisi penjualan produksi stock shares
""")

# For a name that is also a word: other words in the headline that show it to be the company.
TOPICS = {
    "mandiri": words("kur kpr bca bri bni btn bsi himbara livin kopra"),
    "amman": words("tambang smelter mineral tembaga konsentrat saham ekspor"),
    "matahari": words("gerai ritel lippo ramayana toko"),
    "ramayana": words("gerai ritel matahari toko phk"),
    "kfc": words("gerai gerainya pengelola rugi phk thr karyawan pekerjanya gelael"),
    "harita": words("nikel smelter obi"),
    "airasia": words("rugi saham bei laba ri indonesia denpasar jakarta bali"),
    "surge": words("internet hashim frekuensi fiberhome huawei"),
    "xxi": words("bioskop ipo"),
    "panin": words("anz gunawan"),
    "pp": words("wika waskita adhi"),
    "map": words("sogo starbucks zara gerai ritel"),
    "permata": words("astra bangkok stanchart"),
    "ancol": words("pengunjung rekreasi wisata dufan laba pendapatan"),
    "adhi": words("wika waskita ptpp kontrak proyek"),
    "bayan": words("tambang bara low kwong peduli"),
    "smbc": words("btn btpn jenius bank kredit nasabah"),
    "hero": words("giant supermarket gerai"),
}

# The other way round: the press mostly means the company, except among these words.
OTHER_TOPICS = {
    "ace hardware": words("map mapi"),
    "garuda": words("""
        timnas skuad skuat pssi piala laga pelatih gol kualifikasi suporter jersey muda istana biru pancasila lambang
        burung patung wisnu dadaku sang rupiah dolar uang partai sekolah shield kontingen pasukan beasiswa grup
    """),
}

# Phrases that hold a company's name and mean something else. The longest match wins, so these hide the name.
NOT_COMPANIES = _phrases("""
    1 rupiah, adira insurance, aeon deltamas, akreditasi jci, aksi akuisisi, aksi ambil, aksi buyback, aksi divestasi,
    aksi rights, angkasa pura, asosiasi semen indonesia, astra zeneca, asuransi adira, bank mandiri syariah,
    bank mega syariah, bank sampoerna, bank syariah mandiri, bank victoria syariah, barito group, battery pack,
    berstandar jci, bi fast, billion rupiah, bni am, bni asset, bni city, bni syariah, bri danareksa, bri liga,
    bri manajemen, bri mi, bri super league, bull market, cinta rupiah, ciputra group, daya beli, daya serap,
    deposito rupiah, digital rupiah, gas bumi, gempa bumi, grup barito, grup sampoerna, gunanusa utama, hari bumi,
    hasil bumi, id food, industri bank syariah indonesia, industri semen indonesia, industri telekomunikasi indonesia,
    isolasi mandiri, juta rupiah, jutaan rupiah, keluarga sampoerna, konsumsi semen indonesia, liga 1 bri, malindo air,
    mandiri inhealth, mandiri institute, mandiri investasi, mandiri manajemen, mandiri syariah, mati suri, maybank ib,
    maybank marathon, medco foundation, menara astra, michael sampoerna, miliar rupiah, miliaran rupiah, million rupiah,
    milyar rupiah, minyak bumi, muka bumi, nol rupiah, ocbc bank, paham rupiah, pajak bumi, panas bumi, panin am,
    pasar semen indonesia, pecahan rupiah, penjaminan rupiah, penukaran rupiah, perbankan syariah indonesia, perut bumi,
    pge arena, planet bumi, pp muhammadiyah, pundi rupiah, putera sampoerna, putra sampoerna, quick wins, raam punjabi,
    ribu rupiah, ribuan rupiah, rudal astra, rupiah cepat, rupiah digital, rupiah kertas, rupiah logam, rupiah palsu,
    sahabat sampoerna, sampoerna group, sampoerna kayoe, sampoerna strategic, sampoerna telekomunikasi,
    sampoerna university, satu rupiah, sektor telekomunikasi indonesia, semen padang fc, seribu rupiah, sig sauer,
    skuad garuda indonesia, stablecoin rupiah, standar jci, star asset, syariah mandiri, telkom university,
    timnas garuda indonesia, triliun rupiah, triliunan rupiah, trillion rupiah, uang rupiah, ukuran xl, unilever global,
    unilever plc, universitas bsi, universitas telkom, vaksin mandiri, vale base, vale canada, vale sa, waris sampoerna
""")

# A name before one of these is a broker or a fund that shares it: "BNI Sekuritas".
OTHER_FIRMS = words("sekuritas securities asset")

# How a headline speaks of an issuer without its name: "Emiten Sawit Ini".
UNNAMED = words("emiten saham perusahaan bank produsen pengembang maskapai peritel")

# Before "ini", these make it a time.
PERIODS = words("hari pekan minggu bulan tahun pagi siang sore malam saat kali kuartal semester")

# Before those nouns, these make them plural.
SEVERAL = words("""
    dua tiga empat lima enam tujuh delapan sembilan sepuluh belasan puluhan ratusan banyak beberapa sejumlah sederet
    deretan daftar para semua seluruh mayoritas sektor
""")

# The news is not about a company that is quoted ("Ekonom BCA"), is a brand ("Emas Antam") or stands in a price list.
SOURCES = words("ekonom analis riset survei")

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
