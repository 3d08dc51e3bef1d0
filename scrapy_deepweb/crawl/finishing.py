"""From a form's stored rows to those that go out: with their details, or in the user's fields."""

from __future__ import annotations

from itertools import chain, islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from harvest_core.crawl.detail_rows import ROWS_AT_A_TIME, DetailFollower, wants_details
from harvest_core.errors import HintError
from harvest_core.page.urls import site_name
from scrapy_depta.crawl.field_rows import FieldRows, Listing
from scrapy_depta.fields.examples import describe
from scrapy_depta.tables.mapping_text import dump_mapping, load_mapping

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import AsyncIterator, Iterable

    from scrapy.crawler import Crawler

    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap

    from ..storage.ledger import Ledger
    from .fetching.source import Source


class Finisher:
    def __init__(
        self, crawler: Crawler, source: Source, ledger: Ledger, db: sqlite3.Connection | None
    ) -> None:
        self._source, self._ledger = source, ledger
        self._adds_details, self._turn = wants_details(crawler), DeferredLock()
        may_follow = self.is_needed or source.reader.fields.has_example
        self.details = DetailFollower(crawler, db if may_follow else None)
        self.fields = FieldRows(crawler, self, self.details)

    @property
    def is_needed(self) -> bool:
        return self._adds_details or self._source.reader.fields.schema is not None

    def pages_of(self, site: str) -> FieldMap | None:
        stored = self._ledger.recall("page_fields")
        return load_mapping(stored) if stored else None

    def keep_pages(self, site: str, mapping: FieldMap) -> None:
        self._ledger.note("page_fields", dump_mapping(mapping))

    async def rows(self, rows: Iterable[Row]) -> AsyncIterator[Row]:
        """Yield every row, in order. Raises `HintError` if the example's page lacks a value."""
        source, waiting = self._source, iter(rows)
        if not (first := list(islice(waiting, ROWS_AT_A_TIME))):
            return
        rows = chain(first, waiting)
        if mapping := source.reader.fields.mapping_for(first):
            site = site_name(urlsplit(first[0]["_url"]).hostname or "")
            listing = Listing(site, mapping, source.finish, source.reader.fields.language)
            await self._find_example(listing)
            finished = self.fields.finish(rows, listing)
        else:
            finished = self.details.join(rows, source.finish, source.form_page)
        async for row in finished:
            yield row

    async def _find_example(self, listing: Listing) -> None:
        """No row goes out before the example's page has shown where its values stand."""
        fields = self._source.reader.fields
        await maybe_deferred_to_future(self._turn.acquire())
        try:
            known = self.pages_of(listing.site) if fields.sighting else None
            if fields.sighting and not (known and known.fixed.issuperset(fields.sighting[1])):
                row, values = fields.sighting
                if lack := await self.fields.find_example([dict(row)], 0, listing, values):
                    lacking = describe(lack.values, row.values())
                    raise HintError(lack.text or f"the results do not have {lacking}")
        finally:
            self._turn.release()
