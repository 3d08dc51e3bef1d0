"""`Once` among workers: one does the work, and the others wait for its answer.

Only the latest answer to each question is kept. If its worker dies first, another does the work.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import TYPE_CHECKING

from harvest_core.crawl.team import ClusterError
from scrapy_dipre.patterns.rules import SAVED, PatternError

if TYPE_CHECKING:
    from harvest_core.cluster import Cluster
    from scrapy_dipre.crawl.once import T

POLL_SECONDS = 0.05


def answer(cluster: Cluster, question: str, facts: str, kind: type[T], work: Callable[[], T]) -> T:
    """`facts` is one line that tells apart the states in which `work` would give other answers."""
    key, lease = cluster.key("dipre:answers"), f"dipre:answer:{question}:{facts}"
    heading = f"{facts}\n".encode()
    with suppress(ClusterError, PatternError):
        while not cluster.acquire(lease):
            sleep(POLL_SECONDS)
        if (stored := cluster.redis.hget(key, question) or b"").startswith(heading):
            cluster.release(lease)
            return SAVED.load(kind, json.loads(zlib.decompress(stored[len(heading) :])))
    try:
        value = work()
        with suppress(ClusterError):
            packed = zlib.compress(json.dumps(SAVED.dump(value)).encode(), 1)
            cluster.redis.hset(key, question, heading + packed)
        return value
    finally:
        with suppress(ClusterError):
            cluster.release(lease)
