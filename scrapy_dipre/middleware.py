"""The spider middleware: shows each page to the learner, and delivers what it finds."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.defer import deferred_from_coro

from scrapy_depta.page import PageError
from scrapy_depta.support.emitting import Emitter
from scrapy_depta.support.errors import report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.support.settings import SettingError, read_float, read_int
from scrapy_depta.support.state import State

from .bootstrap.learner import MAX_STORED_PAGES, MIN_CONFIDENCE, Learner
from .seeds import read_seeds
from .store import SqliteStore

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


class DipreMiddleware:
    """Adds, to any spider's output, the items on its pages that are like DIPRE_SEEDS."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if settings["DIPRE_SEEDS"] is None:  # a project's other spiders have no use for it
            raise NotConfigured("DIPRE_SEEDS is not set")
        self._crawler = crawler
        self._relation = read_seeds(settings)
        self._make_item = ItemFactory(crawler, "DIPRE_ITEM_CLASS")
        declared = self._make_item.fields
        if declared is not None and not set(declared) & set(self._relation.fields):
            fields = ", ".join(self._relation.fields)
            raise SettingError(f"DIPRE_ITEM_CLASS declares none of the seeds' fields ({fields})")
        min_confidence = read_float(settings, "DIPRE_MIN_CONFIDENCE", MIN_CONFIDENCE, maximum=1)
        max_pages = read_int(settings, "DIPRE_MAX_STORED_PAGES", MAX_STORED_PAGES, minimum=1)
        self._db = State.of(crawler).db
        with self._db:
            self._store = SqliteStore(self._db, self._relation)
            self._learner = Learner(
                self._relation, self._store, min_confidence=min_confidence, max_pages=max_pages
            )
        # Starting from 0 replays the items of an earlier run on the same state.
        self._delivered = 0
        self._emitter = Emitter.of(crawler)
        self._emitter.on_close(self._close)
        crawler.signals.connect(self._idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DipreMiddleware:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        """Pages are taken on their way in, so that one counts even if its callback fails."""
        counts = self._learner.counts
        if not isinstance(response, HtmlResponse) or response.status >= 300:
            counts["pages_skipped"] += 1
            return
        try:
            with self._db:
                self._learner.observe(response)
        except PageError as error:
            counts["pages_skipped"] += 1
            logger.warning("Skipped %s: %s", response.url, error)
        except Exception as error:
            self._report(f"Cannot read {response.url}", error)
        self._work(self._learner.advance)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        for item in self._owed():
            yield item
        async for output in result:
            yield output

    def _work(self, steps: Callable[[], Iterator[None]]) -> None:
        """Commit each step of the learner, and go on after one that fails."""
        while True:
            try:
                for _ in steps():
                    self._db.commit()
                self._db.commit()
                return
            except sqlite3.Error as error:
                self._db.rollback()
                self._report("Cannot use the state file", error)
                return
            except Exception as error:
                self._report("Cannot learn from a stored page", error)

    def _report(self, what: str, error: Exception) -> None:
        logger.debug("%s", what, exc_info=True)
        report_error(self._crawler, f"{what}: {error!r}")

    def _owed(self) -> Iterator[Any]:
        if stats := self._crawler.stats:
            for name, count in self._learner.counts.items():
                stats.set_value(f"dipre/{name}", count)
        while found := self._store.released(self._delivered):
            self._delivered += 1
            row: dict[str, Any] = {
                field: cell[0] if len(cell) == 1 else list(cell)
                for field, cell in zip(self._relation.fields, found.cells, strict=True)
            }
            row |= {"_url": found.url, "_confidence": round(found.confidence, 3), "_id": found.id}
            try:
                item = self._make_item(row)
            except ItemError as error:
                report_error(self._crawler, f"{error} (from {found.url})")
            else:
                yield item

    async def _send_owed(self) -> None:
        for item in self._owed():
            await self._emitter.send(item)

    def _idle(self) -> None:
        """A spider that waits for more URLs may never close, so it gets its items now."""
        self._work(self._learner.settle)
        deferred_from_coro(self._send_owed())

    async def _close(self) -> None:
        self._work(self._learner.settle)
        await self._send_owed()
        counts = self._learner.counts
        if counts["pages"] and not self._delivered:
            logger.warning(
                "No items found in %d pages, where the seeds were seen %d times. A site is learnt "
                "from two seeds laid out alike, each with all its values on one page.",
                counts["pages"],
                counts["leads"],
            )
