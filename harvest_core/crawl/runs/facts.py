"""What one part of a crawler knows about the run, and the job's history needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.crawl.errors import error_reported
from harvest_core.crawl.stats import has_lost_a_feed
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


class RunFacts:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        #: A command's rows make one table. A project's spider may give several kinds.
        self.is_command = False
        #: The addresses that it was given, without their secrets.
        self.urls: list[str] = []
        #: A command's rows are shown and not saved, so the run leaves no mark.
        self.is_preview = False
        self.is_resumed = False
        self.has_error = self._has_lost_item = False
        for signal in (error_reported, signals.spider_error):
            crawler.signals.connect(self._note_error, signal)
        crawler.signals.connect(self._note_lost_item, signals.item_error)

    @classmethod
    def of(cls, crawler: Crawler) -> RunFacts:
        return one_per_crawler(crawler, cls)

    @property
    def is_delivered(self) -> bool:
        """Once the feeds have closed: whether each item has passed the pipelines and is stored."""
        assert self._crawler.stats
        return not (self._has_lost_item or has_lost_a_feed(self._crawler.stats.get_stats()))

    def _note_error(self) -> None:
        self.has_error = True

    def _note_lost_item(self) -> None:
        self.has_error = self._has_lost_item = True
