"""Checking a walk that no total confirms, with queries that cut across its tree.

The walk can miss a record that has no value in a field that it split on, or that a list left out.
So for each such field, the records are cut up again without it, and some of those lists are read.
If n records come and none is new, then with 95% confidence under 3/n of such records were missed.
A small table is read whole.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from random import Random
from sys import maxsize
from typing import TypeVar

from .changes import Changes
from .evidence import Audit, Evidence
from .fields import Query, Text
from .listings import Listing
from .records import RecordSet
from .splitting import FILL, Splitter
from .tasks import Tasks

LISTS_AT_ONCE = 4
LEAST_LISTS = 8  # that a sample is spread over
SPARE_PAGES = 10
LARGEST_PART = 0.9  # assumed, so that cutting comes to an end
#: For each full page of records: lists end on short pages, and some are empty.
PAGES_OF_A_SAMPLE, PAGES_OF_A_WHOLE = 2, 3

T = TypeVar("T")


class Auditor:
    def __init__(
        self, tasks: Tasks, evidence: Evidence, splitter: Splitter, changes: Changes
    ) -> None:
        self._tasks, self._splitter, self._changes = tasks, splitter, changes
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._filters = evidence.counts, evidence.findings.filters
        self._orders = evidence.orders(2)
        self._luck = Random(0)

    async def audit(
        self, roots: Mapping[Query, int], trusted: Collection[str], wanted: int
    ) -> Audit:
        """See about `wanted` records again. `roots` has their sizes, and `trusted` the fields."""
        size, passes = sum(roots.values()), [{name} for name in sorted(trusted)] or [set()]
        is_whole, each = size <= wanted, wanted // len(passes)
        pages = PAGES_OF_A_WHOLE * size if is_whole else PAGES_OF_A_SAMPLE * each
        pages = pages // self._listings.page_size + SPARE_PAGES // (1 if is_whole else len(passes))
        rows_a_list = min(FILL * self._counts.cap, wanted / LEAST_LISTS, size / 2)
        checked = []
        for avoided in passes:
            queries = _in_turn(
                self._below(root, rows, max(rows_a_list, 1), avoided)
                for root, rows in roots.items()
            )
            seen, found_new = await self._read(queries, inf if is_whole else each, pages)
            if found_new:
                return Audit(0, found_new=True)
            checked.append(seen.bit_count())
        return Audit(min(checked))

    async def audit_parts(self, root: Query, parts: Iterable[Query], wanted: int) -> Audit:
        """The same with these lists, in turn."""
        queries = ((root, part) for part in parts)
        seen, found_new = await self._read(queries, wanted, maxsize)
        return Audit(0 if found_new else seen.bit_count(), found_new)

    async def _read(
        self, queries: Iterator[tuple[Query, Query]], wanted: float, pages: int
    ) -> tuple[RecordSet, bool]:
        """The records that came again, and whether any was new."""
        listings, seen, found_new = self._listings, 0, False
        before, last = len(self._records), listings.asking.answered + pages
        at_once = max(1, int(min(LISTS_AT_ONCE, wanted / (2 * self._counts.cap))))
        while not found_new and seen.bit_count() < wanted and listings.asking.answered < last:
            if not (batch := list(islice(queries, at_once))):
                break
            reading = [self._tasks.spawn(listings.read(query)) for _, query in batch]
            for (root, _), listing in zip(batch, [await one for one in reading], strict=True):
                new = listing.records_after(before)
                found_new |= bool(await self._changes.lasting(new, await listings.open(root)))
                # As long as all that is known, it may just be the same cut list again.
                seen |= listing.records if len(listing.numbers) < before else 0
        return seen, found_new

    def _below(
        self, root: Query, size: int, rows_a_list: float, avoided: set[str]
    ) -> Iterator[tuple[Query, Query]]:
        boxes = {control.name for control in self._filters if isinstance(control, Text)}
        # A text box takes a query for each letter, so it serves only if nothing else does.
        if self._splitter.choose(Listing(root), 2, avoided | boxes):
            avoided = avoided | boxes
        for query in self._cut(root, max(size, 2 * rows_a_list), rows_a_list, avoided):
            if query != root:
                yield root, query

    def _cut(
        self, query: Query, size: float, rows_a_list: float, avoided: set[str]
    ) -> Iterator[Query]:
        split = size > rows_a_list and self._splitter.choose(
            Listing(query), size / rows_a_list, avoided
        )
        if not split:
            yield query
            if size > FILL * self._counts.cap:
                yield from (query.where(*order) for order in self._orders)
            return
        # Large parts show more for a page, but records that were missed make a part look small.
        *others, last = split.parts
        others.sort(key=lambda part: self._luck.expovariate(part[1] + 1e-9))
        name = split.field.name
        yield from _in_turn(
            self._cut(
                query.where(name, term), size * min(share, LARGEST_PART), rows_a_list, avoided
            )
            for term, share in (last, *others)
        )


def _in_turn(sources: Iterable[Iterator[T]]) -> Iterator[T]:
    """One from each, round and round."""
    waiting = deque(sources)
    while waiting:
        source = waiting.popleft()
        for one in islice(source, 1):
            waiting.append(source)
            yield one
