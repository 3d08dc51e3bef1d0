"""Sweeping a list that is sorted by a range: what it cut off is asked from its last value on."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from .evidence import Evidence
from .fields import Range, Span
from .listings import Listing
from .records import Records
from .splitting import Split

MIN_SORTED_ROWS = 8  # fewer are in order by chance too often


@dataclass(frozen=True)
class Sweep:
    field: Range
    rising: bool
    records: Records

    def values(self, listing: Listing) -> list[Decimal]:
        """The list's values, if every row has one and they are in order."""
        index = self.records.ranges.get(self.field.name)
        values = [v for n in listing.numbers if index and (v := index.values[n]) is not None]
        in_order = all(a <= b if self.rising else a >= b for a, b in pairwise(values))
        return values if in_order and len(values) == len(listing.numbers) else []

    def split(self, listing: Listing, cap: int) -> Split | None:
        """The part of a full list that lies past what it showed."""
        span, values = listing.query.span(self.field), self.values(listing)
        if not values or values[0] not in span or values[-1] not in span:
            return None
        if len(set(listing.numbers)) < max(len(listing.numbers), cap):
            return None
        field, last, parts, gap = self.records.at_finest(self.field), values[-1], [], None
        if values[0] == last:  # a tie fills the list, and only other fields can break it
            parts.append(Span(last, last))
            gap = field.step
            last += gap if self.rising else -gap
        if last in span:
            parts.append(Span(last, span.high) if self.rising else Span(span.low, last))
        return Split(field, tuple((part, 0.0) for part in parts), 0.0, 0.0, sweep=True, gap=gap)


async def find_sweep(base: Listing, evidence: Evidence) -> Sweep | None:
    """Find a range that the site sorts by before it applies the cap, and the direction."""
    if len(base.numbers) < MIN_SORTED_ROWS:
        return None
    findings, listings, records = evidence.findings, evidence.listings, evidence.records
    ranges = [f for f in findings.filters if isinstance(f, Range) and f.name not in findings.leaky]
    for sweep in (Sweep(f, rising, records) for f in ranges for rising in (True, False)):
        if not (values := sweep.values(base)):
            continue
        # If the list is the true top, nothing new lies before its last value.
        last, step = values[-1], sweep.field.step
        before = Span(None, last - step) if sweep.rising else Span(last + step, None)
        check = await listings.open(base.query.where(sweep.field.name, before))
        if evidence.counts.exact(check.total) != listings.known(check).bit_count():
            await listings.read(check.query)
        if not check.failure and not check.records & ~base.records:
            return sweep
    return None
