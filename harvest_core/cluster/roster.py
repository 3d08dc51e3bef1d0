"""Who takes part in a crawl, what each holds, and when the crawl is over.

- A worker is alive while it beats, by Redis's clock. A dead one stays on the roster until a live
  one has taken over its requests and rows; if it wakes after that, it fails.
- A lease lasts as long as its owner is alive.
- The crawl is quiet when no worker is busy or dead and the queue is empty. Workers then leave, but
  each only on a sign of life from one that stays. So the last is there to take over from a worker
  that dies while it stores its feeds, and it alone ends the crawl.
- Each step is one script, so a kill never leaves half of it done.
"""

from __future__ import annotations

import logging
import os
import re
import secrets
import socket
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.team import ClusterError

if TYPE_CHECKING:
    from harvest_core.cluster.connection import Connection

logger = logging.getLogger(__name__)

#: Raise this when any component's keys change. Earlier versions only lack keys, such as claims.
VERSION = 4
#: How long a newcomer waits for the last worker to close. After one timeout, a dead one is gone.
_TIMEOUTS_TO_CLOSE = 2
_POLL = 0.25  # seconds

_PRELUDE = """
local prefix, me, timeout, queue = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local args = {unpack(ARGV, 5)}
local function key(name) return prefix .. ':' .. name end
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function deadline(worker) return tonumber(redis.call('ZSCORE', key('workers'), worker)) end
local function is_alive(worker) return worker and (deadline(worker) or 0) > now end
local function others_alive()
  return redis.call('ZCOUNT', key('workers'), '(' .. now, '+inf') - (is_alive(me) and 1 or 0)
end
local function beat() redis.call('ZADD', key('workers'), now + timeout, me) end
local function set_busy() redis.call('SADD', key('busy'), me) end
local function strike_off(worker)
  redis.call('ZREM', key('workers'), worker)
  redis.call('SREM', key('busy'), worker)
  redis.call('SREM', key('leaving'), worker)
end
local function move_rows(from, to)
  while redis.call('RPOPLPUSH', key(from), key(to)) do end
end
local function clear(pattern)
  local cursor = '0'
  repeat
    local found = redis.call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 1000)
    cursor = found[1]
    for _, name in ipairs(found[2]) do redis.call('UNLINK', name) end
  until cursor == '0'
end
local function clear_all(pattern, fingerprints)
  clear(pattern)
  if queue ~= '' then redis.call('UNLINK', queue, fingerprints) end
end
"""
_AS_MEMBER = """
if not deadline(me) then
  return redis.error_reply(redis.call('EXISTS', key('crawl')) == 1
    and 'LOST this worker was silent for too long, and another has taken over its work'
    or 'LOST the crawl is no longer stored there')
end
"""
_JOIN = """
local version, afresh, pattern, fingerprints, is_fed, recurs = unpack(args)
local ender = redis.call('HGET', key('crawl'), 'ender')
if is_alive(ender) then return 'ending' end
local good_until = tonumber(redis.call('HGET', key('crawl'), 'good_until') or now)
if recurs == '1' and good_until < now then afresh = '1' end
if afresh == '1' and others_alive() == 0 then clear_all(pattern, fingerprints) end
local stored = redis.call('HGET', key('crawl'), 'version')
if stored and (tonumber(stored) or math.huge) > tonumber(version) then
  return 'format ' .. stored
end
local is_under_way = redis.call('HEXISTS', key('crawl'), 'opened') == 1
if not is_under_way and is_fed ~= '1' and redis.call('EXISTS', queue) == 0
  and redis.call('EXISTS', key('finished'), fingerprints) > 0 then
  if recurs ~= '1' then return 'finished' end
  if others_alive() == 0 then clear_all(pattern, fingerprints) end
end
redis.call('HSET', key('crawl'), 'version', version)
redis.call('HDEL', key('crawl'), 'ender')
beat()
set_busy()
return others_alive() > 0 and 'joined' or is_under_way and 'resumed' or 'started'
"""
_OPEN = """
redis.call('HSET', key('crawl'), 'opened', now)
move_rows('stored:' .. args[1], 'inherited:' .. me)
"""
_WITHDRAW = """
strike_off(me)
if others_alive() == 0 and redis.call('HEXISTS', key('crawl'), 'opened') == 0 then
  clear(args[1])
end
"""
_ACQUIRE = """
local owner = redis.call('HGET', key('leases'), args[1])
if owner ~= me and is_alive(owner) then return 0 end
redis.call('HSET', key('leases'), args[1], me)
return 1
"""
_RELEASE = """
if redis.call('HGET', key('leases'), args[1]) == me then
  redis.call('HDEL', key('leases'), args[1])
end
"""
_OWNER = """
local owner = redis.call('HGET', key('leases'), args[1])
return is_alive(owner) and owner
"""
_TAKE_OVER = """
local dead = {}
for _, worker in ipairs(redis.call('ZRANGEBYSCORE', key('workers'), '-inf', now)) do
  if worker ~= me then
    local requests = redis.call('HGETALL', key('requests:' .. worker))
    for i = 1, #requests, 2 do
      redis.call('HSET', key('requests:' .. me), requests[i], requests[i + 1])
      redis.call('SADD', key('orphans:' .. me), requests[i])
    end
    redis.call('UNLINK', key('requests:' .. worker), key('orphans:' .. worker))
    move_rows('rows:' .. worker, 'inherited:' .. me)
    move_rows('inherited:' .. worker, 'inherited:' .. me)
    strike_off(worker)
    set_busy()
    table.insert(dead, worker)
  end
end
return dead
"""
_REST = """
beat()
redis.call('SREM', key('busy'), me)
if redis.call('EXISTS', key('busy'), queue) > 0
  or redis.call('ZCOUNT', key('workers'), '-inf', now) > 0 then return {'wait'} end
local since = tonumber(args[1]) or now
local workers = redis.call('ZRANGE', key('workers'), 0, -1)
if #workers == 1 then
  redis.call('HSET', key('crawl'), 'ender', me)
  return {'end'}
end
redis.call('HSET', key('rested'), me, now)
for _, worker in ipairs(workers) do
  if worker ~= me and redis.call('SISMEMBER', key('leaving'), worker) == 0
    and tonumber(redis.call('HGET', key('rested'), worker) or 0) > since then
    redis.call('SADD', key('leaving'), me)
    return {'leave'}
  end
end
return {'wait', since}
"""
_LEAVE = """
local is_stored, persists, pattern, fingerprints, feed = unpack(args)
local has_undone = redis.call('EXISTS', key('requests:' .. me), key('inherited:' .. me)) > 0
if has_undone or is_stored ~= '1' then
  if is_stored == '1' then redis.call('UNLINK', key('rows:' .. me)) end
  redis.call('ZADD', key('workers'), 0, me)
else
  if feed ~= '' then move_rows('rows:' .. me, 'stored:' .. feed) end
  redis.call('UNLINK', key('rows:' .. me))
  strike_off(me)
end
local is_over = is_stored == '1' and redis.call('HGET', key('crawl'), 'ender') == me
if persists ~= '1' and others_alive() == 0 then
  clear_all(pattern, fingerprints)
elseif is_over then
  clear(pattern)
  redis.call('SET', key('finished'), now)
end
"""


class Roster:
    """`queue` and `fingerprints` are the scheduler's keys, or empty if it is not shared."""

    def __init__(
        self, connection: Connection, prefix: str, timeout: float, queue: str, fingerprints: str
    ) -> None:
        self.worker = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"
        self.connection = connection
        self.prefix = prefix
        self._patience = _TIMEOUTS_TO_CLOSE * timeout
        self._common = (prefix, self.worker, int(1000 * timeout), queue)
        self._all_keys = (re.sub(r"([*?\[\]\\])", r"\\\1", prefix) + ":*", fingerprints)
        self._scripts: dict[str, Any] = {}
        self._quiet_since: int | str = ""

    def key(self, name: str) -> str:
        return f"{self.prefix}:{name}"

    def run(self, script: str, *args: str | bytes | float) -> Any:
        """Run Lua with the names of `_PRELUDE`. It fails if this worker is off the roster."""
        return self._run(_AS_MEMBER + script, *args)

    def join(self, *, afresh: bool, is_fed: bool, recurs: bool = False) -> str:
        """Return "started", "joined" or "resumed".

        Once it has finished, a crawl that `is_fed` URLs goes on, and one that `recurs` starts anew.
        """
        arguments = VERSION, int(afresh), *self._all_keys, int(is_fed), int(recurs)
        outcome: str = self._run(_JOIN, *arguments).decode()
        crawl = f"The crawl {self.prefix!r} in Redis at {self.connection.address}"
        remedy = "To crawl again from the start, set SCHEDULER_FLUSH_ON_START=True"
        if outcome == "ending":  # what becomes of a late worker must not hang on a moment
            logger.warning("%s has finished. Waiting while its last worker is closing", crawl)
            deadline = monotonic() + self._patience
            while outcome == "ending" and monotonic() < deadline:
                sleep(_POLL)
                outcome = self._run(_JOIN, *arguments).decode()
        if outcome == "ending":
            raise ClusterError(f"{crawl} has finished, and its last worker is still closing")
        if outcome == "finished":
            raise ClusterError(f"{crawl} has finished. {remedy}")
        if outcome.startswith("format"):
            raise ClusterError(f"{crawl} has {outcome}; this release reads {VERSION}. {remedy}")
        return outcome

    def open(self, feed: str) -> None:
        """Begin to work. An earlier worker's rows in `feed` are about to be overwritten."""
        self.run(_OPEN, feed)

    def withdraw(self) -> None:
        """Leave before `open`, without a trace."""
        self.run(_WITHDRAW, self._all_keys[0])

    def has_company(self) -> bool:
        return bool(self.run("return others_alive()"))

    def beat(self) -> None:
        self.run("beat()")

    def acquire(self, name: str) -> bool:
        return bool(self.run(_ACQUIRE, name))

    def release(self, name: str) -> None:
        self.run(_RELEASE, name)

    def owner(self, name: str) -> str | None:
        owner = self.run(_OWNER, name)
        return owner.decode() if owner else None

    def take_over(self) -> list[str]:
        """Become the holder of what dead workers held, and return their names."""
        return [worker.decode() for worker in self.run(_TAKE_OVER)]

    def work(self) -> None:
        self._quiet_since = ""
        self.run("set_busy()")

    def rest(self) -> str:
        """Say that this worker has nothing to do. Return "wait", "leave" or "end"."""
        step, *since = self.run(_REST, self._quiet_since)
        self._quiet_since = since[0] if since else ""
        return str(step.decode())

    def leave(self, feed: str, *, is_stored: bool, persists: bool) -> None:
        """Leave; as a dead worker, if anything is left undone."""
        self.run(_LEAVE, int(is_stored), int(persists), *self._all_keys, feed)

    def _run(self, script: str, *args: str | bytes | float) -> Any:
        if script not in self._scripts:
            self._scripts[script] = self.connection.client.register_script(_PRELUDE + script)
        return self._scripts[script](args=(*self._common, *args))
