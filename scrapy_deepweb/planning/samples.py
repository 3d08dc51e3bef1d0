"""Fair samples of each field, for sites whose totals do not say how large a query is.

The records found so far are no such sample: they are full of the values that were asked for. So a
field's shares are taken only from queries that left it open.

Any small sample shows some mutual information with its path, by chance, and a cut list shows more
if the site ranks by the field. Neither is a dependency, so neither may change a split.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import sqrt
from typing import Any

from .fields import Filter, Query, Term
from .listings import Listing
from .records import Records, RecordSet, members, record_set

BEYOND_CHANCE = 1.95  # the Kolmogorov-Smirnov statistic that chance reaches once in 1,000 times
LISTS_TESTED = 50  # for a ranking; each further one is another chance of a false alarm
ENOUGH_ROWS = 10_000  # for a range or a text, whose values are counted one by one


class Samples:
    def __init__(self, filters: Sequence[Filter], records: Records) -> None:
        self._filters, self._records = filters, records
        self._drawn: dict[tuple[str, Term | None], RecordSet] = {}
        """By field, and by the term that their queries had for it."""
        self._ranked: set[str] = set()
        self._tested = 0

    def note(self, query: Query, records: RecordSet) -> None:
        terms = dict(query.terms)
        for name in (field.name for field in self._filters):
            drawn = self._drawn.get(key := (name, terms.get(name)), 0)
            if name in self._records.options or drawn.bit_count() < ENOUGH_ROWS:
                self._drawn[key] = drawn | records

    def note_list(self, listing: Listing) -> None:
        """Take in its records, and see in which fields its start differs from its end."""
        self.note(listing.query, listing.records)
        if self._tested < LISTS_TESTED and (half := len(listing.numbers) // 2):
            self._tested += 1
            start, end = record_set(listing.numbers[:half]), record_set(listing.numbers[half:])
            self._ranked |= {f.name for f in self._filters if self._differ(f, start, end)}

    def of(self, field: Filter, query: Query) -> RecordSet:
        """A sample of the values that the query allows in this field, whatever else it fixes."""
        sample = self._drawn.get((field.name, None), 0)
        if (term := dict(query.terms).get(field.name)) is None:
            return sample
        sample |= self._drawn.get((field.name, term), 0)
        return sample & self._records.matching(Query().where(field.name, term))

    def shows_dependency(self, field: Filter, listing: Listing) -> bool:
        """Whether the field's values are different under this query's other terms."""
        if field.name in self._ranked or not listing.query.without(field.name).terms:
            return False
        sample = self.of(field, listing.query)
        here = listing.records | (sample & self._records.matching(listing.query))
        return self._differ(field, here, sample & ~here)

    def histogram(self, field: Filter, records: RecordSet) -> Counter[Any]:
        if options := self._records.options.get(field.name):
            held = options.records.items()
            return Counter({v: (some & records).bit_count() for v, some in held if v is not None})
        index = self._records.ranges.get(field.name) or self._records.texts.get(field.name)
        values = (index.values[number] for number in members(records)) if index else ()
        return Counter(value for value in values if value is not None)

    def _differ(self, field: Filter, one: RecordSet, other: RecordSet) -> bool:
        left, right = self.histogram(field, one), self.histogram(field, other)
        m, n = left.total(), right.total()
        if not m or not n:
            return False
        gap = widest = 0.0
        for value in sorted(left.keys() | right.keys()):
            gap += left[value] / m - right[value] / n
            widest = max(widest, abs(gap))
        return widest * sqrt(m * n / (m + n)) > BEYOND_CHANCE


def evened(counts: Mapping[Decimal, int]) -> dict[Decimal, float]:
    """Shares, less as much of their unevenness as chance explains: James-Stein shrinkage."""
    total = sum(counts.values())
    shares = {value: count / total for value, count in counts.items()}
    if len(shares) < 2:
        return shares
    even, squares = 1 / len(shares), sum(share**2 for share in shares.values())
    by_chance = (1 - squares) / (total - 1)
    pull = by_chance / max(squares - even, by_chance)
    return {value: share + pull * (even - share) for value, share in shares.items()}
