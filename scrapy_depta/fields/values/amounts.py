"""The numbers in a text, each with its currency or its unit."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from harvest_core.page.kinds import CURRENCY, INVISIBLE
from harvest_core.page.words import word_set

#: Arabic and wide separators, and the marks of direction that stand around a sign.
PLAIN = str.maketrans("٫٬，．", ".,,.", f"{INVISIBLE}\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
CURRENCY_CODES = word_set(
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY "
    "KES KRW KWD LKR MAD MXN MYR NGN NOK NZD PEN PKR PLN QAR RON RSD RUB SAR SEK SGD THB TRY TWD "
    "UAH USD VND ZAR"
)
_UNITS = {
    "length": "mm cm m km in inch inches ft foot feet yd mi mile miles meter meters metre metres "
    "\" ″ ' ′ ” мм см м км",
    "weight": "mg g kg t lb lbs oz gram grams pound pounds ounce ounces tonnes г кг",
    "area": "m² m2 ft² ft2 km² km2 sqft sqm sf qm mq ha acre acres м² м2 ㎡ 坪 平米",
    "measure": "ml cl l cc gal kb mb gb tb kib mib gib hz khz mhz ghz w kw kwh v mah hp bhp ps nm "
    "rpm mpg mph km/h mp megapixel megapixels px dpi kcal cal °c °f °",
    "percent": "% ％",
}
_KIND_OF_UNIT = {unit: kind for kind, units in _UNITS.items() for unit in units.split()}
_SCALES = {
    word: 10**power
    for power, words in {
        3: "k K thousand Tsd mil mila tys тыс 千",
        4: "万 萬 만",
        5: "lakh lakhs Lakh",
        6: "M mn million millions Million Millionen Mio millones milhões milioni miljoen mln млн",
        7: "crore Crore Cr",
        8: "億 亿 억",
        9: "B bn billion Billion Mrd млрд",
    }.items()
    for word in words.split()
}
_SPELLINGS = {
    mark: re.compile(
        rf"(?:\d+|(?!0)\d{{1,3}}([{group}'’\s])(?:\d\d\1)*\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d+)?"
    )
    for mark, group in (".,", ",.")
}
_SIGN = rf"(?<![A-Za-z])(?:{'|'.join(sorted(CURRENCY_CODES))}|Rp\.?|RM)(?![A-Za-z])|{CURRENCY}"
_GAP = rf"[\s{INVISIBLE}]{{0,2}}"
_DIGITS = re.compile(
    r"(?:\d{1,3}(?:\s\d{3}(?!\d))+|\d+|(?<![\w.])\.\d+)(?:[.,'’٫٬]\d+)*(?:€\d\d(?!\d))?"
)
_SIGN_ALONE = re.compile(_SIGN)
_SIGN_END = re.compile(r"[$A-Z\x80-\uffff]|kr|lei")  # a quick test
_SIGN_BEFORE = re.compile(rf"({_SIGN}){_GAP}[-−]?$")
_SIGN_AFTER = re.compile(rf"(?:[.,][-–]{{1,2}})?{_GAP}({_SIGN})(?!\d)")
_SCALE = re.compile(rf"\s?({'|'.join(_SCALES)})(?![A-Za-zа-я²\d])|m(?!\w)")
_SQUARE = r"(?:sq\.?|square)\s?(?:ft|feet|foot|m|met[er]+s?|mi|miles|km)\b\.?"
_IS_SQUARE = re.compile(_SQUARE)
_UNIT = re.compile(rf"\+?[\s-]?({_SQUARE}|km/h|k?m2|°?[^\W\d_]+|[%％\"″'′”°㎡])", re.IGNORECASE)


class Amount(NamedTuple):
    start: int  # with its minus, its scale and its currency, but without its unit
    end: int
    digits: str
    scale: int  # 1000 for "1.2k"
    is_negative: bool
    currency: str
    unit: str  # the word after it, whatever that is
    unit_end: int

    @property
    def kind(self) -> str:
        """One of "price", "percent", "length", "weight", "area", "measure" and "number"."""
        if self.currency:
            return "price"
        unit = self.unit.lower()
        return _KIND_OF_UNIT.get(unit) or ("area" if _IS_SQUARE.match(unit) else "number")

    @property
    def readings(self) -> dict[str, Decimal]:
        """Its value under each decimal mark that can read it."""
        digits = self.digits.translate(PLAIN).replace("€", ",")
        factor = -self.scale if self.is_negative else self.scale
        readings = readings_of(f"0{digits}" if digits[0] == "." else digits)
        return {mark: number * factor for mark, number in readings.items()}


def readings_of(digits: str) -> dict[str, Decimal]:
    """For each decimal mark under which these digits and separators are a number, that number."""
    if digits.isdecimal():
        return dict.fromkeys(_SPELLINGS, Decimal(digits))
    return {
        mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(mark, "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(digits)
    }


def is_currency(text: str) -> bool:
    return len(text) <= 6 and _SIGN_ALONE.fullmatch(text) is not None


def amounts_in(text: str) -> Iterator[Amount]:
    """Digits within a word, as in "A4", are none."""
    taken = 0
    for found in _DIGITS.finditer(text):
        start, end = found.span()
        if start < taken:
            continue
        currency = "€" if "€" in found[0] else ""
        may_be_signed = start and _SIGN_END.search(text, max(start - 4, 0), start)
        if may_be_signed and (sign := _SIGN_BEFORE.search(text, max(taken, start - 7), start)):
            currency = sign[1].strip()
            start = text.index(currency, sign.start())
        elif start and text[start - 1].isalpha() and text[start - 1] < "\u0e00":
            continue
        if start and text[start - 1] in "-−" and text[max(start - 2, 0) : start - 1] in " (":
            start -= 1
        is_negative = not {"-", "−"}.isdisjoint(text[start : found.start()])
        scale = 1
        if (word := _SCALE.match(text, end)) and (word[1] or currency):  # "5m" is metres
            scale, end = _SCALES[word[1] or "M"], word.end()
        sign = _SIGN_AFTER.match(text, end)
        if sign and (not currency or sign[1] in CURRENCY_CODES):  # "$5 CAD": the code says more
            currency, end = sign[1].strip(), sign.end()
        unit = None if currency else _UNIT.match(text, end)
        if unit and unit[1] == "in" and text[unit.end() + 1 : unit.end() + 2].isalpha():
            unit = None  # "3 in stock"
        taken = unit.end() if unit and unit[1][-1] == "2" else end
        name, unit_end = (unit[1], unit.end()) if unit else ("", end)
        yield Amount(start, end, found[0], scale, is_negative, currency, name, unit_end)
