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

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod

from .answers import Answer, Ask, Page, Row
from .counts import Counts
from .coverage import Coverage
from .fields import Choice, Field, Order, Query, Range, Switch, Text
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
        for roots in self._broadest_queries():
            if base := await self._fullest(roots):
                break
        else:
            return
        evidence.base = base
        evidence.trace.uncounted.update(name for name, _ in base.query.terms)

        prober = Prober(self._listings, self._records, self._counts, base)
        filters = [f for f in self._fields if isinstance(f, Choice | Range | Text)]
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

    def _broadest_queries(self) -> Iterator[list[Query]]:
        """Sets of queries that each span all records. The later suit sites that want a filter."""
        choices = [f for f in self._fields if isinstance(f, Choice)]
        required = [choice for choice in choices if choice.required]
        if prod(len(choice.options) for choice in required) > MAX_ROOTS:
            self._evidence.doubts.append(
                f'The choices with no "any" have over {MAX_ROOTS} combinations; not all were asked.'
            )
        terms = [[(c.name, (option.value,)) for option in c.options] for c in required]
        roots = [Query(tuple(sorted(pairs))) for pairs in islice(product(*terms), MAX_ROOTS)]
        yield roots

        boxes = [(c.name, Query().values(c)) for c in choices if c.multiple]
        boxes += [(f.name, (f.value,)) for f in self._fields if isinstance(f, Switch) and f.ticked]
        if boxes:
            yield [Query(tuple(sorted([*root.terms, *boxes]))) for root in roots]
        if choices and not required:
            narrowest = min(choices, key=lambda choice: len(choice.options))
            yield [Query().where(narrowest.name, (option.value,)) for option in narrowest.options]

    async def _fullest(self, roots: list[Query]) -> Listing | None:
        """The longest of these lists, read to its end."""
        for root in roots:
            if (await self._listings.open(root)).numbers:
                break
        else:
            return None
        self._listings.forget_blanks()
        opening = [self._tasks.spawn(self._listings.open(root)) for root in roots]
        fullest = max(
            [await listing for listing in opening],
            key=lambda one: (self._counts.hint(one.total) or 0, one.has_more, len(one.numbers)),
        )
        return await self._listings.read(fullest.query)

    async def _try_switches(self, walk: Walk, roots: list[Query], base: Listing) -> None:
        for switch in (f for f in self._fields if isinstance(f, Switch)):
            before = len(self._records)
            flipped = await self._listings.read(_flip(base.query, switch))
            total = self._counts.hint(flipped.total) or 0
            if flipped.failure and not flipped.pages:
                self._evidence.doubts.append(f"The checkbox {switch.name} could not be tried.")
            elif len(self._records) > before or total > (self._counts.hint(base.total) or total):
                # It widens the search, so every root is walked again with it, and later ones too.
                self._evidence.widened.append(switch.name)
                roots = [_flip(root, switch) for root in roots]
                base = flipped
                for outcome in [self._tasks.spawn(walk.cover(Node(root))) for root in roots]:
                    self._evidence.covered &= (await outcome).covered


def _flip(query: Query, switch: Switch) -> Query:
    if query.fixes(switch.name):
        return query.without(switch.name)
    return query.where(switch.name, (switch.value,))
