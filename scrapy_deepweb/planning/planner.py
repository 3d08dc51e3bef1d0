"""The planner: it hands out asks, is told their answers, and gives the verdict.

    planner = Planner(fields)
    while asks := planner.take(16):
        for ask in asks:  # in any order, or all at once
            new_rows = planner.tell(ask, fetch(ask))
    planner.coverage()

It reads the broadest query to its end, which shows the cap; tests each field; walks the tree; and
last tries each lone checkbox, in case it reveals records that the default hides.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, product
from math import prod

from .answers import Answer, Ask, Page, Row
from .counts import Counts
from .coverage import Coverage
from .fields import Choice, Field, Order, Query, Range, Switch
from .judging import Evidence, judge
from .listings import Listing, Listings
from .probing import Prober
from .records import Records
from .tasks import Tasks
from .walk import Node, Walk

MAX_ROOTS = 5000


class Planner:
    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        self._tasks, self._records, self._counts = Tasks(), Records(), Counts()
        self._listings = Listings(self._tasks, self._records, self._counts)
        self._evidence = Evidence(fields, self._listings, self._records, self._counts)
        self._plan = self._tasks.spawn(self._crawl())
        self._tasks.run()

    def take(self, limit: int) -> list[Ask]:
        """Up to `limit` asks that are due, newest first, so that branches are finished in turn."""
        due = [] if self._listings.stopped else self._listings.outbox
        return [due.pop() for _ in range(min(limit, len(due)))]

    def tell(self, ask: Ask, answer: Answer) -> list[Row]:
        """Take an ask's answer, and return its rows that no earlier answer had."""
        new = self._records.add(answer.rows) if isinstance(answer, Page) else []
        if not self._listings.stopped:
            self._listings.deliver(ask, answer)
            self._tasks.run()
        return new

    def coverage(self, doubts: Sequence[str] = ()) -> Coverage:
        """The verdict so far. `doubts` are reasons, known to the caller, not to trust the walk."""
        return judge(self._evidence, finished=self._plan.done, doubts=doubts)

    async def _crawl(self) -> None:
        evidence = self._evidence
        roots = self._roots([f for f in self._fields if isinstance(f, Choice) and f.required])
        base = await self._first_with_rows(roots)
        choices = [f for f in self._fields if isinstance(f, Choice) and not f.required]
        if base is None and choices and len(roots) == 1:
            # Some sites refuse a search with nothing chosen.
            narrowest = min(choices, key=lambda choice: len(choice.options))
            roots = [roots[0].where(narrowest.name, (o.value,)) for o in narrowest.options]
            base = await self._first_with_rows(roots)
        if base is None:
            return
        evidence.base = base
        evidence.trace.uncounted.update(name for name, _ in base.query.terms)

        prober = Prober(self._listings, self._records, self._counts, base)
        filters = [f for f in self._fields if isinstance(f, Choice | Range)]
        for probe in [self._tasks.spawn(prober.probe(control)) for control in filters]:
            await probe
        evidence.findings = findings = prober.findings
        findings.filters.sort(key=lambda tested: [f.name for f in filters].index(tested.name))
        self._records.settle(findings.columns)

        orders = [f for f in self._fields if isinstance(f, Order)]
        walk = Walk(
            self._tasks,
            self._listings,
            self._records,
            self._counts,
            findings,
            orders,
            evidence.trace,
        )
        await walk.learn_order(base)
        size = await walk.estimate_size(base)
        walks = [self._tasks.spawn(walk.cover(Node(root, size))) for root in roots]
        outcomes = [await outcome for outcome in walks]
        evidence.covered = all(outcome.covered for outcome in outcomes)
        reached = 0
        for outcome in outcomes:
            reached |= outcome.records
        evidence.strays = len(self._records) - reached.bit_count()
        await self._try_switches(walk, roots, base)

    def _roots(self, required: list[Choice]) -> list[Query]:
        """The broadest queries: one, unless some choices have no "any"."""
        if prod(len(choice.options) for choice in required) > MAX_ROOTS:
            self._evidence.doubts.append(
                f'The choices with no "any" have over {MAX_ROOTS} combinations; not all were asked.'
            )
        terms = [[(c.name, (option.value,)) for option in c.options] for c in required]
        return [Query(tuple(sorted(pairs))) for pairs in islice(product(*terms), MAX_ROOTS)]

    async def _first_with_rows(self, roots: list[Query]) -> Listing | None:
        for root in roots:
            listing = await self._listings.read(root)
            if listing.numbers:
                return listing
        return None

    async def _try_switches(self, walk: Walk, roots: list[Query], base: Listing) -> None:
        for switch in (f for f in self._fields if isinstance(f, Switch)):
            before = len(self._records)
            flipped = await self._listings.read(base.query.where(switch.name, (switch.value,)))
            total = self._counts.hint(flipped.total) or 0
            if flipped.failure and not flipped.pages:
                self._evidence.doubts.append(f"The checkbox {switch.name} could not be tried.")
            elif len(self._records) > before or total > (self._counts.hint(base.total) or total):
                # It widens the search, so every root is walked again with it, and later ones too.
                self._evidence.widened.append(switch.name)
                roots = [root.where(switch.name, (switch.value,)) for root in roots]
                base = flipped
                for outcome in [self._tasks.spawn(walk.cover(Node(root))) for root in roots]:
                    self._evidence.covered &= (await outcome).covered
