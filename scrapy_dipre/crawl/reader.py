"""Runs the learner and the joiner on the crawl's state, one committed step at a time.

A page or a step that fails is reported and passed over. A state that fails stops the crawl, and
nothing is written after that.
"""

from __future__ import annotations

import logging
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from harvest_core.cluster import Cluster
from harvest_core.crawl.appending import refuse_appending
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.settings import read_float, read_int
from harvest_core.crawl.state import State
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.page import PageError
from harvest_core.page.document import text_to_keep
from harvest_core.page.urls import site_of
from scrapy_depta.tables.collector import collector_paused

from ..page_types.misses import PEERS, Shape, shape_of
from ..patterns.learner import MAX_STORED_BYTES, MAX_STORED_PAGES, MIN_CONFIDENCE, Learner
from ..patterns.scans import Scan
from ..storage.store import SqliteStore
from ..storage.yields import Yields
from .joining import Joiner
from .pages import LOOK_AT_IT, Account, Failed, count
from .queue import kinds_for, steering_for

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from harvest_core.page.document import ParsedResponse

    from ..inputs.task import Task
    from ..patterns.rules import Rule
    from .once import Once

logger = logging.getLogger(__name__)

LEAD_WORTH = 0.5
"""To steering, a page that shows a known item promises items, before any pattern reads it."""
KEEP_EVERY = 100
MAX_SHAPES = 10_000


class Reader:
    """`anew` begins another visit, with only the patterns of the state's last."""

    def __init__(self, crawler: Crawler, task: Task, *, anew: bool) -> None:
        settings = crawler.settings
        self._crawler, self._is_learning = crawler, task.learning
        self._db, self._guard = State.of(crawler).db, StateGuard.of(crawler)
        self._steering = steering_for(crawler)
        if self._steering:
            naming = task.relation.naming_field
            kinds_for(crawler).seek(seed.values[naming] for seed in task.relation.seeds)
        self.pages: Counter[str] = Counter()
        """This run's, by site."""
        self.is_stale = anew
        """The last visit's items can be looked up until a page comes, but are not this run's."""
        self._giving: Counter[Shape] = Counter()
        self.max_pages = read_int(settings, "DIPRE_MAX_STORED_PAGES", MAX_STORED_PAGES, minimum=1)
        self.max_bytes = read_int(settings, "DIPRE_MAX_STORED_BYTES", MAX_STORED_BYTES, minimum=1)
        self.min_confidence = min_confidence = read_float(
            settings, "DIPRE_MIN_CONFIDENCE", MIN_CONFIDENCE, maximum=1
        )
        with self._db:
            self.store = SqliteStore(self._db, task.relation, task.expressions)
            if crawler.spider and not Cluster.of(crawler) and self.store.released(0):
                refuse_appending(crawler.spider, is_resumed=not anew)
            if anew:
                self.store.forget_readings(rules=not task.learning)
            self.earlier_items = 0 if anew else self.store.count_items()
            self.learner = Learner(
                task.relation,
                self.store,
                min_confidence=min_confidence,
                max_pages=self.max_pages,
                max_bytes=self.max_bytes,
                rules=task.rules,
                learning=task.learning,
                kept_sites={saved.site for saved in task.routes},
                on_read=self._credit,
            )
            self.joiner = Joiner(self._db, self.store, task, self.learner.counts, min_confidence)

    def scan(self, page: ParsedResponse) -> tuple[Scan | None, dict[str, Any] | None]:
        """Read a page ahead of its turn, for this worker and as data for the others."""
        with suppress(Exception), collector_paused():  # `read` meets it again, and reports it
            scan = self.learner.scan(page)
            return scan, scan.to_dict(with_words=self._is_learning)
        return None, None

    def read(
        self,
        page: ParsedResponse,
        redirected_from: Iterable[str],
        scan: Scan | dict[str, Any] | None = None,
    ) -> None:
        self._drop_stale_items()
        if self._guard.has_failed:
            return
        counts, site = self.learner.counts, site_of(page.url)
        self.pages[site] += 1
        leads, items = counts["leads"], counts["items"]
        with self.step(f"Cannot read {page.url}"):
            if isinstance(scan, dict):
                scan = Scan.from_dict(scan, self.learner.basis(page.url))
            try:
                self.learner.observe(page, scan)
            except PageError as error:
                self.refuse(page.url, error)
            else:
                if self._is_evidence(page.url, counts["items"] > items):
                    self._keep(page)
                self.joiner.note(site, page.url, redirected_from)
        if counts["leads"] > leads:
            self._credit(page.url, LEAD_WORTH)
        self._work(self.learner.advance)

    def refuse(self, url: str, error: PageError, *, is_data: bool = False) -> None:
        logger.warning("Skipped %s: %s", url, error)
        count(self._crawler, "pages_skipped")
        account = Account.of(self._crawler)
        (account.pass_over if is_data else account.fail)(Failed(url, str(error), LOOK_AT_IT))

    def note(self, url: str, redirected_from: Iterable[str], blank: ParsedResponse | None) -> None:
        """Take a request that gave nothing to read: it led to a known page, or to a blank one."""
        self._drop_stale_items()
        if not self._guard.has_failed:
            with self.step(f"Cannot keep {url}"):
                self.joiner.note(site_of(url), url, redirected_from)
                if blank:
                    self._keep(blank)

    def yields(self) -> Yields:
        sources, lacking = self.joiner.sources, self.joiner.lacking
        return Yields(self._db, self.store, self.min_confidence, sources, lacking)

    def teach(self, item: Mapping[str, str]) -> None:
        if not self._guard.has_failed:
            with self.step("Cannot take an item as a seed"):
                self.learner.add_seed(item)

    def adopt(self, rules: Iterable[Rule]) -> None:
        if not self._guard.has_failed:
            with self.step("Cannot take over the patterns of other workers"):
                for rule in rules:
                    self.store.add_rule(rule)

    def settle(self, once: Once) -> None:
        """Learn and release all that the pages so far can give."""
        seeds = self.learner.relation.seeds
        self._work(lambda: self.joiner.join(seeds, last_resort=False, once=once))
        self._work(self.learner.settle)
        self._work(lambda: self.joiner.join(seeds, last_resort=True, once=once))

    def finish(self, *, complete: bool) -> None:
        if not self._guard.has_failed:
            with self.step("Cannot give the rows that wait for a page"):
                self.joiner.finish(complete=complete)

    def _drop_stale_items(self) -> None:
        if self.is_stale and not self._guard.has_failed:
            with self._guard.watching(), self._db:
                self.store.forget_findings()
            self.is_stale = self._guard.has_failed

    def _is_evidence(self, url: str, gave_items: bool) -> bool:
        """The verdict needs the pages that gave nothing, which learning keeps, and a few others."""
        if not gave_items:
            return not self._is_learning
        if len(self._giving) >= MAX_SHAPES:
            self._giving.clear()
        self._giving[shape := shape_of(url)] += 1
        return self._giving[shape] <= PEERS or not self._giving[shape] % KEEP_EVERY

    def _keep(self, page: ParsedResponse) -> None:
        self.store.add_page(page.url, text_to_keep(page))
        self.learner.counts["pages_evicted"] += self.store.evict_pages(
            self.max_pages, self.max_bytes
        )

    def _credit(self, url: str, items: float) -> None:
        if self._steering and items:
            self._steering.credit(url, items)

    @contextmanager
    def step(self, what: str) -> Iterator[None]:
        try:
            with collector_paused(), self._guard.watching(), self._db:
                yield
        except Exception as error:
            self._report(what, error)

    def _work(self, steps: Callable[[], Iterator[None]]) -> None:
        """Commit each step, and go on after one that fails."""
        with self._guard.watching():
            while not self._guard.has_failed:
                try:
                    for _ in iter(partial(_take_step, steps()), False):
                        self._db.commit()
                    self._db.commit()
                    return
                except sqlite3.Error:
                    raise
                except Exception as error:
                    self._report("Cannot learn from a stored page", error)

    def _report(self, what: str, error: Exception) -> None:
        logger.debug("%s", what, exc_info=True)
        report_error(self._crawler, f"{what}: {error!r}")


@collector_paused()
def _take_step(steps: Iterator[None]) -> bool:
    return next(steps, False) is None
