"""Walking a tree until nothing casts doubt on the walk, or more work would not help.

With a total that proved exact, that is asked again at the end. Without one, the tree is walked
again in the light of all that was learnt, and then audited. Last, each lone checkbox is flipped, in
case it reveals records that the default hides.
"""

from __future__ import annotations

from harvest_core.forms.widgets import Option

from .auditing import Auditor
from .changes import Changes
from .counts import looks_like_limit
from .evidence import Audit, Evidence
from .fields import MOST_TABS, Choice, Filter, Query, Switch
from .joining import Node, Outcome
from .judging import SMALLEST_CAP, unfiltered_total
from .listings import Listing
from .records import RecordSet
from .splitting import Splitter
from .sweeping import Sweep
from .tasks import Tasks
from .walk import Walk

#: Of one tree; and while rows keep showing new values to type.
MAX_WALKS, MAX_LEARNING_WALKS = 4, 12
MAX_AUDITS = 3
#: Records that an audit sees again: of a tree, of a list whose length may be a cap, and of another.
FULL_AUDIT, MEDIUM_AUDIT, LIGHT_AUDIT = 1000, 300, 100
ENOUGH = 0.9  # of those, for the longest list to pass for whole
#: Options that no record showed are tried: this many, or one for so many answers.
LEAST_OPTIONS, ANSWERS_AN_OPTION = 12, 10

Tree = tuple[list[Query], Listing]  # its roots, and the fullest of them


class Covering:
    def __init__(
        self, tasks: Tasks, evidence: Evidence, splitter: Splitter, sweep: Sweep | None
    ) -> None:
        self._evidence, self._trace, self._is_swept = evidence, evidence.trace, sweep is not None
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._tasks = evidence.counts, tasks
        self._changes = Changes(evidence)
        self.walk = Walk(tasks, evidence, splitter, self._changes, sweep)
        self._auditor = Auditor(tasks, evidence, splitter, self._changes)
        self._reached: RecordSet = 0

    async def cover(self, roots: list[Query], base: Listing, size: float) -> None:
        evidence = self._evidence
        if roots[0].terms or not self._is_below_any_cap(base):
            await self._cover_tree(roots, base, size)
        declared = {control.name for control in evidence.fields}
        tabs = [
            Choice(name, options, presumed_open=Option("", ""))
            for name, options in base.options.items()
            if name not in declared and len(options) <= MOST_TABS and not roots[0].terms
        ]
        for choice in (*evidence.findings.filters, *tabs):
            if isinstance(choice, Choice) and not roots[0].fixes(choice.name):
                await self._try_unseen_options(choice, roots, base)
        trees = [(roots, base)]
        for switch in (control for control in evidence.fields if isinstance(control, Switch)):
            trees = [one for tree in trees for one in await self._with_switch(switch, *tree)]
            if switch.between is not None:
                await self._test_between(switch.name, switch.between, trees[-1][1])

    async def _try_unseen_options(self, choice: Choice, roots: list[Query], base: Listing) -> None:
        """An "any" may leave out an option, such as Archive, and so may its total."""
        listings, name = self._listings, choice.name
        if not (choice.presumed_open or name in listings.asking.left_open):
            return
        index = self._records.options.get(name)
        asked = {dict(listing.query.terms).get(name) for listing in listings}
        terms = [(option.value,) for option in choice.options]
        unseen = [t for t in terms if t not in asked and not (index and index.matching(t))]
        for term in unseen[: max(LEAST_OPTIONS, listings.asking.answered // ANSWERS_AN_OPTION)]:
            before = len(self._records)
            listing = await listings.open(base.query.where(name, term))
            if await self._changes.lasting(listing.records_after(before), base):
                await self._cover_too(name, [root.where(name, term) for root in roots], listing)

    async def _cover_too(self, name: str, roots: list[Query], base: Listing) -> RecordSet:
        """Walk a further tree, which this control reveals."""
        evidence = self._evidence
        evidence.widened.append(name)
        was_covered = evidence.covered or not self.walk.sizes
        records = await self._cover_tree(roots, await self._listings.read(base.query), 0.0)
        evidence.covered &= was_covered
        return records

    async def _with_switch(self, switch: Switch, roots: list[Query], base: Listing) -> list[Tree]:
        """The trees that later switches are tried on. One that holds the other stands for both."""
        flipped = [_flip(root, switch) for root in roots]
        if not await self._widens(switch, base, flipped):
            return [(roots, base)]
        new_base = await self._listings.read(_flip(base.query, switch))
        records = await self._cover_too(switch.name, flipped, new_base)
        is_swapped = base.records & ~records & ~self._listings.passing
        return [(roots, base), (flipped, new_base)] if is_swapped else [(flipped, new_base)]

    async def _test_between(self, name: str, value: str, base: Listing) -> None:
        before = len(self._records)
        listing = await self._listings.read(base.query.where(name, (value,)))
        if await self._changes.lasting(listing.records_after(before), base):
            self._evidence.doubts.append(
                f"{name} shows other records between its ends than at them; "
                "give its values as the options hint."
            )

    def _was_cut(self, base: Listing) -> bool:
        """Whether a narrower search, or a total, shows that the list lacks records."""
        terms, shown = set(base.query.terms), set(base.numbers)
        narrower = (one for one in self._listings if terms <= set(one.query.terms))
        return self._counts.promises_more(base.total, len(shown)) or any(
            not shown.issuperset(one.numbers) for one in narrower
        )

    def _is_below_any_cap(self, base: Listing) -> bool:
        return len(base.numbers) < SMALLEST_CAP and base.ended and not self._has_more(base)

    def _has_more(self, base: Listing) -> bool:
        return self._was_cut(base) or bool(base.total and base.total.at_least)

    async def _cover_tree(self, roots: list[Query], base: Listing, size: float) -> RecordSet:
        evidence, trace, listings = self._evidence, self._trace, self._listings
        listings.last_gain = listings.asking.answered
        audit = await self._audit_as_uncapped(roots, base)
        if evidence.earlier.branches and listings.keyed and self.walk.sounder.states_size(base):
            for task in [self._tasks.spawn(self.walk.skim(Node(root))) for root in roots]:
                await task
        for audits_left in reversed(range(MAX_AUDITS)):
            outcome = await self._settle(roots, base, size)
            is_unconfirmed = outcome.trusted or outcome.trusts_lengths
            if audit or not (evidence.covered and is_unconfirmed) or self._is_proven():
                break
            audit = await self._auditor.audit(self.walk.sizes, outcome.trusted, FULL_AUDIT)
            if not (audit.found_new and audits_left):
                break
            audit = None
        evidence.audits += [audit] if audit else []
        trace.uncounted |= outcome.trusted | {name for name, _ in roots[0].terms}
        trace.trusted_lengths |= outcome.trusts_lengths
        self._reached |= outcome.records
        return outcome.records

    async def _audit_as_uncapped(self, roots: list[Query], base: Listing) -> Audit | None:
        """A list that nothing shows to be cut is not walked, if a sample bears that out."""
        listings, length = self._listings, len(base.numbers)
        is_stated = self._counts.hint(base.total) == length
        if len(roots) > 1 and not is_stated:
            return None
        if self._is_swept or length >= (self._counts.given_cap or length + 1):
            return None
        if not length or not listings.ended_well(base) or self._has_more(base):
            return None
        may_be_cap = looks_like_limit(length) or length % listings.page_size == 0
        if not base.options and not any(isinstance(f, Filter) for f in self._evidence.fields):
            listings.presumed_whole = base if listings.looks_uncut(base) else None
            return None
        parts = _counted_parts(base)
        wanted = MEDIUM_AUDIT if may_be_cap and not (is_stated or parts) else LIGHT_AUDIT
        if parts:
            audit = await self._auditor.audit_parts(base.query, parts, wanted)
        else:
            audit = await self._auditor.audit({base.query: length}, (), wanted)
        if audit.records < ENOUGH * min(length, wanted):
            return None
        listings.presumed_whole = base
        return audit

    async def _settle(self, roots: list[Query], base: Listing, size: float) -> Outcome:
        """Walk until a walk asks for nothing new, and its totals still stand."""
        evidence, trace, asking = self._evidence, self._trace, self._listings.asking
        is_recounted = base.pages == 1 and self._listings.is_whole(base)
        for walks in range(1, MAX_LEARNING_WALKS + 1):
            asked = asking.answered
            trace.stuck.clear()
            trace.counted.clear()
            trace.unreached_totals.clear()
            self._listings.gather_below(roots)
            outcome = await self.walk.cover_all(roots, size)
            is_still = asking.answered == asked
            if not (is_recounted or self._counts.is_changing):
                is_recounted = True
                await self._changes.recount(base)
            misled = any(self._counts.unrounded(total) is None for total in trace.counted)
            evidence.covered = outcome.covered and not misled
            reached = self._reached | outcome.records | self._listings.passing
            evidence.strays = len(self._records) - reached.bit_count()
            learnt = trace.guessed and not outcome.covered
            is_exact = self._counts.exact(base.total) is not None
            if not misled and (is_still or self._is_proven() or (is_exact and not learnt)):
                break
            if walks >= MAX_WALKS and not learnt:
                break
        return outcome

    def _is_proven(self) -> bool:
        return unfiltered_total(self._evidence, finished=True) == len(self._records)

    async def _widens(self, switch: Switch, base: Listing, roots: list[Query]) -> bool:
        listings, counts, before = self._listings, self._counts, len(self._records)
        flipped = await listings.read(_flip(base.query, switch))
        if flipped.failure and not flipped.pages:
            self._evidence.doubts.append(f"A search with {switch.name} changed failed.")
            return False
        total, usual = counts.hint(flipped.total), counts.hint(base.total)
        if total and usual and total > usual and not counts.is_changing:
            return True
        if await self._changes.lasting(flipped.records_after(before), base):
            return True
        is_counted = counts.exact(flipped.total) and counts.exact(base.total)
        if len(roots) == 1 and (is_counted or listings.is_whole(flipped)):
            return False
        # What it reveals may lie past the cap, as old records do.
        sizes = dict(zip(roots, self.walk.sizes.values() or [before], strict=True))
        if (await self._auditor.audit(sizes, (), MEDIUM_AUDIT)).found_new:
            return True
        self._evidence.unproven_switches.append(switch.name)
        return False


def _counted_parts(base: Listing) -> list[Query]:
    """The options of a field whose counts add up to the list's length, the smallest first."""
    for name, tally in base.counts.items():
        if sum(tally.values()) == len(base.numbers) > max(tally.values(), default=0):
            values = sorted(filter(tally.get, tally), key=tally.__getitem__)
            return [base.query.where(name, (value,)) for value in values]
    return []


def _flip(query: Query, switch: Switch) -> Query:
    if query.fixes(switch.name):
        return query.without(switch.name)
    return query.where(switch.name, (switch.value,))
