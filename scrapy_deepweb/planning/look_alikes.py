"""Counting rows that have no key.

Such a record is its content and a number: the second row with the same content is `content~2`. It
is known to exist once one list holds that content twice, or two disjoint queries hold it once each.
So the ids depend only on how many look-alikes there are, not on the order in which they came.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from harvest_core.rows.records import Cells, Row

from .records import Records, RecordSet, members, record_set


class LookAlikes:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._cells: dict[str, Cells] = {}
        self._content: dict[int, str] = {}

    def add(self, rows: Iterable[Row], earlier: Counter[str]) -> list[int]:
        """The record numbers of a list's next rows. `earlier` counts its contents so far."""
        numbers = []
        for row in rows:
            earlier[row.id] += 1
            self._cells.setdefault(row.id, row.cells)
            numbers.append(self._number(row.id, earlier[row.id]))
        return numbers

    def add_up(
        self, parts: Sequence[RecordSet], shared: Sequence[RecordSet], limit: int | None
    ) -> RecordSet | None:
        """The records of parts that overlap only in `shared`; None if they exceed the limit."""
        tally = self._tally(parts) - self._tally(shared)
        if limit is not None and tally.total() > limit:
            return None
        return record_set(
            self._number(content, occurrence)
            for content, count in tally.items()
            for occurrence in range(1, count + 1)
        )

    def _tally(self, sets: Sequence[RecordSet]) -> Counter[str]:
        numbers = (number for records in sets for number in members(records))
        return Counter(self._content[number] for number in numbers if number in self._content)

    def _number(self, content: str, occurrence: int) -> int:
        name = content if occurrence == 1 else f"{content}~{occurrence}"
        [number] = self._records.add([Row(name, self._cells[content])])
        self._content[number] = content
        return number
