"""What a headline says, reduced to terms that outlets share however they phrase it.

A term is a word, an event such as `!dividend`, or a fact such as `%=12.7`. Two headlines on one subject tell the same
story if they share an event or most of their words, and no fact of one contradicts the other.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from zlib import crc32

from isyarat.models.companies.lexicon import FALLS, RISES, words

MAX_TERMS = 24

_OUTLET = re.compile(r" [-|–—] (?:\S+ ){0,2}\S+$")
_IDIOMS = re.compile(r"\b(?:naik (?:kelas|haji|daun)|turun (?:tangan|gunung)|jatuh tempo|pelat merah|lampu hijau)\b")
# Events that the press also tells in several words.
_PHRASES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\b(?:(?:meng|di)?hentikan|penghentian|setop|stop) (?:sementara )?perdagangan\b", "suspensi"),
        (
            r"\b(?:buka (?:kembali )?(?:gembok|suspensi)|(?:gembok|suspensi)( .*)? di(?:buka|cabut))\b",
            r"cabut suspensi\1",
        ),
        (r"\b(?:pangkas|rumahkan|pecat)(?=(?: \S+){0,2} (?:karyawan|pegawai|pekerja)\b)", "phk"),
    )
]
_TOKEN = re.compile(r"\d{1,15}(?:[.,]\d{1,15}){0,5}|[^\W\d_]{1,30}|%")
_YEAR = re.compile(r"20\d\d")
_THOUSANDS = re.compile(r"\.(?=\d{3}(?!\d))")
_PREFIX = re.compile(r"^(?:meng|meny|mem|men|me|ber|ter|di)(?=\w{4})")
_SUFFIX = re.compile(r"(?<=\w{4})(?:kan|nya)$")


def _table(**groups: str) -> dict[str, str]:
    return {word: name for name, text in groups.items() for word in text.split()}


_EVENTS = _table(
    profit="laba labanya untung keuntungan profit",
    loss="rugi ruginya merugi kerugian",
    revenue="pendapatan pendapatannya",
    dividend="dividen deviden dividennya dividend",
    buyback="buyback",
    rights="rights right hmetd pmhmetd",
    placement="placement pmthmetd",
    split="split",
    ipo="ipo melantai",
    delisting="delisting",
    suspension="suspensi disuspensi suspend disuspend gembok digembok",
    watch="uma pantau dipantau pemantauan",
    takeover="akuisisi diakuisisi mengakuisisi caplok dicaplok mencaplok",
    merger="merger penggabungan",
    bankruptcy="pailit dipailitkan kepailitan bangkrut",
    moratorium="pkpu",
    layoffs="phk",
    resignation="resign mundur mengundurkan pengunduran",
    suspect="tersangka",
    bonds="obligasi sukuk",
    capex="capex",
)
_EVENT_TERMS = {f"!{event}" for event in _EVENTS.values()}
_HAPPENINGS = {*_EVENTS, *RISES, *FALLS}
_PHASES = _table(
    open="dibuka pembukaan pagi",
    midday="siang sesi",
    close="ditutup penutupan berakhir sore",
    forecast="diprediksi diramal diproyeksi diperkirakan prediksi proyeksi berpotensi berpeluang rawan besok",
    week="sepekan",
)
_PRICED = words("saham sahamnya ihsg rupiah")
_HARD_NEWS = words("rekor tertinggi ath kontrak tender borong diborong lunasi peringkat msci ftse")
_DENIALS = words("tak tidak batal batalkan bantah gagal tunda cabut dicabut absen belum")
_MONTHS = "januari februari maret april mei juni juli agustus september oktober november desember"
_UNITS = (
    dict.fromkeys(_MONTHS.split(), ("date", 1.0))
    | {"%": ("%", 1.0), "persen": ("%", 1.0), "poin": ("points", 1.0)}
    | dict.fromkeys(("saham", "emiten"), ("shares", 1.0))
    | {
        word: ("amount", size)
        for size, text in ((1e12, "t triliun trilyun"), (1e9, "m miliar milyar"), (1e6, "jt juta"))
        for word in text.split()
    }
)
_FILLER = words("""
    ada adalah akan akhirnya alasan alasannya apa atas bakal begini berikut bersih bikin bisa bukukan buat capai catat
    catatkan cek cetak dalam dan dari dengan di dia duh emiten hari harga hingga i ii iii ini itu iv jadi juga kantongi
    karena kata ke kembali kian kini kok kuartal lagi lebih level makin mampu masih mau mencapai menjadi nih oleh pada
    para per persero posisi pt q raih raup resmi rp saat saham sahamnya sampai sebesar sebut segini sekitar selama
    semester senilai sentuh sepanjang siap simak soal sudah tahun tajam tbk telah tembus terbaru ternyata terus tipis
    triwulan ungkap untuk us usai video wow ya yang yoy zona breaking news update
    perdagangan senin selasa rabu kamis jumat
""")


class Wording:
    """`names` are the words that name the headline's subjects, and `day` is the number of its day."""

    def __init__(self, title: str, names: Set[str], day: int) -> None:
        tokens = _TOKEN.findall(_plain(title))
        terms = set(_terms(tokens, names))
        self._words = {term for term in terms if "=" not in term}
        events = self._words & _EVENT_TERMS
        moved = "way=up" in terms or "way=down" in terms
        if names and moved and not events and (not self._words or not _PRICED.isdisjoint(tokens)):
            # A price moves every day, and each day's move is a story of its own.
            events = {"!move"}
            self._words |= events
            terms |= {"!move", f"day={day}"}
        self.is_hard_news = moved or bool(events) or not _HARD_NEWS.isdisjoint(tokens)
        # With no subject in common, a shared event says little, and more of the words must agree.
        self._events = events if names else set()
        self._least_nested, self._least_overlap = (0.7, 0.6) if names else (0.8, 0.7)
        self._all_terms = terms
        self.terms = tuple(sorted(terms)[:MAX_TERMS])
        # A bit for each word, so that most stories are ruled out without a look at their terms.
        self.signature = sum(set(map(_bit, self._words)))
        self.least_shared_bits = min(self.signature.bit_count(), 1 if names else 3)

    def retells(self, terms: tuple[str, ...]) -> bool:
        if terms == self.terms:
            return True
        shared = self._words.intersection(terms)
        alike = not self._events.isdisjoint(shared) or self._shares_most_words(len(shared), terms)
        return alike and _facts_agree(_facts(self._all_terms), _facts(terms))

    def _shares_most_words(self, shared: int, terms: tuple[str, ...]) -> bool:
        ours = len(self._words)
        # Too few, even if the other headline has no words besides.
        if not shared or (shared < 3 and 2 * shared < self._least_overlap * (ours + shared)):
            return False
        theirs = sum("=" not in term for term in terms)
        nested = shared >= 3 and shared >= self._least_nested * min(ours, theirs)
        return nested or 2 * shared >= self._least_overlap * (ours + theirs)


def _plain(title: str) -> str:
    """Without idioms that only sound like a move, and the outlet that aggregators add: " - CNBC Indonesia"."""
    text = _IDIOMS.sub("", title.lower())
    for phrase, plain in _PHRASES:
        text = phrase.sub(plain, text)
    outlet = _OUTLET.search(text)
    return text[: outlet.start()] if outlet and text.count(" ", 0, outlet.start()) >= 3 else text


def _terms(tokens: Sequence[str], names: Set[str]) -> Iterator[str]:
    has_way = False
    for place, token in enumerate(tokens):
        if token[0].isdecimal():
            if figure := _figure(tokens, place):
                yield figure
        elif token in _HAPPENINGS:
            if token in _EVENTS:
                yield f"!{_EVENTS[token]}"
            elif not has_way:
                has_way = True
                yield "way=up" if token in RISES else "way=down"
            if not _DENIALS.isdisjoint(tokens[max(place - 2, 0) : place]):
                yield "denied=1"
        elif token in _PHASES:
            yield f"phase={_PHASES[token]}"
        elif token not in names and token not in _FILLER and token not in _UNITS:
            yield _stem(token)


def _figure(tokens: Sequence[str], place: int) -> str | None:
    """The fact that a number states. A year or a quarter states none."""
    kind, size = _UNITS.get(tokens[place + 1] if place + 1 < len(tokens) else "", ("number", 1.0))
    if kind in ("number", "shares") and (_YEAR.fullmatch(tokens[place]) or tokens[place - 1] in ("q", "kuartal")):
        return None
    return f"{kind}={_value(tokens[place]) * size:.6g}"


@lru_cache(maxsize=8_192)
def _bit(word: str) -> int:
    return 1 << crc32(word.encode()) % 64


@lru_cache(maxsize=8_192)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", word))


def _value(number: str) -> float:
    """A full stop before three digits parts thousands, as in 7.250,5. Any other last mark opens the decimals."""
    whole, *decimals = _THOUSANDS.sub("", number).replace(",", ".").split(".")
    return float(f"{whole}.{''.join(decimals)}")


def _facts(terms: Iterable[str]) -> dict[str, list[str]]:
    facts: dict[str, list[str]] = {}
    for term in terms:
        kind, _, value = term.partition("=")
        if value:
            facts.setdefault(kind, []).append(value)
    return facts


def _facts_agree(ours: dict[str, list[str]], theirs: dict[str, list[str]]) -> bool:
    return ("denied" in ours) == ("denied" in theirs) and all(
        any(_agree(kind, one, other) for one in ours[kind] for other in theirs[kind]) for kind in ours.keys() & theirs
    )


def _agree(kind: str, one: str, other: str) -> bool:
    """Outlets round figures: 12,7% is also 12% and 13%, while 12% is not 13%."""
    if one == other or kind not in ("%", "points", "amount", "number"):
        return one == other
    (rough_digits, rough), (fine_digits, fine) = sorted((_digits(value), float(value)) for value in (one, other))
    last_place = 10.0 ** (int(f"{rough:e}".partition("e")[2]) - rough_digits + 1)
    slack = min(last_place, 0.1 * fine if kind == "amount" else 1)
    return rough_digits < fine_digits and abs(fine - rough) < slack


def _digits(value: str) -> int:
    return len(value.partition("e")[0].replace(".", "").strip("0"))
