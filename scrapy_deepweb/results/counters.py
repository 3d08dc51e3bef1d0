"""Finding the columns whose numbers change between two sightings of a record, as views do.

With a key, a changed record is known by that. With none, a row may be a known record whose counter
has moved, or a second record that differs in a number. It is taken for the first only if the rest
of its text has told all records apart so far, and the number has moved a little. That stays in
doubt until more records have done the same, and is taken back if the old number comes again.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from harvest_core.page.kinds import DATE, PRICE, kind_of
from harvest_core.rows.repeats import is_a_counter, is_an_age

from .sightings import MAX_ALIKE, Columns, Pair, Sighting, Texts, differences, masked

MIN_RECORDS = 10
#: A column with fewer values, such as of sizes, has two that are close by chance too often.
MIN_VALUES = 10
SMALL_STEP = 5
SMALL_SHARE = 0.02
_NUMBER = re.compile(r"\d(?:[,.\s](?=\d{3})|\d)*")
_NO_COUNT = re.compile(r"\d:\d\d|\d[.,]\d\d?(?![\dkKM])|^\D*(?:19|20)\d\d\D*$")  # 9:30, 1.5, 1998


class Counters:
    """`sample` is the register's own list of the first records."""

    def __init__(self, sample: Sequence[Sighting]) -> None:
        self.columns: Columns = frozenset()
        self._sample = sample
        #: Columns in which two records differ alone, and in which many do.
        self._telling: set[Columns] = set()
        self._naming: set[Columns] = set()

    def changes(self, pair: Pair) -> Columns:
        """Where the two differ, the known counters apart."""
        return differences(*(masked(one.texts, self.columns) for one in pair))

    def may_count(self, columns: Columns, min_values: int = 2) -> bool:
        """Whether their values are counts or ages, and not prices, dates or measures."""
        for column in columns:
            values = {text for one in self._sample[:100] for text in one.texts[column : column + 1]}
            if not any(map(is_an_age, values)):
                counts = [v for v in values if kind_of(v) not in (PRICE, DATE) and _is_a_count(v)]
                if len(counts) < max(min_values, len(values) / 2):
                    return False
        return True

    def leave_names(self, columns: Columns, page: Sequence[Sighting], *, of_all: bool) -> bool:
        """Whether all records, or nearly all, are told apart without the numbers in these."""
        if columns in (self._telling if of_all else self._naming):
            return False
        if len(self._sample) < MIN_RECORDS:
            return False
        for records in (self._sample, page):
            distinct = {masked(one.texts, self.columns) for one in records}
            if alike := len(distinct) - len({masked(texts, columns) for texts in distinct}):
                self._telling.add(columns)
            if alike > MAX_ALIKE * len(distinct) + 1:
                self._naming.add(columns)
        return columns not in (self._telling if of_all else self._naming)

    def refute(self, columns: Columns) -> None:
        self._telling.add(columns)


def is_small_move(pair: Pair, columns: Columns, *, is_one_list: bool) -> bool:
    """Within one list there was little time to move, and there may be a series: 21, 41, 61."""
    for column in columns:
        new, old = (one.texts[column] for one in pair)
        share = SMALL_SHARE if is_a_counter(new) and not is_one_list else 0
        steps = zip(_numbers(new), _numbers(old), strict=False)
        if not is_an_age(new) and any(abs(a - b) > max(SMALL_STEP, share * b) for a, b in steps):
            return False
    return True


def distance(one: Texts, other: Texts) -> int:
    numbers = (_numbers("|".join(texts)) for texts in (one, other))
    return sum(abs(a - b) for a, b in zip(*numbers, strict=False))


def _is_a_count(text: str) -> bool:
    return bool(_NUMBER.search(text)) and not _NO_COUNT.search(text)


def _numbers(text: str) -> list[int]:
    return [int(re.sub(r"\D", "", number)) for number in _NUMBER.findall(text)]
