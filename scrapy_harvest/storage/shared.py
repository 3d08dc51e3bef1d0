"""The book of a crawl that has several workers, in Redis. A dead worker's tasks wait again."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from harvest_core.cluster.notes import AT_A_TIME, RedisNotes
from harvest_core.sequences import in_batches
from scrapy_harvest.walking.book import Book, Task

if TYPE_CHECKING:
    from harvest_core.cluster import Cluster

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


class SharedBook(RedisNotes, Book):
    """Any method may raise `ClusterError`."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster.redis, cluster.run, cluster.key("site:notes:"))
        self._cluster = cluster

    def add(self, tasks: Iterable[Task], *, again: bool = False) -> int:
        rows: Iterable[tuple[Any, ...]] = (
            (ascii(task.key), task.rank, json.dumps(task)) for task in tasks
        )
        batches = in_batches(rows, AT_A_TIME)
        return sum(self._run(_ADD, int(again), *chain(*some)) for some in batches)

    def take(self, most: int) -> list[Task]:
        return list(map(Task.from_text, self._run(_TAKE, most)))

    def finish(self, task: Task) -> None:
        self._run(_FINISH, ascii(task.key))

    def open_tasks(self) -> int:
        return int(self._redis.hlen(self._cluster.key("site:tasks")))
