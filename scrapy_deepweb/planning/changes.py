"""Telling a site that changes during the crawl from a crawl that misses records."""

from __future__ import annotations

from itertools import takewhile

from .evidence import Evidence
from .listings import Listing
from .narrowing import aimed_at
from .records import RecordSet, members, record_set

#: Checks that find no change, after which they grow rare.
FREE_CHECKS = 4
#: Of the records. If more seem to come and go, it is rather their ids that change.
MOST_PASSING = 0.15


class Changes:
    def __init__(self, evidence: Evidence) -> None:
        self._listings, self._records = evidence.listings, evidence.records
        self._evidence, self._counts = evidence, evidence.counts
        self._suspicions = 0

    async def recount(self, listing: Listing) -> None:
        """Ask for the total again. Of two, the lower is the one that a crawl can be held to."""
        before = self._counts.hint(listing.total)
        if before is None or (listing.total and listing.total.approximate):
            return
        if self._listings.failed():  # that explains a shortfall, and a retry asks only for those
            return
        known = self._listings.known(listing)
        was_all_known = known.bit_count() == self._counts.exact(listing.total)
        fresh = await self._listings.open_again(listing.query)
        if (now := self._counts.hint(fresh.total)) is None:
            return
        if now != before or (was_all_known and fresh.records & ~known):
            self._counts.is_changing = True
            listing.total = fresh.total if now < before else listing.total

    async def suspect(self, listing: Listing) -> None:
        """The query's parts fall short of its total, which may be out of date."""
        if self._is_worth_checking():
            await self.recount(listing)

    async def lasting(self, records: RecordSet, root: Listing) -> RecordSet:
        """These records, less those that are found to have just come or gone."""
        listings = self._listings
        if records & ~listings.passing and self._is_worth_checking():
            arrivals = await self._arrivals(root)
            listings.passing |= arrivals
            for number in members(records & ~listings.passing):
                if self._are_too_many() or not await self._is_gone(number):
                    break
                listings.passing |= 1 << number
        return records & ~listings.passing

    def _is_worth_checking(self) -> bool:
        self._suspicions += 1
        is_due = self._suspicions <= FREE_CHECKS or self._suspicions.bit_count() == 1
        return is_due or (self._evidence.is_live and not self._are_too_many())

    def _are_too_many(self) -> bool:
        return self._listings.passing.bit_count() > MOST_PASSING * len(self._records) + FREE_CHECKS

    async def _arrivals(self, root: Listing) -> RecordSet:
        """The records that now stand above all that the list had."""
        old, fresh = set(root.numbers), await self._listings.open_again(root.query)
        while fresh.has_more and old.isdisjoint(fresh.numbers) and fresh.pages < 2:
            await self._listings.turn_page(fresh)
        if old.isdisjoint(fresh.numbers):
            return 0
        return record_set(takewhile(lambda number: number not in old, fresh.numbers))

    async def _is_gone(self, number: int) -> bool:
        """Whether the search that showed the record, narrowed down to it, no longer does."""
        listings = self._listings
        origins = (one for one in listings if number in one.numbers)
        if not (origin := min(origins, key=lambda one: not listings.is_whole(one), default=None)):
            return False
        fresh = await listings.open_again(aimed_at(number, origin.query, self._records))
        while fresh.has_more and number not in fresh.numbers:
            await listings.turn_page(fresh)
        return number not in fresh.numbers and listings.is_whole(fresh)
