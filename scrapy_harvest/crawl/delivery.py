"""From the records that a walk finds to items. A state file keeps them, for a resumed run."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from harvest_core.cluster import team_of
from harvest_core.crawl.output import Output, Row
from harvest_core.crawl.redaction import Redaction
from harvest_core.rows.records import ERROR_FIELD
from scrapy_depta.crawl.field_rows import ON_PAGE
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.sharing import dump_row, load_row

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

    from scrapy_harvest.walking.book import Shelf
    from scrapy_harvest.walking.walk import Found


class Delivery:
    def __init__(self, crawler: Crawler, *, keeps_rows: bool) -> None:
        self._keeps_rows = keeps_rows
        self._fields, self._redaction = CrawlFields.of(crawler), Redaction.of(crawler)
        self.output = Output(
            crawler, team_of(crawler), "harvest", "HARVEST_ITEM_CLASS", dump=dump_row, load=load_row
        )
        self.output.series.has_fields = self.output.shares_work = True
        self._ready: deque[Any] = deque()

    def take(self, shelf: Shelf, found: Found) -> None:
        """Its item goes out with the next `send`."""
        if self._keeps_rows and shelf.get("row", found.id):
            return
        fields, sources = self._fields, dict[str, str]()
        assert fields.schema
        for mapping, its, is_of_page in found.sources:
            sources |= fields.note_reading(
                replace(mapping, fixed=frozenset()), [its], ON_PAGE * is_of_page
            )[0]
        (values,) = fields.convert([found.values], str(shelf.site), fields.schema, found.language)
        row: Row = {**values, "_url": self._redaction.clean_url(found.url), "_id": found.id}
        if found.error:
            row[ERROR_FIELD] = self._redaction.clean(found.error)
        elif self._keeps_rows:
            shelf.put("row", found.id, dump_row(row))
        refused = self.output.refused
        key, note = f"{shelf.site} {found.id}", partial(fields.note, values, sources)
        if (item := self.output.item(row, key, note)) is not None:
            self._ready.append(item)
        elif self.output.refused > refused:
            shelf.count("refused", 1)

    async def send(self) -> None:
        while self._ready:
            await self.output.send(self._ready.popleft())

    def stored_items(self, shelf: Shelf) -> Iterator[Any]:
        """Those that earlier runs gave."""
        for _, stored in shelf.items("row"):
            row = load_row(stored)
            self._fields.note(row, {name: "an earlier run" for name in row if name[:1] != "_"})
            yield from self.output.items([row])
