"""The walk of the hierarchy tree.

A node is a query. It is *covered* when its list ended below the cap, when as many of its records
are known as its exact total states, or when the parts of a split are all covered and no record
slipped between them. An overflowing node is

1. swept, if its list is sorted by a range field: the rest is asked from the last value on;
2. else read from both ends, if it holds at most twice the cap and the sort can be reversed;
3. else split on the most informative field, asking no more parts once the total is reached;
4. split again on another field, if records had no value in the first;
5. and, with no field left, read in every sort order and reported as stuck.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from .answers import Total
from .counts import Counts
from .fields import Choice, Order, Query, Range, Span, Term
from .listings import Listing, Listings
from .probing import Findings
from .records import Records, RecordSet
from .splitting import FILL, Split, Splitter
from .tasks import Promise, Tasks

UNKNOWN_OVERFLOW = 1.5  # capfuls assumed of a query that overflows by an unknown amount
SURE_OVERFLOW = 2.0  # expected capfuls from which a list is split without reading to its end
SCOUTS = 3
SCOUTING_CAPFULS = 20.0
MIN_SORTED_ROWS = 8  # fewer are in order by chance too often


@dataclass(frozen=True)
class Node:
    query: Query
    expected: float = 0.0
    """The number of rows expected, for sites that state no totals."""
    spent: frozenset[str] = frozenset()
    """Fields that cannot reach the records still missing here."""
    ancestors: tuple[Listing, ...] = ()


@dataclass(frozen=True)
class Outcome:
    records: RecordSet
    covered: bool


@dataclass
class Trace:
    """What the walk did, for the coverage report."""

    splits: list[tuple[Query, Split]] = field(default_factory=list)
    stuck: dict[Query, Listing] = field(default_factory=dict)
    uncounted: set[str] = field(default_factory=set)
    """Fields whose parts were taken to cover a query with no total to confirm it."""
    unreached_totals: list[int] = field(default_factory=list)
    swept: set[str] = field(default_factory=set)
    look_alikes: bool = False


class Walk:
    def __init__(
        self,
        tasks: Tasks,
        listings: Listings,
        records: Records,
        counts: Counts,
        findings: Findings,
        orders: list[Order],
        trace: Trace,
    ) -> None:
        self._tasks, self._listings, self._records, self._counts = tasks, listings, records, counts
        self._findings, self._orders, self._trace = findings, orders, trace
        self._splitter = Splitter(findings.filters, records, findings.leaky)
        self._reversals = [(order.name, value) for order in orders for value in order.values]
        self._sorted_by: tuple[Range, bool] | None = None

    @property
    def sweeps(self) -> bool:
        return self._sorted_by is not None

    async def learn_order(self, base: Listing) -> None:
        """Find a range that the site sorts by before it applies the cap, and the direction."""
        for control in self._findings.filters:
            for rising in (True, False):
                if not isinstance(control, Range) or len(base.numbers) < MIN_SORTED_ROWS:
                    continue
                values = self._sorted_values(base, control, rising)
                if not values or control.name in self._findings.leaky:
                    continue
                # If the list is the true top, nothing new lies before its last value.
                step = control.step
                before = Span(None, values[-1] - step) if rising else Span(values[-1] + step, None)
                check = await self._listings.open(base.query.where(control.name, before))
                if self._counts.exact(check.total) != self._known(check).bit_count():
                    await self._listings.read(check.query)
                if not check.failure and not check.records & ~base.records:
                    self._sorted_by = control, rising
                    return

    async def estimate_size(self, base: Listing) -> float:
        """With no total, guess the table's size from a few narrow queries and their shares."""
        if (self._counts.hint(base.total) or 0) > self._counts.cap or self._sorted_by:
            return 0.0
        if len(self._records) <= self._counts.cap:
            return 0.0
        rows, shares = 0, 0.0
        for scout in range(SCOUTS):
            listing, share = base, 1.0
            while listing.numbers and not self._listings.is_whole(listing):
                split = self._splitter.choose(listing.query, listing.numbers, SCOUTING_CAPFULS, ())
                if split is None or listing.failure:
                    return 0.0
                likely = [part for part in split.parts if part[1] > 0]
                term, part_share = likely[len(likely) * scout // (2 * SCOUTS)]
                listing = await self._listings.read(listing.query.where(split.field.name, term))
                share *= part_share
            rows, shares = rows + len(listing.numbers), shares + share
        return rows / shares

    async def cover(self, node: Node) -> Outcome:
        listing = await self._listings.open(node.query)
        if listing.failure and not listing.pages:
            return Outcome(0, covered=False)
        while listing.has_more and self._worth_reading(listing, node):
            counted = self._counts.exact(listing.total) is not None
            if counted and self._is_counted(listing, found := self._known(listing)):
                return Outcome(found, covered=True)
            await self._listings.turn_page(listing)
        if self._listings.is_whole(listing):
            return Outcome(listing.records, covered=True)

        found, spent = self._known(listing), node.spent
        if not self._sweepable(node.query, spent):
            found = await self._read_both_ends(listing, found)
        while not self._is_counted(listing, found):
            size = self._size(listing, node)
            split = self._choose(listing, size, spent)
            if split is None:
                return await self._exhaust(listing, found)
            below = Node(node.query, size, spent, (*node.ancestors, listing))
            outcome, leaked = await self._cover_parts(below, listing, split, found)
            found |= outcome.records | self._known(listing)
            if self._is_counted(listing, found):
                break
            if not leaked:
                if self._counts.exact(listing.total) is not None:
                    return Outcome(found, covered=False)
                self._trace.uncounted.add(split.field.name)
                if (stated := self._counts.hint(listing.total) or 0) > found.bit_count():
                    self._trace.unreached_totals.append(stated)
                return Outcome(found, outcome.covered)
            spent |= {split.field.name}
        return Outcome(found, covered=True)

    def _worth_reading(self, listing: Listing, node: Node) -> bool:
        """Pages of an overflowing list come again in its parts, unless the list is swept."""
        if self._sweepable(listing.query, node.spent):
            return True
        hint = self._counts.hint(listing.total)
        if hint is None:
            overflows = listing.total is not None and listing.total.at_least
            return not overflows and node.expected < SURE_OVERFLOW * self._counts.cap
        return hint <= self._counts.cap

    async def _read_both_ends(self, listing: Listing, found: RecordSet) -> RecordSet:
        """Up to twice the cap fits in one order and its reverse. Orders that fail are given up."""
        total = self._counts.exact(listing.total)
        if not self._reversals or total is None or total > 2 * self._counts.cap:
            return found
        name, value = reversal = self._reversals[0]
        for query in (listing.query, listing.query.where(name, (value,))):
            if self._is_counted(listing, found):
                return found
            end = await self._listings.open(query)
            while not self._is_counted(listing, found := found | end.records) and end.has_more:
                await self._listings.turn_page(end)
        if not self._is_counted(listing, found) and reversal in self._reversals:
            self._reversals.remove(reversal)
        return found

    def _size(self, listing: Listing, node: Node) -> float:
        cap, hint = self._counts.cap, self._counts.hint(listing.total) or 0
        return hint if hint > cap else max(node.expected, UNKNOWN_OVERFLOW * cap)

    def _known(self, listing: Listing) -> RecordSet:
        return listing.records | self._records.matching(listing.query)

    def _is_counted(self, listing: Listing, found: RecordSet) -> bool:
        self._counts.note_found(listing.total, found.bit_count())
        return self._counts.exact(listing.total) == found.bit_count()

    def _choose(self, listing: Listing, size: float, spent: frozenset[str]) -> Split | None:
        query = listing.query
        split = self._sweep(listing, spent)
        if split is None:
            split = self._splitter.choose(query, listing.numbers, size / self._counts.cap, spent)
        if split:
            self._trace.splits.append((query, split))
        return split

    def _sweepable(self, query: Query, spent: frozenset[str]) -> bool:
        if self._sorted_by is None:
            return False
        control = self._sorted_by[0]
        return control.name not in spent and not query.span(control).is_point

    def _sweep(self, listing: Listing, spent: frozenset[str]) -> Split | None:
        """The part of a sorted list that lies past what it showed."""
        if self._sorted_by is None or not self._sweepable(listing.query, spent):
            return None
        control, rising = self._sorted_by
        span, values = listing.query.span(control), self._sorted_values(listing, control, rising)
        if not values or values[0] not in span or values[-1] not in span:
            return None
        if len(set(listing.numbers)) < max(len(listing.numbers), self._counts.cap):
            return None
        last, parts = values[-1], []
        if values[0] == last:  # a tie fills the list, and only other fields can break it
            parts.append(Span(last, last))
            last += control.step if rising else -control.step
        if last in span:
            parts.append(Span(last, span.high) if rising else Span(span.low, last))
        self._trace.swept.add(control.name)
        return Split(control, tuple((part, 0.0) for part in parts), 0.0, 0.0, sweep=True)

    def _sorted_values(self, listing: Listing, control: Range, rising: bool) -> list[Decimal]:
        index = self._records.ranges.get(control.name)
        values = [v for n in listing.numbers if index and (v := index.values[n]) is not None]
        in_order = all(a <= b if rising else a >= b for a, b in pairwise(values))
        return values if in_order and len(values) == len(listing.numbers) else []

    async def _cover_parts(
        self, node: Node, listing: Listing, split: Split, found: RecordSet
    ) -> tuple[Outcome, bool]:
        """Cover a split's parts, and say whether some of the node's records are in none of them."""
        name = split.field.name
        children: list[Promise[Outcome]] = []
        opened: list[Listing] = []
        reached = 0
        for term, share in split.parts:
            part = Node(
                node.query.where(name, term), node.expected * share, node.spent, node.ancestors
            )
            total = self._counts.exact(listing.total)
            if total is not None:
                if self._stated(opened) >= total:
                    for child in children:
                        reached |= (await child).records
                if self._is_counted(listing, found | reached | self._known(listing)):
                    break
            if total is not None and (wider := await self._widen(part, split, term)) is not None:
                reached |= wider
                opened.append(Listing(part.query, total=Total(wider.bit_count()), ended=True))
                continue
            if total is not None:
                opened.append(await self._listings.open(part.query))
                if total and (size := self._counts.hint(opened[-1].total)) is not None:
                    self._splitter.note_share(split.field, term, size / total)
            children.append(self._tasks.spawn(self.cover(part)))

        covered = True
        for child in children:
            outcome = await child
            if isinstance(split.field, Choice) and reached & outcome.records:
                self._trace.look_alikes |= not self._listings.keyed
            reached |= outcome.records
            covered &= outcome.covered
        total = self._counts.exact(listing.total)
        if split.sweep:
            leaked = False
        elif total is not None and len(opened) == len(split.parts):
            leaked = self._stated(opened) < total
        else:
            leaked = covered and bool(listing.records & ~reached)
        if leaked and not any(part.failure for part in opened):
            self._findings.leaky.add(name)
        if covered and total is not None and (found | reached).bit_count() < total:
            leaked = True
        return Outcome(reached, covered), leaked

    def _stated(self, parts: list[Listing]) -> int:
        return sum(self._counts.hint(part.total) or len(part.numbers) for part in parts)

    async def _widen(self, part: Node, split: Split, term: Term) -> RecordSet | None:
        """Ask for a rare option once, as high in the tree as it fits, and not again below."""
        choice, index = split.field, self._records.options.get(split.field.name)
        if not isinstance(choice, Choice) or choice.multiple or index is None:
            return None
        if not isinstance(term, tuple) or not self._records.shows(part.query):
            return None
        for ancestor in part.ancestors[:-1]:
            among = self._records.matching(ancestor.query)
            size = self._counts.hint(ancestor.total)
            share = ((among & index.matching(term)).bit_count() + 0.5) / (among.bit_count() + 1)
            query = ancestor.query.where(choice.name, term)
            if query not in self._listings and (not size or size * share > FILL * self._counts.cap):
                continue
            wide = await self._listings.open(query)
            while wide.has_more and (self._counts.hint(wide.total) or 0) <= self._counts.cap:
                await self._listings.turn_page(wide)
            if self._listings.is_whole(wide) or self._is_counted(wide, self._known(wide)):
                return self._records.matching(part.query)
        return None

    async def _exhaust(self, listing: Listing, found: RecordSet) -> Outcome:
        """Take all that a query with no field left will show."""
        await self._listings.read(listing.query)
        if self._listings.is_whole(listing):
            return Outcome(listing.records, covered=True)
        found |= listing.records
        for order in self._orders:
            for value in order.values:
                if not self._is_counted(listing, found):
                    reordered = listing.query.where(order.name, (value,))
                    found |= (await self._listings.read(reordered)).records
        if self._is_counted(listing, found):
            return Outcome(found, covered=True)
        self._trace.stuck[listing.query] = listing
        return Outcome(found, covered=False)
