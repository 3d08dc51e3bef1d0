"""Numbers, prices and dates in place of their text.

- A column decides, not a cell: at least half of its values must be of one kind.
- The decimal mark and the order of day and month come from the values that can be read only one
  way, on this page and on earlier ones; failing those, from the page's language, or else from the
  columns before it. Where nothing decides, or the signs conflict, a value that can be read two
  ways stays text.
- A value is converted only if nothing is lost or invented: "from $5", "5 KM" and "3 May"
  stay text, and so does a column of identifiers.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from harvest_core.page.kinds import INVISIBLE, is_one_price
from harvest_core.page.text import language_of
from harvest_core.page.words import mentions, unique_name, word_set
from scrapy_depta.tables.dates import usual_order, whole_date
from scrapy_depta.tables.template import Table

MAX_LENGTH = 60
MAX_DIGITS = 15  # more than a float, or a spreadsheet, keeps

_COMMA_LANGUAGES = re.compile(
    "az|be|bg|ca|cs|da|de|el|es|et|eu|fi|fr|gl|hr|hu|id|is|it|ka|kk|lt|lv|mk|nb|nl|nn|no|pl|pt"
    "|ro|ru|sk|sl|sq|sr|sv|tr|uk|vi"
)
_POINT_LANGUAGES = re.compile("en|he|hi|ja|ko|ms|th|zh")
_POINT_REGIONS = re.compile(
    "(?:de|it)-(?:ch|li)|es-(?:419|do|gt|hn|mx|ni|pa|pe|pr|sv|us)|ar-(?:ae|eg|qa|sa)"
)
_IDENTIFIER_NAME = re.compile(
    r"(?:^|_)(?:id|sku|isbn\d*|issn|ean|upc|gtin\d*|mpn|asin|code|zip|postcode|postal|plz|phone"
    r"|tel|telephone|mobile|fax|ref|reference|serial|version|model)(?:_|$)"
)
_IDENTIFIER = re.compile(r"0\d[\d ./-]*|\+[\d ]{8,}|\d{10,}|\d{9}[xX]")
_PHONE = re.compile(r"\d{3}[ .]\d{3}[ .]\d{3,4}")
_AMOUNT = re.compile(
    r"([-−+]?)((?:[^\d\s.,−+-][^\d\s,−+-]{0,4}?)??) ?([-−]?)"
    r"(?<!\W\.)(\d(?:[\d.,'’ ]*\d)?)(?:[.,][-–])? ?(\D{0,5})"
)
# Arabic and wide separators, and the marks of direction that stand around a sign.
_PLAIN = str.maketrans("٫٬，．", ".,,.", f"{INVISIBLE}\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
# Signs that are also units, with the languages in which they are money.
_ALSO_UNITS = {
    "KM": "bs hr sr", "Ft": "hu", "kn": "hr", "Lt": "lt", "Ls": "lv", "Lm": "mt", "KGS": "ky ru",
    "CUP": "es", "Pt": "", "Pts": "",
}  # fmt: skip
_PRICE_WORDS = word_set("price cost fee")
_SPELLINGS = {
    mark: re.compile(
        rf"(?:\d+|(?!0)\d{{1,3}}([{group}'’ ])(?:\d\d\1)*\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d+)?"
    )
    for mark, group in (".,", ",.")
}
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4})\b(.*)")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_ANY = ""  # the convention of a value that needs none


class _Cell(NamedTuple):
    readings: dict[str, Any]  # under each convention that can read it
    currency: str | None = None


@dataclass
class _Habits:
    """What a column has shown so far."""

    is_price: bool  # by its name
    conventions: dict[str, set[str]] = field(default_factory=dict)  # for each kind
    is_identifier: bool = False
    currency_column: str = ""


class Typer:
    """Types the tables of one site, so that a column is read in the same way on every page."""

    def __init__(self) -> None:
        if not (find_spec("price_parser") and find_spec("dateparser")):
            raise ImportError(
                "Typed values need price-parser and dateparser: pip install 'scrapy-harvest[typed]'"
            )
        self._habits: dict[str, _Habits] = {}

    def rows(self, table: Table) -> list[dict[str, Any]]:
        """The table's rows with typed values. A price's currency follows it, in a new column."""
        language = next((language_of(top) for tops in table.elements for top in tops), "")
        columns: dict[str, list[Any]] = {}
        for name, kind in table.kinds.items():
            columns[name] = [row[name] for row in table.rows]
            if kind != "text" or _IDENTIFIER_NAME.search(name.lower()):
                continue
            habits = self._habits.setdefault(name, _Habits(mentions([name], _PRICE_WORDS)))
            others = self._habits.values()
            columns[name], currencies = _convert(columns[name], habits, language, others)
            if any(currencies) or habits.currency_column:
                taken = {*table.columns, *columns}
                habits.currency_column = unique_name(f"{name}_currency", taken)
                columns[habits.currency_column] = currencies
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def typed_rows(table: Table) -> list[dict[str, Any]]:
    """A table's rows with numbers, prices and dates as such. For several pages, use a `Typer`."""
    return Typer().rows(table)


def _convert(
    values: list[Any], habits: _Habits, language: str, others: Iterable[_Habits]
) -> tuple[list[Any], list[Any]]:
    """A column's values, and their currencies."""
    texts = [" ".join(v.translate(_PLAIN).split()) if isinstance(v, str) else "" for v in values]
    # Blanks, dashes and words such as "free" say nothing about the kind.
    telling = [text for text in texts if any(map(str.isdigit, text))]
    is_phones = len(telling) > 2 and all(map(_PHONE.fullmatch, telling))
    is_numeric = not habits.is_identifier and not is_phones
    if not habits.is_price and any(_has_unit(text, language) for text in telling):
        is_numeric = False
    if any(_IDENTIFIER.fullmatch(text) and not _NUMERIC_DATE.match(text) for text in telling):
        habits.is_identifier, is_numeric = True, False
    kinds: dict[str, Callable[[str, str], _Cell | None]] = {"amount": _amount, "date": _date}
    for kind, read in kinds.items():
        if kind == "amount" and not is_numeric:
            continue
        cells = [read(text, language) if 0 < len(text) <= MAX_LENGTH else None for text in texts]
        found = [cell for cell in cells if cell]
        if not found or 2 * len(found) < len(telling) or 4 * len(found) < sum(map(bool, texts)):
            continue
        seen = habits.conventions.setdefault(kind, set())
        seen.update(*(cell.readings for cell in found if len(cell.readings) == 1))
        seen.discard(_ANY)
        if not seen and (doubtful := [cell for cell in found if len(cell.readings) > 1]):
            usual = _usual_mark(language, doubtful) if kind == "amount" else usual_order(language)
            nearby = {way for other in others for way in other.conventions.get(kind, ())}
            seen.update(usual or (nearby if len(nearby) == 1 else ()))
        pairs = [_settle(cell, value, seen) for cell, value in zip(cells, values, strict=True)]
        return [value for value, _ in pairs], [currency for _, currency in pairs]
    return values, [None] * len(values)


def _settle(cell: _Cell | None, text: Any, seen: set[str]) -> tuple[Any, str | None]:
    if cell is None:
        return text, None
    fitting = [v for key, v in cell.readings.items() if len(cell.readings) == 1 or key in seen]
    return (fitting[0], cell.currency) if len(fitting) == 1 else (text, None)


def _cell(readings: dict[str, Any], currency: str | None = None) -> _Cell | None:
    first, *others = [*readings.values()] or [None]
    if others == [first]:
        readings = {_ANY: first}
    return _Cell(readings, currency) if readings else None


def _amount(text: str, language: str) -> _Cell | None:
    if not (match := _AMOUNT.fullmatch(text)):
        return None
    sign, before, inner_sign, digits, after = match.groups()
    currency = before + after
    if sum(map(str.isdigit, digits)) > MAX_DIGITS:
        return None
    if before and after:  # "$5 USD": the code says more than the sign
        if not (before in "$¥£€" and after.isupper() and len(after) == 3):
            return None
        currency = after
    if currency and not _is_currency(currency):
        return None
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(digits):
            plain = re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".")
            number = float(plain) if currency or mark in digits else int(plain)
            readings[mark] = -number if (sign or inner_sign) in ("-", "−") else number
    return _cell(readings, currency or None)


@lru_cache(maxsize=256)
def _is_currency(sign: str) -> bool:
    from price_parser import Price

    # price-parser may drop a full stop, or a country's letters, but "$5k" is not five dollars.
    spellings = sign, sign.rstrip("."), re.sub(r"^[A-Z]{1,2}(?=[$¥£])", "", sign)
    return is_one_price(f"1 {sign}") or Price.fromstring(f"1 {sign}").currency in spellings


def _has_unit(text: str, language: str) -> bool:
    """Whether its sign is a currency's only in some countries, and the page is of none of them."""
    homes = _ALSO_UNITS.get(text.lstrip("-−+0123456789.,'’ "))
    return homes is not None and language.partition("-")[0] not in homes.split()


def _usual_mark(language: str, doubtful: list[_Cell]) -> set[str]:
    base = language.partition("-")[0]
    if _POINT_REGIONS.fullmatch(language) or _POINT_LANGUAGES.fullmatch(base):
        mark = "."
    elif _COMMA_LANGUAGES.fullmatch(base):
        mark = ","
    else:
        return set()
    # A price with three decimals more likely shows that the page's language is misdeclared.
    is_odd = any(c.currency and c.readings[mark] == min(c.readings.values()) for c in doubtful)
    return set() if is_odd else {mark}


def _date(text: str, language: str) -> _Cell | None:
    if not _YEAR.search(text):
        return None
    if match := _NUMERIC_DATE.fullmatch(text):
        first, _, second, year, rest = match.groups()
        spellings = {
            "DMY": f"{year}-{second:0>2}-{first:0>2}{rest}",
            "MDY": f"{year}-{first:0>2}-{second:0>2}{rest}",
        }
    else:
        spellings = {_ANY: text}
    dates = {order: whole_date(spelling, language) for order, spelling in spellings.items()}
    return _cell({order: value for order, value in dates.items() if value})
