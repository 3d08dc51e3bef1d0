"""The crawl of one form, from its page to its verdict."""

from __future__ import annotations

import json
import sqlite3
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from scrapy import Request
from twisted.python.failure import Failure

from harvest_core.cluster import team_of
from harvest_core.crawl.detail_requests import STOPPED
from harvest_core.crawl.detail_rows import ROWS_AT_A_TIME
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.pacing import Halted, Pacer
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.state import StateError
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.wiring import report_section
from harvest_core.errors import HarvestError
from harvest_core.rows.outcome import Outcome
from harvest_core.rows.records import ERROR_FIELD

from ..planning import Coverage, Planner, Row, Verdict
from ..storage.handover import Handover
from ..storage.job import Job
from ..storage.ledger import STORE_ERRORS
from ..storage.roster import UNREAD, Ending
from . import concluding
from .announcing import describe_plan
from .fetching.fetcher import Fetcher
from .fetching.options import OptionFetching
from .fetching.source import Source
from .finishing import Finisher

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable, Iterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.output import Output

    from ..sources import Hints
    from ..storage.roster import Assignment, Roster
    from .announcing import FormAnnouncer
    from .fetching.hooks import Hooks

    Found = Iterable[tuple[Row, str]]

#: No more searches are sent while the rows of this many pages wait for their details.
MAX_WAITING_PAGES = 4


class Crawl:
    def __init__(
        self,
        crawler: Crawler,
        hooks: Hooks,
        hints: Hints,
        form: Assignment,
        roster: Roster,
        output: Output,
        announcer: FormAnnouncer | None,
    ) -> None:
        #: Whether the ledger can no longer be used.
        self.is_broken = False
        self._crawler, self._hints, self._form = crawler, hints, form
        self._roster, self._output, self._announcer = roster, output, announcer
        self._take_rows = hooks.take_rows
        self._plan_only = read_bool(crawler.settings, "DEEPWEB_PLAN", False)
        self._pacer = Pacer.of(crawler)
        self._earlier_requests = self._pacer.requests
        self._handover = Handover(team_of(crawler), form.name, hints, form.ledger)
        #: Why nothing more is sent: the pacer's halt, or an error, after which no answer is read.
        self._halt: str | None = None
        self._error: str | None = None
        with self._guard():
            self._handover.take()
        self._source = Source(crawler, hooks, hints, form)
        self._options = OptionFetching(self._source)
        self._finisher = Finisher(crawler, self._source, form.ledger, roster.db)
        self._section = report_section(
            crawler, "scrapy_deepweb.crawl.report_section.Form", form.name
        )
        self._job: Job | None = None
        self._fetcher: Fetcher | None = None
        self._rows = self._waiting_pages = 0
        self._refused_rows: int = form.ledger.recall("refused") or 0

    def first_request(self) -> Request:
        request = Request(
            "data:,", meta={"allow_offsite": True}
        )  # to emit the stored rows at least
        with self._guard():
            request = self._source.form_request()
        return self._routed(request, self._begin)

    def finish(self, *, is_closing: bool) -> tuple[Outcome, Ending]:
        """Call it once, when no request is under way."""
        planner = self._job.planner if self._job else None
        if self._plan_only and planner:
            text = describe_plan(self._source.search, self._hints, planner.plan())
            print(self._source.clean(text))
        coverage = self._judge()
        if self._job and self._job.is_finished and not self.is_broken:
            with self._guard():
                if coverage.verdict.is_success:
                    self._form.ledger.settle_blanks(trusted=True)
                elif coverage.failed or coverage.verdict is Verdict.UNKNOWN:
                    self._form.ledger.settle_blanks(trusted=False)  # some may have been errors
                self._handover.leave(self._job.planner)
        if planner and (reused := sum(s.is_recalled for _, s in planner.evidence.trace.splits)):
            assert self._crawler.stats
            self._crawler.stats.inc_value("deepweb/reused_splits", reused)
        requests = self._pacer.requests - self._earlier_requests
        is_plan = bool(self._plan_only and planner and planner.plan())
        if self._section and not is_plan:
            self._section.conclude(coverage, requests, planner)
        return Outcome(self._form.name, coverage, requests, is_plan), self._ending(
            coverage, is_closing
        )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Leave the block, and end the form's crawl, on anything that it cannot go on after."""
        try:
            yield
        except Halted as halt:
            self._halt = str(halt)
        except HarvestError as error:
            self.is_broken |= isinstance(error, STORE_ERRORS)
            if not self._error:
                self._error = Redaction.of(self._crawler).clean(str(error))
                # The cluster reports its own, and whoever takes the rows has other ways to them.
                if not (isinstance(error, ClusterError) or self._take_rows):
                    report_error(self._crawler, self._error)

    def _routed(self, request: Request, handle: Callable[[Any], Found]) -> Request:
        # No queue on disk can store a closure. Unlike a partial, scrapy-poet can inspect it.
        def receive(result: object) -> Any:
            found = handle(result)
            self._go_on()
            return self._emit(found)

        routed = request.replace(callback=receive, errback=receive, dont_filter=True)
        return self._roster.keep(routed)

    def _begin(self, result: Response | Failure) -> Found:
        found: Found = ()
        with self._guard():
            if isinstance(result, Failure):
                if isinstance(result.value, Halted):
                    raise result.value
                raise HarvestError(describe_failure(result))
            if not self._error:
                found = self._resume(result)
        return chain(self._form.ledger.rows(), found)  # -O must not lose what this visit has found

    def _resume(self, form_page: Response) -> Found:
        self._source.open(form_page)
        if request := self._options.exploring_request():
            self._send(request, partial(self._explored, form_page))
            return ()
        planner = Planner(
            self._options.fields(),
            cap=self._hints.cap,
            plan_only=self._plan_only,
            memory=self._handover.memory(),
        )
        job = Job(planner, self._form.ledger)
        found = job.resume()
        if self._roster.renews(self._form.name, job):
            return self._resume(form_page)
        if job.replayed and self._announcer:
            self._announcer.resumed(job.replayed)
        self._job = job
        self._fetcher = Fetcher(
            self._crawler, self._source, self._options, job, self._send, self._go_on
        )
        return found

    def _explored(self, form_page: Response, result: Response | Failure) -> Found:
        if isinstance(result, Failure):
            return self._resume(form_page)
        self._options.learn(result)
        return self._resume(result)  # its tokens are the newer

    def _send(self, request: Request, handle: Callable[[Response | Failure], Found]) -> None:
        def guarded(result: Response | Failure) -> Found:
            with self._guard():
                return () if self._error else handle(result)
            return ()

        # Straight to the engine: DEPTH_LIMIT and URLLENGTH_LIMIT would drop it without a word.
        assert self._crawler.engine
        self._crawler.engine.crawl(self._routed(request, guarded))

    def _go_on(self) -> None:
        if self._fetcher and not (self._error or self._halt):
            with self._guard():
                while self._waiting_pages < MAX_WAITING_PAGES and self._fetcher.send_next():
                    pass

    def _emit(self, found: Found) -> Iterator[Any] | AsyncIterator[Any]:
        if self._job and self._announcer:
            self._announcer.progress(self._job.planner, self._pacer.requests)
        label = {"_form": self._form.name} if self._form.has_others else {}
        wanted = () if self._plan_only else found
        cells = self._source.reader.fields.own_cells
        rows = ({**cells(row.cells), "_id": row.id, "_url": url, **label} for row, url in wanted)
        if self._take_rows:
            return self._handed_on(rows)
        return self._finished(rows) if self._finisher.is_needed else self._items(rows)

    async def _handed_on(self, rows: Iterator[dict[str, Any]]) -> AsyncIterator[Any]:
        assert self._take_rows
        with self._guard():
            while some := list(islice(map(self._source.tokens.public, rows), ROWS_AT_A_TIME)):
                self._rows += len(some)
                if mapping := self._source.reader.fields.mapping_for(some):
                    await self._take_rows(some, mapping)
        yield None  # which Scrapy passes over

    async def _finished(self, rows: Iterable[dict[str, Any]]) -> AsyncIterator[Any]:
        self._waiting_pages += 1
        with self._guard():
            try:
                async for row in self._finisher.rows(self._owed(rows)):
                    # Whoever goes on with a shared form emits such a row whole.
                    if not (self._roster.is_shared and row.get(ERROR_FIELD) == STOPPED):
                        for item in self._items([row]):
                            yield item
            except sqlite3.Error as error:
                raise StateError(f"Cannot keep a detail page in the state file: {error}") from None
            finally:
                self._waiting_pages -= 1
        self._go_on()

    def _owed(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for row in rows:
            if self._output.outbox.has(self._key(row)):
                self._rows += 1
            else:
                yield row

    def _items(self, rows: Iterable[dict[str, Any]]) -> Iterator[Any]:
        with self._guard():
            for row in rows:
                yield from self._offer(self._source.tokens.public(row), self._key(row))

    def _offer(self, row: dict[str, Any], key: str) -> list[Any]:
        if self._section:
            self._section.add_row(row)
        refused = self._output.refused
        items = list(self._output.items([row], lambda _: key))
        if self._output.refused == refused:
            self._rows += 1
        else:
            self._refused_rows += 1
            if self._roster.is_shared:  # no later run is offered the row again
                self._form.ledger.note("refused", self._refused_rows)
        return items

    def _key(self, row: dict[str, Any]) -> str:
        """A record that two forms show is emitted for each."""
        return json.dumps([self._form.name, row["_id"]])

    def _judge(self) -> Coverage:
        resume = self._roster.advice
        if self._job is None:
            advice = concluding.CHECK_THE_FORM if self._error and not self.is_broken else resume
            reasons = concluding.sentences(self._error or self._halt or UNREAD, advice)
            return Coverage(Verdict.UNKNOWN, reasons, rows=self._rows)
        coverage = self._job.planner.coverage(self._source.doubts(self._rows))
        evidence = self._job.planner.evidence
        coverage = concluding.doubting_scripts(coverage, self._source.search, evidence)
        coverage = concluding.doubting_defaults(coverage, self._source.search)
        if self._job.replayed:
            resumed = f"Pages that earlier runs read: {self._job.replayed}."
            coverage = replace(coverage, reasons=(*coverage.reasons, resumed))
        coverage = concluding.with_advice(replace(coverage, rows=self._rows), self._source.search)
        if self._refused_rows:
            refusal = f"Rows that DEEPWEB_ITEM_CLASS refused: {self._refused_rows}."
            reasons = refusal, "Make the class take the row that the log names, and crawl afresh."
            return replace(coverage, verdict=Verdict.INCOMPLETE, reasons=reasons)
        if stop := self._why_unfinished(self._job):
            reasons = concluding.sentences(*map(self._source.clean, stop), resume)
            return replace(coverage, verdict=Verdict.UNKNOWN, reasons=reasons)
        if (doubt := self._finisher.fields.doubt) and not coverage.is_failure:
            return replace(coverage, verdict=Verdict.UNKNOWN, reasons=(self._source.clean(doubt),))
        return coverage

    def _ending(self, coverage: Coverage, is_closing: bool) -> Ending:
        job = self._job
        if job and not self._why_unfinished(job):
            may_have_failed = coverage.failed or job.planner.evidence.listings.blanks_are_doubtful()
            return Ending.FAULTY if may_have_failed and coverage.is_failure else Ending.DONE
        if is_closing or self.is_broken or self._pacer.spent:
            return Ending.LEFT
        is_searched = job and job.is_finished and not self._error
        return Ending.DETAILS_REFUSED if is_searched else Ending.BLOCKED

    def _why_unfinished(self, job: Job) -> tuple[str, ...]:
        if self._error:
            return self._error, "Mend that first."
        details = self._finisher.details
        if job.is_finished and not (details.was_stopped or details.obstacle):
            return ()
        if halt := self._halt or self._pacer.spent:
            is_uncounted = halt == self._pacer.spent and self._source.renders
            return (halt, concluding.UNCOUNTED) if is_uncounted else (halt,)
        if block := job.planner.stopped or details.obstacle:
            return block, "Wait a while, or raise DOWNLOAD_DELAY."
        goal = "it had read every detail page" if job.is_finished else "its end"
        return (f"The crawl stopped before {goal}.",)
