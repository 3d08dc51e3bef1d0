"""The records found so far, indexed by the values that they show.

Records are numbered as they arrive, and a set of them is an int with one bit each. Counting the
records under any path of the tree then takes a few ANDs, and the cells need not be kept.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, KeysView, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Generic, TypeAlias, TypeVar

from harvest_core.rows.records import Cells, Row

from .cell_values import Column, OptionColumn, RangeColumn
from .fields import Query, Range, Span, Term

RecordSet: TypeAlias = int
V = TypeVar("V", Decimal, str)
SPANS_REMEMBERED = 64
LAST_CHARACTER = "\U0010ffff"


def last_place(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(min(int(value.as_tuple().exponent), 0))


def record_set(numbers: Iterable[int]) -> RecordSet:
    numbers = list(numbers)
    if not numbers:
        return 0
    first = min(numbers)
    bits = bytearray((max(numbers) - first) // 8 + 1)
    for number in numbers:
        bits[(number - first) >> 3] |= 1 << ((number - first) & 7)
    return int.from_bytes(bits, "little") << first


def members(records: RecordSet) -> Iterator[int]:
    bits, at = f"{records:b}"[::-1], -1
    while (at := bits.find("1", at + 1)) >= 0:
        yield at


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


class SortedIndex(Generic[V]):
    def __init__(self, read: Callable[[Cells], V | None]) -> None:
        self.read: Callable[[Cells], V | None] = read
        self.values: list[V | None] = []
        """By record number."""
        self.finest = Decimal(1)
        """The place of the last digit of the most precise number."""
        self._distinct: list[V] = []
        self._numbers: dict[V, list[int]] = {}
        self._matched: dict[tuple[V | None, V | None], tuple[RecordSet, int]] = {}

    def add(self, first: int, rows: Sequence[Cells]) -> None:
        for number, cells in enumerate(rows, first):
            value = self.read(cells)
            self.values.append(value)
            if value is not None:
                if value not in self._numbers:
                    insort(self._distinct, value)
                    if isinstance(value, Decimal):
                        self.finest = min(self.finest, last_place(value))
                self._numbers.setdefault(value, []).append(number)

    def matching(self, low: V | None, high: V | None) -> RecordSet:
        """A span is asked about for each query below it, so only later records are looked at."""
        records, seen = self._matched.pop((low, high), (0, 0))
        within = self._within(low, high)
        if seen and len(self.values) - seen < len(within):
            later = enumerate(self.values[seen:], seen)
            records |= record_set(
                n for n, v in later if v is not None and within[0] <= v <= within[-1]
            )
        else:
            lists = (self._numbers[value] for value in within)
            records |= record_set(n for one in lists for n in one[bisect_left(one, seen) :])
        self._matched[low, high] = records, len(self.values)
        if len(self._matched) > SPANS_REMEMBERED:
            del self._matched[next(iter(self._matched))]
        return records

    def histogram(self, low: V | None = None, high: V | None = None) -> dict[V, int]:
        return {value: len(self._numbers[value]) for value in self._within(low, high)}

    def _within(self, low: V | None, high: V | None) -> list[V]:
        start = 0 if low is None else bisect_left(self._distinct, low)
        stop = None if high is None else bisect_right(self._distinct, high)
        return self._distinct[start:stop]


class Records:
    def __init__(self) -> None:
        self.options: dict[str, OptionIndex] = {}
        self.ranges: dict[str, SortedIndex[Decimal]] = {}
        self.texts: dict[str, SortedIndex[str]] = {}
        self.sample: list[Cells] = []
        """The cells of every record, kept only until the columns are settled."""
        self.misread: list[str] = []
        """Fields whose column turned out not to show them."""
        self._sampling = True
        self._verbatim: set[str] = set()
        self._new: list[Row] = []
        self._numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def ids(self) -> KeysView[str]:
        return self._numbers.keys()

    def add(self, rows: Sequence[Row]) -> list[int]:
        """Take in rows, and return their numbers."""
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
        self._new += new
        return [self._numbers[row.id] for row in rows]

    def take_new(self) -> list[Row]:
        new, self._new = self._new, []
        return new

    def at_finest(self, field: Range) -> Range:
        """The range with a step as fine as any value seen."""
        index = self.ranges.get(field.name)
        return replace(field, step=min(field.step, index.finest)) if index else field

    def settle(self, columns: dict[str, Column]) -> None:
        """Start indexing by the columns that were found to show each field."""
        for name, column in columns.items():
            if isinstance(column, OptionColumn):
                self.options[name] = OptionIndex(column)
            elif isinstance(column, RangeColumn):
                self.ranges[name] = SortedIndex(column.read)
            else:
                self.texts[name] = SortedIndex(column.read)
                if column.verbatim:
                    self._verbatim.add(name)
        for index in self._indexes():
            index.add(0, self.sample)
        self.sample, self._sampling = [], False

    def check(self, query: Query, rows: Sequence[Row], *, is_full: bool) -> None:
        """Stop relying on a column whose cells contradict the query that gave them.

        A full page of other options is no cause for doubt: an option may be the parent of others.
        """
        for name, term in query.terms:
            if any(self._contradicts(name, term, row.cells) for row in rows):
                self.options.pop(name, None)
                self.ranges.pop(name, None)
                if isinstance(term, Span) or not is_full:
                    self.misread.append(name)

    def shows(self, query: Query) -> bool:
        """Whether a record's cells tell for certain if it matches."""
        return all(name in self.options or name in self.ranges for name, _ in query.terms)

    def matching(self, query: Query) -> RecordSet:
        """The records whose own cells show that they match."""
        found = (1 << len(self)) - 1
        for name, term in query.terms:
            found &= self._matching(name, term) if found else 0
        return found

    def _matching(self, name: str, term: Term) -> RecordSet:
        if isinstance(term, Span):
            return self.ranges[name].matching(term.low, term.high) if name in self.ranges else 0
        if isinstance(term, str):
            # For a box that also matches inside a text, these are some of its matches.
            last = term if name in self._verbatim else term + LAST_CHARACTER
            return self.texts[name].matching(term, last) if name in self.texts else 0
        return self.options[name].matching(term) if name in self.options else 0

    def _contradicts(self, name: str, term: Term, cells: Cells) -> bool:
        # Text is not checked: sites differ in which letters they take for the same.
        if isinstance(term, Span) and name in self.ranges:
            return (value := self.ranges[name].read(cells)) is not None and value not in term
        if isinstance(term, tuple) and name in self.options:
            return self.options[name].column.read(cells) not in (None, *term)
        return False

    def _indexes(self) -> list[OptionIndex | SortedIndex[Decimal] | SortedIndex[str]]:
        return [*self.options.values(), *self.ranges.values(), *self.texts.values()]
