"""Reading a field's value out of a result column."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TypeAlias
from unicodedata import combining, normalize

from harvest_core.rows.records import Cells

from .fields import Choice, Range
from .periods import Period

MIN_READABLE = 0.8
DECIMAL_MARKS = (".", ",")
YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d")
DAY_FIRST = ("%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y")
MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%b %d, %Y", "%B %d, %Y")
_NOTATIONS = {
    Period.DAY: (),
    Period.WEEK: ("%G-W%V",),
    Period.MONTH: ("%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%b %Y", "%B %Y"),
}
_DATE = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d? \w{3,9} \d{4}|\w{3,9} \d\d?, \d{4}")
_NUMBERS = {
    mark: re.compile(rf"\D*?([-−]?)[^\w\s]?(\d+(?:[{groups}'\s]\d{{3}})*)(?:[{mark}](\d+))?\D*")
    for mark, groups in zip(DECIMAL_MARKS, reversed(DECIMAL_MARKS), strict=True)
}


def _option_key(text: str) -> str:
    """Every sign counts: C++ and C# are two options."""
    return " ".join(text.casefold().split())


def plain(text: str) -> str:
    """As databases mostly compare names: without case, accents or punctuation.

    Unlike `fold`, it gives text to type: words stay apart, and ø stays a letter of its own.
    """
    letters = (c for c in normalize("NFKD", text.casefold()) if not combining(c))
    return normalize("NFC", re.sub(r"[\W_]+", " ", "".join(letters))).strip()


def _text_of(cell: object) -> str:
    """A cell of any source as a page would show it. A blank, or several values, is empty."""
    if isinstance(cell, float | Decimal):
        return f"{Decimal(str(cell)):f}"
    return str(cell) if isinstance(cell, str | int | date) else ""


class OptionColumn:
    """A column that shows the label, or the value, of a choice's option."""

    def __init__(self, name: str, field: Choice, by_label: bool) -> None:
        self.name, self.by_label = name, by_label
        self._values = {
            _option_key(o.label if by_label else o.value): o.value for o in field.options
        }

    def read(self, cells: Cells) -> str | None:
        cell: object = cells.get(self.name)
        spellings = [_option_key(_text_of(cell))]
        if isinstance(cell, bool):
            spellings += ("1", "yes") if cell else ("0", "no")
        elif isinstance(cell, float | Decimal):  # 2.0 is the option 2
            spellings.append(f"{Decimal(str(cell)).normalize():f}")
        return next(
            (self._values[text] for text in spellings if text and text in self._values), None
        )


@dataclass(frozen=True)
class RangeColumn:
    """A column of numbers or dates. `notation` is a decimal mark or a date format."""

    name: str
    notation: str
    period: Period = Period.DAY

    def read(self, cells: Cells) -> Decimal | None:
        return _parse(_text_of(cells.get(self.name)), self.notation, self.period)


@dataclass(frozen=True)
class TextColumn:
    """A column of names, read `plain` unless `verbatim`."""

    name: str
    verbatim: bool = False

    def read(self, cells: Cells) -> str | None:
        cell = _text_of(cells.get(self.name))
        if "://" in cell:
            return None
        return (cell.strip() if self.verbatim else plain(cell)) or None


Column: TypeAlias = OptionColumn | RangeColumn | TextColumn


def text_columns(sample: Sequence[Cells]) -> list[TextColumn]:
    """The columns that a text box may search: words before numbers, then the most varied."""
    columns = (TextColumn(name) for name in _names(sample))
    texts = {c: {text for cells in sample if (text := c.read(cells))} for c in columns}
    return sorted(
        (column for column in texts if texts[column]),
        key=lambda c: (not any(map(str.isalpha, "".join(texts[c]))), -len(texts[c])),
    )


def option_columns(field: Choice, sample: Sequence[Cells]) -> list[OptionColumn]:
    """The columns that may show this choice."""
    columns = (
        OptionColumn(name, field, by_label) for name in _names(sample) for by_label in (True, False)
    )
    return [c for c in columns if any(c.read(cells) is not None for cells in sample)]


def range_columns(field: Range, sample: Sequence[Cells]) -> Iterator[RangeColumn]:
    """The columns that may show this range, once for each distinct way to read them."""
    formats = (*YEAR_FIRST, *DAY_FIRST, *MONTH_FIRST, *_NOTATIONS[field.period])
    for name in _names(sample):
        filled = [cells for cells in sample if cells.get(name) not in (None, "", [])]
        readings = []
        for notation in formats if field.dates else DECIMAL_MARKS:
            column = RangeColumn(name, notation, field.period)
            values = [column.read(cells) for cells in filled]
            readable = sum(value is not None for value in values)
            if readable > MIN_READABLE * len(values) and values not in readings:
                readings.append(values)
                yield column


def _names(sample: Sequence[Cells]) -> list[str]:
    return list(dict.fromkeys(name for cells in sample for name in cells))


@lru_cache(4096)
def _parse(text: str, notation: str, period: Period) -> Decimal | None:
    if notation in DECIMAL_MARKS:
        if "://" in text or not (number := _NUMBERS[notation].fullmatch(text)):
            return None
        sign, whole, fraction = number.groups()
        digits = re.sub(r"\D", "", whole)
        return Decimal(f"{'-' if sign else ''}{digits}.{fraction or ''}")
    if notation in _NOTATIONS[period]:
        return read_date(text.strip(), notation, period)
    return read_date(day[0], notation, period) if (day := _DATE.search(text)) else None


def read_date(text: str, date_format: str, period: Period = Period.DAY) -> Decimal | None:
    """Its number, as a `Range` of dates counts them."""
    if "%V" in date_format:  # a week can be read only with one of its days
        text, date_format = f"{text} 1", f"{date_format} %u"
    try:
        return period.number_of(datetime.strptime(text, date_format))
    except ValueError:
        return None
