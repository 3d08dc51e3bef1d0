"""The planner: it hands out asks, is told their answers, and gives the verdict.

    planner = Planner(fields)
    while asks := planner.take(16):
        for ask in asks:  # in any order, or all at once
            new_rows = planner.tell(ask, fetch(ask))
    planner.coverage()

It reads the broadest query to its end, which shows the cap; tests each field; and covers the tree.
Each option of a control that cannot be left open is a root of that tree.

Given the last visit's `Memory`, it splits as that one did. It also puts off the probes, if a total
proved that visit complete. Unless today's total does the same, they are made after all, and if they
then find something else, it starts again from nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod

from harvest_core.rows.coverage import Coverage, Verdict
from harvest_core.rows.records import Row

from .answers import Answer, Ask
from .containing import ControlTester
from .counts import Counts
from .covering import Covering
from .dependents import try_dependents
from .evidence import Evidence
from .fields import MOST_TABS, Choice, Field, Filter, Query, Range, Switch, Text
from .foothold import find_foothold
from .judging import describe_fields, judge
from .listings import Listing, Listings
from .memory import Memory, Probed
from .probing import Prober
from .progress import Forecast, Plan, Progress
from .records import Records
from .remembering import next_tree
from .splitting import Splitter
from .sweeping import find_sweep
from .tasks import Tasks

MAX_ROOTS = 5000

#: The roots of the tree, the fullest of them, and a list with rows to test fields on.
Start = tuple[list[Query], Listing, Listing]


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
        memory: Memory | None = None,
    ) -> None:
        self._fields, self._given_cap, self._memory = fields, cap, memory or Memory()
        self._mutual_information = mutual_information
        self._plan_only = plan_only
        self._told = 0
        self._needed: str | None = None
        self._plan: Plan | None = None
        self._forecast: Forecast | None = None
        self._probed: dict[str, Probed] = {}
        self._owes_probes = self._holds_rows = False
        self._walked = Records()  # before the probes were made after all
        self._tasks = Tasks()
        self._use(self._new_evidence())
        self._crawling = self._tasks.spawn(self._crawl())
        self._tasks.run()

    @property
    def stopped(self) -> str | None:
        """Why no more will be asked, if the site has stopped answering."""
        return self._asking.stopped

    @property
    def evidence(self) -> Evidence:
        """All that was asked and answered, to read and not to change."""
        return self._evidence

    def take(self, limit: int) -> list[Ask]:
        """Up to `limit` asks that are due, newest first, so that branches are finished in turn."""
        due = {} if self._asking.stopped else self._asking.outbox
        return [due.popitem()[1] for _ in range(min(limit, len(due)))]

    def due(self, key: str) -> Ask | None:
        """The ask with this key, if it is due and not taken: to tell it a stored answer."""
        return self._asking.outbox.get(key)

    def tell(self, ask: Ask, answer: Answer) -> list[Row]:
        """Take an ask's answer, and return the records that are new."""
        self._told += 1
        if not self._asking.stopped:
            self._asking.deliver(ask, answer)
            self._tasks.run()
        new = self._walked.take_new()
        if not self._holds_rows:
            new += [row for row in self._records.take_new() if row.id not in self._walked.ids]
        return new

    def coverage(self, doubts: Sequence[str] = ()) -> Coverage:
        """The verdict so far. `doubts` are reasons, known to the caller, not to trust the walk."""
        stopped_at_plan = self._plan_only and self._plan is not None
        finished = self._crawling.done and not stopped_at_plan
        return judge(self._evidence, finished=finished, doubts=doubts)

    def plan(self) -> Plan | None:
        """None until the probes have ended, and if the broadest search gave no list."""
        return self._plan

    def memory(self) -> Memory | None:
        """For the next visit. None unless this one has been through the site."""
        if self._plan_only or not self._crawling.done or self._evidence.base is None:
            return None
        verdict = self.coverage().verdict
        tree = next_tree(self._evidence, self._told, verdict)
        return Memory(tree, self._probed if verdict is Verdict.COMPLETE else {})

    def progress(self) -> Progress:
        rows = len(self._records)
        left = self._forecast.pages_left(rows, self._told) if self._forecast else None
        return Progress(rows, self._told, 0 if self._crawling.done else left)

    def _new_evidence(self) -> Evidence:
        records, counts = Records(), Counts(self._given_cap)
        return Evidence(self._fields, Listings(self._tasks, records, counts), records, counts)

    def _use(self, evidence: Evidence) -> None:
        self._evidence, self._records, self._counts = evidence, evidence.records, evidence.counts
        self._listings, self._asking = evidence.listings, evidence.listings.asking

    async def _crawl(self) -> None:
        if start := await self._probe({} if self._plan_only else self._memory.probed):
            await self._cover(start, self._memory)
        if self._owes_probes and not self.stopped:
            verdict = judge(self._evidence, finished=True, doubts=()).verdict
            if verdict is not Verdict.COMPLETE:
                await self._probe_after_all()

    async def _probe_after_all(self) -> None:
        walked, recalled, self._holds_rows = self._evidence, self._probed, True
        self._walked = walked.records
        self._use(self._new_evidence())
        start = await self._probe({})
        self._holds_rows = False
        if start and self._probed == recalled:
            walked.findings.leaky |= self._evidence.findings.leaky
            for listing in self._listings:  # they may show that a round total is not rounded
                walked.counts.note_stated(listing.total)
            self._use(walked)
        elif start:
            await self._cover(start, Memory())
            self._evidence.strays += len(walked.records.ids - self._records.ids)

    async def _probe(self, earlier: Mapping[str, Probed]) -> Start | None:
        evidence, findings = self._evidence, self._evidence.findings
        filters = [f for f in evidence.fields if isinstance(f, Choice | Range | Text)]
        if not (start := await self._find_start(filters)):
            return None
        evidence.base, sample = start[1:]
        if not (self._listings.keyed and self._counts.hint(evidence.base.total)):
            earlier = {}
        prober = Prober(evidence, sample)
        due = [one for one in filters if not prober.recall(one, earlier.get(one.name))]
        self._owes_probes = due != filters
        for probe in [self._tasks.spawn(prober.probe(control)) for control in due]:
            await probe
        self._probed = {control.name: prober.found_of(control) for control in filters}
        findings.filters.sort(key=lambda tested: [f.name for f in filters].index(tested.name))
        self._records.settle(findings.columns)
        return start

    async def _cover(self, start: Start, memory: Memory) -> None:
        evidence, findings = self._evidence, self._evidence.findings
        if await ControlTester(evidence, start[2]).test_all() or self._required():
            if not (again := await self._find_start(findings.filters, every_root=True)):
                evidence.base = None
                return
            start = again
        if prod(len(choice.options) for choice in self._required()) > MAX_ROOTS:
            evidence.doubts.append(
                f'The choices with no "any" have over {MAX_ROOTS} combinations; not all were asked.'
            )
        self._listings.knows_controls = True
        roots, base, _ = start
        evidence.base = base
        if memory.tree.fits(evidence.outline(), len(base.numbers)):
            evidence.earlier = memory.tree

        await try_dependents(base.query, evidence)
        sweep = await find_sweep(base, evidence)
        splitter = Splitter(
            findings.filters,
            self._records,
            findings.leaky,
            self._mutual_information,
            self._needed,
            [control.name for control in evidence.fields],
            self._listings.offered,
        )
        covering = Covering(self._tasks, evidence, splitter, sweep)
        top = evidence.earlier.at.get((base.query, frozenset()))
        size = float(top.size) if top else 0.0
        if not (sweep or top):
            size = await covering.walk.sounder.estimate_size(base)
        await self._make_plan(roots, base, size, swept=sweep is not None)
        if not self._plan_only:
            await covering.cover(roots, base, size)

    async def _find_start(
        self, filters: Sequence[Filter], *, every_root: bool = False
    ) -> Start | None:
        """Tests may spare most roots: without `every_root`, only those near the first are asked."""
        listings, tried = self._listings, []
        for roots in self._broadest_queries():
            tried.append(roots)
            if (base := await self._fullest(roots, every_root)) and not base.withheld:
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

    async def _make_plan(self, roots: list[Query], base: Listing, size: float, swept: bool) -> None:
        counts, rows = self._counts, len(self._records)
        cut = rows > len(base.numbers) or counts.promises_more(base.total, len(base.numbers))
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

    def _required(self) -> list[Choice]:
        return [
            f for f in self._evidence.fields if isinstance(f, Choice) and f.options and f.required
        ]

    def _broadest_queries(self) -> Iterator[list[Query]]:
        """Sets of queries that each span all records. The later suit sites that want a filter."""
        choices = [f for f in self._evidence.fields if isinstance(f, Choice) and f.options]
        required = self._required()
        terms = [[(c.name, (option.value,)) for option in c.options] for c in required]
        roots = [Query(tuple(sorted(pairs))) for pairs in islice(product(*terms), MAX_ROOTS)]
        yield roots

        boxes = [(c.name, Query().values(c)) for c in choices if c.multiple]
        boxes += [
            (f.name, (f.value,))
            for f in self._evidence.fields
            if isinstance(f, Switch) and f.ticked
        ]
        if boxes:
            yield [Query(tuple(sorted([*root.terms, *boxes]))) for root in roots]
        if choices and not required:
            narrowest, *others = sorted(choices, key=lambda choice: len(choice.options))
            for choice in (narrowest, *(one for one in others if len(one.options) <= MOST_TABS)):
                yield [Query().where(choice.name, (option.value,)) for option in choice.options]

    async def _fullest(self, roots: list[Query], every_root: bool) -> Listing | None:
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
        if not every_root:
            self._listings.forget_blanks()
            roots = [one for one in roots if len(set(one.terms) - set(root.terms)) <= 1]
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
