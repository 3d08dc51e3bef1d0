"""From rows in a list's own columns to rows in the user's fields."""

from __future__ import annotations

import logging
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from harvest_core.crawl.detail_requests import NO_PAGE, OFF_SITE, STOPPED
from harvest_core.crawl.detail_rows import NO_LINK, allows_details, wants_details
from harvest_core.crawl.wiring import is_listed
from harvest_core.details import link_column
from harvest_core.details.links import record_links
from harvest_core.phrases import counted
from harvest_core.rows.records import ERROR_FIELD
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.record_pages import Batch, Lack, PageMaps, RecordPages
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.joining import listed_in
from scrapy_depta.support.scope import SCOPE

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence

    from scrapy import Request
    from scrapy.crawler import Crawler

    from harvest_core.crawl.detail_rows import DetailFollower
    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap
    from scrapy_depta.fields.schema import Schema

logger = logging.getLogger(__name__)

#: What was learnt of any further site is taken up again from `PageMaps`.
MAX_SITES = 50
#: With these, a row has no page that could have had a field, unless other rows' pages have it.
_NOT_FAILURES = (NO_LINK, OFF_SITE, NO_PAGE)
ON_PAGE = ", on the record's page"


class Listing(NamedTuple):
    """What some rows have in common."""

    site: str
    mapping: FieldMap  # from their columns to the fields
    #: Holds a request for a record's page to its scope. With None, nothing is requested.
    prepare: Callable[[Request], Request] | None = None
    language: str = ""


class FieldRows:
    """A field that the list lacks or cuts short comes from the record's page, through `details`.

    It tells `CrawlFields` of each row. Besides `doubt`, a verdict must heed what `details` says.
    """

    def __init__(self, crawler: Crawler, maps: PageMaps, details: DetailFollower) -> None:
        self._crawler, self._fields, self._details = crawler, CrawlFields.of(crawler), details
        self._reads_all, self._may_read = wants_details(crawler), allows_details(crawler)
        self._pages = lru_cache(MAX_SITES)(partial(RecordPages, maps=maps, details=details))
        self._warn = cache(logger.warning)  # once
        self._lost, self._first_loss = 0, ""
        self._found_late: dict[str, int] = {}

    @property
    def doubt(self) -> str | None:
        """Why rows may lack fields that the site has, and what to try, as sentences."""
        if self._lost:
            return (
                f"Fields are missing in {counted(self._lost, 'row')} whose own page could not be "
                f"read ({self._first_loss}). {ERROR_FIELD} says which. Run it again later."
            )
        for name, rows in self._found_late.items():
            return (
                f"A record's page had {name!r}, after {counted(rows, 'row')} had gone out without "
                "their pages. Run it again with --details, which reads them all."
            )
        return None

    async def finish(self, rows: Iterable[Row], listing: Listing) -> AsyncIterator[Row]:
        """Yield every row, in order: the fields, then the row's `_` additions.

        The rows must have a `_url`. They gain `_detail_error` where records' pages are needed.
        """
        schema, mapping = self._schema_of(listing), listing.mapping
        pages = self._pages(listing.site, schema)
        async for batch in self._details.in_batches(rows, partial(self._read, listing, pages)):
            sources = self._fields.note_reading(mapping, list(map(mapping.sources_in, batch.rows)))
            read = {n: item.sources for n in batch.found if (item := batch.item(n))}
            words = self._fields.note_reading(pages.join.matched, [*read.values()], ON_PAGE)
            paged = dict(zip(read, words, strict=True))
            joined = [pages.join.join(row, batch.item(n)) for n, row in enumerate(batch.listed)]
            texts = [item.values for item in joined]
            converted = self._fields.convert(texts, listing.site, schema, listing.language)
            errors = self._errors(batch, pages)
            for number, (row, values) in enumerate(zip(batch.rows, converted, strict=True)):
                taken = {name: paged[number][name] for name in joined[number].sources}
                self._fields.note(values, sources[number] | taken)
                additions = {name: row[name] for name in row if name.startswith("_")}
                yield values | additions | ({ERROR_FIELD: errors.get(number)} if errors else {})

    async def find_example(
        self, rows: Sequence[Row], number: int, listing: Listing, example: Mapping[str, object]
    ) -> Lack | None:
        """Learn where these values stand from the own page of one row, or say what that lacks."""
        pages = self._pages(listing.site, self._schema_of(listing))
        batch = self._batch(rows, listing)
        if not (listing.prepare and batch.links[number]):
            return Lack(example)
        return await pages.find_example(batch, number, listing.prepare, example)

    @cached_property
    def _has_scope(self) -> bool:
        """Not known before the add-ons have had their say."""
        return is_listed(self._crawler.settings, *SCOPE[:2])

    def _schema_of(self, listing: Listing) -> Schema:
        return self._fields.schema or schema_of(list(listing.mapping.picks))

    async def _read(self, listing: Listing, pages: RecordPages, rows: list[Row]) -> Batch:
        batch = self._batch(rows, listing)
        if listing.prepare and self._may_read and self._has_scope:
            await pages.read(batch, listing.prepare, reads_all=self._reads_all)
            if not any(batch.links) and batch.found and link_column(rows):
                self._warn(
                    "A list's links are not followed for the fields that it lacks: they lead to no "
                    "other page, or may act, as adding to a cart does"
                )
        elif listing.prepare and self._may_read and any(map(pages.join.gaps, batch.listed)):
            self._warn(
                "Records' pages are not read for the fields that a list lacks. That needs "
                "scrapy_depta.Addon in ADDONS, or scrapy_depta.support.scope.ScopeMiddleware in "
                "DOWNLOADER_MIDDLEWARES"
            )
        return batch

    def _batch(self, rows: Sequence[Row], listing: Listing) -> Batch:
        listed = listed_in(rows, listing.mapping)
        links = [""] * len(rows)
        if listing.prepare and self._may_read and self._has_scope:
            fields = self._schema_of(listing).fields
            named = (wanted.name for wanted in fields if meaning_of(wanted).name == "link")
            picks = (pick.source for name in named for pick in listing.mapping.picks[name])
            links = record_links(rows, next(picks, None))
        return Batch(rows, listed, links, {})

    def _errors(self, batch: Batch, pages: RecordPages) -> dict[int, str | None]:
        """For each row that needed its page, what went wrong."""
        errors, join = {}, pages.join
        for number, row in enumerate(batch.listed):
            if (found := batch.found.get(number)) is None:
                gaps = [*join.gaps(row), ""] if batch.links[number] else []
                pages.passed.update(gaps)
                self._fields.unread.update(gaps)
                continue
            error, sought = found if isinstance(found, str) else None, join.sought(row)
            if error in _NOT_FAILURES:
                sought &= join.given
            if sought or self._reads_all:
                errors[number] = error
                self._details.count(error, batch.rows[number]["_url"])
            if sought and error not in (None, NO_LINK, STOPPED):
                self._lost, self._first_loss = self._lost + 1, self._first_loss or str(error)
        for name in sorted(join.given):
            if passed := pages.passed["" if name in join.outranking else name]:
                self._found_late[name] = passed
        return errors
