"""This worker's copy of what the whole crawl has learnt.

1. The worker that fetches a page reads it, and adds it to the shared log with its scan: what the
   patterns found, and the words in which seeds are sought. Taught seeds go there too.
2. Every worker takes the whole log, in its order, into a learner of its own. So all learn the same,
   from evidence that may be spread over them, and none holds anything that dies with it.
3. A scan stands in for its page. Only a new pattern makes the others read the page themselves.
   Joining pages, and comparing them for the verdict, is done by one worker for all.
4. A worker catches up to its own page before it goes on, so fetching cannot outrun learning. One
   that joins late catches up before it fetches.
5. If entries were dropped before it came to them, it takes over the others' patterns and seeds.
6. Weak patterns and partial items must wait for all the evidence. So learning settles only when no
   worker is fetching, or in the last of those that are stopped.

Where Redis fails these methods do nothing: the cluster reports it and closes the spider.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from harvest_core.crawl.state import State, StateError
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.team import ClusterError
from harvest_core.page.limits import LENGTH
from harvest_core.rows.repeats import digest
from scrapy_dipre.crawl.pages import count
from scrapy_dipre.patterns.rules import SAVED

from .answers import answer
from .flags import Flag
from .log import NOTE, PAGE, SEED, Entry, Log, LoggedPage

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse

    from harvest_core.cluster import Cluster
    from scrapy_dipre.crawl.once import T
    from scrapy_dipre.crawl.reader import Reader
    from scrapy_dipre.inputs.task import Task

logger = logging.getLogger(__name__)

SLICE_SECONDS = 0.5
"""Reading in the background yields to the crawl this often."""
QUIET_SECONDS = 1
"""Covers the moments in which a request is between the queue and a worker."""


class Replica:
    def __init__(self, crawler: Crawler, cluster: Cluster, task: Task, reader: Reader) -> None:
        cluster.agree("seeds, fields, patterns or DIPRE_MIN_CONFIDENCE", _terms(task, reader))
        self._crawler, self._cluster, self._reader = crawler, cluster, reader
        self._db, self._guard = State.of(crawler).db, StateGuard.of(crawler)
        self._log = Log(cluster, reader.max_pages, reader.max_bytes)
        self._position = self._stored_position()
        self._fetching, self._reading = Flag(cluster, "fetching"), Flag(cluster, "reading")
        self._fetching.up()
        self._is_joining = self._has_missed = False
        self._rules_published = 0
        self._quiet_since = inf
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._fetches, signals.request_reached_downloader)
        cluster.on_tick(self._tick)

    def read(self, response: TextResponse, redirected_from: Sequence[str]) -> None:
        if len(response.text) > LENGTH.most:
            self._reader.read(response, redirected_from)  # which refuses it
            return
        with suppress(ClusterError):
            self._catch_up(seconds=SLICE_SECONDS)  # to scan by the latest patterns
            scan, data = self._reader.scan(response)
            number = self._log.add(PAGE, LoggedPage(response.url, redirected_from, response, data))
            self._catch_up(until=number - 1)
            self._skip_to(number)
            self._reader.read(response, redirected_from, scan)
            self._passed(number)

    def note(self, url: str, redirected_from: Sequence[str], blank: TextResponse | None) -> None:
        with suppress(ClusterError):
            self._log.add(NOTE, LoggedPage(url, redirected_from, blank))

    def once(self, question: str, facts: object, kind: type[T], work: Callable[[], T]) -> T:
        """A worker that has missed or dropped pages has other facts, and so its own answer."""
        store = self._reader.store
        state = self._position, store.count_pages(), store.count_items(), facts
        return answer(self._cluster, question, digest(state).hex(), kind, work)

    def teach(self, item: Mapping[str, str]) -> None:
        with suppress(ClusterError):
            self._log.add_seed(item)

    def is_first_to(self, url: str) -> bool:
        """Every worker has the same seeds to look for, and one request is enough."""
        with suppress(ClusterError):
            return bool(self._cluster.redis.sadd(self._cluster.key("dipre:requested"), url))
        return False

    def is_crawl_idle(self) -> bool:
        """Call it from `spider_idle`. It keeps the spider open while it cannot tell yet."""
        with suppress(ClusterError):
            self._fetching.down()
            if self._fetching.is_up_anywhere():
                self._quiet_since = inf
                return False
            self._catch_up()
            self._quiet_since = min(self._quiet_since, monotonic())
            if monotonic() < self._quiet_since + QUIET_SECONDS:
                raise DontCloseSpider
            return True
        return False

    def stop_reading(self) -> bool:
        """Tell whether this worker is to settle, since no other is left that would."""
        with suppress(ClusterError):
            self._reading.down()
            if self._is_joining or self._reading.is_up_anywhere():
                return False
            self._catch_up()
            return True
        return False

    def publish_rules(self) -> None:
        learner = self._reader.learner
        learnt = sum(n for name, n in learner.counts.items() if name.startswith("patterns/"))
        if learnt > self._rules_published:
            with suppress(ClusterError), self._guard.watching():
                self._log.publish(learner.rules())
                self._rules_published = learnt

    def _stored_position(self) -> int:
        with self._db:
            run = self._db.execute
            run("CREATE TABLE IF NOT EXISTS dipre_log (name TEXT, position INTEGER)")
            name, position = run("SELECT * FROM dipre_log").fetchone() or (None, 0)
            if name is None and not run("SELECT 1 FROM dipre_visits").fetchone():
                run("INSERT INTO dipre_log VALUES (?, 0)", (self._log.name,))
            elif name != self._log.name:
                raise StateError(
                    "The state file is from another crawl than the one in Redis. "
                    "Give this worker a new HARVEST_STATE or JOBDIR, or none."
                )
        return int(position)

    def _opened(self) -> None:
        assert self._crawler.engine
        with suppress(ClusterError):
            if self._log.after(self._position):
                self._is_joining = True
                self._crawler.engine.pause()
                logger.info("Reading the pages that the crawl has fetched so far")
            else:
                self._reading.up()

    def _fetches(self) -> None:
        self._quiet_since = inf
        with suppress(ClusterError):
            self._fetching.up()

    def _tick(self) -> None:
        assert self._crawler.engine
        if self._catch_up(seconds=SLICE_SECONDS) and self._is_joining:
            self._reading.up()
            self._is_joining = False
            self._crawler.engine.unpause()

    def _catch_up(self, *, until: float = inf, seconds: float = inf) -> bool:
        """Read on in the log. Return False if the time ran out."""
        deadline = monotonic() + seconds
        while self._position < until and (entries := self._log.after(self._position)):
            for entry in entries:
                if entry.number > until or self._guard.has_failed:
                    return True
                self._skip_to(entry.number)
                self._take(entry)
                self._passed(entry.number)
                if monotonic() > deadline:
                    return False
        return True

    def _take(self, entry: Entry) -> None:
        if entry.kind == SEED:
            self._reader.teach(entry.seed())
        elif (page := entry.page()).response and entry.kind == PAGE:
            self._reader.read(page.response, page.redirected_from, page.scan)
        else:
            self._reader.note(page.url, page.redirected_from, page.response)

    def _skip_to(self, number: int) -> None:
        if self._guard.has_failed or not (missed := number - self._position - 1):
            return
        seeds = self._log.seeds_between(self._position + 1, number - 1)
        for seed in seeds:
            self._reader.teach(seed)
        self._reader.adopt(self._log.rules())
        count(self._crawler, "pages_missed", missed - len(seeds))
        if missed > len(seeds) and not self._has_missed:
            self._has_missed = True
            logger.warning(
                "Some pages left Redis before this worker read them, so later patterns reach them "
                "only in workers that did. DIPRE_MAX_STORED_PAGES and _BYTES set what it holds"
            )

    def _passed(self, number: int) -> None:
        self._position, self._quiet_since = number, inf
        if not self._guard.has_failed:
            with self._guard.watching(), self._db:
                self._db.execute("UPDATE dipre_log SET position = ?", (number,))
            self.publish_rules()


def _terms(task: Task, reader: Reader) -> str:
    """What decides which items a page gives. Patterns that a crawl adds to change as it runs."""
    patterns = [rule.to_dict() for rule in task.rules], SAVED.dump(task.routes)
    return json.dumps(
        [
            task.relation.fields,
            [seed.key for seed in task.relation.seeds],
            task.taught_fields,
            [expression.pattern for expression in task.expressions],
            None if task.learning else patterns,
            reader.min_confidence,
        ]
    )
