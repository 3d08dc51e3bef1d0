"""Fetching the pages that a job asks for, within one visit to the site.

A visit expires, and a site says so with a refusal (403, 419) or with an ordinary page that has no
rows. Such an answer is held back, and nothing more is sent. When the requests under way are in or
overdue, the form is fetched again, and the first held page is repeated alone:

- If it now has another answer, the visit had expired, and all the held pages are repeated.
- If not, the answer stands, also for the pages held with it. A blank page with that wording, or a
  refusal of that page number (which is how some sites cap a list), is not questioned again.

A later page of a list is repeated by way of the list's first page, since its link has expired too.
A site that pages through the visit's latest search gets one request at a time, and a list that
another has interrupted is reached in the same way.
"""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncio import call_later

from harvest_core.crawl.pacing import TIMED, Halted, Pacer
from harvest_core.crawl.scope import site_name
from harvest_core.errors import HarvestError
from harvest_core.page import PageError
from scrapy_deepweb.planning import Answer, Ask, Blank, Cursor, Failure, Page, Query, pages_before
from scrapy_deepweb.storage.ledger import STORE_ERRORS

from .source import NOT_A_PAGE

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Hashable, Iterator

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.python.failure import Failure as FetchError

    from scrapy_deepweb.storage.job import Found, Job

    from .source import Source

    Output = Iterator[Any] | AsyncIterator[Any]

logger = logging.getLogger(__name__)

REFUSALS = frozenset({400, 401, 403, 419, 422, 440})
#: Unless RETRY_TIMES is set. Scrapy's 2 loses a page in most long crawls of a shaky site.
RETRIES = 4


@dataclass(frozen=True)
class _Errand:
    ask: Ask
    cursor: Cursor | None
    """The page being fetched: the ask's own, or one on the way to it."""
    is_repeat: bool = False
    tests: Hashable = None
    """The symptom that this repeat is to confirm or clear."""


@dataclass(frozen=True)
class _Held:
    ask: Ask
    answer: Answer
    symptom: Hashable


class Fetcher:
    def __init__(
        self,
        crawler: Crawler,
        source: Source,
        job: Job,
        emit: Callable[[Found], Output],
        give_up: Callable[[Exception], None],
    ) -> None:
        #: The mistake in the user's hints or code that ended the crawl.
        self.error: str | None = None
        #: Why the pacer sends no more.
        self.halted: str | None = None
        #: Set while too many rows wait for their detail pages. Call `send_due` on clearing it.
        self.is_paused = False
        self._crawler, self._source, self._job = crawler, source, job
        self._emit, self._give_up = emit, give_up
        self._pacer = Pacer.of(crawler)
        settings = crawler.settings
        limits = map(settings.getint, ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._limit = min(filter(None, limits), default=1)
        self._retries_set = settings.getpriority("RETRY_TIMES") != SETTINGS_PRIORITIES["default"]
        self._in_flight = 0
        #: The requests in flight that are not overdue.
        self._awaited: set[object] = set()
        self._latest: tuple[Query, int] | None = None
        self._held: list[_Held] = []
        self._repeats: list[Ask] = []
        self._harmless: set[Hashable] = set()

    def send_due(self) -> None:
        if self.error or self.halted or self.is_paused:
            return
        if self._held:
            if not (self._in_flight if self._source.pager_is_shared else self._awaited):
                self._send(self._source.form_request(), self._renewed, self._not_renewed)
            return
        limit = 1 if self._source.pager_is_shared else self._limit
        while self._in_flight < limit and not self.error:
            if self._repeats:
                self._fetch(_Errand(self._repeats.pop(), None, is_repeat=True))
            elif ask := self._job.take():
                follows = self._latest == (ask.query, pages_before(ask.cursor) - 1)
                is_lost = self._source.pager_is_shared and not follows
                self._fetch(_Errand(ask, None if is_lost else ask.cursor, is_repeat=is_lost))
            else:
                return

    def _fetch(self, errand: _Errand) -> None:
        try:
            request = self._source.request_for(errand.ask.query, errand.cursor)
        except Exception as error:
            logger.exception("Cannot make the request for a search")
            self.error = f"Cannot make the request for a search: {type(error).__name__}: {error}"
            return
        self._latest = None if self._in_flight else (errand.ask.query, pages_before(errand.cursor))
        request.meta[TIMED] = True
        self._send(request, partial(self._read, errand), partial(self._failed, errand), errand)

    def _send(
        self, request: Request, callback: Any, errback: Any, errand: _Errand | None = None
    ) -> None:
        ticket, timer = object(), None
        self._awaited.add(ticket)
        # The held pages cannot do without the form, nor without the repeat that tests them.
        if errand and errand.tests is None and (seconds := self._pacer.overdue_after(request.url)):
            timer = call_later(seconds, self._overdue, ticket, errand.ask, request.url)
        # Partials cannot be serialised, which keeps a request out of JOBDIR's queue.
        request.callback = partial(self._receive, ticket, timer, callback)
        request.errback = partial(self._receive, ticket, timer, errback)
        request.dont_filter = True
        if not errand or errand.is_repeat or errand.ask.recheck:
            request.meta["dont_cache"] = True
        if not self._retries_set:
            request.meta.setdefault("max_retry_times", RETRIES)
        self._in_flight += 1
        # Straight to the engine: DEPTH_LIMIT and URLLENGTH_LIMIT would drop it without a word.
        assert self._crawler.engine
        self._crawler.engine.crawl(request)

    def _overdue(self, ticket: object, ask: Ask, url: str) -> None:
        if self._pacer.is_pausing(site_name(url)) or not self._crawler.crawling:
            return
        self._awaited.discard(ticket)
        self._job.stop_waiting_for(ask)
        if self._crawler.stats:
            self._crawler.stats.inc_value("deepweb/overdue_pages")
        self.send_due()

    def _receive(
        self, ticket: object, timer: Any, handle: Callable[[Any], Output], result: object
    ) -> Output:
        if timer:
            timer.cancel()
        self._awaited.discard(ticket)
        self._in_flight -= 1
        if isinstance(cause := getattr(result, "value", None), Halted):
            self.halted = str(cause)
            return iter(())
        try:
            return iter(()) if self.error else handle(result)
        except STORE_ERRORS as error:
            self._give_up(error)
            return iter(())

    def _read(self, errand: _Errand, response: Response) -> Output:
        answer: Answer
        try:
            answer = self._source.read(response, errand.cursor)
        except STORE_ERRORS:
            raise
        except PageError as error:
            answer = Failure(str(error))
        except HarvestError as error:
            self.error = str(error)
            return iter(())
        except Exception as error:  # the planner waits for every answer
            logger.exception("Cannot read a result page")
            answer = Failure(f"the page could not be read: {type(error).__name__}")
        symptom = answer.wording if isinstance(answer, Blank) else None
        if isinstance(answer, Failure) and answer.reason.startswith(NOT_A_PAGE):
            symptom = answer.reason
        if symptom is not None and not self._source.can_expire(response.request):
            symptom = None
        return self._settle(errand, answer, symptom, self._source.clean(response.url))

    def _failed(self, errand: _Errand, error: FetchError) -> Output:
        cause, symptom = error.value, None
        if isinstance(cause, HttpError):
            status = cause.response.status
            reason = f"HTTP status {status}"
            if status in REFUSALS and self._source.can_expire(cause.response.request):
                symptom = status, pages_before(errand.cursor)
        else:
            reason = self._source.clean(" ".join(str(cause).split())) or type(cause).__name__
        return self._settle(errand, Failure(reason), symptom, "")

    def _settle(self, errand: _Errand, answer: Answer, symptom: Hashable, url: str) -> Output:
        ask, found = errand.ask, []
        if pages_before(errand.cursor) < pages_before(ask.cursor):
            if isinstance(answer, Page) and answer.next:
                self._fetch(replace(errand, cursor=answer.next))
                return iter(())
            if not isinstance(answer, Failure):
                answer = Failure("the list was shorter when it was read again")
        if errand.tests is not None:
            found = self._end_test(stands=errand.tests if symptom == errand.tests else None)
        elif symptom is not None and symptom not in self._harmless:
            self._held.append(_Held(ask, answer, symptom))
            self.send_due()
            return iter(())
        found += self._job.tell(ask, answer, url)
        self.send_due()
        return self._emit(found)

    def _renewed(self, response: Response) -> Output:
        if not self._source.renew(response):
            return self._not_renewed(None)
        if self._crawler.stats:
            self._crawler.stats.inc_value("deepweb/form_refetches")
        first = self._held[0]
        self._fetch(_Errand(first.ask, None, is_repeat=True, tests=first.symptom))
        return iter(())

    def _not_renewed(self, error: FetchError | None) -> Output:
        held, self._held = self._held, []
        found = [row for one in held for row in self._job.tell(one.ask, one.answer, "")]
        self.send_due()
        return self._emit(found)

    def _end_test(self, stands: Hashable) -> Found:
        """Deal with the pages that were held behind the one repeated."""
        others, self._held = self._held[1:], []
        is_first_page_refused = isinstance(stands, tuple) and not stands[1]
        if stands is not None and not is_first_page_refused:
            self._harmless.add(stands)
        found: Found = []
        for held in others:
            if held.symptom == stands:
                found += self._job.tell(held.ask, held.answer, "")
            else:
                self._repeats.append(held.ask)
        return found
