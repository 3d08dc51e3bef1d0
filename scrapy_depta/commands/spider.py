"""The spider behind `scrapy records`.

It reads saved files without requesting anything. From each URL it follows the next-page link, one
page at a time, for as long as pages bring new rows. A page that lacks its list is tried again, and
what it then shows is left to the verdict. A page that waits for a hint, or that a pinned template
does not fit, is no reason to stop.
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
from harvest_core.crawl.errors import GONE, describe_failure, report_error
from harvest_core.crawl.login import log_in
from harvest_core.crawl.pacing import Stopped, nap
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import starts_with_tag
from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import read_bool, read_int
from harvest_core.crawl.verdict import close_if_short
from harvest_core.page import PageError
from harvest_core.page.saved import unpack
from harvest_core.phrases import counted
from harvest_core.rendering import rendered
from harvest_core.rendering.browser import Browser
from scrapy_depta.crawl.hints import Limit
from scrapy_depta.crawl.reader import ListingReader
from scrapy_depta.series import Fault, name_of

if TYPE_CHECKING:
    from pathlib import Path

    from scrapy.crawler import Crawler
    from twisted.internet.defer import Deferred

    from scrapy_depta.series import SeriesPage, Visit

logger = logging.getLogger(__name__)

DEFAULT_MAX_PAGES = 1000
MAX_URL_SHOWN = 200
RETRY_PAUSE_SECONDS = 1
HTML_SUFFIXES = (".html", ".htm", ".xhtml")


class RecordsSpider(Spider):
    name = "records"

    urls: list[str]
    files: list[Path]
    base_url: str | None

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
        self._downloads = DownloadWatch(self.crawler)
        if shares_queue(self.settings):
            team_of(self.crawler).agree("URLs", " ".join(sorted(self.urls)))
        self._scope = Scope(self.urls, getattr(self, "allowed_domains", None))
        self._requested = set(map(name_of, self.urls))
        starts = [*(path.as_uri() for path in self.files), *self.urls]
        self._reader.verdict.due = [self._reader.looker.visit_of(None, url) for url in starts]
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
        for url in self.urls:
            yield self._request(url, number=1, tries=0)

    async def _read_file(self, path: Path, number: int) -> None:
        try:
            body, url, encoding = unpack(path.read_bytes())
            address = self.base_url or url or path.as_uri()
            response = HtmlResponse(address, body=body, encoding=encoding)
            if path.suffix.lower() not in HTML_SUFFIXES and not starts_with_tag(response):
                raise PageError("it is not an HTML page")
            if self._browser:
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

    def _request(self, url: str, **place: int) -> Request:
        # Scrapy's filter would silently drop a page that redirects to itself to set a cookie.
        request = Request(
            url, self._read_page, errback=self._fail, cb_kwargs=place, dont_filter=True
        )
        if place["tries"]:
            request.meta["dont_cache"] = True
        return self._scope.hold(rendered(request) if self._renders else request)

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
        page = look.page
        page.number = max(page.number, number)
        if look.may_be_transient and tries < self._retries:
            await self._try_again(page.visit.asked, number, tries + 1)
            return
        look.limit, may_go_on = self._limit_after(page.next_url or "", number)
        has_rows = await self._reader.take(look, is_due=number == 1)
        late = await self._send(page, response) if has_rows else None
        if (url := page.next_url) and may_go_on and name_of(url) not in self._requested:
            self._requested.add(name_of(url))
            yield self._request(url, number=number + 1, tries=0)
        if late is not None:
            await maybe_deferred_to_future(late)

    async def _try_again(self, url: str, number: int, tries: int) -> None:
        assert self.crawler.engine and self.crawler.stats
        self.crawler.stats.inc_value("depta/retries")
        until = monotonic() + RETRY_PAUSE_SECONDS * tries
        while self.crawler.crawling and monotonic() < until:
            await nap(until - monotonic())
        self.crawler.engine.crawl(self._request(url, number=number, tries=tries))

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
        is_gone = isinstance(error, HttpError) and error.response.status in GONE
        self._lose(visit, text, is_start=request.cb_kwargs.get("number") == 1, is_gone=is_gone)

    def _lose(self, visit: Visit, text: str, *, is_start: bool, is_gone: bool = False) -> None:
        if is_start:
            report_error(self.crawler, text)
        advice = "Check the address" if is_start else "Run it again later, or more slowly"
        fault = Fault(f"{self._redaction.clean(text).rstrip('.')}. {advice}.", is_gone)
        self._reader.note_missing(visit, fault)
