"""The spider behind `scrapy records`.

It reads saved files without requesting anything. A page about one thing gives one item, and leads
nowhere. From any other URL it follows the pager, one page at a time, for as long as pages bring new
rows. Where the way on is a guess, it tries the next guess until one does. A page that lacks its
list is tried again, and what it then shows is left to the verdict. A page that waits for a hint,
or that a pinned template does not fit, is no reason to stop.
"""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator  # scrapy-poet reads a callback's annotations
from time import monotonic
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider, signals
from scrapy.http import HtmlResponse, Response
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.python.failure import Failure

from harvest_core.cluster import team_of
from harvest_core.crawl.downloads import DownloadWatch
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.login import log_in
from harvest_core.crawl.pacing import Stopped, nap
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_data, starts_with_tag
from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import read_bool, read_int
from harvest_core.crawl.submissions import request_for
from harvest_core.crawl.verdict import close_if_short
from harvest_core.page import PageError
from harvest_core.page.saved import unpack
from harvest_core.page.stand_ins import stand_in
from harvest_core.pager.controls.frames import frames_of
from harvest_core.pager.data.ways import Way
from harvest_core.pager.onward import with_headers_of
from harvest_core.pager.statuses import GONE, REFUSALS
from harvest_core.pager.submission import Submission
from harvest_core.phrases import MAX_URL_SHOWN, counted
from harvest_core.rendering import rendered
from harvest_core.rendering.browser import Browser
from harvest_core.rows.repeats import digest
from scrapy_depta.browsing.exploring import explore_any_listing, explore_listing
from scrapy_depta.crawl.following import meta_for, ways_of
from scrapy_depta.crawl.hints import Limit
from scrapy_depta.crawl.looking import Look, NoPage
from scrapy_depta.crawl.reader import ListingReader
from scrapy_depta.series import Fault, name_of_request

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from scrapy.crawler import Crawler
    from twisted.internet.defer import Deferred

    from scrapy_depta.series import SeriesPage, Visit

logger = logging.getLogger(__name__)

DEFAULT_MAX_PAGES = 1000
MAX_FRAMES = 3
RETRY_PAUSE_SECONDS = 1
HTML_SUFFIXES = (".html", ".htm", ".xhtml")


class RecordsSpider(Spider):
    name = "records"

    urls: list[str]
    files: list[Path]
    base_url: str | None
    #: The body to POST to each URL.
    data: str | None = None
    #: Whether a browser may press and scroll, and have its API read in place of a page.
    turns_pages = True

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> RecordsSpider:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._set_up()
        return spider

    def _set_up(self) -> None:
        self._max_pages = read_int(self.settings, "DEPTA_MAX_PAGES", DEFAULT_MAX_PAGES)
        self.urls = log_in(self.crawler, self.urls)
        retries = self.settings.getint("RETRY_TIMES")
        self._retries = retries if self.settings.getbool("RETRY_ENABLED") else 0
        self._redaction = Redaction.of(self.crawler)
        self._reader = ListingReader.of(self.crawler)
        if team_of(self.crawler).has_keep:  # refuse a state that cannot be used, before any request
            _ = team_of(self.crawler).keep
        self._reader.looker.kinds.choose(self.settings)
        self._downloads = DownloadWatch(self.crawler, takes_data=True)
        if shares_queue(self.settings):
            body = [digest(self.data).hex()] if self.data else []
            team_of(self.crawler).agree("URLs", " ".join([*sorted(self.urls), *body]))
        self._scope = Scope(self.urls, getattr(self, "allowed_domains", None))
        self._starts = [first_request(url, self.data) for url in self.urls]
        self._requested = set(map(name_of_request, self._starts))
        visit_of = self._reader.looker.visit_of
        self._reader.verdict.due = [
            *(visit_of(None, path.as_uri()) for path in self.files),
            *(visit_of(request_for(sent), sent.url) for sent in self._starts),
        ]
        self.crawler.signals.connect(self._conclude, signals.spider_idle)
        self._renders = read_bool(self.settings, "DEPTA_RENDER", False)
        self._browser: Browser | None = None
        if self._renders and self.files:
            self.crawler.signals.connect(self._open_browser, signals.spider_opened)

    def _open_browser(self) -> None:
        self._browser = Browser(self.crawler, offline=True)

    def _conclude(self) -> None:
        close_if_short(self._reader.verdict.judge()[0])

    async def start(self) -> AsyncIterator[Request]:
        for number, path in enumerate(self.files, 1):
            await self._read_file(path, number)
        for sent in self._starts:
            yield self._request([Way(sent)], number=1)

    async def _read_file(self, path: Path, number: int) -> None:
        try:
            body, url, encoding = unpack(path.read_bytes())
            address = self.base_url or url or path.as_uri()
            response = HtmlResponse(address, body=body, encoding=encoding)
            is_page = path.suffix.lower() in HTML_SUFFIXES or starts_with_tag(response)
            if not (is_page or is_data(response)):
                raise PageError("it is not an HTML page, JSON or a feed")
            if self._browser and not is_data(response):
                response = await self._browser.render_file(response)
        except (OSError, PageError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self._lose(
                self._reader.looker.visit_of(None, path.as_uri()),
                f"Cannot read {path}: {cause}",
                is_start=True,
            )
            return
        if look := self._reader.looker.look(response, path.as_uri()):
            look.page.number, look.limit = number, Limit(is_limit=True)
            if page := await self._reader.take(look):
                await self._reader.rows.send(page, response)

    def _request(
        self, ways: Sequence[Way], page: str = "", *, number: int, tries: int = 0
    ) -> Request:
        """By the first of the ways to a page. `page` is the name by which that is awaited."""
        meta, is_again = meta_for(ways, page), page not in ("", name_of_request(ways[0].sent))
        if tries or (is_again and not ways[0].is_guess):
            meta["dont_cache"] = True
        # Scrapy's filter would silently drop a page that redirects to itself to set a cookie.
        request = request_for(
            ways[0].sent,
            callback=self._read_page,
            errback=self._fail,
            cb_kwargs={"number": number, "tries": tries},
            meta=meta,
            dont_filter=True,
        )
        if self._renders and not _is_a_scripts(ways[0]):
            explore = explore_any_listing if number == 1 else explore_listing
            rendered(request, explore=explore if self.turns_pages else None)
        return self._scope.hold(request)

    async def _read_page(
        self, response: Response, number: int = 0, tries: int = 0, **stored: Any
    ) -> AsyncIterator[Request]:
        """`number` counts from the URL given."""
        if stored:  # by version 1 of the queue in Redis
            number = len(stored["earlier"]) + 1
            self._reader.verdict.excuse_earlier_pages()
        if not 200 <= response.status < 300:  # HTTPERROR_ALLOW_ALL lets it through
            failure: Any = Failure(HttpError(response))  # type: ignore[no-untyped-call]
            failure.request = response.request
            self._fail(failure)
            return
        if not (look := self._reader.looker.look(response, response.url)):
            return
        if look.item:
            await self._reader.take(look)
            return
        assert response.request
        page, ways = look.page, ways_of(response.request)
        page.number, page.is_at_limit = max(page.number, number), number == self._max_pages
        page.tries_all = not page.is_at_limit
        is_a_miss = page.is_a_miss or (ways[0].is_guess and isinstance(look.error, NoPage))
        if others := (ways[1:] if is_a_miss else []) or self._frames_for(look):
            self._crawl(self._request(others, page.visit.awaited, number=number))
            return
        if look.may_be_transient and not is_a_miss and tries < self._retries:
            again = self._request(ways, page.visit.awaited, number=number, tries=tries + 1)
            await self._try_again(again, tries + 1)
            return
        look.limit, may_go_on = self._limit_after(
            page.ways[0].sent.url if page.ways else "", number
        )
        has_rows = await self._reader.take(look, is_due=number == 1)
        late = await self._send(page, response) if has_rows else None
        if (name := page.next_name) and may_go_on and name not in self._requested:
            self._requested.add(name)
            sent = ways_of(stand_in(response).request or response.request)[0].sent
            onward = [w._replace(sent=with_headers_of(sent, w.sent)) for w in page.ways]
            yield self._request(onward, name, number=number + 1)
        if late is not None:
            await maybe_deferred_to_future(late)

    def _frames_for(self, look: Look) -> list[Way]:
        """A first page with no list may have it in a frame, which then stands in for the page."""
        page = look.page
        if page.table or page.is_linked or page.visit.lead.is_guess or not look.document:
            return []
        urls = [url for url in frames_of(look.document) if self._scope.allows(url)]
        return [Way(Submission("GET", url), is_guess=True) for url in urls[:MAX_FRAMES]]

    def _crawl(self, request: Request) -> None:
        """For another try at a page, which is no step deeper into the site."""
        assert self.crawler.engine
        self.crawler.engine.crawl(request)

    async def _try_again(self, request: Request, tries: int) -> None:
        assert self.crawler.stats
        self.crawler.stats.inc_value("depta/retries")
        until = monotonic() + RETRY_PAUSE_SECONDS * tries
        while self.crawler.crawling and monotonic() < until:
            await nap(until - monotonic())
        self._crawl(request)

    async def _send(self, page: SeriesPage, response: Response) -> Deferred[None] | None:
        """Send a page's rows. If a slow detail page holds them up, return what is left to do."""
        rows = self._reader.rows
        sending = rows.send(page, response)
        if rows.details is None:
            await sending
            return None
        await rows.details.stalls(late := deferred_from_coro(sending))
        return late

    def _limit_after(self, url: str, number: int) -> tuple[Limit, bool]:
        """What to say if the next page is not read, and whether to ask for it."""
        settings, name = self.settings, self._redaction.clean_url(url)[:MAX_URL_SHOWN]
        if number == self._max_pages:
            is_chosen = settings["DEPTA_MAX_PAGES"] not in (None, "")
            is_preview = settings.getpriority("DEPTA_MAX_PAGES") == SETTINGS_PRIORITIES["command"]
            text = f"Stopped after {counted(number, 'page')}; next is {name}. --pages 0 reads all."
            return Limit(text, is_chosen and bool(url or not is_preview)), False
        if not self._scope.allows(url):
            text = f"The next page, {name}, is on another site. -a allowed_domains can add it."
            return Limit(text), False
        text = f"Scrapy dropped the request for the next page, {name}."
        if 0 < settings.getint("DEPTH_LIMIT") < number:
            is_typed = settings.getpriority("DEPTH_LIMIT") == SETTINGS_PRIORITIES["cmdline"]
            if url:
                logger.warning("DEPTH_LIMIT ends the list after %s", counted(number, "page"))
            return Limit(f"{text} -s DEPTH_LIMIT=0 lifts the limit.", is_typed), True
        if 0 < settings.getint("URLLENGTH_LIMIT") < len(url):
            return Limit(f"{text} -s URLLENGTH_LIMIT=0 lifts the limit on its length."), True
        return Limit(f"{text} Run with -L DEBUG to see why."), True

    def _fail(self, failure: Failure) -> None:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        if isinstance(error, Stopped):  # the verdict tells of the stop
            team_of(self.crawler).hand_back(request)
            return
        visit, text = self._reader.looker.visit_of(request, request.url), describe_failure(failure)
        status = error.response.status if isinstance(error, HttpError) else 0
        (way, *others), number = ways_of(request), request.cb_kwargs.get("number", 0)
        if way.is_guess and others and status in REFUSALS:
            self._crawl(self._request(others, visit.awaited, number=number))
        else:
            self._lose(visit, text, is_start=number == 1, status=status)

    def _lose(self, visit: Visit, text: str, *, is_start: bool, status: int = 0) -> None:
        if is_start:
            report_error(self.crawler, text)
        advice = "Check the address" if is_start else "Run it again later, or more slowly"
        fault = Fault(f"{self._redaction.clean(text).rstrip('.')}. {advice}.", status in GONE)
        self._reader.note_missing(visit, fault, is_refusal=status in REFUSALS)


def _is_a_scripts(way: Way) -> bool:
    """Only a request that was learnt from a page's script has both a paging and headers."""
    return bool(way.paging and way.sent.headers)


def first_request(url: str, data: str | None) -> Submission:
    if data is None:
        return Submission("GET", url)
    is_json = data.lstrip().startswith(("{", "["))
    kind = "application/json" if is_json else "application/x-www-form-urlencoded"
    return Submission("POST", url, data.encode(errors="surrogateescape"), kind)
