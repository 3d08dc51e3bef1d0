"""The way of our items through a crawler, which is left as it is until a job needs it.

- Until it enters the pipelines, an item of ours is claimed by its `_id`, or else by identity. From
  there a context variable follows it to the feeds, so a pipeline may change, copy or replace it.
- Scrapy can hang if it closes while an item from outside a callback waits in a pipeline, so closing
  first waits for those.
- Flushes run after the last callback, with pipelines and feeds still open, however the crawl ends
  (short of a kill or a second Ctrl-C).
- A feed that cannot take our items, as on a full disk, stops the crawl with one error.
"""

from __future__ import annotations

import logging
from collections import OrderedDict
from typing import TYPE_CHECKING, Any, TypeVar

from itemadapter import ItemAdapter, is_item
from scrapy import signals
from scrapy.exporters import CsvItemExporter, XmlItemExporter
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from harvest_core.crawl import compat
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.feeds import CrawlCsvExporter, processing_ours
from harvest_core.crawl.partial import describe_loss
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.crawl.xml_feeds import XmlExporter

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)
T = TypeVar("T")

#: Bounds the claims kept for items that a spider middleware dropped before the pipelines.
MAX_WAITING_CLAIMS = 100_000
FEED_FAILED = "feed_failed"


class OurItem:
    """Base of item classes that are always ours, and need no claim."""


class Emitter:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._claimed: OrderedDict[int | str, object] = OrderedDict()
        self._flushes: list[Callable[[], Awaitable[None]]] = []
        self._last_steps: list[Callable[[], Awaitable[None]]] = []
        self._reasons: list[str] = []
        self._in_pipelines = 0
        self._drained: Deferred[None] | None = None
        self._has_opened = self._is_needed = False
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._flush, signals.spider_closed)  # if it was never needed

    @classmethod
    def of(cls, crawler: Crawler) -> Emitter:
        """Return the crawler's emitter. Call it before the spider opens, as in `from_crawler`."""
        return one_per_crawler(crawler, cls)

    @property
    def is_closing(self) -> bool:
        return self._has_opened and compat.is_closing(self._crawler)

    def engage(self) -> None:
        """Say that items of ours may come. Claiming one says so too."""
        if not self._is_needed:
            self._is_needed = True
            self._attach()

    def claim(self, item: T) -> T:
        """Note that an item on its way to the pipelines is ours."""
        self.engage()
        self._claimed[_claim_key(item)] = item
        if len(self._claimed) > MAX_WAITING_CLAIMS:
            self._claimed.popitem(last=False)
        return item

    def adopt(self) -> None:
        """Note, in a pipeline, that the item in hand is ours."""
        self.engage()
        processing_ours.set(True)

    def is_ours(self, item: object) -> bool:
        """Tell, in a spider middleware, whether an item comes from one of our components."""
        if isinstance(item, OurItem):
            return True
        return bool(self._claimed) and _claim_key(item) in self._claimed

    async def send(self, item: object, response: Response | None = None) -> None:
        """Take an item of ours through the pipelines to the feeds, and return when it is there."""
        await compat.process_item(self._crawler, self.claim(item), response)

    def on_close(self, flush: Callable[[], Awaitable[None]], *, engages: bool = True) -> None:
        """Have `flush` awaited as the crawl closes. It cannot make requests.

        It may `send`, if this call or anything later engages the emitter.
        """
        self._flushes.append(flush)
        if engages:
            self.engage()

    def after_flushes(self, step: Callable[[str], Awaitable[None]]) -> None:
        """As `on_close`, but once all else is through. `step` gets the finish reason."""
        self._last_steps.append(lambda: step(self._reasons[0]))
        self.engage()

    def stop(self, reason: str) -> None:
        """Begin to close the crawl, unless it is closing."""
        if self._crawler.engine and not self.is_closing:
            deferred_from_coro(self._crawler.engine.close_spider_async(reason=reason))

    def _open(self) -> None:
        self._has_opened = True
        compat.replace_exporter(self._crawler, CsvItemExporter, CrawlCsvExporter)  # with no add-on
        compat.replace_exporter(self._crawler, XmlItemExporter, XmlExporter)
        if self._last_steps:
            compat.on_closing(self._crawler, self._reasons.append)
        self._attach()

    def _attach(self) -> None:
        if self._has_opened and self._is_needed:
            compat.around_each_item(self._crawler, self._process)
            compat.before_pipelines_close(self._crawler, self._flush)
            compat.FeedGuard(self._crawler, self._give_up_feed)

    async def _process(
        self, process: Callable[..., Awaitable[None]], item: object, **arguments: Any
    ) -> None:
        outer = processing_ours.get()
        processing_ours.set(self.is_ours(item))
        if self._claimed:
            self._claimed.pop(_claim_key(item), None)
        self._in_pipelines += 1
        try:
            await process(item, **arguments)
        finally:
            processing_ours.set(outer)
            self._in_pipelines -= 1
            if self._drained and not self._in_pipelines:
                drained, self._drained = self._drained, None
                drained.callback(None)

    async def _flush(self) -> None:
        await self._drain()
        for steps in (self._flushes, self._last_steps):
            while steps:
                try:
                    await steps.pop(0)()
                except Exception as error:
                    logger.debug("A closing flush failed", exc_info=True)
                    report_error(self._crawler, f"Items held to the end were lost: {error!r}")
            await self._drain()

    async def _drain(self) -> None:
        while self._in_pipelines:
            self._drained = Deferred()
            await maybe_deferred_to_future(self._drained)

    def _give_up_feed(self, uri: str, storage: object, error: OSError) -> None:
        logger.debug("A feed failed", exc_info=True)
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"feedexport/failed_count/{type(storage).__name__}")
        loss, cause = describe_loss(storage), error.strerror or error
        report_error(self._crawler, f"Cannot write {uri}, which is left {loss}: {cause}")
        self.stop(FEED_FAILED)


def _claim_key(item: object) -> int | str:
    if isinstance(item, dict):  # most are, and an adapter is slow
        record_id = item.get("_id")
    else:
        record_id = ItemAdapter(item).get("_id") if is_item(item) else None
    return record_id if isinstance(record_id, str) else id(item)
