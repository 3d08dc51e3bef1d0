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
from typing import TYPE_CHECKING

from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncio import call_later
from twisted.python.failure import Failure as FetchError

from harvest_core.crawl.pacing import TIMED, Halted, Pacer
from harvest_core.crawl.scope import site_name
from harvest_core.errors import HarvestError
from harvest_core.page import PageError
from scrapy_deepweb.planning import Answer, Ask, Blank, Cursor, Failure, Page, Query, pages_before

from .caching import CacheGuard
from .pagers import is_landing
from .source import NOT_A_PAGE

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.utils.asyncio import CallLaterResult

    from scrapy_deepweb.storage.job import Found, Job

    from .options import OptionFetching
    from .source import Source

    Handle = Callable[[Response | FetchError], Found]

logger = logging.getLogger(__name__)

REFUSALS = frozenset({400, 401, 403, 419, 422, 440})
#: Unless RETRY_TIMES is set. Scrapy's 2 loses a page in most long crawls of a shaky site.
RETRIES = 4
RETRIES_OF_BROKEN_PAGES = 3


@dataclass(frozen=True)
class _Errand:
    ask: Ask
    cursor: Cursor | None
    """The page being fetched: the ask's own, or one on the way to it."""
    is_repeat: bool = False
    tests: Hashable = None
    """The symptom that this repeat is to confirm or clear."""
    breaks: int = 0
    """How often the page has come without its end."""
    guesses: tuple[int, ...] = ()
    """For a select's options, the way to ask that is being tried, and those that are left."""


@dataclass(frozen=True)
class _Held:
    ask: Ask
    answer: Answer
    symptom: Hashable


class Fetcher:
    """`send` sends a request, and has its result handled. `go_on` has `send_next` called.

    Both `send_next` and the handling may raise `HarvestError` or `Halted`, which end the form.
    """

    def __init__(
        self,
        crawler: Crawler,
        source: Source,
        options: OptionFetching,
        job: Job,
        send: Callable[[Request, Handle], None],
        go_on: Callable[[], None],
    ) -> None:
        self._crawler, self._source, self._job = crawler, source, job
        self._options, self._dispatch, self._go_on = options, send, go_on
        self._pacer, self._cache = Pacer.of(crawler), CacheGuard(source)
        settings = crawler.settings
        limits = map(settings.getint, ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._limit = min(filter(None, limits), default=1)
        self._retries_set = settings.getpriority("RETRY_TIMES") != SETTINGS_PRIORITIES["default"]
        self._in_flight = 0
        #: The requests in flight that are not overdue.
        self._awaited: set[Request] = set()
        self._latest: tuple[Query, int] | None = None
        self._held: list[_Held] = []
        self._repeats: list[Ask] = []
        self._harmless: set[Hashable] = set()

    def send_next(self) -> bool:
        """Send a request, if one is due."""
        if self._held:
            if not (self._in_flight if self._source.pagers.is_shared else self._awaited):
                self._send(self._source.form_request(), None)
            return False
        if self._in_flight >= (1 if self._source.pagers.is_shared else self._limit):
            return False
        if self._repeats:
            self._fetch(_Errand(self._repeats.pop(), None, is_repeat=True))
        elif ask := self._job.take():
            follows = self._latest == (ask.query, pages_before(ask.cursor) - 1)
            is_lost = self._source.pagers.is_shared and not follows
            self._fetch(_Errand(ask, None if is_lost else ask.cursor, is_repeat=is_lost))
        else:
            return False
        return True

    def _fetch(self, errand: _Errand) -> None:
        query = errand.ask.query
        if name := query.wants_options_of:
            errand = replace(errand, guesses=errand.guesses or self._options.guesses(name))
            request = self._options.request_for(query.without(name), name, errand.guesses[0])
        else:
            request = self._source.request_for(query, errand.cursor)
        self._latest = None if self._in_flight else (query, pages_before(errand.cursor))
        request.meta[TIMED] = True
        if errand.ask.patience:
            self._pacer.sit_out(request, errand.ask.patience)
        self._send(request, errand)

    def _send(self, request: Request, errand: _Errand | None) -> None:
        """With no errand, it is for the form's page."""
        timer = None
        # The held pages cannot do without the form, nor without the repeat that tests them.
        if errand and errand.tests is None and (seconds := self._pacer.overdue_after(request.url)):
            timer = call_later(seconds, self._overdue, request, errand.ask)
        if (
            not errand
            or errand.is_repeat
            or errand.ask.recheck
            or not self._cache.allows(errand.cursor)
        ):
            request.meta["dont_cache"] = True
        if not self._retries_set:
            request.meta.setdefault("max_retry_times", RETRIES)
        self._in_flight += 1
        self._awaited.add(request)
        self._dispatch(request, partial(self._receive, request, errand, timer))

    def _overdue(self, request: Request, ask: Ask) -> None:
        if self._crawler.crawling and not self._pacer.is_pausing(site_name(request.url)):
            self._awaited.discard(request)
            self._job.stop_waiting_for(ask)
            self._count("overdue_pages")
            self._go_on()

    def _receive(
        self,
        request: Request,
        errand: _Errand | None,
        timer: CallLaterResult | None,
        result: Response | FetchError,
    ) -> Found:
        if timer:
            timer.cancel()
        self._awaited.discard(request)
        self._in_flight -= 1
        if isinstance(result, FetchError) and isinstance(result.value, Halted):
            raise result.value
        if errand and (name := errand.ask.query.wants_options_of):
            return self._read_options(errand, name, result)
        if not isinstance(result, FetchError):
            return self._read(errand, result) if errand else self._renewed(result)
        return self._failed(errand, result) if errand else self._not_renewed()

    def _read_options(self, errand: _Errand, name: str, result: Response | FetchError) -> Found:
        guess, *others = errand.guesses
        options = () if isinstance(result, FetchError) else self._options.read(result, name, guess)
        if others and not options:
            self._fetch(replace(errand, guesses=tuple(others)))
            return []
        if isinstance(result, FetchError):
            return self._failed(errand, result)
        return self._settle(errand, Page((), options={name: options}), None, "")

    def _read(self, errand: _Errand, response: Response) -> Found:
        if self._cache.suspects(response, errand.ask.query, errand.cursor) and not errand.is_repeat:
            self._repeats.append(errand.ask)
            return []
        if errand.breaks < RETRIES_OF_BROKEN_PAGES and self._source.breaks_off(response):
            cursor = None if self._source.pagers.is_shared else errand.cursor
            self._fetch(replace(errand, cursor=cursor, is_repeat=True, breaks=errand.breaks + 1))
            return []
        answer: Answer
        try:
            answer = self._source.read(response, errand.ask.query, errand.cursor)
        except PageError as error:
            answer = Failure(str(error))
        except HarvestError:
            raise
        except Exception as error:  # the planner waits for every answer
            logger.exception("Cannot read a result page")
            answer = Failure(f"the page could not be read: {type(error).__name__}")
        was_alone = self._latest == (errand.ask.query, pages_before(errand.cursor))
        is_by_visit = errand.cursor or is_landing(response)
        if self._source.pagers.is_shared and is_by_visit and not was_alone and errand.tests is None:
            self._repeats.append(errand.ask)  # another search may have come between
            return []
        symptom = answer.wording if isinstance(answer, Blank) else None
        if isinstance(answer, Failure) and answer.reason.startswith(NOT_A_PAGE):
            symptom = answer.reason
        if symptom is not None and not self._source.can_expire(response.request):
            symptom = None
        return self._settle(errand, answer, symptom, self._source.clean(response.url))

    def _failed(self, errand: _Errand, error: FetchError) -> Found:
        cause, symptom = error.value, None
        if isinstance(cause, HttpError):
            status = cause.response.status
            reason = f"HTTP status {status}"
            if status in REFUSALS and self._source.can_expire(cause.response.request):
                symptom = status, pages_before(errand.cursor)
        else:
            reason = self._source.clean(" ".join(str(cause).split())) or type(cause).__name__
        return self._settle(errand, Failure(reason), symptom, "")

    def _settle(self, errand: _Errand, answer: Answer, symptom: Hashable, url: str) -> Found:
        ask, found = errand.ask, []
        if pages_before(errand.cursor) < pages_before(ask.cursor):
            if isinstance(answer, Page) and answer.next:
                self._fetch(replace(errand, cursor=answer.next))
                return []
            if not isinstance(answer, Failure):
                answer = Failure("the list was shorter when it was read again")
        if errand.tests is not None:
            found = self._end_test(stands=errand.tests if symptom == errand.tests else None)
        elif symptom is not None and symptom not in self._harmless:
            self._held.append(_Held(ask, answer, symptom))
            return []
        return found + self._job.tell(ask, answer, url)

    def _renewed(self, response: Response) -> Found:
        if not self._source.renew(response):
            return self._not_renewed()
        self._count("form_refetches")
        first = self._held[0]
        self._fetch(_Errand(first.ask, None, is_repeat=True, tests=first.symptom))
        return []

    def _not_renewed(self) -> Found:
        held, self._held = self._held, []
        return [row for one in held for row in self._job.tell(one.ask, one.answer, "")]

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

    def _count(self, name: str) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"deepweb/{name}")
