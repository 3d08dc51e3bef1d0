"""From the items that the store has released to the spider's output."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harvest_core.cluster import team_of
from harvest_core.crawl.output import Output, Row
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.team import ClusterError

from ..patterns.identities import signed_id
from ..patterns.patterns import Reading

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from ..inputs.task import Task
    from ..patterns.store import Found
    from .reader import Reader


class Delivery(Output):
    has_typed_columns = False  # the seeds name the columns, and co-authors are a list in theirs

    def __init__(self, crawler: Crawler, task: Task) -> None:
        super().__init__(crawler, team_of(crawler), "dipre", "DIPRE_ITEM_CLASS")
        if self.fields is not None and set(self.fields).isdisjoint(task.relation.fields):
            names = ", ".join(task.relation.fields)
            raise SettingError(f"DIPRE_ITEM_CLASS declares none of the seeds' fields ({names})")
        self._task, self.series.has_fields = task, True
        self._redaction, self._guard = Redaction.of(crawler), StateGuard.of(crawler)
        self.position = 0
        """Among the released items. Starting from 0 replays those of an earlier run."""

    @property
    def rows(self) -> int:
        """Those of all workers."""
        with suppress(ClusterError):
            return self.outbox.count() or self.emitted
        return self.emitted

    def owed(self, reader: Reader) -> Iterator[Any]:
        if stats := self._crawler.stats:
            for name, number in reader.learner.counts.items():
                stats.set_value(f"dipre/{name}", number)
        return self.items(self._new_rows(reader))

    async def send_owed(self, reader: Reader) -> None:
        for item in self.owed(reader):
            await self.send(item)

    def _new_rows(self, reader: Reader) -> Iterator[Row]:
        clean = lru_cache(1)(self._redaction.clean_url)  # a list's items come one after another
        with self._guard.watching():
            while not reader.is_stale and (found := reader.store.released(self.position)):
                self.position += 1
                if not (self._task.taught_fields and _is_taught(reader, found)):
                    yield self._row(found, clean(found.url))

    def _row(self, found: Found, url: str) -> Row:
        row: Row = {
            field: list(cell) if len(cell) > 1 else next(iter(cell), None)
            for field, cell in zip(self._task.relation.fields, found.cells, strict=True)
        }
        return row | {"_url": url, "_confidence": round(found.confidence, 3), "_id": found.id}


def _is_taught(reader: Reader, found: Found) -> bool:
    return reader.store.is_taught(signed_id(Reading(found.cells).values))
