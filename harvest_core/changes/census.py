"""The shape of a run's table: its columns, how full they are, and its sites."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from harvest_core.changes.values import Row, is_blank, is_ours
from harvest_core.page.urls import site_of
from harvest_core.rows.identity import MIN_ROWS_TO_COMPARE

MAX_COLUMNS, MAX_SITES = 500, 500
NEARLY_ALWAYS, FALL_IN_SHARE, MIN_BLANK_ROWS = 0.9, 0.15, 3
#: Pages come in any order, so a rank does not always follow the one before.
MIN_STEPS_OF_ONE = 0.6


@dataclass
class Census:
    rows: int = 0
    #: For each column, in their order, the rows that have a value.
    filled: dict[str, int] = field(default_factory=dict)
    sites: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Census:
        census = cls()
        for row in rows:
            census.add(row)
        return census

    def add(self, row: Row) -> None:
        self.rows += 1
        for name, value in row.items():
            if name in self.filled or len(self.filled) < MAX_COLUMNS:
                self.filled[name] = self.filled.get(name, 0) + (not is_blank(value))
        if (site := site_in(row)) in self.sites or len(self.sites) < MAX_SITES:
            self.sites[site] = self.sites.get(site, 0) + 1

    def share(self, column: str) -> float:
        return self.filled.get(column, 0) / max(self.rows, 1)

    def emptied_in(self, now: Census) -> list[str]:
        """The fields that were nearly always filled, and no longer are."""
        falls = {name: self.share(name) - now.share(name) for name in self.filled}
        return [
            name
            for name, fall in falls.items()
            if not is_ours(name) and self.share(name) >= NEARLY_ALWAYS and fall > FALL_IN_SHARE
            if fall * now.rows >= MIN_BLANK_ROWS or (now.rows and not now.filled.get(name))
        ]


class Ranks:
    """Finds the columns that only number the rows: each page counts on, or starts again."""

    def __init__(self) -> None:
        self._numbers: dict[str, set[int]] = {}
        self._steps: Counter[str] = Counter()
        self._last: dict[str, int] = {}
        self._rows, self._page = 0, None

    def add(self, row: Row) -> None:
        if not self._rows:
            self._numbers = {name: set() for name in row if not is_ours(name)}
        for name, numbers in list(self._numbers.items()):
            text = str(row.get(name)).strip("#.) ")
            number = int(text) if text.isdecimal() and len(text) < 10 else -1
            is_next = number == self._last.get(name, number) + 1
            if number < 0 or not (is_next or row.get("_url") != self._page):
                del self._numbers[name]
            numbers.add(number)
            self._steps[name] += is_next
            self._last[name] = number
        self._rows, self._page = self._rows + 1, row.get("_url")

    @property
    def columns(self) -> list[str]:
        return [
            name
            for name, numbers in self._numbers.items()
            if min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers)
            if len(numbers) >= MIN_ROWS_TO_COMPARE
            if self._steps[name] >= MIN_STEPS_OF_ONE * self._rows
        ]


def site_in(row: Row) -> str:
    try:
        return site_of(str(row.get("_url", "")))
    except ValueError:
        return ""
