"""The item pipeline that turns each `ListingPage` into its records, and `ItemPage` into one."""

from __future__ import annotations

from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from harvest_core.crawl import compat
from harvest_core.crawl.detail_rows import wants_details
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import SettingError, read_bool
from harvest_core.crawl.wiring import is_listed
from harvest_core.pager.statuses import GONE, REFUSALS
from scrapy_depta.crawl.following import WATCHED, is_by_next_request, next_guess
from scrapy_depta.crawl.listing_page import ItemPage, ListingPage, require_for_urls
from scrapy_depta.crawl.reader import ListingReader
from scrapy_depta.series import Fault
from scrapy_depta.support.scope import SCOPE

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

_RENDERER = "scrapy_depta.RenderMiddleware"


class DeptaPipeline:
    """Replaces a `ListingPage` with one item a record, and an `ItemPage` with one. Others pass.

    A pipeline returns one item, so all rows but the last are sent in at the top of the pipelines,
    one after another, and the last is returned in the page's place.

    Pages take turns, so that their rows don't mix in a feed. Behind an asynchronous pipeline they
    don't: taking turns would let it work on only one item at a time.
    """

    def __init__(self, crawler: Crawler) -> None:
        middleware = "scrapy_depta.middleware.DeptaMiddleware"
        require_for_urls(crawler.settings, "SPIDER_MIDDLEWARES", middleware)
        if read_bool(crawler.settings, "DEPTA_RENDER", False) and not is_listed(
            crawler.settings, "DOWNLOADER_MIDDLEWARES", _RENDERER
        ):
            raise SettingError(
                f"DEPTA_RENDER needs scrapy_depta.Addon in ADDONS, or {_RENDERER} in "
                "DOWNLOADER_MIDDLEWARES"
            )
        if wants_details(crawler) and not is_listed(crawler.settings, *SCOPE[:2]):
            raise SettingError(
                "HARVEST_DETAILS needs scrapy_depta.Addon in ADDONS, or "
                "scrapy_depta.support.scope.ScopeMiddleware in DOWNLOADER_MIDDLEWARES"
            )
        self._crawler = crawler
        self._reader = ListingReader.of(crawler)
        self._emitter, self._redaction = Emitter.of(crawler), Redaction.of(crawler)
        self._turn: DeferredLock | None = None
        crawler.signals.connect(self._watch, signals.response_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DeptaPipeline:
        return cls(crawler)

    def open_spider(self) -> None:
        # Whatever its priority, this goes first: an earlier pipeline would get the page itself,
        # and miss its last row.
        if compat.lead_pipelines(self._crawler, self.process_item):
            self._turn = DeferredLock()

    def _watch(self, response: Response, request: Request) -> None:
        """An error reaches neither the spider's callback nor, through it, this pipeline."""
        WATCHED.add(response)
        if response.status >= 400 and is_by_next_request(request):
            assert self._crawler.engine
            if guess := next_guess(response):
                self._crawler.engine.crawl(guess)
            else:
                deferred_from_coro(self._note_error(response, request))

    async def _note_error(self, response: Response, request: Request) -> None:
        visit, status = self._reader.looker.visit_of(request, response.url), response.status
        text = f"Cannot fetch {visit.name}: HTTP status {status}. Run it again later."
        async with self._my_turn():  # after the page that led to it
            fault, is_refusal = Fault(text, status in GONE), status in REFUSALS
            self._reader.note_missing(visit, fault, is_refusal=is_refusal, if_linked=True)

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, ListingPage | ItemPage):
            return item
        self._emitter.adopt()
        self._redaction.cover(item.response.url)
        if isinstance(item, ItemPage):
            return await self._one_item(item)
        async with self._my_turn():
            page = await self._reader.read(item.response, item.url, item.hint)
            if page is None:
                raise DropItem("the page gave no records", log_level="DEBUG")
            rows = self._reader.rows.items(page, item.response)
            if self._reader.rows.details is None:
                return await self._all_but_last(rows, item)
        joined = [row async for row in rows]  # out of turn, or a slow page would stall every list
        async with self._my_turn():
            return await self._all_but_last(as_async_generator(joined), item)

    async def _one_item(self, page: ItemPage) -> Any:
        async with self._my_turn():
            item = await self._reader.items.take(page.response, page.url, page.schema, page.example)
        if item is None:
            raise DropItem("the page gave no item, or will later", log_level="DEBUG")
        return item

    async def _all_but_last(self, rows: AsyncIterator[Any], page: ListingPage) -> Any:
        """Send the rows, and return the last."""
        last = None
        async for row in rows:
            if last is not None:
                await self._emitter.send(last, page.response)
            last = row
        if last is None:
            raise DropItem("the page gave no records", log_level="DEBUG")
        return last

    @asynccontextmanager
    async def _my_turn(self) -> AsyncIterator[None]:
        turn = self._turn or DeferredLock()
        await maybe_deferred_to_future(turn.acquire())
        try:
            yield
        finally:
            turn.release()
