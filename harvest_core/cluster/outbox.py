"""The record of what was emitted.

A feed is safe only once it is closed: CSV is spooled, JSON lacks its bracket, a remote file is not
yet uploaded. So a worker's rows stay in Redis until then, for another to send if it dies.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.team import Outbox

if TYPE_CHECKING:
    from harvest_core.cluster.roster import Roster
    from harvest_core.crawl.team import Resend

_ADMIT = """
if redis.call('SADD', key('emitted:' .. args[1]), args[2]) == 0 then return 0 end
redis.call('LPUSH', key('rows:' .. me), args[3])
return 1
"""
_INHERIT = "return redis.call('RPOPLPUSH', key('inherited:' .. me), key('rows:' .. me))"


class SharedOutbox(Outbox):
    def __init__(self, roster: Roster, job: str, resend: Resend) -> None:
        self.resend = resend
        self._roster, self._job = roster, job

    def admit(self, row_id: str, row: object) -> bool:
        entry = json.dumps([self._job, row], separators=(",", ":"), default=str)
        return bool(self._roster.run(_ADMIT, self._job, row_id, entry))

    def has(self, row_id: str) -> bool:
        emitted = self._roster.key(f"emitted:{self._job}")
        return bool(self._roster.connection.client.sismember(emitted, row_id))

    def count(self) -> int:
        return int(self._roster.connection.client.scard(self._roster.key(f"emitted:{self._job}")))


def next_inherited(roster: Roster) -> tuple[str, Any] | None:
    """Take the job and the row of the oldest entry that another worker left to this one."""
    entry = roster.run(_INHERIT)
    return tuple(json.loads(entry)) if entry else None
