"""The spider middleware: shows each page to the learner, and delivers what it finds."""

from __future__ import annotations

import logging
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Any

from itemadapter import is_item
from scrapy import signals
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.defer import deferred_from_coro

from scrapy_depta.page import PageError
from scrapy_depta.support.appending import refuse_appending
from scrapy_depta.support.emitting import Emitter
from scrapy_depta.support.errors import report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.support.settings import SettingError, read_float, read_int
from scrapy_depta.support.state import State
from scrapy_depta.support.terminal import printable

from .bootstrap.learner import MAX_STORED_BYTES, MAX_STORED_PAGES, MIN_CONFIDENCE, Learner
from .bootstrap.page import site_of
from .bootstrap.rulebook import Rulebook
from .explaining import doubt_header, explain
from .joining import Joiner
from .patterns_file import save_rulebook, saving_path
from .queue import steering_for
from .reaching import Reach
from .seeds import values_of
from .store import SqliteStore
from .task import is_wanted, read_task

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


PAGES_BETWEEN_SEARCHES = 50
LEAD_WORTH = 0.5
"""To steering, a page that shows a known item promises items, before any pattern reads it."""


class DipreMiddleware:
    """Adds, to any spider's output, the items on its pages that are like the seeds."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not is_wanted(settings):  # a project's other spiders have no use for it
            raise NotConfigured("DIPRE_SEEDS is not set")
        self._crawler = crawler
        self._task = task = read_task(settings)
        self._make_item = ItemFactory(crawler, "DIPRE_ITEM_CLASS")
        declared = self._make_item.fields
        if declared is not None and not set(declared) & set(task.relation.fields):
            fields = ", ".join(task.relation.fields)
            raise SettingError(f"DIPRE_ITEM_CLASS declares none of the seeds' fields ({fields})")
        self._patterns_path = saving_path(settings)
        self._steering = steering_for(crawler)
        self._db = State.of(crawler).db
        with self._db:
            self._store = SqliteStore(self._db, task.relation)
            if crawler.spider and self._store.released(0):
                refuse_appending(crawler.spider)
            self._min_confidence = read_float(
                settings, "DIPRE_MIN_CONFIDENCE", MIN_CONFIDENCE, maximum=1
            )
            self._learner = self._new_learner()
            self._joiner = Joiner(
                self._db, self._store, task, self._learner.counts, self._min_confidence
            )
            self._reach = Reach(crawler, self._learner, task.pages) if task.learning else None
        self._pages: Counter[str] = Counter()
        self._pages_since_search = 0
        self._is_idle = False
        # Starting from 0 replays the items of an earlier run on the same state.
        self._delivered = 0
        self._emitter = Emitter.of(crawler)
        self._emitter.on_close(self._close)
        crawler.signals.connect(self._idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DipreMiddleware:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if self._reach:
            for request in [*self._reach.seed_pages(), *self._reach.searches()]:
                yield request
        async for output in start:
            self._learn_from(output)
            yield output

    def process_spider_input(self, response: Response) -> None:
        """Pages are taken on their way in, so that one counts even if its callback fails."""
        self._is_idle = False
        counts = self._learner.counts
        if not isinstance(response, HtmlResponse) or response.status >= 300:
            counts["pages_skipped"] += 1
            return
        self._pages[site_of(response.url)] += 1
        leads = counts["leads"]
        try:
            with self._db:
                self._learner.observe(response)
                origins = response.request.meta.get("redirect_urls", ()) if response.request else ()
                self._joiner.note(site_of(response.url), response.url, origins)
        except PageError as error:
            counts["pages_skipped"] += 1
            logger.warning("Skipped %s: %s", response.url, error)
        except Exception as error:
            self._report(f"Cannot read {response.url}", error)
        if counts["leads"] > leads:
            self._credit(response.url, LEAD_WORTH)
        self._work(self._learner.advance)
        self._pages_since_search += 1
        if self._pages_since_search >= PAGES_BETWEEN_SEARCHES:
            self._search()

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        # A spider that teaches may yet yield any item itself, so ours wait until it is idle.
        for item in () if self._task.taught_fields else self._owed():
            yield item
        async for output in result:
            self._learn_from(output)
            yield output

    def _new_learner(self) -> Learner:
        settings = self._crawler.settings
        return Learner(
            self._task.relation,
            self._store,
            min_confidence=self._min_confidence,
            max_pages=read_int(settings, "DIPRE_MAX_STORED_PAGES", MAX_STORED_PAGES, minimum=1),
            max_bytes=read_int(settings, "DIPRE_MAX_STORED_BYTES", MAX_STORED_BYTES, minimum=1),
            rules=self._task.rules,
            learning=self._task.learning,
            kept_sites={saved.site for saved in self._task.routes},
            on_read=self._credit,
        )

    def _credit(self, url: str, items: float) -> None:
        if self._steering and items:
            self._steering.credit(url, items)

    def _learn_from(self, output: object) -> None:
        if not self._task.taught_fields or not is_item(output) or self._emitter.is_ours(output):
            return
        try:
            with self._db:
                self._learner.add_seed(values_of(output, self._task.taught_fields))
        except Exception as error:  # the spider's item must go on
            self._report("Cannot take an item as a seed", error)

    def _search(self) -> bool:
        """Ask the sites' searches for more seeds, and tell whether there were any to ask for."""
        assert self._crawler.engine
        self._pages_since_search = 0
        requests = list(self._reach.searches()) if self._reach else []
        for request in requests:
            self._crawler.engine.crawl(request)
        return bool(requests)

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
            if self._task.taught_fields and self._store.is_taught(found.id):
                continue
            row: dict[str, Any] = {
                field: list(cell) if len(cell) > 1 else next(iter(cell), None)
                for field, cell in zip(self._task.relation.fields, found.cells, strict=True)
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

    def _join(self, *, last_resort: bool) -> None:
        seeds = self._learner.relation.seeds
        self._work(lambda: self._joiner.join(seeds, last_resort=last_resort))

    def _settle(self) -> None:
        self._join(last_resort=False)
        self._work(self._learner.settle)
        self._join(last_resort=True)
        # A run that learnt nothing leaves an earlier file as it is.
        if not (self._patterns_path and self._task.learning):
            return
        rules, routes = self._learner.rules(), self._joiner.routes
        if rules or routes:
            try:
                save_rulebook(
                    Rulebook.of(self._learner.relation, rules), routes, self._patterns_path
                )
            except OSError as error:
                self._report(f"Cannot save the patterns to {self._patterns_path}", error)

    def _idle(self) -> None:
        """A spider that waits for more URLs may never close, so it gets its items now."""
        self._settle()
        deferred_from_coro(self._send_owed())
        if self._search():
            raise DontCloseSpider
        self._is_idle = True

    async def _close(self) -> None:
        self._settle()
        with self._db:
            self._joiner.finish(complete=self._is_idle)
        await self._send_owed()
        if doubt := doubt_header(self._task.relation, self._store):
            logger.warning("%s", printable(doubt))
        joined = self._joiner.sites
        if lines := explain(self._task, self._learner, self._pages, self._delivered, joined):
            logger.warning("%s", "\n  ".join(map(printable, lines)))
