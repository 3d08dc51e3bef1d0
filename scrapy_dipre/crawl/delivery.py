"""From the items that the store has released to the spider's output, each once among workers."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from harvest_core.cluster import Cluster, ClusterError
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.items import ItemError, ItemFactory
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.phrases import counted

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from ..inputs.task import Task
    from ..patterns.store import Found
    from .reader import Reader

logger = logging.getLogger(__name__)

Row = dict[str, Any]


def item_factory(crawler: Crawler, task: Task) -> ItemFactory:
    factory, fields = ItemFactory(crawler, "DIPRE_ITEM_CLASS"), task.relation.fields
    if factory.fields is not None and set(factory.fields).isdisjoint(fields):
        names = ", ".join(fields)
        raise SettingError(f"DIPRE_ITEM_CLASS declares none of the seeds' fields ({names})")
    return factory


class Delivery:
    """`section` is the report's, if there is one."""

    def __init__(
        self, crawler: Crawler, task: Task, reader: Reader, make_item: ItemFactory, section: Any
    ) -> None:
        self._crawler, self._task, self._reader = crawler, task, reader
        self._make_item, self._section = make_item, section
        self._redaction, self._guard = Redaction.of(crawler), StateGuard.of(crawler)
        self._emitter = Emitter.of(crawler)
        cluster = Cluster.of(crawler)
        self._outbox = cluster.outbox("dipre", self._send) if cluster else None
        self._has_emitted = False
        self.position = 0
        """Among the released items. Starting from 0 replays those of an earlier run."""

    def owed(self) -> Iterator[Any]:
        if stats := self._crawler.stats:
            for name, number in self._reader.learner.counts.items():
                stats.set_value(f"dipre/{name}", number)
        with suppress(ClusterError):  # the cluster reports it
            for row in self._new_rows():
                if not self._outbox or self._outbox.admit(row["_id"], row):
                    yield from self._as_item(row)

    async def send_owed(self) -> None:
        for item in self.owed():
            await self._emitter.send(item)

    def explain_empty_output(self) -> None:
        """Every worker finds every item, and the quickest emits it."""
        with suppress(ClusterError):
            if self._outbox and not self._has_emitted and (total := self._outbox.count()):
                items = counted(total, "item")
                logger.warning(
                    "This worker emitted nothing: the crawl's %s went to other workers or "
                    "earlier runs",
                    items,
                )

    def _new_rows(self) -> Iterator[Row]:
        store = self._reader.store
        with self._guard.watching():
            while found := store.released(self.position):
                self.position += 1
                if not (self._task.taught_fields and store.is_taught(found.id)):
                    yield self._row(found)

    def _row(self, found: Found) -> Row:
        row: Row = {
            field: list(cell) if len(cell) > 1 else next(iter(cell), None)
            for field, cell in zip(self._task.relation.fields, found.cells, strict=True)
        }
        url = self._redaction.clean_url(found.url)
        return row | {"_url": url, "_confidence": round(found.confidence, 3), "_id": found.id}

    def _as_item(self, row: Row) -> Iterator[Any]:
        self._has_emitted = True
        if self._section:
            self._section.add_row(row)
        try:
            item = self._make_item(row)
        except ItemError as error:
            report_error(self._crawler, f"{error} (from {row['_url']})")
        else:
            yield item

    async def _send(self, row: Row) -> None:
        for item in self._as_item(row):
            await self._emitter.send(item)
