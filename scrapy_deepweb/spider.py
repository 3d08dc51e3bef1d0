"""The spider: it fetches what the planner asks for, and emits the rows that are new."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider, signals
from scrapy.exceptions import CloseSpider
from scrapy.http import TextResponse
from scrapy.spidermiddlewares.httperror import HttpError

from scrapy_depta.support.errors import describe_failure, report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.support.scope import Scope, check_url
from scrapy_depta.support.settings import SettingError
from scrapy_depta.support.wiring import enforce_scope

from .forms import ResultReader, SearchForm, Submission, find_search_form, without_secrets
from .planning import Answer, Ask, Coverage, Failure, Planner, Verdict
from .report import Report

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Iterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.settings import BaseSettings
    from twisted.python.failure import Failure as FetchError
    from typing_extensions import Self


class DeepWebSpider(Spider):
    """Gets every record behind the search form at `form_url`, once.

    When the spider has closed, `coverage` holds the verdict.
    """

    form_url: str
    coverage: Coverage | None = None

    _form: SearchForm
    _form_page: str
    _reader: ResultReader

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        enforce_scope(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._set_up(crawler)
        return spider

    def _set_up(self, crawler: Crawler) -> None:
        if not getattr(self, "form_url", None):
            raise SettingError(f"{type(self).__name__} needs a form_url: the page with the form")
        self.form_url = check_url(self.form_url)
        self._scope = Scope([self.form_url], getattr(self, "allowed_domains", None))
        self._make_item = ItemFactory(crawler, "DEEPWEB_ITEM_CLASS")
        self._report = Report(crawler)
        self._planner: Planner | None = None
        self._obstacle = "The crawl stopped before it read the form."
        self._requests = self._in_flight = self._refused_rows = 0
        crawler.signals.connect(self._close_with_verdict, signals.spider_idle)
        crawler.signals.connect(self._publish, signals.spider_closed)

    async def start(self) -> AsyncIterator[Any]:
        self._requests += 1
        request = Request(
            self.form_url, self._read_form, errback=self._form_failed, dont_filter=True
        )
        yield self._scope.hold(request)

    def _read_form(self, response: Response) -> None:
        form = find_search_form(response) if isinstance(response, TextResponse) else None
        if form is None:
            self._give_up(f"No search form was found at {response.url}")
        elif not self._scope.allows(form.action):
            self._give_up(
                f"The search form is sent to {form.action}, outside the site "
                "(allowed_domains can add it)"
            )
        else:
            self._form, self._form_page = form, response.url
            self._reader, self._planner = ResultReader(form, response), Planner(form.fields)
            self._send_asks(self._planner)

    def _form_failed(self, error: FetchError) -> None:
        self._give_up(describe_failure(error))

    def _give_up(self, obstacle: str) -> None:
        self._obstacle = obstacle
        report_error(self.crawler, obstacle)

    def _send_asks(self, planner: Planner) -> None:
        # Straight to the engine: DEPTH_LIMIT and URLLENGTH_LIMIT would drop asks without a word.
        assert self.crawler.engine
        for ask in planner.take(self.settings.getint("CONCURRENT_REQUESTS") - self._in_flight):
            self._requests += 1
            self._in_flight += 1
            self.crawler.engine.crawl(self._request_for(ask))

    def _request_for(self, ask: Ask) -> Request:
        sent = Submission("GET", ask.cursor.url) if ask.cursor else self._form.fill(ask.query)
        headers = {"Content-Type": sent.content_type} if sent.content_type else {}
        if self.settings.getbool("REFERER_ENABLED"):
            headers["Referer"] = self._form_page
        # These callbacks cannot be serialised, which keeps an ask out of JOBDIR's queue: it would
        # mean nothing to the planner of a later run.
        request = Request(
            sent.url,
            partial(self._read_results, ask),
            errback=partial(self._results_failed, ask),
            method=sent.method,
            headers=headers,
            body=sent.body,
            meta={"dont_cache": True} if ask.recheck else None,
            dont_filter=True,
        )
        return self._scope.hold(request)

    def _read_results(self, ask: Ask, response: Response) -> Iterator[Any]:
        answer: Answer = Failure("the response is not a web page")
        if isinstance(response, TextResponse):
            try:
                answer = self._reader.read(response, ask.cursor)
            except Exception as error:  # the planner waits for every answer
                self.logger.exception("Cannot read a result page")
                answer = Failure(f"the page could not be read: {type(error).__name__}")
        return self._tell(ask, answer, without_secrets(response.url))

    def _results_failed(self, ask: Ask, error: FetchError) -> Iterator[Any]:
        cause = error.value
        if isinstance(cause, HttpError):
            reason = f"HTTP status {cause.response.status}"
        else:
            reason = " ".join(str(cause).split()) or type(cause).__name__
        return self._tell(ask, Failure(reason), "")

    def _tell(self, ask: Ask, answer: Answer, url: str) -> Iterator[Any]:
        assert self._planner
        self._in_flight -= 1
        rows = self._planner.tell(ask, answer)
        self._send_asks(self._planner)
        for row in rows:
            try:
                yield self._make_item({**row.cells, "_id": row.id, "_url": url})
            except ItemError as error:
                self._refused_rows += 1
                if self._refused_rows == 1:
                    report_error(self.crawler, str(error))

    def _judge(self) -> Coverage:
        if self._planner is None:
            return Coverage(Verdict.UNKNOWN, (self._obstacle,))
        coverage = self._planner.coverage(self._reader.doubts)
        if unused := self._form.controls.unused:
            blank = ({"name": name, "kind": "unused"} for name in unused)
            coverage = replace(coverage, fields=(*coverage.fields, *blank))
            if coverage.stuck:
                note = f"Inputs that could not be used: {', '.join(unused)}."
                coverage = replace(coverage, reasons=(*coverage.reasons, note))
        if self._refused_rows:
            refusal = f"Rows that DEEPWEB_ITEM_CLASS refused: {self._refused_rows}."
            rows = coverage.rows - self._refused_rows
            coverage = replace(coverage, verdict=Verdict.INCOMPLETE, reasons=(refusal,), rows=rows)
        return coverage

    def _close_with_verdict(self) -> None:
        verdict = self._judge().verdict
        if not verdict.is_success:
            raise CloseSpider(verdict.value)

    def _publish(self) -> None:
        self.coverage = self._judge()
        self._report.publish(self.coverage, self._requests)
