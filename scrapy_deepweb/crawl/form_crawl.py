"""The crawl of one form, from its page to its verdict."""

from __future__ import annotations

import logging
import sqlite3
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from scrapy import Request

from harvest_core.crawl.detail_requests import STOPPED
from harvest_core.crawl.detail_rows import ERROR_FIELD, DetailFollower
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.items import ItemError, ItemFactory
from harvest_core.crawl.pacing import Halted, Pacer
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.state import StateError
from harvest_core.crawl.wiring import report_section
from harvest_core.errors import HarvestError
from harvest_core.rows.outcome import Outcome
from scrapy_deepweb.storage.roster import UNREAD

from ..planning import Coverage, Planner, Row, Verdict
from ..sources import Hints
from ..storage.job import Job
from ..storage.ledger import STORE_ERRORS
from .announcing import FormAnnouncer, describe_plan
from .fetching.fetcher import Fetcher
from .fetching.source import Source

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Iterable, Iterator

    from scrapy.http import Response
    from twisted.python.failure import Failure

    from ..sources import SearchForm
    from ..storage.roster import Assignment, Roster
    from .fetching.fetcher import Output
    from .spider import DeepWebSpider

logger = logging.getLogger(__name__)

#: No more searches are sent while the rows of this many pages wait for their details.
MAX_WAITING_PAGES = 4


class Crawl:
    def __init__(
        self,
        spider: DeepWebSpider,
        roster: Roster,
        assignment: Assignment,
        hints: Hints,
        announcer: FormAnnouncer,
        details: DetailFollower | None,
    ) -> None:
        #: Why the ledger can no longer be used. Nothing more is fetched or stored.
        self.broken: Exception | None = None
        self._spider, self._crawler = spider, spider.crawler
        self._roster, self._name = roster, assignment.name
        self._ledger, self._hints = assignment.ledger, hints
        self._announcer, self._details = announcer, details
        self._plan_only = read_bool(spider.settings, "DEEPWEB_PLAN", False)
        self._pacer = Pacer.of(self._crawler)
        self._earlier_requests = self._pacer.requests
        self._make_item = ItemFactory(self._crawler, "DEEPWEB_ITEM_CLASS")
        self._label = {"_form": assignment.name} if len(spider.form_urls) > 1 else {}
        self._source = Source(spider, hints, assignment, roster.keep)
        self._section = report_section(
            self._crawler, "scrapy_deepweb.crawl.report_section.Form", assignment.name
        )
        self._job: Job | None = None
        self._fetcher: Fetcher | None = None
        self._obstacle: str | None = None
        self._rows = self._refused_rows = self._waiting_pages = 0

    def first_request(self) -> Request:
        try:
            request = self._source.form_request()
        except Exception as error:  # in the spider's own code; the other forms are still due
            logger.exception("Cannot make the request for the form")
            obstacle = f"Cannot make the request for the form: {type(error).__name__}: {error}"
            stand_in = Request("data:,", partial(self._give_up, obstacle), dont_filter=True)
            stand_in.meta["allow_offsite"] = True
            return self._roster.keep(stand_in)
        # Partials cannot be serialised, which keeps the request out of JOBDIR's queue.
        return request.replace(
            callback=partial(self._begin), errback=partial(self._form_failed), dont_filter=True
        )

    def finish(self) -> Outcome:
        """Call it once, when no request is under way."""
        if self._fetcher and self._fetcher.error and not self.broken:
            report_error(self._crawler, self._source.clean(self._fetcher.error))
        planner = self._job.planner if self._job else None
        if self._plan_only and planner:
            text = describe_plan(self._source.form, self._hints, planner.plan())
            print(self._source.clean(text))
        coverage = self._judge()
        if self._job and self._job.is_finished and not self.broken:
            self._settle_blanks(coverage)
        requests = self._pacer.requests - self._earlier_requests
        is_plan = bool(self._plan_only and planner and planner.plan())
        if self._section and not is_plan:
            self._section.conclude(coverage, requests, planner)
        return Outcome(self._name, coverage, requests, is_plan)

    def _settle_blanks(self, coverage: Coverage) -> None:
        try:
            if coverage.verdict.is_success:
                self._ledger.settle_blanks(trusted=True)
            elif coverage.failed or coverage.verdict is Verdict.UNKNOWN:
                self._ledger.settle_blanks(trusted=False)  # some may have been errors
        except STORE_ERRORS as error:
            self._break(error)

    def _begin(self, response: Response) -> Output:
        try:
            self._source.open(response)
            planner = Planner(self._source.fields, cap=self._hints.cap, plan_only=self._plan_only)
            job = Job(planner, self._ledger)
            found = job.resume()
        except STORE_ERRORS as error:
            self._break(error)
            return self._emit(self._stored_rows())
        except HarvestError as error:
            return self._give_up(str(error))
        if job.replayed:
            self._announcer.resumed(job.replayed)
        self._job = job
        self._fetcher = Fetcher(self._crawler, self._source, job, self._emit, self._break)
        self._fetcher.send_due()
        return self._emit(chain(self._stored_rows(), found))

    def _form_failed(self, error: Failure) -> Output:
        if isinstance(error.value, Halted):
            self._obstacle = str(error.value)
            return self._emit(self._stored_rows())
        return self._give_up(describe_failure(error))

    def _give_up(self, obstacle: str, _response: object = None) -> Output:
        self._obstacle = self._source.clean(obstacle)
        report_error(self._crawler, self._obstacle)
        return self._emit(self._stored_rows())  # -O must not lose what earlier runs found

    def _stored_rows(self) -> Iterator[tuple[Row, str]]:
        try:
            yield from self._ledger.rows()
        except STORE_ERRORS as error:
            self._break(error)

    def _break(self, error: Exception) -> None:
        self.broken = self.broken or error
        if self._fetcher:
            self._fetcher.error = str(self.broken)

    def _emit(self, found: Iterable[tuple[Row, str]]) -> Output:
        if self._job:
            self._announcer.progress(self._job.planner, self._pacer.requests)
        wanted = () if self._plan_only else found
        rows = ({**row.cells, "_id": row.id, "_url": url, **self._label} for row, url in wanted)
        return self._detailed(self._details, rows) if self._details else self._items(rows)

    async def _detailed(
        self, details: DetailFollower, rows: Iterable[dict[str, Any]]
    ) -> AsyncIterator[Any]:
        self._note_waiting(1)
        try:
            form_page = getattr(self._spider, "form_page", None)
            async for row in details.join(self._owed(rows), self._source.finish, form_page):
                if self._roster.is_shared and row[ERROR_FIELD] == STOPPED:
                    continue  # whoever goes on with the form emits it whole
                for item in self._items([row]):
                    yield item
        except sqlite3.Error as error:
            self._break(StateError(f"Cannot keep a detail page in the state file: {error}"))
        except STORE_ERRORS as error:
            self._break(error)
        finally:
            self._note_waiting(-1)

    def _owed(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for row in rows:
            if self._roster.was_emitted(self._name, row["_id"]):
                self._rows += 1
            else:
                yield row

    def _note_waiting(self, change: int) -> None:
        self._waiting_pages += change
        if self._fetcher:
            was_paused = self._fetcher.is_paused
            self._fetcher.is_paused = self._waiting_pages >= MAX_WAITING_PAGES
            if was_paused:
                self._fetcher.send_due()

    def _items(self, rows: Iterable[dict[str, Any]]) -> Iterator[Any]:
        try:
            for found in rows:
                row = self._source.tokens.public(found)
                if self._section:
                    self._section.add_row(row)
                if (item := self._item(row)) is not None:
                    is_due = self._roster.admit(self._name, found["_id"], row)
                    self._rows += 1
                    if is_due:
                        yield item
        except STORE_ERRORS as error:
            self._break(error)

    def _item(self, row: dict[str, Any]) -> Any:
        try:
            return self._make_item(row)
        except ItemError as error:
            self._refused_rows += 1
            if self._refused_rows == 1:
                report_error(self._crawler, str(error))
            return None

    def _judge(self) -> Coverage:
        if self._job is None or self._fetcher is None:
            reason = self.broken or self._obstacle or UNREAD
            return Coverage(Verdict.UNKNOWN, (str(reason),), rows=self._rows)
        coverage = self._job.planner.coverage(self._source.reader.doubts)
        coverage = replace(coverage, rows=self._rows)
        if self._source.form:
            coverage = _with_unused(coverage, self._source.form)
        if self._refused_rows:
            refusal = f"Rows that DEEPWEB_ITEM_CLASS refused: {self._refused_rows}."
            return replace(coverage, verdict=Verdict.INCOMPLETE, reasons=(refusal,))
        obstacle = self._details.obstacle if self._details else None
        lacks_details = self._details is not None and (self._details.was_stopped or obstacle)
        if lacks_details or self._fetcher.error or not self._job.is_finished:
            cause = self._fetcher.error or self._fetcher.halted or self._pacer.spent or obstacle
            if lacks_details and not cause:
                cause = "The crawl stopped before it had read every detail page."
            reasons = (self._source.clean(cause),) if cause else coverage.reasons
            reasons = reasons if self._fetcher.error else (*reasons, self._roster.advice)
            return replace(coverage, verdict=Verdict.UNKNOWN, reasons=reasons)
        return coverage


def _with_unused(coverage: Coverage, form: SearchForm) -> Coverage:
    """Name the inputs that a hint could put to use on stuck queries."""
    unused, notes = form.controls.unused, []
    if unused and coverage.stuck:
        notes.append(f"Inputs that could not be used: {', '.join(unused)}.")
    split = {one["field"] for one in coverage.splits}
    if (empty := sorted(form.waiting - split)) and coverage.stuck:
        notes.append(f"No options were seen for {', '.join(empty)}; give them as the options hint.")
    fields = (*coverage.fields, *({"name": name, "kind": "unused"} for name in unused))
    return replace(coverage, fields=fields, reasons=(*coverage.reasons, *notes))
