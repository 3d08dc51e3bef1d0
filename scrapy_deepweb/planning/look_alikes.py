"""Counting rows that have no key.

Such a record is its content and a number: the second row with the same content is `content~2`. It
is known to exist once one list holds that content twice, or two disjoint queries hold it once each.
So the ids depend only on how many look-alikes there are, not on the order in which they came.

A list that shifts between its pages also holds a content twice. So a row of the page before is
taken for a look-alike only on a site whose single pages show them about as often.

Two options of a choice need not be disjoint: a record may have two tags. Where rows show their
options, equal rows are in the same parts, and nothing is added up. Where they do not, the sum is in
doubt until a total agrees with it, or one list holds look-alikes that the choice parts.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from operator import or_

from harvest_core.rows.records import Cells, Row

from .cell_values import plain
from .fields import Choice, Field, Query
from .records import Records, RecordSet, members, record_set

#: Of the records, for a column to count as showing a choice.
MIN_SHOWING_THEIR_OPTION = 0.9
#: Rows of the page before, from which all the lists of a site are taken to shift.
MIN_REPEATS_OF_A_SHIFT = 3
#: Of the contents, those that have look-alikes.
MAX_RARE_SHARE = 0.2


class LookAlikes:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._cells: dict[str, Cells] = {}
        self._content: dict[int, str] = {}
        self._most_in_a_list: dict[str, int] = {}
        self._alike_on_a_page = self._longest_page = 0
        self._shifts = False
        self._added_up: set[str] = set()
        self._single_valued: set[str] = set()

    @property
    def are_in_doubt(self) -> bool:
        """Whether a record with two options may have been taken for two, or the reverse."""
        return not self._added_up <= self._single_valued

    @property
    def were_seen(self) -> bool:
        return bool(self._most_in_a_list)

    def add(self, rows: Sequence[Row], earlier: Counter[str]) -> list[int]:
        """The record numbers of a list's next rows. `earlier` counts its contents so far."""
        on_page = Counter(row.id for row in rows)
        has_shifted = self._has_shifted(on_page, earlier)
        numbers = []
        for row in rows:
            earlier[row.id] += 1
            if has_shifted:  # the list then has a number twice, and is not whole
                most = max(on_page[row.id], self._most_in_a_list.get(row.id, 1))
                earlier[row.id] = min(earlier[row.id], most)
            if earlier[row.id] > self._most_in_a_list.get(row.id, 1):
                self._most_in_a_list[row.id] = earlier[row.id]
            self._cells.setdefault(row.id, row.cells)
            numbers.append(self._number(row.id, earlier[row.id], row.cells))
        return numbers

    def add_up(
        self,
        parts: Sequence[tuple[Query, RecordSet]],
        fields: Sequence[Field],
        shared: Sequence[RecordSet],
        limit: int | None,
    ) -> RecordSet | None:
        """The records of parts that overlap only in `shared`; None if they exceed the limit."""
        tallies = [(query, self._tally([records])) for query, records in parts]
        terms = Counter(name for name, _ in {term for query, _ in parts for term in query.terms})
        varied = [field for field in fields if terms[field.name] > 1]
        hidden = [f for f in varied if not (isinstance(f, Choice) and self._is_shown(f, tallies))]
        merged = reduce(or_, (records for _, records in parts), 0)
        if varied and not hidden:
            return merged
        tally = self._tally([records for _, records in parts]) - self._tally(shared)
        if limit is not None and tally.total() > limit:
            return None
        if choices := {f.name for f in hidden if isinstance(f, Choice)} - self._single_valued:
            self._added_up |= choices
            if tally.total() == limit or self._are_parted(tallies):
                self._single_valued |= choices
            elif not self._most_in_a_list:
                return merged  # no two records have looked alike so far
        return record_set(
            self._number(content, occurrence, self._cells[content])
            for content, count in tally.items()
            for occurrence in range(1, count + 1)
        )

    def _has_shifted(self, on_page: Counter[str], earlier: Counter[str]) -> bool:
        self._alike_on_a_page += on_page.total() - len(on_page)
        page_before = list(islice(reversed(earlier), self._longest_page))
        self._longest_page = max(self._longest_page, on_page.total())
        if not (repeats := [content for content in on_page if content in page_before]):
            return self._shifts
        are_many = len(repeats) > 2 * self._alike_on_a_page
        self._shifts |= are_many and len(repeats) >= MIN_REPEATS_OF_A_SHIFT
        # A new record pushes one row over. In a part of the site, narrower lists can settle that.
        is_pushed = repeats == page_before[:1] == list(on_page)[:1]
        is_part = len(self._records) > earlier.total()
        are_rare = len(self._most_in_a_list) < MAX_RARE_SHARE * len(self._cells)
        return self._shifts or are_many or (is_pushed and is_part and are_rare)

    def _is_shown(self, choice: Choice, tallies: Sequence[tuple[Query, Counter[str]]]) -> bool:
        """Whether in one column nearly every record names an option that it was found under."""
        names = {o.value: {plain(o.value), plain(o.label)} - {""} for o in choice.options}
        showing: defaultdict[str, set[str]] = defaultdict(set)
        for query, tally in tallies:
            asked = [f" {name} " for value in query.values(choice) for name in names.get(value, ())]
            for content in tally:
                for column, cell in self._cells[content].items():
                    text = f" {plain(str(cell))} "
                    if any(name in text for name in asked):
                        showing[column].add(content)
        enough = MIN_SHOWING_THEIR_OPTION * len({c for _, tally in tallies for c in tally})
        return any(len(contents) >= enough for contents in showing.values())

    def _are_parted(self, tallies: Sequence[tuple[Query, Counter[str]]]) -> bool:
        """Whether a list held a content more often than any of the parts that share it."""
        counts = ((c, [t[c] for _, t in tallies if c in t]) for c in self._most_in_a_list)
        return any(len(ns) > 1 and max(ns) < self._most_in_a_list[c] for c, ns in counts)

    def _tally(self, sets: Sequence[RecordSet]) -> Counter[str]:
        numbers = (number for records in sets for number in members(records))
        return Counter(self._content[number] for number in numbers if number in self._content)

    def _number(self, content: str, occurrence: int, cells: Cells) -> int:
        name = content if occurrence == 1 else f"{content}~{occurrence}"
        [number] = self._records.add([Row(name, cells)])
        self._content[number] = content
        return number
