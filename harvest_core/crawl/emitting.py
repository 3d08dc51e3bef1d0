"""The way of our items through a crawler.

Scrapy has no hook for four things that we need, so `Emitter` wraps public methods of the running
crawler's scraper and engine. That leaves ITEM_PROCESSOR to the user, and needs no add-on.

1. Telling our items from the user's. Until it enters the pipelines, an item is claimed by its
   `_id`, or else by identity. From there a context variable follows it to the feeds, so a pipeline
   may change, copy or replace it.
2. Sending items from outside a callback. Scrapy can hang if it closes while such an item waits in
   a pipeline, so closing first waits for them.
3. A last flush. `spider_idle` never fires on CLOSESPIDER_* or Ctrl-C, and `spider_closed` comes
   too late. Flushes run after the last callback, with pipelines and feeds still open, however the
   crawl ends (short of a kill or a second Ctrl-C).
4. Knowing that the spider has begun to close, while callbacks and pipelines still run.
"""

from __future__ import annotations

import logging
from collections import OrderedDict
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from itemadapter import ItemAdapter, is_item
from scrapy import signals
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from harvest_core.crawl.errors import report_error
from harvest_core.crawl.feed_failure import FeedGuard
from harvest_core.crawl.feeds import CsvExporter
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy.core.scraper import Scraper
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)
T = TypeVar("T")

#: Bounds the claims kept for items that a spider middleware dropped before the pipelines.
MAX_WAITING_CLAIMS = 100_000

_processing_ours = ContextVar("processing_ours", default=False)


class OurItem:
    """Base of item classes that are always ours, and need no claim."""


class Emitter:
    def __init__(self, crawler: Crawler) -> None:
        self.is_closing = False
        self._crawler = crawler
        self._claimed: OrderedDict[int | str, object] = OrderedDict()
        self._flushes: list[Callable[[], Awaitable[None]]] = []
        self._in_pipelines = 0
        self._drained: Deferred[None] | None = None
        crawler.signals.connect(self._attach, signals.spider_opened)

    @classmethod
    def of(cls, crawler: Crawler) -> Emitter:
        """Return the crawler's emitter. Call it before the spider opens, as in `from_crawler`."""
        return one_per_crawler(crawler, cls)

    def claim(self, item: T) -> T:
        """Note that an item on its way to the pipelines is ours."""
        self._claimed[_claim_key(item)] = item
        if len(self._claimed) > MAX_WAITING_CLAIMS:
            self._claimed.popitem(last=False)
        return item

    def is_ours(self, item: object) -> bool:
        """Tell, in a spider middleware, whether an item comes from one of our components."""
        if isinstance(item, OurItem):
            return True
        return bool(self._claimed) and _claim_key(item) in self._claimed

    async def send(self, item: object, response: Response | None = None) -> None:
        """Take an item of ours through the pipelines to the feeds, and return when it is there."""
        await self._scraper.start_itemproc_async(self.claim(item), response=response)

    def on_close(self, flush: Callable[[], Awaitable[None]]) -> None:
        """Have `flush` awaited as the crawl closes. It may `send`; it cannot make requests."""
        self._flushes.append(flush)

    def stop(self, reason: str) -> None:
        """Begin to close the crawl, unless it is closing."""
        if self._crawler.engine and not self.is_closing:
            deferred_from_coro(self._crawler.engine.close_spider_async(reason=reason))

    @property
    def _scraper(self) -> Scraper:
        assert self._crawler.engine
        return self._crawler.engine.scraper

    def _attach(self) -> None:
        engine, scraper = self._crawler.engine, self._scraper
        assert engine
        vars(engine)["close_spider_async"] = partial(self._begin_closing, engine.close_spider_async)
        vars(scraper).update(
            start_itemproc_async=partial(self._process, scraper.start_itemproc_async),
            close_spider_async=partial(self._close, scraper.close_spider_async),
        )
        if feeds := self._crawler.get_extension(FeedExporter):
            self._feed_guard = FeedGuard(self._crawler, feeds, _processing_ours.get, self.stop)
            for name, exporter in feeds.exporters.items():
                if exporter is CsvItemExporter:
                    feeds.exporters[name] = _CrawlCsvExporter

    async def _process(
        self, process: Callable[..., Awaitable[None]], item: object, **arguments: Any
    ) -> None:
        outer = _processing_ours.get()
        _processing_ours.set(self.is_ours(item))
        if self._claimed:
            self._claimed.pop(_claim_key(item), None)
        self._in_pipelines += 1
        try:
            await process(item, **arguments)
        finally:
            _processing_ours.set(outer)
            self._in_pipelines -= 1
            if self._drained and not self._in_pipelines:
                drained, self._drained = self._drained, None
                drained.callback(None)

    async def _begin_closing(self, close: Callable[..., Awaitable[None]], **arguments: Any) -> None:
        self.is_closing = True
        await close(**arguments)

    async def _close(self, close: Callable[[], Awaitable[None]]) -> None:
        await self._drain()
        for flush in self._flushes:
            try:
                await flush()
            except Exception as error:
                logger.debug("A closing flush failed", exc_info=True)
                report_error(self._crawler, f"Items held to the end were lost: {error!r}")
        await self._drain()
        await close()

    async def _drain(self) -> None:
        while self._in_pipelines:
            self._drained = Deferred()
            await maybe_deferred_to_future(self._drained)


def _claim_key(item: object) -> int | str:
    if isinstance(item, dict):  # most are, and an adapter is slow
        record_id = item.get("_id")
    else:
        record_id = ItemAdapter(item).get("_id") if is_item(item) else None
    return record_id if isinstance(record_id, str) else id(item)


class _CrawlCsvExporter(CsvExporter):
    def is_ours(self, item: object) -> bool:
        return _processing_ours.get()
