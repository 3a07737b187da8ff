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
_PHASES = _table(
    open="dibuka pembukaan pagi",
    midday="siang sesi",
    close="ditutup penutupan berakhir sore",
    forecast="diprediksi diramal diproyeksi diperkirakan prediksi proyeksi berpotensi berpeluang rawan besok",
    week="sepekan",
)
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
        moved = not terms.isdisjoint(("way=up", "way=down"))
        priced = not self._words or not {"saham", "sahamnya", "ihsg", "rupiah"}.isdisjoint(tokens)
        if names and moved and priced and not any(term[0] == "!" for term in terms):
            # A price moves every day, and each day's move is a story of its own.
            self._words.add("!move")
            terms |= {"!move", f"day={day}"}
        self.is_hard_news = moved or any(term[0] == "!" for term in terms) or not _HARD_NEWS.isdisjoint(tokens)
        self._has_subject = bool(names)
        self._facts = _facts(terms)
        self.terms = tuple(sorted(terms)[:MAX_TERMS])
        self.signature = sum({1 << crc32(word.encode()) % 64 for word in self._words})
        self.least_shared_bits = min(self.signature.bit_count(), 1 if names else 3)

    def retells(self, terms: tuple[str, ...]) -> bool:
        if terms == self.terms:
            return True
        shared = self._words.intersection(terms)
        if not shared:
            return False
        if not (self._has_subject and any(word[0] == "!" for word in shared)):
            ours, theirs = len(self._words), sum("=" not in term for term in terms)
            nested = len(shared) >= 3 and len(shared) >= (0.7 if self._has_subject else 0.8) * min(ours, theirs)
            if not nested and 2 * len(shared) < (0.6 if self._has_subject else 0.7) * (ours + theirs):
                return False
        facts = _facts(terms)
        return ("denied" in facts) == ("denied" in self._facts) and all(
            any(_agree(kind, one, other) for one in values for other in facts[kind])
            for kind, values in self._facts.items()
            if kind in facts
        )


def _plain(title: str) -> str:
    """Without idioms that only sound like a move, and the outlet that aggregators add: " - CNBC Indonesia"."""
    text = _IDIOMS.sub("", title.lower())
    for phrase, plain in _PHRASES:
        text = phrase.sub(plain, text)
    outlet = _OUTLET.search(text)
    return text[: outlet.start()] if outlet and text.count(" ", 0, outlet.start()) >= 3 else text


def _terms(tokens: Sequence[str], names: Set[str]) -> Iterator[str]:
    way = None
    for place, token in enumerate(tokens):
        if token[0].isdecimal():
            kind, size = _UNITS.get(tokens[place + 1], ("number", 1.0)) if tokens[place + 1 :] else ("number", 1.0)
            is_period = kind in ("number", "shares") and (
                re.fullmatch(r"20\d\d", token) or tokens[place - 1] in ("q", "kuartal")
            )
            if not is_period:
                yield f"{kind}={_value(token) * size:.6g}"
        elif token in _EVENTS or token in RISES or token in FALLS:
            if token in _EVENTS:
                yield f"!{_EVENTS[token]}"
            elif way is None:
                yield (way := "way=up" if token in RISES else "way=down")
            if not _DENIALS.isdisjoint(tokens[max(place - 2, 0) : place]):
                yield "denied=1"
        elif token in _PHASES:
            yield f"phase={_PHASES[token]}"
        elif token not in names and token not in _FILLER and token not in _UNITS:
            yield _stem(token)


@lru_cache(maxsize=8_192)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", word))


def _value(number: str) -> float:
    """A full stop before three digits parts thousands, as in 7.250,5. Any other last mark opens the decimals."""
    whole, *decimals = re.split(r"[.,]", re.sub(r"\.(?=\d{3}(?!\d))", "", number))
    return float(f"{whole}.{''.join(decimals)}")


def _facts(terms: Iterable[str]) -> dict[str, list[str]]:
    facts: dict[str, list[str]] = {}
    for term in terms:
        kind, _, value = term.partition("=")
        if value:
            facts.setdefault(kind, []).append(value)
    return facts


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
