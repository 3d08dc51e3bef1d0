"""The book of a crawl that has several workers, in Redis. A dead worker's tasks wait again."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from scrapy_harvest.walking.book import Book, Task

if TYPE_CHECKING:
    from harvest_core.cluster import Cluster

T = TypeVar("T")
_AT_A_TIME = 500  # a script takes only so many arguments

_PUT = """
for i = 3, #args, 2 do redis.call(args[1], key(args[2]), args[i], args[i + 1]) end
"""
_ADD = """
local added = 0
for i = 2, #args, 3 do
  local is_new = redis.call('SADD', key('site:known'), args[i]) == 1
  if (is_new or args[1] == '1') and redis.call('HEXISTS', key('site:tasks'), args[i]) == 0 then
    local order = args[i + 1] * 1e12 + redis.call('INCR', key('site:order'))
    redis.call('HSET', key('site:tasks'), args[i], args[i + 2])
    redis.call('ZADD', key('site:waiting'), string.format('%.0f', order), args[i])
    added = added + 1
  end
end
return added
"""
_TAKE = """
local taken = redis.call('HGETALL', key('site:taken'))
for i = 1, #taken, 2 do
  if not deadline(taken[i + 1]) then
    redis.call('HDEL', key('site:taken'), taken[i])
    redis.call('ZADD', key('site:waiting'), 0, taken[i])
  end
end
local names, tasks = redis.call('ZPOPMIN', key('site:waiting'), args[1]), {}
for i = 1, #names, 2 do
  redis.call('HSET', key('site:taken'), names[i], me)
  table.insert(tasks, redis.call('HGET', key('site:tasks'), names[i]))
end
return tasks
"""
_FINISH = """
redis.call('HDEL', key('site:taken'), args[1])
redis.call('HDEL', key('site:tasks'), args[1])
"""


class SharedBook(Book):
    """Any method may raise `ClusterError`."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._redis = cluster, cluster.redis

    def get(self, topic: str, keys: Sequence[str]) -> list[str | None]:
        found = (self._redis.hmget(self._key(topic), some) for some in _in_batches(keys))
        return [None if text is None else text.decode() for text in chain(*found)]

    def put(self, topic: str, notes: Mapping[str, str], *, keeps_first: bool = False) -> None:
        for some in _in_batches(notes.items()):
            self._cluster.run(
                _PUT, "HSETNX" if keeps_first else "HSET", _name(topic), *chain(*some)
            )

    def remove(self, topic: str, keys: Sequence[str]) -> None:
        for some in _in_batches(keys):
            self._redis.hdel(self._key(topic), *some)

    def items(self, topic: str) -> Iterator[tuple[str, str]]:
        keys = sorted(key.decode() for key in self._redis.hkeys(self._key(topic)))
        for some in _in_batches(keys):
            pairs = zip(some, self.get(topic, some), strict=True)
            yield from ((key, text) for key, text in pairs if text is not None)

    def count(self, topic: str, key: str, more: int) -> int:
        return int(self._redis.hincrby(self._key(topic), key, more))

    def add(self, tasks: Iterable[Task], *, again: bool = False) -> int:
        rows: Iterable[tuple[Any, ...]] = (
            (ascii(task.key), task.rank, json.dumps(task)) for task in tasks
        )
        return sum(self._cluster.run(_ADD, int(again), *chain(*some)) for some in _in_batches(rows))

    def take(self, most: int) -> list[Task]:
        return list(map(Task.from_text, self._cluster.run(_TAKE, most)))

    def finish(self, task: Task) -> None:
        self._cluster.run(_FINISH, ascii(task.key))

    def open_tasks(self) -> int:
        return int(self._redis.hlen(self._cluster.key("site:tasks")))

    def _key(self, topic: str) -> str:
        return self._cluster.key(_name(topic))


def _name(topic: str) -> str:
    return f"site:notes:{topic}"


def _in_batches(members: Iterable[T]) -> Iterator[list[T]]:
    waiting = iter(members)
    while some := list(islice(waiting, _AT_A_TIME)):
        yield some
