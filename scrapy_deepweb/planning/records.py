"""The records found so far, indexed by the values that they show.

Records are numbered as they arrive, and a set of them is an int with one bit each. Counting the
records under any path of the tree then takes a few ANDs, and the cells need not be kept.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Any, TypeAlias

from .answers import Cells, Row
from .columns import OptionColumn, RangeColumn
from .fields import Query, Span

RecordSet: TypeAlias = int


def record_set(numbers: Iterable[int]) -> RecordSet:
    numbers = list(numbers)
    if not numbers:
        return 0
    first = min(numbers)
    bits = bytearray((max(numbers) - first) // 8 + 1)
    for number in numbers:
        bits[(number - first) >> 3] |= 1 << ((number - first) & 7)
    return int.from_bytes(bits, "little") << first


class OptionIndex:
    def __init__(self, column: OptionColumn) -> None:
        self.column = column
        self.records: defaultdict[str | None, RecordSet] = defaultdict(int)
        """By option; None has the records that show no listed value."""

    def add(self, first: int, rows: Sequence[Cells]) -> None:
        added: defaultdict[str | None, RecordSet] = defaultdict(int)
        for offset, cells in enumerate(rows):
            added[self.column.read(cells)] |= 1 << offset
        for value, records in added.items():
            self.records[value] |= records << first

    def matching(self, values: Iterable[str]) -> RecordSet:
        return reduce(or_, (self.records.get(value, 0) for value in values), 0)


class RangeIndex:
    def __init__(self, column: RangeColumn) -> None:
        self.column = column
        self.values: list[Decimal | None] = []
        """By record number."""
        self._distinct: list[Decimal] = []
        self._numbers: dict[Decimal, list[int]] = {}

    def add(self, first: int, rows: Sequence[Cells]) -> None:
        for number, cells in enumerate(rows, first):
            value = self.column.read(cells)
            self.values.append(value)
            if value is not None:
                if value not in self._numbers:
                    insort(self._distinct, value)
                self._numbers.setdefault(value, []).append(number)

    def matching(self, span: Span) -> RecordSet:
        return record_set(n for value in self._within(span) for n in self._numbers[value])

    def histogram(self, span: Span) -> dict[Decimal, int]:
        return {value: len(self._numbers[value]) for value in self._within(span)}

    def is_finer_than(self, step: Decimal) -> bool:
        return any(value / step != (value / step).to_integral_value() for value in self._distinct)

    def _within(self, span: Span) -> list[Decimal]:
        start = 0 if span.low is None else bisect_left(self._distinct, span.low)
        stop = None if span.high is None else bisect_right(self._distinct, span.high)
        return self._distinct[start:stop]


class Records:
    def __init__(self) -> None:
        self.options: dict[str, OptionIndex] = {}
        self.ranges: dict[str, RangeIndex] = {}
        self.sample: list[Cells] = []
        """The cells of every record, kept only until the columns are settled."""
        self.misread: list[str] = []
        """Fields whose column turned out not to show them."""
        self._sampling = True
        self._numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, rows: Iterable[Row]) -> list[Row]:
        """Take in rows, and return those that are new."""
        first, new = len(self), []
        for row in rows:
            if row.id not in self._numbers:
                self._numbers[row.id] = len(self._numbers)
                new.append(row)
        cells = [row.cells for row in new]
        if self._sampling:
            self.sample += cells
        for index in self._indexes():
            index.add(first, cells)
        return new

    def numbers(self, rows: Sequence[Row]) -> list[int]:
        return [self._numbers[row.id] for row in rows]

    def settle(self, columns: dict[str, OptionColumn | RangeColumn]) -> None:
        """Start indexing by the columns that were found to show each field."""
        for name, column in columns.items():
            if isinstance(column, OptionColumn):
                self.options[name] = OptionIndex(column)
            else:
                self.ranges[name] = RangeIndex(column)
        for index in self._indexes():
            index.add(0, self.sample)
        self.sample, self._sampling = [], False

    def check(self, query: Query, rows: Sequence[Row]) -> None:
        """Stop relying on a column whose cells contradict the query that gave them."""
        for name, term in query.terms:
            index = self.options.get(name) or self.ranges.get(name)
            values: list[Any] = [index.column.read(row.cells) for row in rows] if index else []
            if any(value is not None and value not in term for value in values):
                self.options.pop(name, None)
                self.ranges.pop(name, None)
                self.misread.append(name)

    def shows(self, query: Query) -> bool:
        """Whether a record's cells tell if it matches."""
        return all(name in self.options or name in self.ranges for name, _ in query.terms)

    def matching(self, query: Query) -> RecordSet:
        """The records whose own cells show that they match."""
        found = (1 << len(self)) - 1
        for name, term in query.terms:
            if isinstance(term, Span):
                found &= self.ranges[name].matching(term) if name in self.ranges else 0
            else:
                found &= self.options[name].matching(term) if name in self.options else 0
        return found

    def _indexes(self) -> list[OptionIndex | RangeIndex]:
        return [*self.options.values(), *self.ranges.values()]
