"""scrapy-redis's scheduler, made to lose no request when a worker dies.

It wraps the methods of the running scheduler, so the user's class and settings stay in force.

- A request moves from the queue to its worker's keeping in one step, and stays there until the
  engine is done with it: its callback has run, and its items have been through the pipelines.
- A new request is in that keeping while it is queued, since its fingerprint is stored first.
- A worker that has as many requests as it may send to one site leaves the queue's last ones to
  workers that have fewer. Or it would keep them waiting, with all the pages that they lead to.
- Every worker runs `start()`, but each start request is queued once.
- Whoever takes over from a dead worker queues its requests again, past the duplicates filter.
"""

from __future__ import annotations

from collections import Counter, deque
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from scrapy.utils.misc import load_object

from harvest_core.crawl import compat
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.team import ClusterError

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.cluster.roster import Roster

LOCAL = "harvest_local"
_QUEUED = "harvest_queued"
_POPS = {"PriorityQueue": "ZPOPMIN", "FifoQueue": "RPOP", "LifoQueue": "LPOP"}

_TAKE = """
local pop, ticket, mine, enough = args[1], args[2], tonumber(args[3]), tonumber(args[4])
if mine >= enough then
  local owed = 0
  for _, worker in ipairs(redis.call('ZRANGEBYSCORE', key('workers'), '(' .. now, '+inf')) do
    owed = owed + math.max(mine - redis.call('HLEN', key('requests:' .. worker)), 0)
  end
  if redis.call(pop == 'ZPOPMIN' and 'ZCARD' or 'LLEN', queue) <= owed then return false end
end
local data = redis.call(pop, queue)
if type(data) == 'table' then data = data[1] end
if not data then return false end
redis.call('HSET', key('requests:' .. me), ticket, data)
set_busy()
return data
"""
_KEEP = """
if args[3] ~= '' and redis.call('SADD', key('starts'), args[3]) == 0 then return 0 end
redis.call('HSET', key('requests:' .. me), args[1], args[2])
return 1
"""
_ORPHAN = """
local ticket = redis.call('SPOP', key('orphans:' .. me))
return ticket and {ticket, redis.call('HGET', key('requests:' .. me), ticket)}
"""


def scheduler_keys(settings: BaseSettings, spider: str) -> tuple[str, str]:
    """The keys of the queue and of the fingerprints."""
    from scrapy_redis import defaults

    queue, fingerprints = (
        (settings[name] or getattr(defaults, name)) % {"spider": spider}
        for name in ("SCHEDULER_QUEUE_KEY", "SCHEDULER_DUPEFILTER_KEY")
    )
    return queue, fingerprints


def check_classes(settings: BaseSettings) -> None:
    """Refuse what would otherwise fail as the spider opens, with no word of the cause."""
    if queue_class := settings["SCHEDULER_QUEUE_CLASS"]:
        _pop_command(load_object(queue_class))
    if not hasattr(load_object(settings["DUPEFILTER_CLASS"]), "clear"):
        raise ClusterError(
            "scrapy-redis's scheduler needs DUPEFILTER_CLASS=scrapy_redis.dupefilter.RFPDupeFilter"
        )


def _pop_command(queue_class: type[Any]) -> str:
    for base in queue_class.__mro__:
        if base.__module__ == "scrapy_redis.queue" and base.__name__ in _POPS:
            return _POPS[base.__name__]
    raise ClusterError(f"SCHEDULER_QUEUE_CLASS must be one of scrapy-redis's {', '.join(_POPS)}")


class SharedQueue:
    def __init__(self, crawler: Crawler, roster: Roster) -> None:
        self._crawler, self._roster, self._connection = crawler, roster, roster.connection
        self._in_progress = compat.requests_in_progress(crawler)
        self._scheduler = compat.RedisScheduler(
            crawler,
            enqueue_request=self._add,
            next_request=self._next,
            has_pending_requests=self._has_more,
        )
        self._queue, self._filter = self._scheduler.queue, self._scheduler.filter
        self._pop = _pop_command(type(self._queue))
        self._enough = max(crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 1)
        self._keeping = roster.key(f"requests:{roster.worker}")
        self._tickets = (f"{roster.worker}:{number}" for number in count())
        self._taken: dict[Request, str] = {}
        self._held: dict[Request, str] = {}
        self._handed_back: set[Request] = set()
        self._local: deque[Request] = deque()
        self._starts: Counter[bytes] = Counter()

    def clear_own_filter(self) -> None:
        """A filter of the user's may keep fingerprints elsewhere than where the roster clears."""
        if type(self._filter).__module__ != "scrapy_redis.dupefilter":
            self._connection.call(self._filter.clear)

    def hold(self, request: Request) -> None:
        if request in self._taken:
            self._held[request] = self._taken.pop(request)

    def hand_back(self, request: Request) -> bool:
        """Never count a request as done here. Return False if it is not from the queue."""
        self.hold(request)
        if self._held.pop(request, None):
            self._handed_back.add(request)
        return request in self._handed_back

    def let_go(self, request: Request) -> None:
        if request in self._held:
            self._taken[request] = self._held.pop(request)

    def drop_done(self) -> None:
        if done := [request for request in self._taken if request not in self._in_progress]:
            self._connection.client.hdel(self._keeping, *map(self._taken.pop, done))

    def requeue_orphans(self) -> None:
        while orphan := self._roster.run(_ORPHAN):
            ticket, data = orphan
            if request := self._decode(ticket, data):
                self._connection.call(self._queue.push, request)
            self._connection.client.hdel(self._keeping, ticket)
            self._count("harvest/cluster/requests_taken_over")

    def _add(self, request: Request) -> bool:
        if request.meta.get(LOCAL):
            self._local.append(request)
            return True
        start = self._start_name(request)
        ticket, data = next(self._tickets), self._scheduler.encode(request)
        with suppress(ClusterError):
            if self._roster.run(_KEEP, ticket, data, start):
                is_queued = self._connection.call(self._scheduler.enqueue, request)
                self._connection.client.hdel(self._keeping, ticket)
                if is_queued and not self._scheduler.counts_queued:
                    self._count("scheduler/enqueued/redis")
                return bool(is_queued)
        return False

    def _start_name(self, request: Request) -> str:
        """What all workers call a start request. A retry or a redirect of one is none."""
        if not request.meta.get("is_start_request") or request.meta.get(_QUEUED):
            return ""
        request.meta[_QUEUED] = True
        assert self._crawler.request_fingerprinter
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        self._starts[fingerprint] += 1
        return f"{fingerprint.hex()}:{self._starts[fingerprint]}"

    def _next(self) -> Request | None:
        if self._local:
            return self._local.popleft()
        with suppress(ClusterError):
            self.drop_done()
            ticket = next(self._tickets)
            data = self._roster.run(_TAKE, self._pop, ticket, len(self._taken), self._enough)
            if data and (request := self._decode(ticket, data)):
                self._taken[request] = ticket
                self._count("scheduler/dequeued/redis")
                return request
        return None

    def _decode(self, ticket: str, data: bytes) -> Request | None:
        try:
            request: Request = self._scheduler.decode(data)
        except Exception as error:  # as when the spider has lost a callback since it was queued
            report_error(self._crawler, f"Cannot read a request in the shared queue: {error!r}")
            self._connection.client.hdel(self._keeping, ticket)
            return None
        return request

    def _has_more(self) -> bool:
        with suppress(ClusterError):
            return bool(self._local or self._connection.client.exists(self._queue.key))
        return True  # a failure is not the end of the data

    def _count(self, name: str) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(name)
