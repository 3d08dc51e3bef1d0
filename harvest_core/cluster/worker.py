"""This crawler as one worker of a shared crawl. `roster` has the rules between workers."""

from __future__ import annotations

import atexit
import hashlib
import logging
import socket
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.defer import deferred_from_coro

from harvest_core.cluster.connection import Connection
from harvest_core.cluster.notes import RedisNotes
from harvest_core.cluster.outbox import SharedOutbox, next_inherited
from harvest_core.cluster.queue import LOCAL, SharedQueue, check_classes, scheduler_keys
from harvest_core.cluster.roster import Roster
from harvest_core.crawl import compat
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import overwrites
from harvest_core.crawl.runs.resuming import visits_anew
from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.settings import read_bool, read_float, wants_changes
from harvest_core.crawl.state import RETRY_SECONDS, kept_in_state, stores_closing
from harvest_core.crawl.stats import has_lost_a_feed
from harvest_core.crawl.team import RESUMED, ClusterError, Outbox, Team
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.crawl.team import Resend

logger = logging.getLogger(__name__)

#: In seconds.
DEFAULT_TIMEOUT = 30
TICK = 0.25
BEATS_PER_TIMEOUT = 5
FAILED = "redis_failed"
CLAIMS_AT_ONCE = 1000  # a script takes only so many arguments

_GOOD_FOR = "redis.call('HSETNX', key('crawl'), 'good_until', now + args[1])"
_CLAIM = """
local values = {}
for i = 1, #args, 2 do
  if args[i + 1] ~= '' then redis.call('HSETNX', key('claims'), args[i], args[i + 1]) end
  table.insert(values, redis.call('HGET', key('claims'), args[i]) or '')
end
return values
"""


class Cluster(Team):
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        spider = (crawler.spider or crawler.spidercls).name
        timeout = read_float(settings, "HARVEST_WORKER_TIMEOUT", DEFAULT_TIMEOUT, minimum=1)
        # The suffix keeps the user's own keys out of what is cleared.
        prefix = f"{settings['HARVEST_REDIS_KEY'] or spider}:harvest"
        self._crawler = crawler
        self.shares_queue = shares_queue(settings)
        self._persists = read_bool(settings, "SCHEDULER_PERSIST", not self.shares_queue)
        self._connection = Connection(settings)
        keys = scheduler_keys(settings, spider) if self.shares_queue else ("", "")
        if self.shares_queue:
            check_classes(settings)
        self._roster = Roster(self._connection, prefix, timeout, *keys)
        #: A redis-py client that answers in bytes, and raises `ClusterError`.
        self.redis = self._connection.client
        self.worker = self._roster.worker
        #: Runs Lua, as `Roster.run` describes.
        self.run = self._roster.run
        self.is_last = False
        self.scratch = RedisNotes(self.redis, self.run, self.key("scratch:"))
        kept = partial(RedisNotes, self.redis, self.run, f"{prefix}-kept:")  # never cleared
        self._open_keep = kept if wants_changes(settings) else None
        self._emitter = Emitter.of(crawler)
        self._queue: SharedQueue | None = None
        self._outboxes: dict[str, SharedOutbox] = {}
        self._on_tick: list[Callable[[], None]] = []
        self._is_open = self._is_resending = self._is_leaving = self._has_reported = False
        self._is_stored = False
        self._has_left = Event()
        self._feed = _overwritten_files(settings)
        self._join()
        # In a thread, so that a slow callback is not taken for a death.
        Thread(target=self._beat, args=(timeout / BEATS_PER_TIMEOUT,), daemon=True).start()
        crawler.signals.connect(self._attach, signals.spider_opened)
        crawler.signals.connect(self._leave_stopped, signals.engine_stopped)
        atexit.register(self._leave)  # no signal tells of a crawl that fails to start

    @staticmethod
    def of(crawler: Crawler) -> Cluster | None:
        """Return None if the crawl has no Redis. Call it before the spider opens."""
        return one_per_crawler(crawler, _cluster_for)

    @property
    def has_failed(self) -> bool:
        return self._connection.failure is not None

    def key(self, name: str) -> str:
        return self._roster.key(name)

    def agree(self, name: str, value: str) -> None:
        digest = hashlib.sha256(ascii(value).encode()).digest()
        self.redis.hsetnx(self.key("agreed"), name, digest)
        if self.redis.hget(self.key("agreed"), name) != digest:
            raise ClusterError(
                f"The crawl {self._roster.prefix!r} in Redis was started with different {name}. "
                "Once its workers have stopped, SCHEDULER_FLUSH_ON_START=True starts a new one"
            )

    def acquire(self, name: str) -> bool:
        """Take a lease, unless another live worker has it. It lasts until `release` or death."""
        return self._roster.acquire(name)

    def release(self, name: str) -> None:
        self._roster.release(name)

    def owner(self, name: str) -> str | None:
        """The live worker that has a lease."""
        return self._roster.owner(name)

    def outbox(self, job: str, resend: Resend) -> Outbox:
        return self._outboxes.setdefault(job, SharedOutbox(self._roster, job, resend))

    def claim(self, claims: Sequence[tuple[bytes, str]]) -> list[str]:
        values: list[bytes] = []
        for start in range(0, len(claims), CLAIMS_AT_ONCE):
            some: Sequence[Any] = claims[start : start + CLAIMS_AT_ONCE]
            values += self._roster.run(_CLAIM, *chain(*some))
        return [value.decode() for value in values]

    def note(self, topic: str, key: str, text: str) -> None:
        self.redis.hset(self.key(f"notes:{topic}"), key, text)

    def notes(self, topic: str) -> list[str]:
        return [text.decode() for text in self.redis.hvals(self.key(f"notes:{topic}"))]

    def keep_unfinished(self, *, is_whole: bool) -> None:
        """Have a later run resume the crawl, although this worker is its last.

        One that `is_whole` was only short, and must not keep next week's changes from being found.
        """
        if self.is_last:
            if is_whole:
                self.run(_GOOD_FOR, 1000 * RETRY_SECONDS)
            self.redis.hdel(self.key("crawl"), "ender")

    def keep_local(self, request: Request) -> Request:
        """Keep a request out of the shared queue and its filter. It dies with this worker."""
        request.meta[LOCAL] = True
        return request

    def hold(self, request: Request | None) -> None:
        if self._queue and request:
            self._queue.hold(request)

    def let_go(self, request: Request | None) -> None:
        if self._queue and request:
            self._queue.let_go(request)

    def hand_back(self, request: Request | None) -> bool:
        if not self._queue or not request or self._is_leaving:
            return False
        with suppress(ClusterError):
            return (self._persists or self._roster.has_company()) and self._queue.hand_back(request)
        return True

    def on_tick(self, function: Callable[[], None]) -> None:
        """Have `function` called every `TICK` seconds, until the spider begins to close."""
        self._on_tick.append(function)

    def _join(self) -> None:
        settings = self._crawler.settings
        afresh = read_bool(settings, "SCHEDULER_FLUSH_ON_START", False)
        is_fed = hasattr(self._crawler.spidercls, "redis_key")  # as scrapy-redis's spiders are
        is_anew = afresh or (not is_fed and visits_anew(settings, self))
        outcome = self._roster.join(afresh=is_anew, is_fed=is_fed, recurs=wants_changes(settings))
        self._is_fresh = outcome == "started" and (
            afresh or wants_changes(settings) or not self._persists
        )
        if afresh:  # done; the scheduler would do it again, under the feet of running workers
            settings.attributes["SCHEDULER_FLUSH_ON_START"].value = False
        place = f"{self._roster.prefix!r} in Redis at {self._connection.address}"
        logger.info("Worker %s %s the crawl %s", self.worker, outcome, place)
        if outcome == "resumed":
            self.note(RESUMED, "", "yes")
            logger.warning("Resuming the unfinished crawl %s", place)
        elif outcome == "joined" and afresh:
            logger.warning("Joining the crawl %s, not clearing it: it has a live worker", place)

    def _beat(self, interval: float) -> None:
        with suppress(ClusterError):
            while not self._has_left.wait(interval):
                self._roster.beat()

    def _attach(self) -> None:
        if self.shares_queue:
            self._queue = SharedQueue(self._crawler, self._roster)
        compat.have_last_word_on_idle(self._crawler, self._may_close)
        self._emitter.on_close(self._close)
        self._ticker = create_looping_call(self._tick)
        self._ticker.start(TICK, now=False)
        self._is_open = True
        with suppress(ClusterError):
            self._roster.open(self._feed)
            if self._queue and self._is_fresh:
                self._queue.clear_own_filter()

    def _may_close(self, is_wanted: bool) -> bool:
        assert self._crawler.engine
        with suppress(ClusterError):
            if self._is_leaving:
                return True
            if is_wanted or self._has_inherited() or not self._crawler.engine.spider_is_idle():
                self._roster.work()
                return False
            step = self._roster.rest()
            self.is_last, self._is_leaving = step == "end", step != "wait"
        return self._is_leaving

    def _has_inherited(self) -> bool:
        return self._is_resending or bool(self.redis.exists(self.key(f"inherited:{self.worker}")))

    def _tick(self) -> None:
        if self._emitter.is_closing:
            return
        with suppress(ClusterError):
            if not self._is_leaving:
                self._take_over()
            for function in self._on_tick:
                function()
        if self.has_failed:
            self._report_failure()
            self._emitter.stop(FAILED)
        else:
            compat.wake_engine(self._crawler)

    def _take_over(self) -> None:
        for worker in self._roster.take_over():
            logger.warning("Taking over the requests and rows of worker %s, which is gone", worker)
            self._count("workers_taken_over")
        if self._queue:
            self._queue.requeue_orphans()
        if not self._is_resending and self._has_inherited():
            self._is_resending = True
            deferred_from_coro(self._resend())

    async def _resend(self) -> None:
        with suppress(ClusterError):
            while not self._emitter.is_closing and (entry := next_inherited(self._roster)):
                job, row = entry
                try:
                    await self._outboxes[job].resend(row)
                    self._count("rows_taken_over")
                except Exception as error:
                    report_error(self._crawler, f"A row of another worker was lost: {error!r}")
        self._is_resending = False

    async def _close(self) -> None:
        if self._ticker.running:
            self._ticker.stop()
        with suppress(ClusterError):
            self._count("rows", sum(outbox.count() for outbox in self._outboxes.values()))
            if self._queue:
                self._queue.drop_done()
        self._report_failure()

    def _leave(self) -> None:
        if self._has_left.is_set():
            return
        self._has_left.set()
        atexit.unregister(self._leave)
        with suppress(ClusterError):
            if self._is_open:
                self._roster.leave(self._feed, is_stored=self._is_stored, persists=self._persists)
            else:
                self._roster.withdraw()
        if self._is_open:
            self._report_failure()
        self.redis.close()

    def _leave_stopped(self) -> None:
        assert self._crawler.stats
        self._is_stored = not has_lost_a_feed(self._crawler.stats.get_stats())
        self._crawler.signals.send_catch_log(stores_closing)
        self._leave()

    def _report_failure(self) -> None:
        if self._connection.failure and not self._has_reported:
            self._has_reported = True
            report_error(self._crawler, self._connection.failure)

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"harvest/cluster/{name}", number)


def team_of(crawler: Crawler) -> Team:
    """Call it before the spider opens."""
    return Cluster.of(crawler) or one_per_crawler(crawler, _alone)


def _alone(crawler: Crawler) -> Team:
    has_state = crawler.settings["HARVEST_STATE"] and not compat.is_trial(crawler)
    return Team(partial(kept_in_state, crawler) if has_state else None)


def _cluster_for(crawler: Crawler) -> Cluster | None:
    if compat.is_trial(crawler):
        return None
    is_on = crawler.settings["HARVEST_REDIS_URL"] or shares_queue(crawler.settings)
    return Cluster(crawler) if is_on else None


def _overwritten_files(settings: BaseSettings) -> str:
    """Name the feeds that the same command would replace if run again, losing this run's rows."""
    places = sorted(
        str(uri) if "://" in str(uri) else f"{socket.gethostname()}:{Path(uri).resolve()}"
        for uri, options in settings.getdict("FEEDS").items()
        if overwrites(options) and "%(time)" not in str(uri)
    )
    return hashlib.sha256(ascii(places).encode()).hexdigest() if places else ""
