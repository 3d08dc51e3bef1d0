"""From a form's stored rows to those that go out: with their details, or in the user's fields."""

from __future__ import annotations

from itertools import chain, islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from harvest_core.crawl.detail_rows import ROWS_AT_A_TIME, DetailFollower, wants_details
from harvest_core.page.urls import site_name
from scrapy_depta.crawl.field_rows import FieldRows, Listing
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.tables.mapping_text import dump_mapping, load_mapping

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import AsyncIterator, Iterable

    from scrapy.crawler import Crawler

    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap

    from ..storage.ledger import Ledger
    from .fetching.source import Source


def needs_finishing(crawler: Crawler) -> bool:
    return wants_details(crawler) or CrawlFields.of(crawler).schema is not None


class Finisher:
    def __init__(
        self, crawler: Crawler, source: Source, ledger: Ledger, db: sqlite3.Connection | None
    ) -> None:
        self._source, self._ledger = source, ledger
        self.details = DetailFollower(crawler, db)
        self.fields = FieldRows(crawler, self, self.details)

    def pages_of(self, site: str) -> FieldMap | None:
        stored = self._ledger.recall("page_fields")
        return load_mapping(stored) if stored else None

    def keep_pages(self, site: str, mapping: FieldMap) -> None:
        self._ledger.note("page_fields", dump_mapping(mapping))

    async def rows(self, rows: Iterable[Row]) -> AsyncIterator[Row]:
        """Yield every row, in order."""
        source, waiting = self._source, iter(rows)
        if not (first := list(islice(waiting, ROWS_AT_A_TIME))):
            return
        rows = chain(first, waiting)
        if mapping := source.reader.fields.mapping_for(first):
            site = site_name(urlsplit(first[0]["_url"]).hostname or "")
            language = source.reader.fields.language
            finished = self.fields.finish(rows, Listing(site, mapping, source.finish, language))
        else:
            finished = self.details.join(rows, source.finish, source.form_page)
        async for row in finished:
            yield row
