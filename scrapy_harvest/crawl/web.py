"""The web of one site, through Scrapy's downloader."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urljoin

from protego import Protego
from scrapy import Request
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import DeferredList

from harvest_core.crawl.detail_requests import MAX_PAGE_BYTES, OF_A_RECORD
from harvest_core.crawl.downloads import ANY_FILE
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import asked_for
from harvest_core.crawl.link_filter import LinkFilter
from harvest_core.crawl.pacing import Halted, Pacer, Stopped, nap
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import as_text, is_html, to_keep
from harvest_core.crawl.scope import OutOfScope, Scope
from harvest_core.crawl.settings import SettingError, read_bool
from harvest_core.crawl.submissions import request_for
from harvest_core.page import PageError
from harvest_core.page.stand_ins import stand_in
from harvest_core.pager.data.ways import Way
from harvest_core.pager.onward import headers_of
from harvest_core.pager.statuses import GONE
from harvest_core.rendering import rendered
from harvest_core.rendering.assets import KEEPS_ASSETS
from harvest_core.rendering.launching import launch_options
from harvest_core.rendering.middleware import ON_DEMAND
from harvest_core.unchanged.middleware import UNASKED, UnchangedMiddleware
from scrapy_depta.browsing.exploring import explore_any_listing, explore_listing
from scrapy_depta.crawl.following import browsed_in, meta_for, visit_by
from scrapy_depta.crawl.looking import NoPage, content_of
from scrapy_depta.series import name_of_request
from scrapy_dipre.crawl.spiders.base import names_a_file
from scrapy_harvest.crawl.guard import GUARDED, Barred
from scrapy_harvest.site.sitemap_files import MAX_SITEMAP_BYTES, read_sitemap_file
from scrapy_harvest.site.web import Fetched, Miss, Rendering, Sitemap

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)
T = TypeVar("T")

#: Of the scout's pages, which the walk would otherwise ask for again. All sites share it.
MAX_KEPT_BYTES = 48 * 2**20
RETRY_PAUSE_SECONDS = 1
_EXPLORERS = {"first": explore_any_listing, "later": explore_listing}


class SiteWeb:
    def __init__(self, crawler: Crawler, url: str) -> None:
        self._crawler, self._url = crawler, url
        self._scope = Scope([url], getattr(crawler.spider, "allowed_domains", None))
        self._filter, self._redaction = LinkFilter.of(crawler), Redaction.of(crawler)
        self._renders_all = read_bool(crawler.settings, "DEPTA_RENDER", False)
        self._why_no_browser = cache(self._check_browser)
        self._kept: dict[tuple[str, str], Response] = {}
        assert crawler.spider
        self._room = MAX_KEPT_BYTES // len(crawler.spider.start_urls)
        #: A recipe's addresses lack the tokens that the site may want.
        self._in_full = {self._redaction.clean_url(url): url}
        self.requests = 0
        #: While the site is scouted.
        self.keeps_pages = False

    @property
    def no_browser(self) -> str:
        return self._why_no_browser()

    @property
    def heeds_dates(self) -> bool:
        return bool(UnchangedMiddleware.of(self._crawler))

    def allows(self, url: str) -> bool:
        return self._is_a_page(url) and self._filter.allows(url)

    def is_filtered(self, url: str) -> bool:
        return not self._filter.allows(url) and self._is_a_page(url)

    def clean(self, text: str) -> str:
        if " " in text:
            return self._redaction.clean(text)
        if (cleaned := self._redaction.clean_url(text)) != text and self.keeps_pages:
            self._in_full.setdefault(cleaned, text)
        return cleaned

    async def get(self, way: Way, awaited: str = "", render: Rendering = "") -> Fetched | Miss:
        return await self._page(way, awaited, render, {})

    async def record(self, way: Way) -> Fetched | Miss:
        got = await self._page(way, "", "", {OF_A_RECORD: True})
        needs_browser = isinstance(got, Fetched) and got.is_a_shell and not self.no_browser
        return await self.get(way, "", "page") if needs_browser else got

    def disown(self, page: Fetched) -> None:
        if unchanged := UnchangedMiddleware.of(self._crawler):
            unchanged.disown(page.response.url if page.response else page.url)

    async def again(self, way: Way, awaited: str, render: Rendering, tries: int) -> Fetched | Miss:
        until = monotonic() + RETRY_PAUSE_SECONDS * tries
        while monotonic() < until and not Emitter.of(self._crawler).is_closing:
            await nap(until - monotonic())
        return await self._page(way, awaited, render, {"dont_cache": True})

    async def sitemap(self, url: str, *, is_early: bool = False) -> Sitemap | Miss:
        meta = {ANY_FILE: True, "download_maxsize": MAX_SITEMAP_BYTES}
        got = await self._download(Request(url, NO_CALLBACK, meta=meta), (url, ""), keeps=is_early)
        if isinstance(got, Miss):
            return got
        found = read_sitemap_file(got.body, got.url) if _is_good(got) else _miss(got)
        unchanged = UnchangedMiddleware.of(self._crawler)
        if is_early and unchanged and isinstance(found, Sitemap) and not found.is_index:
            unchanged.note_dates(found.dates)
        return found

    async def sitemaps_named(self) -> list[str]:
        if not (robots := Pacer.of(self._crawler).robots_of(self._url)):
            request = Request(urljoin(self._url, "/robots.txt"), NO_CALLBACK, meta={ANY_FILE: True})
            if isinstance(got := await self._download(request, ("", "")), Miss) or not _is_good(
                got
            ):
                return []
            robots = Protego.parse(got.body.decode("utf-8-sig", "ignore"))
        return [
            url
            for url in (urljoin(self._url, one) for one in robots.sitemaps)
            if self._scope.allows(url)
        ]

    async def together(self, jobs: Iterable[Awaitable[T]]) -> list[T]:
        waiting = DeferredList([deferred_from_coro(job) for job in jobs], consumeErrors=True)
        results: list[Any] = await maybe_deferred_to_future(waiting)
        for is_done, result in results:
            if not is_done:
                result.raiseException()
        return [result for _, result in results]

    def prepare(self, request: Request) -> Request:
        """For any request of the job."""
        request.meta.update(dict.fromkeys([GUARDED, ON_DEMAND, KEEPS_ASSETS], True))
        prepare = getattr(self._crawler.spider, "prepare_request", lambda one: one)
        return self._scope.hold(self._filter.hold(prepare(request)))

    def _is_a_page(self, url: str) -> bool:
        return self._scope.allows(url) and not names_a_file(url)

    def _check_browser(self) -> str:
        if not read_bool(self._crawler.settings, "DEPTA_RENDER", True):
            return "DEPTA_RENDER=False forbids one."
        try:
            launch_options(self._crawler.settings, offline=False)
        except SettingError as error:
            return f"{error}."
        return ""

    async def _page(
        self, way: Way, awaited: str, render: Rendering, meta: dict[str, Any]
    ) -> Fetched | Miss:
        if url := self._in_full.get(way.sent.url):
            way = way._replace(sent=replace(way.sent, url=url))
        if self._renders_all and not (render or (way.paging and way.sent.headers)):
            render = "page"
        limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES
        meta |= meta_for([way], awaited) | {"download_maxsize": min(limit, MAX_PAGE_BYTES)}
        try:
            request = request_for(way.sent, callback=NO_CALLBACK, meta=meta)
        except ValueError:
            return Miss("its address is malformed", bar="away")
        if render and not self.no_browser:
            rendered(request, _EXPLORERS.get(render))
        key = name_of_request(way.sent), render
        if "dont_cache" in meta:
            self._kept.pop(key, None)
        if isinstance(got := await self._download(request, key), Miss):
            return got
        try:
            if _is_good(got):
                return self._fetched(got, request, render)
            page = (
                self._fetched(got, request, render) if got.status == 403 and is_html(got) else None
            )
            return _miss(got)._replace(page=page)
        except PageError as error:
            is_a_file = isinstance(error, NoPage) and bool(got.body.strip())
            return Miss(str(error), bar="file" * is_a_file) if _is_good(got) else _miss(got)

    def _fetched(self, response: Response, request: Request, render: Rendering) -> Fetched:
        """A page that was kept may have been asked for as another page of its list."""
        read, shown = stand_in(response), content_of(response)
        assert read.request and response.request
        if read is response:
            request.meta["redirect_urls"] = [asked_for(response.request)]
        visit = visit_by(
            request if read is response else read.request, read.url, self.clean(read.url)
        )
        listed = shown if read is response else content_of(read)
        rendering = render if "rendered" in response.flags else ""
        return Fetched(
            visit,
            shown,
            listed,
            as_text(response),
            headers_of(read),
            browsed_in(response),
            rendering,
        )

    async def _download(
        self, request: Request, key: tuple[str, str], *, keeps: bool = False
    ) -> Response | Miss:
        if (response := self._kept.get(key)) is None:
            if isinstance(response := await self._send(request), Miss):
                return response
            is_lasting = _is_good(response) or response.status in GONE
            if (keeps or self.keeps_pages) and is_lasting and len(response.body) < self._room:
                self._kept[key], self._room = response, self._room - len(response.body)
        elif OF_A_RECORD in request.meta and (unchanged := UnchangedMiddleware.of(self._crawler)):
            unchanged.adopt(response)
        return response

    async def _send(self, request: Request) -> Any:
        engine = self._crawler.engine
        if not engine or Emitter.of(self._crawler).is_closing:
            raise Stopped("The crawl was stopped.")
        self.requests += 1
        try:
            response = await engine.download_async(self.prepare(request))
            self.requests -= UNASKED in response.flags
            return to_keep(response)
        except Halted:
            raise
        except Barred as error:
            return Miss(str(error), bar="door")
        except OutOfScope as error:
            return Miss(str(error), bar="away")
        except StopDownload as error:
            return Miss(str(error), bar="file")
        except Exception as error:
            logger.debug("Cannot fetch %s", request.url, exc_info=True)
            cause = " ".join(str(error).split()) or type(error).__name__
            return Miss(
                cause, bar="robots" * (isinstance(error, IgnoreRequest) and "robots" in cause)
            )


def _is_good(response: Response) -> bool:
    return 200 <= response.status < 300


def _miss(response: Response) -> Miss:
    return Miss(f"HTTP status {response.status}", response.status)
