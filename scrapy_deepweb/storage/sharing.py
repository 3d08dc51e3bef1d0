"""Forms spread over the workers of a shared crawl.

- A form is crawled by the worker that has its lease, in that worker's own visit to the site.
- Whoever takes a form becomes its writer, and Redis refuses what an earlier writer still sends.
- The taker replays the ledger and offers every stored row again. The outbox lets through those
  that no worker has emitted.
- A form that its worker left, as for a spent budget, is free at once. One that ended short is
  tried again only by a worker that starts later, which is how a run is resumed.
"""

from __future__ import annotations

import json
import logging
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harvest_core.cluster import Cluster, ClusterError
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.items import ItemFactory
from harvest_core.crawl.state import StateError
from harvest_core.rows.outcome import Outcome, overall

from ..planning import Verdict
from .ledger import StoredLedger
from .roster import Assignment, Roster

if TYPE_CHECKING:
    from scrapy import Request

    from ..crawl.spider import DeepWebSpider
    from ..sources import Hints

logger = logging.getLogger(__name__)

_DONE, _SHORT, _LEFT = b"done", b"short", b"left"
_UNFINISHED = "No worker has finished the form."
_REDIS_LOST = "This worker lost its part in the shared crawl, so rows may be missing."

_AS_WRITER = "if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end "
_APPEND = _AS_WRITER + "return redis.call('RPUSH', KEYS[2], ARGV[2])"
_HAND_IN = (
    _AS_WRITER + "redis.call('HSET', KEYS[2], ARGV[2], ARGV[3]) "
    "redis.call('HSET', KEYS[3], ARGV[2], ARGV[4]) return 1"
)


class RedisLedger(StoredLedger):
    """Opening it makes this worker the form's writer, so take the lease first."""

    def __init__(self, cluster: Cluster, form: str) -> None:
        self._cluster, self._form = cluster, form
        self._entries = cluster.key(f"deepweb:ledger:{form}")
        cluster.redis.set(_writer_key(cluster, form), cluster.worker)
        super().__init__(f"the ledger of {form} in Redis")

    def _count(self) -> int:
        return int(self._cluster.redis.llen(self._entries))

    def _get(self, number: int) -> bytes | None:
        packed: bytes | None = self._cluster.redis.lindex(self._entries, number - 1)
        return packed

    def _put(self, number: int, packed: bytes) -> None:
        keys = _writer_key(self._cluster, self._form), self._entries
        length = self._cluster.redis.eval(_APPEND, 2, *keys, self._cluster.worker, packed)
        if not length:
            raise StateError(f"Another worker has taken over {self._form}")
        if length != number:
            raise StateError(f"Redis has lost a part of the ledger of {self._form}")


class SharedRoster(Roster):
    """`take` and `hand_in` may raise `StateError` or `ClusterError`."""

    is_shared = True
    advice = "Run it again with the same Redis to go on."

    def __init__(self, spider: DeepWebSpider, hints: Hints, cluster: Cluster) -> None:
        super().__init__(spider.form_urls)
        cluster.agree("forms", json.dumps(sorted(self._logins)))
        cluster.agree("hints", json.dumps(hints.to_dict(), sort_keys=True))
        self._cluster, self._emitter = cluster, Emitter.of(spider.crawler)
        self._make_item = ItemFactory(spider.crawler, "DEEPWEB_ITEM_CLASS")
        self._outbox = cluster.outbox("deepweb", self._resend)
        # How each form ended and on which worker; and the outcomes, which are too big to poll.
        self._ends_key = cluster.key("deepweb:ends")
        self._outcomes_key = cluster.key("deepweb:outcomes")
        self._ends_at_start = self._ends()
        self._ends_read: dict[str, bytes] = {}
        self._has_emitted = False

    def take(self) -> Assignment | None:
        ends = self._ends()
        for name in self._waiting:
            if self._is_due(name, ends) and self._cluster.acquire(name):
                if self._is_due(name, self._ends()):  # its worker may have ended it just now
                    del self._waiting[name]
                    return Assignment(name, self._logins[name], RedisLedger(self._cluster, name))
                self._cluster.release(name)
        return None

    def hand_in(self, outcome: Outcome, *, was_left: bool) -> None:
        super().hand_in(outcome, was_left=was_left)
        cluster, form = self._cluster, outcome.source
        how = _DONE if outcome.coverage.verdict.is_success else _LEFT if was_left else _SHORT
        keys = _writer_key(cluster, form), self._ends_key, self._outcomes_key
        end, text = how + b" " + cluster.worker.encode(), json.dumps(outcome.to_dict())
        cluster.redis.eval(_HAND_IN, 3, *keys, cluster.worker, form, end, text)
        cluster.release(form)

    def outcomes(self) -> list[Outcome]:
        with suppress(ClusterError):
            for name, end in self._ends().items():
                if self._ends_read.get(name) != end:
                    data = json.loads(self._cluster.redis.hget(self._outcomes_key, name))
                    self._ended[name], self._ends_read[name] = Outcome.from_dict(name, data), end
        found = [self._ended.get(n) or Outcome.unknown(n, _UNFINISHED) for n in self._logins]
        return [_doubted(outcome) for outcome in found] if self._cluster.has_failed else found

    def close(self) -> None:
        coverage = overall(self.outcomes(), "form")
        if coverage.rows and not self._has_emitted:
            logger.warning(
                "This worker emitted nothing: the crawl's %d rows went to other workers or earlier "
                "runs. SCHEDULER_FLUSH_ON_START=True starts a new crawl",
                coverage.rows,
            )
        if not coverage.verdict.is_success:
            with suppress(ClusterError):
                self._cluster.keep_unfinished()

    def keep(self, request: Request) -> Request:
        return self._cluster.keep_local(request)

    def was_emitted(self, form: str, row_id: str) -> bool:
        return self._outbox.has(json.dumps([form, row_id]))

    def admit(self, form: str, row_id: str, row: dict[str, Any]) -> bool:
        plain = json.loads(json.dumps(row, default=str))  # as the ledger keeps a parser's values
        is_new = self._outbox.admit(json.dumps([form, row_id]), plain)
        self._has_emitted |= is_new
        return is_new

    async def _resend(self, row: dict[str, Any]) -> None:
        self._has_emitted = True
        await self._emitter.send(self._make_item(row))

    def _ends(self) -> dict[str, bytes]:
        ends = self._cluster.redis.hgetall(self._ends_key)
        return {name.decode(): end for name, end in ends.items()}

    def _is_due(self, name: str, ends: dict[str, bytes]) -> bool:
        end = ends.get(name, _LEFT)
        is_retry = end.startswith(_SHORT) and end == self._ends_at_start.get(name)
        return is_retry or end.startswith(_LEFT)


def _writer_key(cluster: Cluster, form: str) -> str:
    return cluster.key(f"deepweb:writer:{form}")


def _doubted(outcome: Outcome) -> Outcome:
    coverage = replace(outcome.coverage, verdict=Verdict.UNKNOWN, reasons=(_REDIS_LOST,))
    return replace(outcome, coverage=coverage)
