"""A feed that cannot take our items, as on a full disk, stops the crawl with one error.

Scrapy would log a traceback for each item and crawl on, and might count the feed as stored. It has
no hook for this, so `FeedGuard` stands in for its receiver of items and its closing of a feed.
"""

from __future__ import annotations

import logging
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import signals

from harvest_core.crawl.errors import report_error

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy import Spider
    from scrapy.crawler import Crawler
    from scrapy.extensions.feedexport import FeedExporter, FeedSlot

logger = logging.getLogger(__name__)

FINISH_REASON = "feed_failed"


class FeedGuard:
    """Until an item of ours comes, failures are left to Scrapy.

    `is_ours` tells of the item in hand, and `stop` closes the crawl with a reason.
    """

    def __init__(
        self,
        crawler: Crawler,
        feeds: FeedExporter,
        is_ours: Callable[[], bool],
        stop: Callable[[str], None],
    ) -> None:
        self._crawler, self._feeds, self._is_ours, self._stop = crawler, feeds, is_ours, stop
        self._has_ours = False
        self._failed: set[FeedSlot] = set()
        self._export = feeds.item_scraped
        crawler.signals.disconnect(feeds.item_scraped, signals.item_scraped)
        crawler.signals.connect(self._write, signals.item_scraped)
        vars(feeds)["_close_slot"] = partial(self._close, feeds._close_slot)

    def _write(self, item: Any, spider: Spider) -> None:
        self._has_ours = self._has_ours or self._is_ours()
        # One feed at a time, so that a failure names its feed and spares the others.
        slots, onward = self._feeds.slots, []
        try:
            for slot in slots:
                self._feeds.slots = [slot]
                if slot not in self._failed:
                    self._write_to(slot, item, spider)
                onward += self._feeds.slots  # a full batch is replaced by the next
        finally:
            self._feeds.slots = onward + slots[len(onward) :]

    def _write_to(self, slot: FeedSlot, item: Any, spider: Spider) -> None:
        try:
            self._export(item, spider)
        except OSError as error:
            if not self._has_ours:
                raise
            self._fail(slot, error)

    async def _close(
        self, close: Callable[[FeedSlot, Spider], Awaitable[None]], slot: FeedSlot, spider: Spider
    ) -> None:
        if self._has_ours and slot.file and slot not in self._failed:
            try:
                slot.finish_exporting()
                if not slot.file.closed:
                    slot.file.flush()
            except OSError as error:
                self._fail(slot, error)
        if slot not in self._failed:
            await close(slot, spider)
        elif slot.file:
            with suppress(OSError):
                slot.file.close()

    def _fail(self, slot: FeedSlot, error: OSError) -> None:
        logger.debug("A feed failed", exc_info=True)
        self._failed.add(slot)
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"feedexport/failed_count/{type(slot.storage).__name__}")
        cause = error.strerror or error
        report_error(self._crawler, f"Cannot write {slot.uri}, which is left incomplete: {cause}")
        self._stop(FINISH_REASON)
