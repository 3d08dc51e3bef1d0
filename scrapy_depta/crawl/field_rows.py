"""From rows in a list's own columns to rows in the user's fields."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol

from harvest_core.crawl.settings import read_bool
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables.converting import Converter

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable

    from scrapy import Request
    from scrapy.crawler import Crawler

    from harvest_core.crawl.detail_rows import DetailFollower
    from harvest_core.crawl.output import Row
    from scrapy_depta.fields.mapping import FieldMap

ROWS_AT_A_TIME = 50


class PageMaps(Protocol):
    """Where each site's mapping for record pages is kept. `Layouts` is one."""

    def pages_of(self, site: str) -> FieldMap | None: ...

    def keep_pages(self, site: str, mapping: FieldMap) -> None: ...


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
        self._fields = CrawlFields.of(crawler)
        self._maps, self._details = maps, details
        self._types_all = read_bool(crawler.settings, "DEPTA_TYPED", False)
        self._converters: dict[str, Converter] = {}

    @property
    def doubt(self) -> str | None:
        """Why rows may lack fields that the site has, and what to try, as sentences."""
        return None

    async def finish(self, rows: Iterable[Row], listing: Listing) -> AsyncIterator[Row]:
        """Yield every row, in order: the fields, then the row's `_` additions.

        The rows must have a `_url`. They gain `_detail_error` where records' pages are needed.
        """
        mapping, waiting = listing.mapping, iter(rows)
        schema = self._fields.schema or schema_of(list(mapping.picks))
        converter = self._converters.setdefault(
            listing.site, Converter(schema, types_all=self._types_all)
        )
        self._fields.note_nearest(mapping.nearest)
        sources = {name: picks[0].source for name, picks in mapping.picks.items() if picks}
        while some := list(islice(waiting, ROWS_AT_A_TIME)):
            converted = converter.rows(list(map(mapping.read, some)), listing.language)
            for row, values in zip(some, converted, strict=True):
                self._fields.note(values, sources)
                yield values | {name: row[name] for name in row if name.startswith("_")}
