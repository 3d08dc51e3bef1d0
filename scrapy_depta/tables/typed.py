"""Numbers, prices and dates in place of their text.

- A column decides, not a cell: at least half of its values must be of one kind.
- A value that can be read two ways stays text, unless the site's conventions settle it.
- A value is converted only if nothing is lost or invented: "from $5", "5 KM" and "3 May"
  stay text, and so does a column of identifiers.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from harvest_core.page.kinds import is_one_price
from harvest_core.page.words import mentions, unique_name, word_set, words_of
from scrapy_depta.fields.values.amounts import PLAIN, readings_of
from scrapy_depta.tables.conventions import ANY, Cell, Conventions, Kind, cell_of
from scrapy_depta.tables.dates import whole_date
from scrapy_depta.tables.template import Table

MAX_LENGTH = 60
MAX_DIGITS = 15  # more than a float, or a spreadsheet, keeps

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
# Signs that are also units, with the languages in which they are money.
_ALSO_UNITS = {
    "KM": "bs hr sr", "Ft": "hu", "kn": "hr", "Lt": "lt", "Ls": "lv", "Lm": "mt", "KGS": "ky ru",
    "CUP": "es", "Pt": "", "Pts": "",
}  # fmt: skip
_PRICE_WORDS = word_set("price cost fee")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4})\b(.*)")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


@dataclass
class _Habits:
    """What a column has shown so far."""

    is_price: bool  # by its name
    is_identifier: bool = False
    currency_column: str = ""


class Typer:
    """Types the tables of one site, so that a column is read in the same way on every page."""

    def __init__(self, conventions: Conventions | None = None) -> None:
        if not (find_spec("price_parser") and find_spec("dateparser")):
            raise ImportError(
                "Typed values need price-parser and dateparser: pip install 'scrapy-harvest[typed]'"
            )
        self._habits: dict[str, _Habits] = {}
        self._conventions = conventions or Conventions()

    def rows(self, table: Table) -> list[dict[str, Any]]:
        """The table's rows with typed values. A price's currency follows it, in a new column."""
        language = table.language
        columns: dict[str, list[Any]] = {}
        for name, kind in table.kinds.items():
            columns[name] = [row[name] for row in table.rows]
            if kind != "text":
                continue
            columns[name], currencies = self.column(name, columns[name], language)
            habits = self._habits[name]
            if any(currencies) or habits.currency_column:
                taken = {*table.columns, *columns}
                habits.currency_column = unique_name(f"{name}_currency", taken)
                columns[habits.currency_column] = currencies
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def column(self, name: str, values: list[Any], language: str) -> tuple[list[Any], list[Any]]:
        """A column's values, and their currencies."""
        habits = self._habits.setdefault(name, _Habits(mentions([name], _PRICE_WORDS)))
        is_identifier = _IDENTIFIER_NAME.search("_".join((name.lower(), *words_of(name))))
        kind, cells = _cells([] if is_identifier else values, habits, language)
        typed: list[Any] = list(values)
        currencies: list[Any] = [None] * len(values)
        settled = self._conventions.read(name, kind, cells, language)
        for place, (cell, readings) in enumerate(zip(cells, settled, strict=True)):
            if cell and len(readings) == 1:
                typed[place], currencies[place] = readings[0], cell.currency
        return typed, currencies


def typed_rows(table: Table) -> list[dict[str, Any]]:
    """A table's rows with numbers, prices and dates as such. For several pages, use a `Typer`."""
    return Typer().rows(table)


def _cells(values: list[Any], habits: _Habits, language: str) -> tuple[Kind, list[Cell | None]]:
    """There are none unless the column is of one kind."""
    texts = [" ".join(v.translate(PLAIN).split()) if isinstance(v, str) else "" for v in values]
    # Blanks, dashes and words such as "free" say nothing about the kind.
    telling = [text for text in texts if any(map(str.isdigit, text))]
    is_phones = len(telling) > 2 and all(map(_PHONE.fullmatch, telling))
    is_numeric = not habits.is_identifier and not is_phones
    if not habits.is_price and any(_has_unit(text, language) for text in telling):
        is_numeric = False
    if any(_IDENTIFIER.fullmatch(text) and not _NUMERIC_DATE.match(text) for text in telling):
        habits.is_identifier, is_numeric = True, False
    kinds: dict[Kind, Callable[[str, str], Cell | None]] = {"amount": _amount, "date": _date}
    for kind, read in kinds.items():
        if kind == "amount" and not is_numeric:
            continue
        cells = [read(text, language) if 0 < len(text) <= MAX_LENGTH else None for text in texts]
        found = sum(map(bool, cells))
        if found and 2 * found >= len(telling) and 4 * found >= sum(map(bool, texts)):
            return kind, cells
    return "amount", []


def _amount(text: str, language: str) -> Cell | None:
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
    for mark, exact in readings_of(digits).items():
        number = float(exact) if currency or mark in digits else int(exact)
        readings[mark] = -number if (sign or inner_sign) in ("-", "−") else number
    return cell_of(readings, currency or None)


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


def _date(text: str, language: str) -> Cell | None:
    if not _YEAR.search(text):
        return None
    if match := _NUMERIC_DATE.fullmatch(text):
        first, _, second, year, rest = match.groups()
        spellings = {
            "DMY": f"{year}-{second:0>2}-{first:0>2}{rest}",
            "MDY": f"{year}-{first:0>2}-{second:0>2}{rest}",
        }
    else:
        spellings = {ANY: text}
    dates = {order: whole_date(spelling, language) for order, spelling in spellings.items()}
    return cell_of({order: value for order, value in dates.items() if value})
