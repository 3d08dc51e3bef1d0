"""One run of a `DeepWebSpider`, from the form's page to the verdict."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import CloseSpider

from scrapy_depta.following import DetailFollower, wants_details
from scrapy_depta.support.appending import refuse_appending
from scrapy_depta.support.errors import HarvestError, describe_failure, report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.support.settings import SettingError, read_bool
from scrapy_depta.support.state import State, StateError

from .fetching import Fetcher
from .forms import HINT_NAMES, FormError, HintError, Hints, without_secrets
from .job import Job
from .ledger import Ledger, SqliteLedger
from .pacing import MARK, Pacing
from .planning import Coverage, Planner, Row, Verdict
from .report import Report, describe_plan
from .source import Source

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Iterable, Iterator

    from scrapy import Request
    from scrapy.http import Response
    from twisted.python.failure import Failure

    from .fetching import Output
    from .spider import DeepWebSpider

#: No more searches are sent while the rows of this many pages wait for their details.
MAX_WAITING_PAGES = 4


class Crawl:
    def __init__(self, spider: DeepWebSpider) -> None:
        self._spider, self._crawler = spider, spider.crawler
        settings = spider.settings
        self._plan_only = read_bool(settings, "DEEPWEB_PLAN", False)
        self._pacing = Pacing.from_crawler(self._crawler)
        self._make_item = ItemFactory(self._crawler, "DEEPWEB_ITEM_CLASS")
        self._resumable = bool(settings["HARVEST_STATE"] or settings["JOBDIR"])
        self._ledger = SqliteLedger(State.of(self._crawler).db) if self._resumable else Ledger()
        try:
            self._hints = Hints.read(**{name: getattr(spider, name, None) for name in HINT_NAMES})
            self._source = Source(spider, self._hints, self._ledger)
        except HintError as error:
            raise SettingError(str(error)) from None
        self._check_same_job()
        self._details = None
        if wants_details(self._crawler):
            db = State.of(self._crawler).db if self._resumable else None
            self._details = DetailFollower(self._crawler, db)
        self._report = Report(self._crawler)
        self._job: Job | None = None
        self._fetcher: Fetcher | None = None
        self._obstacle: str | None = None
        self._rows = self._refused_rows = self._waiting_pages = 0
        self._crawler.signals.connect(self._close_with_verdict, signals.spider_idle)
        self._crawler.signals.connect(self._publish, signals.spider_closed)

    def first_request(self) -> Request:
        request = self._source.form_request()
        request.meta[MARK] = True
        # Partials cannot be serialised, which keeps the request out of JOBDIR's queue.
        return request.replace(
            callback=partial(self._begin), errback=partial(self._form_failed), dont_filter=True
        )

    def _check_same_job(self) -> None:
        url, hints = without_secrets(self._spider.form_url), self._hints.to_dict()
        job = {"url": url, "hints": hints}
        stored = self._ledger.recall("job")
        if stored is not None and self._ledger.position:
            if stored["url"] != url:
                raise StateError(
                    f"Cannot resume: the state is of another form, at {stored['url']}. "
                    "Use another state file"
                )
            if changed := [n for n in HINT_NAMES if stored["hints"].get(n) != hints.get(n)]:
                before = ", ".join(f"{n}={stored['hints'].get(n)}" for n in changed)
                raise StateError(
                    f"Cannot resume: the state is of another slice or other hints ({before}). "
                    "Use another state file"
                )
            refuse_appending(self._spider)
        elif stored != job:  # no run has got an answer, so nothing is lost
            self._ledger.note("fields", None)
            self._ledger.note("reader", None)
        self._ledger.note("job", job)

    def _begin(self, response: Response) -> Output:
        try:
            self._source.open(response)
        except (HarvestError, FormError, HintError) as error:
            return self._give_up(str(error))
        planner = Planner(self._source.fields, cap=self._hints.cap, plan_only=self._plan_only)
        self._job = job = Job(planner, self._ledger)
        found = job.resume()
        if job.replayed:
            self._report.resumed(job.replayed)
        self._fetcher = Fetcher(self._crawler, self._source, job, self._emit)
        self._fetcher.send_due()
        return self._emit(chain(self._ledger.rows(), found))

    def _form_failed(self, error: Failure) -> Output:
        return self._give_up(describe_failure(error))

    def _give_up(self, obstacle: str) -> Output:
        self._obstacle = self._source.clean(obstacle)
        report_error(self._crawler, self._obstacle)
        return self._emit(self._ledger.rows())  # -O must not lose what earlier runs found

    def _emit(self, found: Iterable[tuple[Row, str]]) -> Output:
        if self._job:
            self._report.progress(self._job.planner, self._pacing.requests)
        wanted = () if self._plan_only else found
        rows = ({**row.cells, "_id": row.id, "_url": url} for row, url in wanted)
        return self._detailed(self._details, rows) if self._details else self._items(rows)

    async def _detailed(
        self, details: DetailFollower, rows: Iterable[dict[str, Any]]
    ) -> AsyncIterator[Any]:
        self._note_waiting(1)
        try:
            form_page = getattr(self._spider, "form_page", None)
            async for row in details.join(rows, self._prepare_detail, form_page):
                for item in self._items([row]):
                    yield item
        finally:
            self._note_waiting(-1)

    def _note_waiting(self, change: int) -> None:
        self._waiting_pages += change
        if self._fetcher:
            was_paused = self._fetcher.is_paused
            self._fetcher.is_paused = self._waiting_pages >= MAX_WAITING_PAGES
            if was_paused:
                self._fetcher.send_due()

    def _prepare_detail(self, request: Request) -> Request:
        request = self._source.finish(request)
        request.meta[MARK] = True
        return request

    def _items(self, rows: Iterable[dict[str, Any]]) -> Iterator[Any]:
        for row in rows:
            try:
                item = self._make_item(row)
            except ItemError as error:
                self._refused_rows += 1
                if self._refused_rows == 1:
                    report_error(self._crawler, str(error))
            else:
                self._rows += 1
                yield item

    def _judge(self) -> Coverage:
        if self._job is None or self._fetcher is None:
            reason = self._obstacle or "The crawl stopped before it read the form."
            return Coverage(Verdict.UNKNOWN, (reason,), rows=self._rows)
        coverage = self._job.planner.coverage(self._source.reader.doubts)
        coverage = replace(coverage, rows=self._rows)
        if self._source.form and (unused := self._source.form.controls.unused):
            blank = ({"name": name, "kind": "unused"} for name in unused)
            coverage = replace(coverage, fields=(*coverage.fields, *blank))
            if coverage.stuck:
                note = f"Inputs that could not be used: {', '.join(unused)}."
                coverage = replace(coverage, reasons=(*coverage.reasons, note))
        if self._refused_rows:
            refusal = f"Rows that DEEPWEB_ITEM_CLASS refused: {self._refused_rows}."
            return replace(coverage, verdict=Verdict.INCOMPLETE, reasons=(refusal,))
        obstacle = self._details.obstacle if self._details else None
        lacks_details = self._details is not None and (self._details.was_stopped or obstacle)
        if lacks_details or not self._job.is_finished:
            cause = self._fetcher.error or self._pacing.halted or obstacle
            if lacks_details and not cause:
                cause = "The crawl stopped before it had read every detail page."
            reasons = (cause,) if cause else coverage.reasons
            advice = (
                "Run it again with the same state to go on."
                if self._resumable
                else "With --state FILE (HARVEST_STATE), a stopped crawl can be resumed."
            )
            reasons = reasons if self._fetcher.error else (*reasons, advice)
            return replace(coverage, verdict=Verdict.UNKNOWN, reasons=reasons)
        return coverage

    def _has_plan_to_show(self) -> bool:
        return self._plan_only and self._job is not None and self._job.planner.plan() is not None

    def _close_with_verdict(self) -> None:
        verdict = self._judge().verdict
        if not verdict.is_success and not self._has_plan_to_show():
            raise CloseSpider(verdict.value)

    def _publish(self) -> None:
        if self._fetcher and self._fetcher.error:
            report_error(self._crawler, self._fetcher.error)
        if self._plan_only and self._job:
            text = describe_plan(self._source.form, self._hints, self._job.planner.plan())
            print(self._source.clean(text))
        if self._has_plan_to_show():
            return
        self._spider.coverage = coverage = self._judge()
        if self._job and self._job.is_finished:
            if coverage.verdict.is_success:
                self._ledger.settle_blanks(trusted=True)
            elif coverage.failed or coverage.verdict is Verdict.UNKNOWN:
                self._ledger.settle_blanks(trusted=False)  # some may have been errors
        self._report.publish(coverage, self._pacing.requests)
