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
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from harvest_core.cluster import Cluster
from harvest_core.crawl.state import StateError
from harvest_core.crawl.team import ClusterError
from harvest_core.rows.outcome import Outcome

from ..planning import Verdict
from .ledger import StoredLedger
from .roster import Assignment, Ending, Roster

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy import Request

    from ..sources import Hints

_DONE, _SHORT, _LEFT = b"done", b"short", b"left"
_UNFINISHED = "No worker has finished the form. Run it again with the same Redis to go on."
_REDIS_LOST = (
    "This worker lost its part in the shared crawl, so rows may be missing. Start another."
)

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

    def __init__(self, cluster: Cluster, urls: Iterable[str], hints: Hints) -> None:
        super().__init__(urls)
        cluster.agree("forms", json.dumps(sorted(self._logins)))
        cluster.agree("hints", json.dumps(hints.to_dict(), sort_keys=True))
        self._cluster = cluster
        # How each form ended and on which worker; and the outcomes, which are too big to poll.
        self._ends_key = cluster.key("deepweb:ends")
        self._outcomes_key = cluster.key("deepweb:outcomes")
        self._ends_at_start = self._ends()
        self._ends_read: dict[str, bytes] = {}

    def take(self) -> Assignment | None:
        ends = self._ends()
        for name in self._waiting:
            if self._is_due(name, ends) and self._cluster.acquire(name):
                if self._is_due(name, self._ends()):  # its worker may have ended it just now
                    return self._assign(name, RedisLedger(self._cluster, name))
                self._cluster.release(name)
        return None

    def hand_in(self, outcome: Outcome, ending: Ending) -> None:
        super().hand_in(outcome, ending)
        cluster, form = self._cluster, outcome.source
        short = _LEFT if ending is Ending.LEFT else _SHORT
        how = _DONE if outcome.coverage.verdict.is_success else short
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
        if not all(outcome.coverage.verdict.is_success for outcome in self.outcomes()):
            with suppress(ClusterError):
                ends = self._ends()
                is_left = any(ends.get(name, _LEFT).startswith(_LEFT) for name in self._logins)
                self._cluster.keep_unfinished(is_whole=not is_left)

    def keep(self, request: Request) -> Request:
        return self._cluster.keep_local(request)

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
