"""Text cleaning. A model folder names its cleaning, so a rule here never changes: a new rule takes a new name."""

import re
import unicodedata
from collections.abc import Callable
from typing import Literal

from isyarat.models.companies.title import INVISIBLE

Cleaning = Literal["paper", "market", "news", "none"]

# Far more than fills a model's tokens. It bounds the work that one text can cause.
MAX_CHARACTERS = 4_000

_LETTER = re.compile(r"[^\W\d_]")
_SPECIAL = re.compile(r"[^\w\s-]|_")
_LOOSE_HYPHEN = re.compile(r"(?<!\w)-|-(?!\w)")
_LINK = re.compile(r"https?://\S+|www\.\S+|(?<!\w)@\w+")
# In "BBRI -5%" the sign is all the news, and a model takes a lone hyphen for a dash.
_MINUS = re.compile(r"(?<![\w%])-(?=\d[\d.,]{0,12} ?(?:%|persen))")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_UNREAD = re.compile(r"[^\w\s,?!%&+-]|_")
_REPEATED_MARK = re.compile(r"([,?!%&+-])\1+")
_STRETCHED_LETTER = re.compile(r"([a-hj-z])\1{2,}")  # not i: "kuartal III"
_ZEROS = {"ribu": 3, "rb": 3, "juta": 6, "jt": 6, "miliar": 9, "milyar": 9, "m": 9, "triliun": 12, "t": 12}
_ENGLISH_ZEROS = {"million": 6, "mn": 6, "billion": 9, "bn": 9, "b": 9, "trillion": 12, "tn": 12}
_AMOUNT = re.compile(
    r"(?:(?P<currency>\b(?:rp|idr|usd)\.?|(?:\bus ?)?\$) ?)?(?P<number>\d+(?:[.,]\d+)*)"
    rf"(?: ?(?P<unit>%|(?:persen|percent|pct|{'|'.join(_ZEROS | _ENGLISH_ZEROS)})\b))?"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_SEPARATOR = re.compile("[.,]")
_UNREAD_IN_NEWS = re.compile(r"[^\w\s,:?!%$&+<>-]|_")
_SPACE_BEFORE_MARK = re.compile(r" (?=[,:?!])")
_STRETCHED_WORD = re.compile(r"(?<=[a-z]{3})([a-hj-z])\1{2,}")  # not the rating "idBBB"
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-")
_PLAIN = INVISIBLE | _DASHES


def _lower(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN)).lower()


def paper(text: str) -> str:
    """Lower case, single spaces, no currency symbols or special characters. Doubled words keep their hyphen."""
    return " ".join(_LOOSE_HYPHEN.sub(" ", _SPECIAL.sub("", _lower(text))).split())


def market(text: str) -> str:
    """Keep the marks that carry tone, and read all numbers alike: a price that is bad one year is good the next."""
    text = _NUMBER.sub(" 5", _MINUS.sub(" minus", _LINK.sub(" ", _lower(text))))
    text = _REPEATED_MARK.sub(r"\1", _UNREAD.sub(" ", text))
    return " ".join(_STRETCHED_LETTER.sub(r"\1", text).split())


def news(text: str) -> str:
    """As `market`, but an amount that follows another of its kind says whether it is more (9) or less (1).

    So "dari Rp5 T jadi Rp800 M" reads "dari rp5 jadi rp1". Colons and the markers of subjects stay.
    """
    latest: dict[str, float] = {}

    def ranked(amount: re.Match[str]) -> str:
        currency, number, unit = amount.groups()
        size = _size(currency, number, unit)
        if currency:
            form = "rp{}" if currency.startswith(("rp", "idr")) else "${}"
        elif unit and unit not in _ZEROS and unit not in _ENGLISH_ZEROS:
            form = "{}%"
        elif not unit and _YEAR.fullmatch(number):
            return " 2020 "
        elif size < 1_000:
            # A date, a quarter or a count. Larger numbers are levels, as of the index.
            return " 5 "
        else:
            form = "{}"
        before, latest[form] = latest.get(form, size), size
        return f" {form.format(9 if size > before else 1 if size < before else 5)} "

    text = _AMOUNT.sub(ranked, _MINUS.sub(" minus ", _LINK.sub(" ", _lower(text))))
    text = _STRETCHED_WORD.sub(r"\1", _REPEATED_MARK.sub(r"\1", _UNREAD_IN_NEWS.sub(" ", text)))
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))


def _size(currency: str | None, number: str, unit: str | None) -> float:
    """Three digits after a mark are thousands, unless the unit's language uses that mark for decimals."""
    *groups, last = _SEPARATOR.split(number)
    # "US$1,2 M" is miliar, and "$900M" million.
    english = unit in _ENGLISH_ZEROS or (currency, unit) == ("$", "m")
    zeros = _ENGLISH_ZEROS.get(unit or "", 6) if english else _ZEROS.get(unit or "", 0)
    decimal_marks = "" if not unit else ".," if not zeros else "." if english else ","
    is_decimal = groups and (len(last) != 3 or number[-4] in decimal_marks)
    return float(f"{''.join(groups)}{'.' if is_decimal else ''}{last}e{zeros}")


def none(text: str) -> str:
    """Only a lone surrogate goes, since no tokenizer can read one."""
    return text.encode(errors="replace").decode()


_CLEANERS: dict[Cleaning, Callable[[str], str]] = {"paper": paper, "market": market, "news": news, "none": none}


def clean(text: str, cleaning: Cleaning) -> str:
    return _CLEANERS[cleaning](text[:MAX_CHARACTERS])


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None
