"""The values of the user's fields, in the types that the item class declares.

A value that does not say one thing of that type becomes None, and is counted.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import EnumMeta
from itertools import islice
from typing import Any, Literal, NamedTuple, get_args, get_origin

from harvest_core.page.folding import fold, words
from harvest_core.page.words import words_of
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.parts import trimmed
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.values import readings
from scrapy_depta.fields.values.availability import (
    IN_STOCK,
    OUT_OF_STOCK,
    availability_of,
    state_of,
)
from scrapy_depta.fields.values.trims import members_of
from scrapy_depta.tables.conventions import YEAR_FIRST_LANGUAGES, Conventions, cell_of
from scrapy_depta.tables.template import Row
from scrapy_depta.tables.typed import Typer

_POINT_CURRENCIES = frozenset(
    {"$", "US$", "£", "¥", "￥", "₹", "₩", "円", "USD", "GBP", "JPY", "INR"}
)
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d[./-]\d\d?[./-]\d\d?(?!\d)")
_DAY_RANGE = re.compile(r"(?<![\d:-])\d\d?\.? ?[-–] ?\d\d?(?![\d:-])")
_ADDRESS = re.compile(r"[a-z][a-z\d+.-]{1,12}://\S+", re.IGNORECASE)


class Failure(NamedTuple):
    times: int
    example: Any  # the first value that could not be converted


class Converter:
    """For one site, so that a field is read in the same way on every page.

    With `types_all`, numbers, prices and dates are typed also where no type is declared. That
    alone needs the `typed` extra, and raises `ImportError` without it.
    """

    def __init__(self, schema: Schema, *, types_all: bool = False) -> None:
        self._schema = schema
        self._conventions = Conventions()
        self._typer = Typer(self._conventions) if types_all else None
        self._units: dict[str, str] = {}
        self.failures: dict[str, Failure] = {}

    def rows(self, rows: Sequence[Row], language: str = "") -> list[Row]:
        """Each row keeps exactly its keys. `language` is the page's."""
        converted = [dict(row) for row in rows]
        for wanted in self._schema.fields:
            name, is_typed = wanted.name, self._typer or wanted.type not in (None, Any)
            if not is_typed and meaning_of(wanted).name not in ("availability", "currency"):
                continue
            filled = [row for row in converted if row.get(name) is not None]
            values = self._column(wanted, [row[name] for row in filled], language)
            for row, value in zip(filled, values, strict=True):
                row[name] = value
        return converted

    def _column(self, wanted: Wanted, values: list[Any], language: str) -> list[Any]:
        meaning = meaning_of(wanted)
        if wanted.value_type in (None, Any, str) and not wanted.is_list:
            if meaning.name == "availability":
                values = [_as_availability(wanted, value) for value in values]
            elif meaning.name == "currency":
                values = [trimmed(value, "currency") or value for value in values]
        if wanted.type in (None, Any):
            is_text = meaning.kind != "text" or "heading" in meaning.cues
            if self._typer is None or is_text:
                return values
            return self._typer.column(wanted.name, values, language)[0]
        groups = [_members(wanted, value) for value in values]
        members = [member for group in groups for member in group]
        read = iter(self._read(wanted, members, language))
        return [
            self._assembled(wanted, value, list(islice(read, len(group))))
            for value, group in zip(values, groups, strict=True)
        ]

    def _assembled(self, wanted: Wanted, value: Any, members: list[Any]) -> Any:
        good = [member for member in members if member is not None]
        is_whole = len(good) == len(members) and (
            wanted.is_list or all(member == good[0] for member in good)
        )
        if not is_whole and str in get_args(wanted.type):  # as in `int | str`
            return _as_text(value)
        if not is_whole:
            times, example = self.failures.get(wanted.name, (0, value))
            self.failures[wanted.name] = Failure(times + 1, example)
        if wanted.is_list:
            return good or None
        return good[0] if good and is_whole else None

    def _read(self, wanted: Wanted, values: list[Any], language: str) -> list[Any]:
        declared = wanted.value_type
        if declared in (int, float, Decimal):
            return self._numbers(wanted, values, language)
        if declared in (date, datetime):
            return self._dates(wanted, values, language)
        return [_alone(wanted, value) for value in values]

    def _numbers(self, wanted: Wanted, values: list[Any], language: str) -> list[Any]:
        declared, meaning = wanted.value_type, meaning_of(wanted)
        numbers = [readings.number_of(value, wanted.name, meaning.signs) for value in values]
        # 500 g and 1 kg are not 500 and 1, so the first unit is the field's.
        cells = [
            cell_of(one.readings, one.currency)
            if one and (not one.unit or self._units.setdefault(wanted.name, one.unit) == one.unit)
            else None
            for one in numbers
        ]
        results: list[Any] = [None] * len(values)
        # A price that is shown may be written otherwise than one that is stated for machines.
        for is_price in (False, True):
            alike = [cell if cell and bool(cell.currency) == is_price else None for cell in cells]
            settled = self._conventions.read((wanted.name, is_price), "amount", alike, language)
            for place, (cell, left) in enumerate(zip(alike, settled, strict=True)):
                if cell and len(left) > 1 and cell.currency in _POINT_CURRENCIES:
                    left = [one for one in left if one == cell.readings["."] == max(left)]
                if declared is int:
                    left = [one for one in left if one == int(one)]
                if len(left) == 1:
                    results[place] = declared(left[0])
        return results

    def _dates(self, wanted: Wanted, values: list[Any], language: str) -> list[Any]:
        is_year_first = language.partition("-")[0] in YEAR_FIRST_LANGUAGES
        is_end = meaning_of(wanted).name in ("end_date", "deadline")
        cells = [
            None
            if (is_year_first and _SHORT_YEAR.search(text)) or (is_end and _DAY_RANGE.search(text))
            else cell_of(readings.moments_of(text))
            for text in map(str, values)
        ]
        settled = self._conventions.read(wanted.name, "date", cells, language)
        moments = [left[0] if len(left) == 1 else None for left in settled]
        return moments if wanted.value_type is datetime else [m and m.date() for m in moments]


def _members(wanted: Wanted, value: Any) -> list[Any]:
    """The values to convert. Unless the field is a list, they must all say the same."""
    is_address = meaning_of(wanted).kind != "text"
    if wanted.is_list and isinstance(value, str) and not is_address:
        return members_of(value)
    if not isinstance(value, list):
        return [value]
    if wanted.is_list:
        return [member for member in value if member is not None]
    is_converted = wanted.value_type in (int, float, Decimal, bool, date, datetime, time, timedelta)
    return value[:1] if is_address else value if is_converted else [value]


def _alone(wanted: Wanted, value: Any) -> Any:
    """For the types that are read without regard to the site's other values."""
    declared, text = wanted.value_type, _as_text(value)
    if declared is str:
        return text
    if declared is bool:
        return _as_bool(wanted, value)
    if declared is time:
        return readings.time_of(text)
    if declared is timedelta:
        return readings.duration_of(text, wanted.name, meaning_of(wanted).name.endswith("_time"))
    if isinstance(declared, EnumMeta):
        members: dict[str, Any] = dict(declared.__members__)
        return _as_choice(value, [*members.items(), *((m.value, m) for m in members.values())])
    if get_origin(declared) is Literal:
        return _as_choice(value, [(choice, choice) for choice in get_args(declared)])
    if getattr(declared, "__name__", "").endswith("Url"):
        return text if _ADDRESS.fullmatch(text) else None
    return value


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_as_text(member) for member in value if member is not None)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_bool(wanted: Wanted, value: Any) -> bool | None:
    text, name = _as_text(value), set(words_of(wanted.name)) - {"is", "has"}
    if (truth := {"1": True, "0": False}.get(text, readings.truth_of(text))) is not None:
        return truth
    if (state := state_of(text)) in (IN_STOCK, OUT_OF_STOCK):
        return state == (availability_of(" ".join(words_of(wanted.name))) or IN_STOCK)
    return set(words(text)) == name or None  # a badge: "Featured", for `is_featured`


def _as_choice(value: Any, choices: list[tuple[Any, Any]]) -> Any:
    """The choice with this spelling, or with this term of schema.org."""
    text = _as_text(value)
    term = text.rpartition("/")[2].removesuffix("Condition") if "schema.org/" in text else None
    for same, spelling in ((str, text), (fold, text), (fold, term), (fold, state_of(value))):
        for said, choice in choices if spelling else ():
            if same(str(said)) == same(spelling or "") != "" and readings.agree(str(said), text):
                return choice
    return None


def _as_availability(wanted: Wanted, value: Any) -> Any:
    """A field that is called just `stock` keeps the number in "3 in stock"."""
    name = words_of(wanted.name)
    if isinstance(value, bool) and (name[0] in ("is", "has") or "out" in name):
        return value
    return (availability_of if name == ("stock",) else state_of)(value) or value
