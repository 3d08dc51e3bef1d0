"""Patterns that are columns of a mined table, for records whose parts come and go."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar
from weakref import WeakKeyDictionary

from harvest_core.page import PageError
from harvest_core.page.folding import fold
from scrapy_depta.records.fields import Value, as_list
from scrapy_depta.tables import Table, Template
from scrapy_depta.tables.content import read_content
from scrapy_depta.tables.mining import all_in_markup

from .page import Page
from .patterns import NAMED, TAGGED, Reading
from .seeds import Lesson
from .text import Key, tidy

MAX_MINED_PAGES = 3
MAX_TABLES_PER_PAGE = 2
MAX_ROW_RUNS = 40

_mined: WeakKeyDictionary[Page, list[Table]] = WeakKeyDictionary()


def _cell(value: Value) -> tuple[str, ...]:
    return tuple(tidy(text) for text in as_list(value) if fold(text))


@dataclass(frozen=True, eq=False)
class ColumnPattern:
    kind: ClassVar[str] = "columns"
    one_per_page: ClassVar[bool] = False

    template: Template
    columns: tuple[str, ...]
    specificity: float

    def read(self, page: Page) -> Iterator[Reading]:
        table = self.template.apply(page.document)
        usual: set[str] = set()
        readings = []
        for row, elements in zip(table.rows, table.elements, strict=True) if table else ():
            cells = tuple(_cell(row.get(column)) for column in self.columns)
            reading = Reading(cells, elements=elements)
            filled = {column for column, value in row.items() if value}
            if reading.whole:
                usual |= filled
            readings.append((reading, filled))
        # A value in a column that no whole row has might be the field in other markup.
        yield from (reading for reading, filled in readings if len(filled) > 1 and filled <= usual)

    @property
    def width(self) -> int:
        return len(self.columns)

    def check(self) -> None:
        if unknown := set(self.columns) - {column.name for column in self.template.columns}:
            raise ValueError(f"the template has no column {min(unknown)!r}")
        if not 0 <= self.specificity <= 1:
            raise ValueError("specificity must be from 0 to 1")


def propose(lessons: Sequence[Lesson], support: int) -> Iterator[ColumnPattern]:
    """For the best tables that hold a seed, the columns in which most seeds stand."""
    lessons = [lesson for lesson in lessons if _could_be_a_row(lesson)]
    if len({lesson.seed.key for lesson in lessons}) < support:
        return
    for page, _ in Counter(lesson.page for lesson in lessons).most_common(MAX_MINED_PAGES):
        keys = [lesson.seed.key for lesson in lessons if lesson.page is page]
        if page not in _mined:
            _mined[page] = []
            with suppress(PageError):  # the other kinds of pattern may still read the page
                _mined[page] = all_in_markup(read_content(page.document))
        tables = _mined[page]
        holding = ((table, columns) for table in tables if (columns := _columns_of(table, keys)))
        for table, columns in islice(holding, MAX_TABLES_PER_PAGE):
            named = any(element.get("class") for element in table.elements[0])
            yield ColumnPattern(table.template, columns, NAMED if named else TAGGED)


def _could_be_a_row(lesson: Lesson) -> bool:
    """Mining costs far more than this look at whether the seed's values stand close together."""
    pivots, *others = (
        [run for run, _ in lesson.page.find(value)] for value in filter(None, lesson.seed.key)
    )
    return not lesson.subject and any(
        all(
            bisect_left(runs, run - MAX_ROW_RUNS) < bisect_left(runs, run + MAX_ROW_RUNS)
            for runs in others
        )
        for run in pivots
    )


def _columns_of(table: Table, keys: Sequence[Key]) -> tuple[str, ...] | None:
    votes: list[Counter[str]] = [Counter() for _ in keys[0]]
    for row in table.rows:
        folded = {column: fold(cell[0]) for column, value in row.items() if (cell := _cell(value))}
        values = {"", *folded.values()}
        for key in filter(values.issuperset, keys):
            for counter, wanted in zip(votes, key, strict=True):
                counter.update(column for column, value in folded.items() if value == wanted)
    columns: list[str] = []
    for counter in votes:
        free = [column for column, _ in counter.most_common() if column not in columns]
        if not free:
            return None
        columns.append(free[0])
    return tuple(columns)
