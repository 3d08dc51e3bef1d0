"""One run of a `HarvestSpider`: it takes tasks from the book until no site has a round left."""

from __future__ import annotations

import logging
import sqlite3
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl import compat
from harvest_core.crawl.downloads import DownloadWatch
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.pacing import Halted, Pacer, Stopped
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import read_bool, read_int, read_patterns
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.team import DOUBTS, ClusterError
from harvest_core.crawl.verdict import close_if_short
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.looking import Looker
from scrapy_harvest.crawl.announcing import SiteAnnouncer
from scrapy_harvest.crawl.delivery import Delivery
from scrapy_harvest.crawl.recipe_file import RecipeFile
from scrapy_harvest.crawl.searching import Searcher
from scrapy_harvest.crawl.site_job import SiteJob, example_text
from scrapy_harvest.crawl.visits import Visit
from scrapy_harvest.walking.book import Shelf, Task
from scrapy_harvest.walking.walk import SEARCH

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from scrapy.crawler import Crawler

    from harvest_core.rows.coverage import Coverage

logger = logging.getLogger(__name__)

SCOUT, _ROUND = "scout", "round"
SPENT, FAILED = "harvest_max_requests", "harvest_error"
#: Each holds its site's pages in memory.
SCOUTS_AT_ONCE = 3


class Run:
    def __init__(
        self, crawler: Crawler, urls: Sequence[str], example: Mapping[str, object]
    ) -> None:
        settings = crawler.settings
        self._crawler, self._cluster, self._emitter = (
            crawler,
            Cluster.of(crawler),
            Emitter.of(crawler),
        )
        self._is_plan = read_bool(settings, "HARVEST_PLAN", False)
        self._pacer = Pacer.of(crawler)
        self._pacer.budget = read_int(settings, "HARVEST_MAX_REQUESTS", 0)
        (redaction := Redaction.of(crawler)).cover_crawl()
        self._downloads = DownloadWatch(crawler, takes_data=True)
        Looker.of(crawler)  # the browser's exploring needs it, and it may refuse a setting
        self._guard = StateGuard.of(crawler)
        schema = CrawlFields.of(crawler).schema
        job = {
            "URLs": " ".join(map(redaction.clean_url, urls)),
            "fields": ",".join(schema.names if schema else ()),
            "example": example_text(example),
            "--allow": " ".join(x.pattern for x in read_patterns(settings, "HARVEST_ALLOW")),
            "--deny": " ".join(x.pattern for x in read_patterns(settings, "HARVEST_DENY")),
            "--typed": read_bool(settings, "DEPTA_TYPED", False),
        }
        self._recipes = RecipeFile(crawler, [job[name] for name in ("fields", "--allow", "--deny")])
        self._visit = Visit(crawler, job, len(urls))
        self._book, self._delivery = (
            self._visit.book,
            Delivery(crawler, keeps_rows=self._visit.is_kept),
        )
        self._sites = [
            SiteJob(crawler, url, Shelf(self._book, number), self._delivery, example)
            for number, url in enumerate(urls)
        ]
        self._announcer = SiteAnnouncer(
            crawler, self._sites, self._delivery.output, has_example=bool(example)
        )
        self._searcher = Searcher(crawler, self._delivery.output, self._flush, self._until_idle)
        most = settings.getint("CONCURRENT_REQUESTS") or 1000
        self._places = min(most, 1 + len(urls) * settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._running = 0
        self._has_begun = self._is_over = self._is_stopped = False
        self._idlers: list[Deferred[None]] = []
        self._coverage: Coverage | None = None
        self._emitter.on_close(self._delivery.send)
        self._delivery.output.judge = self._judge
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)
        if self._cluster:
            self._cluster.on_tick(self._fill)

    @property
    def coverage(self) -> Coverage | None:
        """A spider's own `closed` is called before ours."""
        is_due = self._emitter.is_closing and not self._is_plan
        return self._coverage or (self._judge("closed") if is_due else None)

    def begin(self) -> Iterator[Any]:
        """Yield the items of earlier runs of this visit, and then start on the tasks."""
        with self._watching():
            for site in self._sites if self._visit.is_kept else ():
                if site.rounds:
                    yield from self._delivery.stored_items(site.shelf)
            self._book.add([Task(SCOUT, 0, "")])
        self._has_begun = True
        self._fill()

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """A fault of our own ends the crawl, which would otherwise wait for ever."""
        try:
            with self._guard.watching(), suppress(ClusterError):
                yield
        except Exception as error:
            logger.debug("The crawl failed", exc_info=True)
            report_error(self._crawler, f"The crawl cannot go on: {error!r}")
            self._emitter.stop(FAILED)

    def _fill(self) -> None:
        if (
            not self._has_begun
            or self._is_over
            or self._emitter.is_closing
            or self._guard.has_failed
        ):
            return
        if self._is_stopped:
            if not self._running:
                self._emitter.stop(SPENT)
            return
        with self._watching():
            if not (self._running or self._book.open_tasks()):
                self._advance()
            if self._running < self._places:
                for task in self._book.take(self._places - self._running):
                    self._running += 1
                    call_later(0, self._start, task)
            self._announcer.progress(self._book.open_tasks())

    def _advance(self) -> None:
        """Begin each site's next round. Among workers, one does so at a time."""
        cluster = self._cluster
        if cluster and not cluster.acquire(_ROUND):
            return
        try:
            while not (self._is_over or self._book.open_tasks()):
                self._is_over = not self._next_rounds()
        finally:
            if cluster:
                cluster.release(_ROUND)
        if self._is_over:
            compat.wake_engine(self._crawler)

    def _next_rounds(self) -> bool:
        # The first site is scouted alone, since the others may take its columns.
        for first in range(1, len(self._sites), SCOUTS_AT_ONCE):
            numbers = range(first, min(first + SCOUTS_AT_ONCE, len(self._sites)))
            if (
                any(site.rounds for site in self._sites[:first])
                or CrawlFields.of(self._crawler).schema
            ):
                if self._book.add(Task(SCOUT, number, "") for number in numbers):
                    return True
            elif any(self._book.add([Task(SCOUT, number, "")]) for number in numbers):
                return True
        open_sites = [site for site in self._sites if not site.shelf.get("scout", "block")]
        rounds = [] if self._is_plan else [site.rounds for site in open_sites if site.rounds]
        return any([one.advance() for one in rounds])  # noqa: C419 - every site advances

    def _start(self, task: Task) -> None:
        deferred_from_coro(self._run(task))

    async def _run(self, task: Task) -> None:
        with self._watching():
            if await self._attempt(self._sites[task.site], task) and not self._guard.has_failed:
                self._book.finish(task)
        with self._watching():
            await self._delivery.send()
        self._running -= 1
        self._fill()

    async def _attempt(self, site: SiteJob, task: Task) -> bool:
        """False if the task is left as it is, for a later run or another worker."""
        rounds = site.rounds
        try:
            if block := site.shelf.get("scout", "block") or (rounds and rounds.walk.block):
                raise Halted(block)
            if task.job == SCOUT:
                await self._scout(site, task)
            elif rounds and task.job == SEARCH:
                if not await self._searcher.search(rounds, site.web, task):
                    raise Stopped
            elif rounds:
                await rounds.run(task)
        except Stopped:
            self._is_stopped = True
            return False
        except Halted as halt:
            site.shelf.put("scout", "block", str(halt))
            site.shelf.put("left", task.key, task)
        except (ClusterError, sqlite3.Error):
            raise
        except Exception as error:
            logger.debug("The task %s failed", task.key, exc_info=True)
            if self._emitter.is_closing:
                return False
            if rounds and task.job != SCOUT:
                rounds.walk.fail(task, f"{task.data.get('url', task.name)}: {error!r}")
            else:
                site.shelf.put(
                    "scout", "doubts", [text := f"Scouting {site.name} failed: {error!r}."]
                )
                report_error(self._crawler, text)
        return True

    async def _scout(self, site: SiteJob, task: Task) -> None:
        for other in self._sites:
            _ = other.rounds  # another worker may have chosen the columns
        is_open = not CrawlFields.of(self._crawler).schema
        hunts = not any(other.shelf.get("scout", "has_example") for other in self._sites)
        if scouted := await site.scout(self._recipes, hunts=hunts, is_plan=self._is_plan):
            self._announcer.scouted(site, scouted, shows_kinds=is_open)

    async def _flush(self) -> None:
        await self._delivery.send()
        self._fill()

    async def _until_idle(self) -> None:
        self._idlers.append(idle := Deferred[None]())
        await maybe_deferred_to_future(idle)

    def _on_idle(self) -> None:
        idlers, self._idlers = self._idlers, []
        for idle in idlers:
            idle.callback(None)
        if not self._is_over:
            raise DontCloseSpider
        if not self._is_plan and (coverage := self._judge("finished")):
            close_if_short(coverage)

    def _judge(self, reason: str) -> Coverage | None:
        with self._watching():
            return self._announcer.judge(reason, is_over=self._is_over)
        return None

    def _close(self, reason: str) -> None:
        if self._is_plan and self._is_over:
            return
        self._judge(reason)
        with self._watching():
            if self._is_over and not self._guard.has_failed:
                has_left = any(site.shelf.has("left") for site in self._sites)
                is_doubted = bool(team_of(self._crawler).notes(DOUBTS))  # then all is read again
                self._visit.end(has_left_tasks=has_left and not is_doubted)
        self._delivery.output.explain_empty_share()
        self._coverage = self._announcer.conclude()
