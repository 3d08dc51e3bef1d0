from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harvest_core.cluster import Cluster


class Flag:
    """Something that each worker may say of itself. It lapses when the worker dies."""

    def __init__(self, cluster: Cluster, name: str) -> None:
        self.is_up = False
        self._cluster, self._name = cluster, f"dipre:{name}"
        self._workers = cluster.key(self._name)

    def up(self) -> None:
        if not self.is_up:
            self._cluster.acquire(f"{self._name}:{self._cluster.worker}")
            self._cluster.redis.sadd(self._workers, self._cluster.worker)
            self.is_up = True

    def down(self) -> None:
        if self.is_up:
            self._cluster.redis.srem(self._workers, self._cluster.worker)
            self.is_up = False

    def is_up_anywhere(self) -> bool:
        workers = self._cluster.redis.smembers(self._workers)
        return any(self._cluster.owner(f"{self._name}:{worker.decode()}") for worker in workers)
