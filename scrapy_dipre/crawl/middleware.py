"""The spider middleware: ties the reader and the delivery of its items to a crawl."""

from __future__ import annotations

import sqlite3
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from itemadapter import is_item
from scrapy import Request, signals
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.defer import deferred_from_coro
from w3lib.url import canonicalize_url

from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.runs.resuming import visits_anew
from harvest_core.crawl.settings import wants_changes
from harvest_core.crawl.state import StateError
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.verdict import RAN_TO_ITS_END, close_if_short
from harvest_core.crawl.wiring import report_section
from harvest_core.page import PageError

from ..inputs.patterns_file import save_rulebook, saving_path
from ..inputs.seeds import values_of
from ..inputs.task import is_wanted, read_task
from ..patterns.rulebook import Rulebook
from .data_pages import page_of
from .delivery import Delivery
from .judging import Judge
from .once import Once, alone
from .pages import LOOK_AT_IT, Account, Failed, count
from .reaching import Reach
from .reader import Reader
from .sharing import Replica
from .spiders.site import SiteSpider

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from harvest_core.rows.coverage import Coverage

PAGES_BETWEEN_SEARCHES = 50


class DipreMiddleware:
    """Adds, to any spider's output, the items on its pages that are like the seeds."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not is_wanted(settings):
            raise NotConfigured  # with a reason, each of a project's other spiders would warn
        self._crawler = crawler
        Redaction.of(crawler).cover_crawl()
        self._section = report_section(crawler, "scrapy_dipre.crawl.report_section.Relations")
        self._task = task = read_task(settings)
        self._delivery = Delivery(crawler, task)
        if self._section:
            self._delivery.on_row = self._section.add_row
        self._patterns_path = saving_path(settings)
        self._guard = StateGuard.of(crawler)
        self._own_spider = crawler.spider if isinstance(crawler.spider, SiteSpider) else None
        cluster = Cluster.of(crawler)
        try:
            # A project's spider adds to its state, unless it is to tell what has changed.
            recurs = wants_changes(settings) and not settings["JOBDIR"]
            spider = self._own_spider
            if spider and not cluster and visits_anew(settings, team_of(crawler)):
                spider.frontier.clear()
            anew = not cluster and (spider.frontier.is_empty() if spider else recurs)
            self._reader = Reader(crawler, task, anew=anew)
            self._reach = (
                Reach(crawler, self._reader.learner, task.pages, self._is_first_to)
                if task.learning
                else None
            )
            self._replica = Replica(crawler, cluster, task, self._reader) if cluster else None
        except sqlite3.Error as error:
            raise StateError(self._guard.describe(error)) from None
        self._intake = self._replica or self._reader
        self._once: Once = self._replica.once if self._replica else alone
        self._judge = Judge(crawler, task, self._reader, self._delivery.series.review)
        self._delivery.judge = self._judge_at_close
        if cluster and not task.taught_fields:  # for the pages of other workers
            cluster.on_tick(self._send_soon)
        self._pages_since_search = 0
        self._is_idle = False
        self._emitter = Emitter.of(crawler)
        self._emitter.on_close(self._close)
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._dropped, signals.request_dropped)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DipreMiddleware:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if self._reach:
            for request in [*self._reach.seed_pages(), *self._searches()]:
                yield request
        async for output in start:
            self._learn_from(output)
            yield output

    def process_spider_input(self, response: Response) -> None:
        """Pages are taken on their way in, so that one counts even if its callback fails."""
        self._is_idle = False
        origins = response.request.meta.get("redirect_urls", ()) if response.request else ()
        try:
            page = page_of(response)
        except PageError as error:
            is_start = [*origins, response.url][0] in getattr(
                self._crawler.spider, "start_urls", ()
            )
            self._reader.refuse(response.url, error, is_data=not is_start)
            return
        if page is None:
            count(self._crawler, "pages_skipped")
            if isinstance(response, HtmlResponse) and response.status == 200:
                self._intake.note(response.url, origins, blank=response)
            return
        self._intake.read(page, origins)
        self._pages_since_search += 1
        if self._pages_since_search >= PAGES_BETWEEN_SEARCHES:
            self._search()

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        # A spider that teaches may yet yield any item itself, so ours wait until it is idle.
        for item in () if self._task.taught_fields else self._delivery.owed(self._reader):
            yield item
        async for output in result:
            self._learn_from(output)
            yield output

    def _dropped(self, request: Request) -> None:
        """Scrapy tells no errback of a redirect to an address that was asked for before."""
        if not (origins := request.meta.get("redirect_urls")):
            return
        if canonicalize_url(request.url) in map(canonicalize_url, origins):
            Account.of(self._crawler).fail(Failed(origins[0], "it redirects to itself", LOOK_AT_IT))
        else:
            self._intake.note(request.url, origins, blank=None)
            if self._own_spider:
                self._own_spider.advance(origins)

    def _learn_from(self, output: object) -> None:
        if not self._task.taught_fields or not is_item(output) or self._emitter.is_ours(output):
            return
        self._is_idle = False
        try:
            values = values_of(output, self._task.taught_fields)
        except Exception as error:  # the spider's item must go on
            report_error(self._crawler, f"Cannot take an item as a seed: {error!r}")
        else:
            self._intake.teach(values)

    def _is_first_to(self, url: str) -> bool:
        return not self._replica or self._replica.is_first_to(url)

    def _searches(self) -> list[Request]:
        if self._reach and not self._guard.has_failed:
            with self._guard.watching():
                return list(self._reach.searches())
        return []

    def _search(self) -> bool:
        """Ask the sites' searches for more seeds, and tell whether there were any to ask for."""
        assert self._crawler.engine
        self._pages_since_search = 0
        requests = self._searches()
        for request in requests:
            self._crawler.engine.crawl(request)
        return bool(requests)

    def _send_soon(self) -> None:
        deferred_from_coro(self._delivery.send_owed(self._reader))

    def _settle(self) -> None:
        self._reader.settle(self._once)
        if self._replica:
            self._replica.publish_rules()
        if self._task.learning and not self._guard.has_failed:
            with self._guard.watching():
                self._save_patterns()

    def _save_patterns(self) -> None:
        learner, routes = self._reader.learner, self._reader.joiner.routes
        # A run that learnt nothing leaves an earlier file as it is.
        if self._patterns_path and ((rules := learner.rules()) or routes):
            try:
                save_rulebook(Rulebook.of(learner.relation, rules), routes, self._patterns_path)
            except OSError as error:
                message = f"Cannot save the patterns to {self._patterns_path}: {error}"
                report_error(self._crawler, message)

    def _idle(self) -> None:
        """A spider that waits for more URLs may never close, so it gets its items now."""
        was_idle, self._is_idle = self._is_idle, False
        if self._replica and not self._replica.is_crawl_idle():
            return
        if not was_idle:
            self._settle()
            self._send_soon()
        if self._search():
            raise DontCloseSpider
        self._is_idle = True
        if self._own_spider:
            if not was_idle:
                self._judge.survey(self._once)
            close_if_short(self._judge.coverage("finished", 0))

    async def _close(self) -> None:
        if self._replica and not (self._replica.stop_reading() or self._is_idle):
            if not self._task.taught_fields:
                await self._delivery.send_owed(self._reader)
            return
        self._settle()
        self._reader.finish(complete=self._is_idle)
        await self._delivery.send_owed(self._reader)
        if not self._guard.has_failed:
            with self._guard.watching():
                self._conclude()

    def _conclude(self) -> None:
        reader = self._reader
        learner, joiner = reader.learner, reader.joiner
        if self._section:
            self._section.conclude(learner.relation, learner.rules(), joiner.routes, reader.pages)
        if not (self._own_spider and self._is_idle):
            self._judge.survey(self._once)
        self._delivery.explain_empty_share()
        self._judge.explain(self._delivery.position)

    def _judge_at_close(self, reason: str) -> Coverage | None:
        with self._guard.watching():
            return self._judge.coverage(reason, self._delivery.rows)
        return None

    def _closed(self, reason: str) -> None:
        count(self._crawler, "pages_reread", self._reader.store.parsed)
        with self._guard.watching():
            self._judge.announce(reason, self._delivery.rows)
            # After a crawl that ran to its end, the next on the same state visits the site anew.
            if self._own_spider and reason in RAN_TO_ITS_END and not self._guard.has_failed:
                self._own_spider.frontier.clear()
