"""The pages, their scans and the taught seeds of all workers, in one order, in a Redis stream.

Entries are numbered from 1, so a reader can tell when some were dropped before it came. The oldest
go first, to keep the log within its bounds. Taught seeds and patterns are also kept beside the log,
for such a reader.
"""

from __future__ import annotations

import json
import secrets
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scrapy.http import HtmlResponse, TextResponse

from harvest_core.page.document import text_to_keep
from scrapy_dipre.patterns.rules import Rule

if TYPE_CHECKING:
    from harvest_core.cluster import Cluster

ENTRIES_AT_ONCE = 16
#: The kinds of entry. A note is of a request that gave nothing to read.
PAGE, NOTE, SEED = "page", "note", "seed"

_APPEND = """
local log, sizes, seeds = unpack(KEYS)
local kind, data, max_pages, max_bytes = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
if kind == 'seed' and redis.call('ZSCORE', seeds, data) then return 0 end
local number = redis.call('HINCRBY', sizes, 'last', 1)
if kind == 'seed' then redis.call('ZADD', seeds, number, data) end
redis.call('XADD', log, number .. '-0', kind, data)
local pages = redis.call('HINCRBY', sizes, 'pages', kind == 'page' and 1 or 0)
local bytes = redis.call('HINCRBY', sizes, 'bytes', #data)
while (pages > max_pages or bytes > max_bytes) and redis.call('XLEN', log) > 1 do
  local id, oldest = unpack(redis.call('XRANGE', log, '-', '+', 'COUNT', 1)[1])
  redis.call('XDEL', log, id)
  pages = redis.call('HINCRBY', sizes, 'pages', oldest[1] == 'page' and -1 or 0)
  bytes = redis.call('HINCRBY', sizes, 'bytes', -#oldest[2])
end
return number
"""


@dataclass(frozen=True)
class LoggedPage:
    url: str
    redirected_from: Sequence[str]
    response: TextResponse | None
    scan: dict[str, Any] | None = None


@dataclass(frozen=True)
class Entry:
    number: int
    kind: str
    data: bytes

    def page(self) -> LoggedPage:
        line, has_body, html = zlib.decompress(self.data).partition(b"\n")
        head = json.loads(line)
        if isinstance(head, list):  # up to version 3 of the keys
            head = {"urls": head, "scan": None}
        url, *redirected_from = head["urls"]
        response = HtmlResponse(url, body=html, encoding="utf-8") if has_body else None
        return LoggedPage(url, redirected_from, response, head["scan"])

    def seed(self) -> Mapping[str, str]:
        return dict(json.loads(self.data))


class Log:
    def __init__(self, cluster: Cluster, max_pages: int, max_bytes: int) -> None:
        self._redis = cluster.redis
        self._log, self._sizes, self._seeds, self._rules, name = (
            cluster.key(f"dipre:{part}") for part in ("log", "sizes", "seeds", "rules", "name")
        )
        self._bounds = max_pages, max_bytes
        self._script = self._redis.register_script(_APPEND)
        self._redis.set(name, secrets.token_hex(8), nx=True)
        self.name: str = self._redis.get(name).decode()
        """Tells this log from an earlier or later one on the same keys."""

    def add(self, kind: str, page: LoggedPage) -> int:
        """Return the entry's number."""
        head = {"urls": [page.url, *page.redirected_from], "scan": page.scan}
        text = json.dumps(head, separators=(",", ":"))
        text += f"\n{text_to_keep(page.response)}" if page.response else ""
        return self._append(kind, zlib.compress(text.encode(errors="replace"), 1))

    def add_seed(self, item: Mapping[str, str]) -> None:
        self._append(SEED, json.dumps(item).encode())

    def after(self, number: int) -> list[Entry]:
        """The next few entries."""
        found = self._redis.xrange(self._log, f"{number + 1}-0", "+", ENTRIES_AT_ONCE)
        return [
            Entry(int(entry_id.partition(b"-")[0]), kind.decode(), data)
            for entry_id, fields in found
            for kind, data in fields.items()
        ]

    def seeds_between(self, first: int, last: int) -> list[Mapping[str, str]]:
        return [json.loads(text) for text in self._redis.zrangebyscore(self._seeds, first, last)]

    def publish(self, rules: Iterable[Rule]) -> None:
        """A site's rules keep their order, since the earlier of two has the last word."""
        ranks = {json.dumps(rule.to_dict()): rank for rank, rule in enumerate(rules)}
        self._redis.zadd(self._rules, ranks)

    def rules(self) -> list[Rule]:
        return [Rule.from_dict(json.loads(text)) for text in self._redis.zrange(self._rules, 0, -1)]

    def _append(self, kind: str, data: bytes) -> int:
        keys = self._log, self._sizes, self._seeds
        return int(self._script(keys=keys, args=(kind, data, *self._bounds)))
