"""The walk of the hierarchy tree.

A node is a query. It is *covered* when its list ended below the cap, when as many of its records
are known as its exact total states, or when the parts of a split are all covered and no record
slipped between them. An overflowing node is

1. swept, if its list is sorted by a range field: the rest is asked from the last value on;
2. else read from both ends, if it holds at most twice the cap and the sort can be reversed;
3. else split on the most informative field, asking no more parts once the total is reached;
4. split again on another field, if records had, or may have had, no value in the first;
5. and, with no field left, read in every sort order, and reported as stuck unless two orders cross.

A walk remembers its splits, so walking again asks only for what has since come into doubt.
A later visit splits as the last one did, and first skims that tree for the leaves that had records.
"""

from __future__ import annotations

from dataclasses import replace

from harvest_core.rows.records import Total

from .changes import Changes
from .dependents import offer_dependents
from .evidence import Evidence
from .fields import Choice, Query, Range, Term, Text
from .joining import Joining, Node, Outcome
from .lengths import SHORTEST_CUT
from .listings import Listing
from .probing import narrows
from .recalling import recalled_split
from .records import RecordSet
from .reordering import Reordering
from .sounding import SURE_OVERFLOW, UNKNOWN_OVERFLOW, Sounder
from .splitting import FILL, Split, Splitter
from .sweeping import Sweep
from .tasks import Promise, Tasks

MAX_SECOND_LOOKS = 2  # each multiplies the pages of a branch that no total confirms
#: The fewest answers in a row with no new record after which a walk is given up.
LEAST_PATIENCE = 200
CROSSABLE = 4.0  # expected capfuls up to which two orders may cross, as estimates are rough


class Walk:
    def __init__(
        self,
        tasks: Tasks,
        evidence: Evidence,
        splitter: Splitter,
        changes: Changes,
        sweep: Sweep | None,
    ) -> None:
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._findings = evidence.counts, evidence.findings
        self._tasks, self._trace, self._changes = tasks, evidence.trace, changes
        self._splitter, self._sweep, self._evidence = splitter, sweep, evidence
        self.sounder = Sounder(evidence, splitter)
        self._joining = Joining(evidence, self.cover)
        self._reordering = Reordering(evidence, self._is_counted)
        self._splits, self._earlier = evidence.trace.chosen, evidence.earlier
        self._wide = set(self._earlier.wide)
        self._options = sum(len(f.options) for f in evidence.fields if isinstance(f, Choice))
        self.sizes: dict[Query, int] = {}
        """The number of records under each root of the last walk."""

    async def cover_all(self, roots: list[Query], expected: float = 0.0) -> Outcome:
        walks = [self._tasks.spawn(self.cover(Node(root, expected))) for root in roots]
        outcomes = [await walk for walk in walks]
        self.sizes = {
            root: one.records.bit_count() for root, one in zip(roots, outcomes, strict=True)
        }
        return await self._joining.of_roots(roots, outcomes)

    async def skim(self, node: Node) -> None:
        """Read what had records last time. It proves nothing, but leaves a walk less to ask."""
        unread, split = Listing(node.query), None
        if not self._sweepable(node.query, node.spent):
            split = recalled_split(unread, node.spent, self._splitter, self._evidence)
        if not split or split.field.name in self._listings.offered:  # only its page has the options
            await self.cover(node)
            return
        self._note(node.query, node.spent, split)
        listing = unread if node.ancestors else await self._listings.open(node.query)

        async def skim_part(term: Term, share: float) -> None:
            query, size = node.query.where(split.field.name, term), (split.size or 0) * share
            part = Node(query, size, node.spent, (*node.ancestors, listing))
            if await self._widen(part, split, term) is None:
                await self.skim(part)

        for task in [self._tasks.spawn(skim_part(*part)) for part in split.parts if part[1]]:
            await task

    async def cover(self, node: Node) -> Outcome:
        root = node.ancestors[0] if node.ancestors and self._listings.keyed else None
        if root and not root.query.terms and self._is_counted(root, self._listings.known(root)):
            return Outcome(self._records.matching(node.query), covered=True)
        if node.query not in self._listings and self._is_fruitless():
            self._trace.gave_up = True
            return Outcome(0, covered=False)
        listing = await self._listings.open(node.query)
        if listing.failure and not listing.pages:
            return Outcome(0, covered=False)
        while listing.has_more and self._worth_reading(listing, node):
            counted = self._counts.exact(listing.total) is not None
            if counted and self._is_counted(listing, found := self._listings.known(listing)):
                return Outcome(found, covered=True)
            await self._listings.turn_page(listing)
        self.sounder.note(listing)
        if whole := await self._as_whole(listing, node):
            return whole

        found = self._listings.known(listing)
        if not self._sweepable(node.query, node.spent):
            found = await self._reordering.read_both_ends(listing, found)
        return await self._divide(node, listing, found)

    def _is_fruitless(self) -> bool:
        """Whether more answers have passed since the last new record than it took to get there."""
        gained_at = self._listings.last_gain
        usual = self._earlier.price * len(self._records)  # skimming gets there sooner
        patience = max(gained_at, LEAST_PATIENCE, usual) + self._options
        return self._listings.asking.answered - gained_at > patience

    async def _as_whole(
        self, listing: Listing, node: Node, *, unless_sure: bool = False
    ) -> Outcome | None:
        """The list's records, if it ended by itself and lacks none that is known to match."""
        listings = self._listings
        if not listings.is_whole(listing, unless_sure=unless_sure):
            return None
        # No site cuts a list this short. If it lacks a record, its parent will see a leak.
        if len(listing.numbers) >= SHORTEST_CUT or not node.ancestors:
            is_shown = self._records.shows(listing.query)
            lacking = (listings.known(listing) if is_shown else listing.below) & ~listing.records
            if await self._changes.lasting(lacking, (*node.ancestors, listing)[0]):
                listings.note_cut(listing)
                return None
        is_counted = self._counts.exact(listing.total) == len(listing.numbers)
        return Outcome(
            listing.records, True, trusts_lengths=bool(listing.numbers) and not is_counted
        )

    async def _divide(self, node: Node, listing: Listing, found: RecordSet) -> Outcome:
        """Split an overflowing node on one field after another, until no record seems missing."""
        spent, cut_finer = node.spent, False
        presumed: Outcome | None = None
        while not self._is_counted(listing, found):
            size = self._size(listing, node)
            split = await self._choose(listing, size, spent)
            if split is None and presumed:
                return replace(presumed, records=found)
            is_costly = split is None or isinstance(split.field, Text)
            if is_costly and (whole := await self._as_whole(listing, node, unless_sure=True)):
                return whole
            if split is None:
                if cut_finer or not (split := self._splitter.cut_finer(node.query)):
                    return await self._exhaust(listing, node, found)
                cut_finer = True
            elif isinstance(split.field, Text) and self._may_cross(listing, size):
                found, crossed = await self._reordering.read_every_order(listing, found)
                if crossed:
                    return Outcome(found, covered=True)
            self._note(node.query, spent, split)
            size = split.size or size
            below = Node(node.query, size, spent - {split.field.name}, (*node.ancestors, listing))
            outcome, leaked = await self._cover_parts(below, listing, split, found)
            found |= outcome.records | self._listings.known(listing)
            if outcome.covered and not spent:
                self._counts.note_searched(listing.total, found.bit_count())
            if self._is_counted(listing, found):
                break
            if listing.ended and found & ~listing.records & ~self._listings.passing:
                self._listings.note_cut(listing)
            if not leaked:
                if self._counts.exact(listing.total) is not None:
                    return Outcome(found, covered=False)
                self._note_uncounted(listing, split, found)
                presumed = replace(
                    outcome, records=found, trusted=outcome.trusted | {split.field.name}
                )
                if not self._may_leak_unseen(node.query, split, spent):
                    return presumed
            spent |= {split.field.name}
        return Outcome(found, covered=True)

    def _may_cross(self, listing: Listing, size: float) -> bool:
        """Whether other orders may spare us a text box, which proves nothing without a total."""
        return self._counts.exact(listing.total) is None and size <= CROSSABLE * self._counts.cap

    def _may_leak_unseen(self, query: Query, split: Split, spent: frozenset[str]) -> bool:
        """Whether other records had no value in this field, so that it is worth a second look."""
        field = split.field
        is_open = isinstance(field, Choice) or (
            isinstance(field, Range) and not query.fixes(field.name)
        )
        return is_open and field.name in self._findings.leaky and len(spent) < MAX_SECOND_LOOKS

    def _note_uncounted(self, listing: Listing, split: Split, found: RecordSet) -> None:
        trace, name, total = self._trace, split.field.name, listing.total
        self._splitter.samples.note(listing.query, found)
        if split.gap:
            trace.gaps[name] = max(split.gap, trace.gaps.get(name, split.gap))
        if total and not total.approximate and (self._counts.hint(total) or 0) > found.bit_count():
            trace.unreached_totals.append(total.value)

    def _worth_reading(self, listing: Listing, node: Node) -> bool:
        """Pages of an overflowing list come again in its parts, unless the list is swept."""
        if self._sweepable(listing.query, node.spent):
            return True
        hint = self._counts.hint(listing.total)
        if hint is None:
            overflows = listing.total is not None and listing.total.at_least
            overflows |= (listing.query, node.spent) in self._earlier.at
            return not overflows and node.expected < SURE_OVERFLOW * self._counts.cap
        return hint <= self._counts.cap

    def _size(self, listing: Listing, node: Node) -> float:
        cap, hint = self._counts.cap, self._counts.hint(listing.total) or 0
        return hint if hint > cap else max(node.expected, UNKNOWN_OVERFLOW * cap)

    def _is_counted(self, listing: Listing, found: RecordSet) -> bool:
        self._counts.note_found(listing.total, found.bit_count())
        if self._counts.exact(listing.total) != found.bit_count():
            return False
        self._trace.counted.add(listing.total)
        return True

    async def _choose(self, listing: Listing, size: float, spent: frozenset[str]) -> Split | None:
        cap = self._counts.cap
        if (earlier := self._splits.get((listing.query, spent))) and not earlier.is_guess:
            return earlier
        sweep = self._sweep if self._sweepable(listing.query, spent) else None
        if swept := sweep and sweep.split(listing, cap):
            return swept
        await offer_dependents(listing, self._evidence)
        split = recalled_split(listing, spent, self._splitter, self._evidence)
        split = split or await self.sounder.choose(listing, size, spent)
        while split and split.is_untested and not await narrows(split, listing, self._listings):
            self._splitter.declared.add(split.field.name)
            split = await self.sounder.choose(listing, size, spent)
        return split

    def _note(self, query: Query, spent: frozenset[str], split: Split) -> None:
        if self._splits.get((query, spent)) != split:
            self._splits[query, spent] = split
            self._trace.splits.append((query, split))
        self._trace.guessed |= split.is_guess
        if split.sweep:
            self._trace.swept.add(split.field.name)

    def _sweepable(self, query: Query, spent: frozenset[str]) -> bool:
        control = self._sweep.field if self._sweep else None
        return bool(control and control.name not in spent and not query.span(control).is_point)

    async def _cover_parts(
        self, node: Node, listing: Listing, split: Split, found: RecordSet
    ) -> tuple[Outcome, bool]:
        """Cover a split's parts, and say whether some of the node's records are in none of them."""
        name = split.field.name
        children: list[Promise[Outcome]] = []
        opened: list[Listing] = []
        reached, skipped_rest = 0, False
        for term, share in split.parts:
            part = Node(
                node.query.where(name, term), node.expected * share, node.spent, node.ancestors
            )
            total = self._counts.exact(listing.total)
            if total is not None:
                if self._stated(opened) >= total:
                    for child in children:
                        reached |= (await child).records
                if self._is_counted(listing, found | reached | self._listings.known(listing)):
                    skipped_rest = True
                    break
            if (wider := await self._widen(part, split, term)) is not None:
                reached |= wider
                opened.append(Listing(part.query, total=Total(wider.bit_count()), ended=True))
                continue
            if total is not None and not self._is_fruitless():
                opened.append(await self._listings.open(part.query))
                if total and (size := self._counts.hint(opened[-1].total)) is not None:
                    self._splitter.note_share(split.field, term, size / total)
            children.append(self._tasks.spawn(self.cover(part)))

        outcomes = [await child for child in children]
        outcome = await self._joining.of_parts(node, listing, split, outcomes)
        reached, covered = reached | outcome.records, outcome.covered
        reached |= listing.records if split.sweep else 0
        if not skipped_rest and self._counts.promises_more(listing.total, reached.bit_count()):
            await self._changes.suspect(listing)
        total = self._counts.exact(listing.total)
        if total is not None and (split.sweep or skipped_rest):
            leaked = False
        elif total is not None and len(opened) == len(split.parts):
            leaked = self._stated(opened) < total
        elif skipped_rest or not covered:
            leaked = False
        else:
            lacking = self._listings.known(listing) & ~reached
            if self._evidence.is_live:  # a row that moves up a page is skipped, and is no leak
                for term, _ in split.parts:
                    lacking &= ~self._records.matching(node.query.where(name, term))
            leaked = bool(await self._changes.lasting(lacking, node.ancestors[0]))
            if total is None:
                leaked |= self._counts.promises_more(listing.total, reached.bit_count())
        if leaked and not any(part.failure for part in opened):
            # A span holds no row without a value, so what it loses lies between two steps.
            between = bool(split.gap) and node.query.fixes(name)
            (self._trace.finer if between else self._findings.leaky).add(name)
        if covered and total is not None and (found | reached).bit_count() < total:
            leaked = True
        return replace(outcome, records=reached), leaked or split.is_guess

    def _stated(self, parts: list[Listing]) -> int:
        return sum(self._counts.hint(part.total) or len(part.numbers) for part in parts)

    async def _widen(self, part: Node, split: Split, term: Term) -> RecordSet | None:
        """Ask for a rare option once, as high in the tree as it fits, and not again below."""
        choice, index = split.field, self._records.options.get(split.field.name)
        if not isinstance(choice, Choice) or choice.multiple or index is None:
            return None
        if not isinstance(term, tuple) or not self._listings.keyed:
            return None
        if not self._records.shows(part.query):
            return None
        for ancestor in part.ancestors[:-1]:
            query = ancestor.query.where(choice.name, term)
            if query not in self._wide:
                if not (size := self._counts.hint(ancestor.total)):
                    continue
                among = self._records.matching(ancestor.query)
                share = ((among & index.matching(term)).bit_count() + 0.5) / (among.bit_count() + 1)
                was_weighed = split.is_recalled and part.expected
                if query not in self._listings and (
                    was_weighed or size * share > FILL * self._counts.cap
                ):
                    continue
            wide = await self._listings.open(query)
            while wide.has_more and (self._counts.hint(wide.total) or 0) <= self._counts.cap:
                await self._listings.turn_page(wide)
            if self._listings.is_whole(wide) or self._is_counted(wide, self._listings.known(wide)):
                return self._records.matching(part.query)
        return None

    async def _exhaust(self, listing: Listing, node: Node, found: RecordSet) -> Outcome:
        """Take all that a query with no field left will show."""
        await self._listings.read(listing.query)
        is_one_of_several = listing.query.terms and not node.ancestors  # as a letter's list is
        if is_one_of_several and self._listings.looks_uncut(listing):
            self._listings.presumed_whole = listing
        if whole := await self._as_whole(listing, node, unless_sure=True):
            return whole
        found, crossed = await self._reordering.read_every_order(listing, found)
        if crossed or self._is_counted(listing, found):
            return Outcome(found, covered=True)
        self._trace.stuck[listing.query] = listing
        return Outcome(found, covered=False)
