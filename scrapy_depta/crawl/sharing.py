"""What the workers of one crawl share about listings: the templates, and rows as JSON.

A site's templates have one history. A worker publishes what a page taught it before it emits any
of that page's rows. If another worker has changed the site's templates meanwhile, it takes those
and reads the page again. So names come out as if one worker had read all pages in some order.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING

from scrapy.utils.request import fingerprint

from harvest_core.cluster import Cluster
from harvest_core.crawl.team import ClusterError
from scrapy_depta.tables.catalogue import entry_of, layout_of
from scrapy_depta.tables.layout import Layout, PageLayout

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.output import Row
    from harvest_core.page.document import Source
    from scrapy_depta.fields.mapping import FieldMap
    from scrapy_depta.tables import Hint, Layouts, Reading, Table
    from scrapy_depta.tables.content import Content

_PULL = """
local changes = {}
local sites = redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], '+inf', 'WITHSCORES')
for i = 1, #sites, 2 do
  table.insert(changes, {sites[i], sites[i + 1], redis.call('HGET', KEYS[2], sites[i])})
end
return changes
"""
_PUSH = """
if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[2]) or 0) > tonumber(ARGV[1]) then return 0 end
local latest = redis.call('ZREVRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2] or 0
redis.call('ZADD', KEYS[1], latest + 1, ARGV[2])
redis.call('HSET', KEYS[2], ARGV[2], ARGV[3])
return 1
"""


class OwnLayouts:
    """Those of a crawl that has one worker."""

    def __init__(self, layouts: Layouts) -> None:
        self.read = layouts.read
        self.pages_of, self.keep_pages = layouts.pages_of, layouts.keep_pages

    def refresh(self, revision: int = 0) -> bool:
        """Take over what other workers have learnt, and tell if all is newer than `revision`."""
        return False


def layouts_for(crawler: Crawler, layouts: Layouts) -> OwnLayouts | SharedLayouts:
    cluster = Cluster.of(crawler)
    return SharedLayouts(cluster, layouts) if cluster else OwnLayouts(layouts)


class SharedLayouts:
    """Keeps `layouts` in step with the other workers'. It starts with those of a templates file."""

    def __init__(self, cluster: Cluster, layouts: Layouts) -> None:
        self._layouts = layouts
        self._keys = [cluster.key("layout_revisions"), cluster.key("layouts")]
        self._pull, self._push = map(cluster.redis.register_script, (_PULL, _PUSH))
        self._revision = 0
        cluster.agree("hints", str(layouts.hint))
        cluster.agree("fields", " ".join(layouts.schema.names if layouts.schema else ()))
        stored = layouts.layouts
        self._publish()
        self._take_over()
        for layout in stored:
            if not any(_continues(shared, layout) for shared in layouts.of(layout.site)):
                raise ClusterError(
                    f"DEPTA_TEMPLATES has other columns for {layout.site or 'saved pages'} than "
                    "the crawl in Redis. Give every worker the same file"
                )

    def read(self, page: Source | Content, hint: Hint) -> Reading:
        while True:
            self._take_over()
            reading = self._layouts.read(page, hint)
            if self._publish():
                return reading

    def pages_of(self, site: str) -> FieldMap | None:
        self.refresh()
        return self._layouts.pages_of(site)

    def keep_pages(self, site: str, mapping: FieldMap) -> None:
        """Unless another worker has changed the site's layouts meanwhile."""
        with suppress(ClusterError):
            self._layouts.keep_pages(site, mapping)
            self._publish()

    def refresh(self, revision: int = 0) -> bool:
        with suppress(ClusterError):
            self._take_over()
        return self._layouts.revision != revision

    def _take_over(self) -> None:
        for site, revision, entries in self._pull(self._keys, [self._revision]):
            # A templates file knows its entries by their objects, so unchanged ones are kept.
            own = {_dump(layout): layout for layout in self._layouts.entries_of(site.decode())}
            layouts = [own.get(entry) or _load(entry) for entry in entries.decode().splitlines()]
            self._layouts.adopt(site.decode(), layouts)
            self._revision = int(revision)

    def _publish(self) -> bool:
        """Return False if another worker was first."""
        is_first = True
        for site in self._layouts.take_changed_sites():
            entries = "\n".join(map(_dump, self._layouts.entries_of(site)))
            is_first &= bool(self._push(self._keys, [self._revision, site, entries]))
        return is_first


def _continues(shared: Layout, stored: Layout) -> bool:
    has_columns = stored.template.kinds.keys() <= shared.template.kinds.keys()
    return has_columns and shared.pinned == stored.pinned


def _dump(layout: Layout | PageLayout) -> str:
    if isinstance(layout, PageLayout):
        return json.dumps([entry_of(layout), False, []])
    return json.dumps([entry_of(layout), layout.is_stored, sorted(layout.later_hints)])


def _load(text: str) -> Layout | PageLayout:
    entry, is_stored, later_hints = json.loads(text)
    if isinstance(layout := layout_of(entry), Layout):
        layout.is_stored, layout.later_hints = is_stored, set(later_hints)
    return layout


def row_keys(table: Table, response: Response, url: str) -> Iterator[str]:
    """Name each row by its page and its values, which a column added later does not change."""
    page = url, response.request and fingerprint(response.request)
    repeats: Counter[str] = Counter()
    for row in table.rows:
        values = ascii([value for value in row.values() if value is not None])
        repeats[values] += 1
        yield hashlib.sha256(ascii((page, values, repeats[values])).encode()).hexdigest()[:32]


def dump_row(row: Row) -> Row:
    return {name: _to_json(value) for name, value in row.items()}


def load_row(row: Row) -> Row:
    return {name: _from_json(value) for name, value in row.items()}


def _to_json(value: object) -> object:
    if isinstance(value, list):
        return list(map(_to_json, value))
    if isinstance(value, date | time):
        return {"time" if isinstance(value, time) else "date": value.isoformat()}
    return {"decimal": str(value)} if isinstance(value, Decimal) else value


def _from_json(value: object) -> object:
    match value:
        case list():
            return list(map(_from_json, value))
        case {"date": str(text)}:
            return (datetime if "T" in text else date).fromisoformat(text)
        case {"time": str(text)}:
            return time.fromisoformat(text)
        case {"decimal": str(text)}:
            return Decimal(text)
    return value
