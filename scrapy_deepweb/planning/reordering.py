"""Seeing more of an overflowing list by reading it in the site's other orders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations

from .evidence import Evidence
from .listings import Listing
from .records import RecordSet

IsCounted = Callable[[Listing, RecordSet], bool]


class Reordering:
    def __init__(self, evidence: Evidence, is_counted: IsCounted) -> None:
        self._listings, self._counts = evidence.listings, evidence.counts
        self._is_counted = is_counted
        self._orders = evidence.orders()
        self._reversals = list(self._orders)

    async def read_both_ends(self, listing: Listing, found: RecordSet) -> RecordSet:
        """Up to twice the cap fits in one order and its reverse. Orders that fail are given up."""
        total = self._counts.exact(listing.total)
        if not self._reversals or total is None or total > 2 * self._counts.cap:
            return found
        if not self._listings.keyed:
            return found
        reversal = self._reversals[0]
        for query in (listing.query, listing.query.where(*reversal)):
            if self._is_counted(listing, found):
                return found
            end = await self._listings.open(query)
            while not self._is_counted(listing, found := found | end.records) and end.has_more:
                await self._listings.turn_page(end)
        if not self._is_counted(listing, found) and reversal in self._reversals:
            self._reversals.remove(reversal)
        return found

    async def read_every_order(self, listing: Listing, found: RecordSet) -> tuple[RecordSet, bool]:
        """The records, and whether two of the lists show that there are no others."""
        lists = [await self._listings.read(listing.query)]
        found |= listing.records
        for order in self._orders:
            if not self._is_counted(listing, found):
                lists.append(await self._listings.read(listing.query.where(*order)))
                found |= lists[-1].records
        if not self._listings.keyed or self._counts.promises_more(listing.total, found.bit_count()):
            return found, False
        lasting, cap = found & ~self._listings.passing, self._counts.cap
        # The first lists that are refused at the cap have failed, and not ended.
        pairs = combinations((one for one in lists if one.ended or len(one.numbers) == cap), 2)
        return found, any(
            not lasting & ~(one.records | other.records) and _cross(one.numbers, other.numbers, cap)
            for one, other in pairs
        )


def _cross(one: Sequence[int], other: Sequence[int], cap: int) -> bool:
    """Whether two lists come from opposite ends, and each runs on into the other's last rows."""
    shared = set(one) & set(other)
    if len(shared) < 2 or len(set(one)) < len(one) or len(set(other)) < len(other):
        return False
    if len(shared) == max(len(one), len(other)):
        # At the cap, a site that sorts only the rows that it shows would do the same.
        return len(one) < cap and one != other
    tail, other_tail = one[-len(shared) :], other[-len(shared) :]
    return set(tail) == set(other_tail) and other.index(tail[-1]) < other.index(tail[0])
