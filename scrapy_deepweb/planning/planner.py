"""The planner: it hands out asks, is told their answers, and gives the verdict.

    planner = Planner(fields)
    while asks := planner.take(16):
        for ask in asks:  # in any order, or all at once
            new_rows = planner.tell(ask, fetch(ask))
    planner.coverage()

It reads the broadest query to its end, which shows the cap; tests each field; walks the tree; and
last tries each lone checkbox, in case it reveals records that the default hides. A sort control
that changes the total is a filter, so each of its values is a root of the tree.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod

from harvest_core.rows.coverage import Coverage
from harvest_core.rows.records import Row

from .answers import Answer, Ask
from .counts import Counts
from .evidence import Evidence
from .fields import Choice, Field, Filter, Order, Query, Range, Switch, Text
from .foothold import find_foothold
from .judging import SMALLEST_CAP, describe_fields, judge
from .listings import Listing, Listings
from .probing import Prober
from .progress import Forecast, Plan, Progress
from .records import Records
from .splitting import Splitter
from .sweeping import find_sweep
from .tasks import Tasks
from .walk import Walk

MAX_ROOTS = 5000
MAX_WALKS = 12
TOTAL_DRIFT = 0.02  # by which a live site's total may change between two requests


class Planner:
    """A list of `cap` rows counts as cut short. With `plan_only`, it stops after the probes.

    Without `mutual_information`, splits go by overall shares alone: to measure what it saves.
    """

    def __init__(
        self,
        fields: Sequence[Field],
        *,
        cap: int | None = None,
        plan_only: bool = False,
        mutual_information: bool = True,
    ) -> None:
        self._mutual_information = mutual_information
        self._fields, self._plan_only = fields, plan_only
        self._told = 0
        self._needed: str | None = None
        self._plan: Plan | None = None
        self._forecast: Forecast | None = None
        self._tasks, self._records, self._counts = Tasks(), Records(), Counts(cap)
        self._listings = Listings(self._tasks, self._records, self._counts)
        self._evidence = Evidence(fields, self._listings, self._records, self._counts)
        self._crawling = self._tasks.spawn(self._crawl())
        self._tasks.run()

    @property
    def stopped(self) -> str | None:
        """Why no more will be asked, if the site has stopped answering."""
        return self._listings.stopped

    @property
    def evidence(self) -> Evidence:
        """All that was asked and answered, to read and not to change."""
        return self._evidence

    def take(self, limit: int) -> list[Ask]:
        """Up to `limit` asks that are due, newest first, so that branches are finished in turn."""
        due = {} if self._listings.stopped else self._listings.outbox
        return [due.popitem()[1] for _ in range(min(limit, len(due)))]

    def due(self, key: str) -> Ask | None:
        """The ask with this key, if it is due and not taken: to tell it a stored answer."""
        return self._listings.outbox.get(key)

    def tell(self, ask: Ask, answer: Answer) -> list[Row]:
        """Take an ask's answer, and return the records that are new."""
        self._told += 1
        if not self._listings.stopped:
            self._listings.deliver(ask, answer)
            self._tasks.run()
        return self._records.take_new()

    def coverage(self, doubts: Sequence[str] = ()) -> Coverage:
        """The verdict so far. `doubts` are reasons, known to the caller, not to trust the walk."""
        stopped_at_plan = self._plan_only and self._plan is not None
        finished = self._crawling.done and not stopped_at_plan
        return judge(self._evidence, finished=finished, doubts=doubts)

    def plan(self) -> Plan | None:
        """None until the probes have ended, and if the broadest search gave no list."""
        return self._plan

    def progress(self) -> Progress:
        rows = len(self._records)
        left = self._forecast.pages_left(rows, self._told) if self._forecast else None
        return Progress(rows, self._told, 0 if self._crawling.done else left)

    async def _crawl(self) -> None:
        evidence = self._evidence
        filters = [f for f in self._fields if isinstance(f, Choice | Range | Text)]
        if not (start := await self._find_start(filters)):
            return
        roots, base, sample = start
        evidence.base = base
        evidence.trace.uncounted.update(name for name, _ in base.query.terms)

        prober = Prober(evidence, sample)
        for probe in [self._tasks.spawn(prober.probe(control)) for control in filters]:
            await probe
        findings = evidence.findings
        findings.filters.sort(key=lambda tested: [f.name for f in filters].index(tested.name))
        self._records.settle(findings.columns)

        orders, roots = await self._test_orders(sample, roots)
        sweep = await find_sweep(base, evidence)
        splitter = Splitter(
            findings.filters, self._records, findings.leaky, self._mutual_information, self._needed
        )
        walk = Walk(self._tasks, evidence, orders, splitter, sweep)
        size = await walk.estimate_size(base)
        await self._make_plan(roots, base, size, swept=sweep is not None)
        if self._plan_only:
            return
        if roots[0].terms or not self._is_below_any_cap(base):
            await self._walk(walk, roots, size)
        await self._try_switches(walk, roots, base)

    async def _find_start(
        self, filters: Sequence[Filter]
    ) -> tuple[list[Query], Listing, Listing] | None:
        """The roots of the tree, the fullest of them, and a list with rows to test fields on."""
        listings, tried = self._listings, []
        for roots in self._broadest_queries():
            tried.append(roots)
            if (base := await self._fullest(roots)) and not base.withheld:
                return roots, base, base
            if base and (sample := await find_foothold(base.query, filters, listings)):
                return roots, base, sample
            if roots == [Query()]:
                listings.note_blank_root(Query())
        # A site that wants something typed may say so in any words, or say "no results".
        typed = [f for f in filters if not isinstance(f, Choice)]
        if typed and tried[0] == [Query()] and (await listings.open(Query())).blank:
            base = listings.take_for_withheld(Query())
            if sample := await find_foothold(base.query, typed, listings):
                self._needed = sample.query.terms[0][0]
                return tried[0], base, sample
            base.withheld = False
        return None

    async def _test_orders(
        self, sample: Listing, roots: list[Query]
    ) -> tuple[list[Order], list[Query]]:
        """The controls that only sort, and the roots with each value of those that filter."""
        orders = []
        for order in (f for f in self._fields if isinstance(f, Order)):
            if order.doubted_default and await self._changes_total(order, sample):
                values = (order.doubted_default, *order.values)
                roots = [root.where(order.name, (value,)) for root in roots for value in values]
                self._evidence.widened.append(order.name)
                self._evidence.trace.uncounted.add(order.name)
            else:
                orders.append(order)
        return orders, roots

    async def _changes_total(self, order: Order, sample: Listing) -> bool:
        if not order.values or not (total := self._counts.hint(sample.total)):
            return False
        other = await self._listings.open(sample.query.where(order.name, order.values[:1]))
        return abs((self._counts.hint(other.total) or total) - total) > max(1, TOTAL_DRIFT * total)

    async def _walk(self, walk: Walk, roots: list[Query], size: float) -> None:
        """Walk again while rows show new values to type, or a trusted total proves inexact."""
        evidence, trace = self._evidence, self._evidence.trace
        for _ in range(MAX_WALKS):
            before = len(self._records)
            trace.stuck.clear()
            trace.counted.clear()
            outcome = await walk.cover_all(roots, size)
            misled = any(self._counts.unrounded(total) is None for total in trace.counted)
            evidence.covered = outcome.covered and not misled
            evidence.strays = len(self._records) - outcome.records.bit_count()
            learnt = trace.guessed and not outcome.covered and len(self._records) > before
            if not misled and not learnt:
                return

    def _is_below_any_cap(self, base: Listing) -> bool:
        is_tiny = base.ended and len(base.numbers) < SMALLEST_CAP
        return is_tiny and not self._was_cut(base) and not (base.total and base.total.at_least)

    def _was_cut(self, base: Listing) -> bool:
        length = len(base.numbers)
        return len(self._records) > length or self._counts.promises_more(base.total, length)

    async def _make_plan(self, roots: list[Query], base: Listing, size: float, swept: bool) -> None:
        counts, rows, cut = self._counts, len(self._records), self._was_cut(base)
        records = round(size) * len(roots) if cut else rows
        if (counts.hint(base.total) or 0) > counts.cap:
            records = sum([counts.hint((await self._listings.open(r)).total) or 0 for r in roots])
        requests = None
        if records >= rows:
            page_size = self._listings.page_size
            self._forecast = Forecast(records, counts.cap, page_size, swept, rows, self._told)
            requests = self._told + self._forecast.pages
        self._plan = Plan(
            describe_fields(self._evidence),
            counts.cap if cut else None,
            records if requests else None,
            requests,
        )

    def _broadest_queries(self) -> Iterator[list[Query]]:
        """Sets of queries that each span all records. The later suit sites that want a filter."""
        choices = [f for f in self._fields if isinstance(f, Choice) and f.options]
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
            listing = await self._listings.open(root)
            if listing.failure:  # narrower roots assume more, so this one gets a second chance
                listing.failure = None
                await self._listings.open(root)
            if listing.matches:
                break
        else:
            return None
        self._listings.forget_blanks()
        opening = [self._tasks.spawn(self._listings.open(root)) for root in roots]
        fullest = max(
            [await listing for listing in opening],
            key=lambda one: (
                self._counts.hint(one.total) or 0,
                one.has_more,
                len(one.numbers),
                one.withheld,
            ),
        )
        return await self._listings.read(fullest.query)

    async def _try_switches(self, walk: Walk, roots: list[Query], base: Listing) -> None:
        for switch in (f for f in self._fields if isinstance(f, Switch)):
            before = len(self._records)
            flipped = await self._listings.read(_flip(base.query, switch))
            total = self._counts.hint(flipped.total) or 0
            if flipped.failure and not flipped.pages:
                self._evidence.doubts.append(f"A search with {switch.name} changed failed.")
            elif len(self._records) > before or total > (self._counts.hint(base.total) or total):
                # It widens the search, so every root is walked again with it, and later ones too.
                self._evidence.widened.append(switch.name)
                roots = [_flip(root, switch) for root in roots]
                base = flipped
                self._evidence.covered &= (await walk.cover_all(roots)).covered


def _flip(query: Query, switch: Switch) -> Query:
    if query.fixes(switch.name):
        return query.without(switch.name)
    return query.where(switch.name, (switch.value,))
