"""Notes in Redis: a hash for each topic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from harvest_core.notes import Notes
from harvest_core.sequences import in_batches

AT_A_TIME = 500  # a script takes only so many arguments

_PUT = "for i = 3, #args, 2 do redis.call(args[1], args[2], args[i], args[i + 1]) end"


class RedisNotes(Notes):
    """`run` is the roster's, and `prefix` begins each key. Any method may raise `ClusterError`."""

    def __init__(self, redis: Any, run: Callable[..., Any], prefix: str) -> None:
        self._redis, self._run, self._prefix = redis, run, prefix

    def get(self, topic: str, keys: Sequence[str]) -> list[str | None]:
        batches = in_batches(keys, AT_A_TIME)
        found = (self._redis.hmget(self._prefix + topic, some) for some in batches)
        return [None if text is None else text.decode() for text in chain(*found)]

    def put(self, topic: str, notes: Mapping[str, str], *, keeps_first: bool = False) -> None:
        for some in in_batches(notes.items(), AT_A_TIME):
            command = "HSETNX" if keeps_first else "HSET"
            self._run(_PUT, command, self._prefix + topic, *chain(*some))

    def remove(self, topic: str, keys: Sequence[str]) -> None:
        for some in in_batches(keys, AT_A_TIME):
            self._redis.hdel(self._prefix + topic, *some)

    def drop(self, topic: str) -> None:
        self._run("redis.call('UNLINK', args[1])", self._prefix + topic)

    def items(self, topic: str) -> Iterator[tuple[str, str]]:
        keys = sorted(key.decode() for key in self._redis.hkeys(self._prefix + topic))
        for some in in_batches(keys, AT_A_TIME):
            pairs = zip(some, self.get(topic, some), strict=True)
            yield from ((key, text) for key, text in pairs if text is not None)

    def count(self, topic: str, key: str, more: int) -> int:
        return int(self._redis.hincrby(self._prefix + topic, key, more))

    def commit(self) -> None:
        pass
