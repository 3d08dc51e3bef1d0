"""From a table to items: each row with its source, its details and its types, once in a crawl."""

from __future__ import annotations

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from harvest_core.cluster import team_of
from harvest_core.crawl.detail_requests import STOPPED
from harvest_core.crawl.detail_rows import DetailFollower, wants_details
from harvest_core.crawl.output import Output, Row
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_data, is_html
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import SettingError, read_bool
from harvest_core.crawl.team import ClusterError
from harvest_core.page.boxes import BOX
from harvest_core.page.document import selector_of
from harvest_core.page.urls import site_name
from harvest_core.rows.records import ERROR_FIELD
from scrapy_depta.crawl.field_rows import FieldRows, Listing
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.sharing import dump_row, load_row, row_keys
from scrapy_depta.tables import Typer

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterable, Mapping

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.settings import BaseSettings

    from harvest_core.rows.lists import ListPage
    from scrapy_depta.crawl.record_pages import Lack, PageMaps
    from scrapy_depta.series import SeriesPage
    from scrapy_depta.tables import Table

logger = logging.getLogger(__name__)

#: What the request for a detail page takes from the request for its list.
INHERITED_META = ("cookiejar", "proxy", "playwright", "playwright_context")
#: The topic under which a worker tells the others that rows lack fields.
DOUBT = "depta:doubt"


class ListingRows:
    """`on_row` is told of each row that this worker emits."""

    def __init__(
        self, crawler: Crawler, maps: PageMaps, on_row: Callable[[Row, Table], None] | None
    ) -> None:
        self._crawler, self._on_row = crawler, on_row
        self._team = team = team_of(crawler)
        self.output = Output(
            crawler, team, "depta", "DEPTA_ITEM_CLASS", dump=dump_row, load=load_row
        )
        self.output.on_row = lambda row: self._count("rows")
        self._typers = _typers_for(crawler.settings)
        self._keeps_repeats = read_bool(crawler.settings, "DEPTA_KEEP_REPEATS", False)
        self._undeclared: set[str] = set()
        self._follower, self._adds_details = DetailFollower(crawler), wants_details(crawler)
        self.fields = FieldRows(crawler, maps, self._follower)
        self._schema = CrawlFields.of(crawler).schema
        self._has_fields = self._schema is not None  # or an example has named some
        self.output.series.has_fields = self._has_fields
        self._redaction = Redaction.of(crawler)

    @property
    def details(self) -> DetailFollower | None:
        """None unless rows may wait for their own pages."""
        return self._follower if self._adds_details or self._has_fields else None

    def count(self, pages: Iterable[ListPage]) -> int:
        """How many rows these pages give."""
        return sum(page.shown if self._keeps_repeats else page.fresh for page in pages)

    async def send(self, page: SeriesPage, response: Response) -> None:
        async for item in self.items(page, response):
            await self.output.send(item, response)

    async def items(self, page: SeriesPage, response: Response) -> AsyncIterator[Any]:
        """Yield a page's rows as unclaimed items, in page order."""
        assert page.table
        url, sightings = page.visit.url, page.sightings
        due = [n for n, one in enumerate(sightings) if self._keeps_repeats or not one.is_repeat]
        if len(due) < len(sightings):
            self._count("rows/repeated", len(sightings) - len(due))
        if not due:
            return
        table, keys = page.table.only(due), list(row_keys(page.table, response, url))
        numbers, source = iter(due), self._redaction.clean_url(url)
        async for row in self._completed(table, response, url):
            number = next(numbers)
            if row.get(ERROR_FIELD) == STOPPED and self._team.hand_back(response.request):
                continue
            row |= {"_url": source, "_id": sightings[number].id}
            self._mention_undeclared(row)
            note = partial(self._on_row, row, table) if self._on_row else None
            if (item := self.output.item(row, keys[number], note)) is not None:
                yield item

    async def find_example(
        self, table: Table, number: int, response: Response, url: str, values: Mapping[str, object]
    ) -> Lack | None:
        """As `FieldRows.find_example`, for a row of a table that has a mapping."""
        rows = [{**row, "_url": url} for row in table.rows_with_links()]
        listing = self._listing(table, response, url)
        lack = await self.fields.find_example(rows, number, listing, values)
        return lack and lack._replace(text=self._redaction.clean(lack.text))

    def _listing(self, table: Table, response: Response, url: str) -> Listing:
        assert table.mapping
        self._has_fields = True
        prepare = None if url.startswith("file:") else partial(self._prepare, response)
        site = site_name(urlsplit(response.url).hostname or "")
        return Listing(site, table.mapping, prepare, table.language)

    async def _completed(self, table: Table, response: Response, url: str) -> AsyncIterator[Row]:
        """The rows with their source, their details and their types."""
        if table.mapping and not self._schema and _is_all_settled(table):
            table = table.in_fields()  # an example's columns, of which some are trimmed
        own = table.rows_with_links() if table.mapping else table.rows
        rows = ({**row, "_url": url} for row in own)
        if table.mapping:
            async for row in self.fields.finish(rows, self._listing(table, response, url)):
                yield row
            if doubt := self.fields.doubt:
                with suppress(ClusterError):
                    self._team.note(DOUBT, "", doubt)
            return
        typer = None if self._typers is None else self._typers[_owner(table, url)]
        if not self._adds_details:
            for row in typer.rows(table) if typer else table.rows:
                yield {**row, "_url": url}
            return
        joined = self._follower.join(rows, partial(self._prepare, response), response)
        if typer is None:
            async for row in joined:
                yield row
        else:  # a column is typed as a whole
            for row in typer.rows(_widened(table, [row async for row in joined])):
                yield row

    def _prepare(self, listing: Response, request: Request) -> Request:
        meta = listing.request.meta if listing.request else {}
        request.meta.update({key: meta[key] for key in INHERITED_META if key in meta})
        if is_html(listing) and not is_data(listing) and selector_of(listing).root.get(BOX):
            request.meta["depta_render"] = True
        return Scope.around(listing.url, meta, self._crawler.spider).hold(request)

    def _mention_undeclared(self, row: Row) -> None:
        if (fields := self.output.fields) is None:
            return
        columns = [column for column in row if not column.startswith("_")]
        undeclared = [column for column in columns if column not in fields]
        if not self._undeclared.issuperset(undeclared):
            self._undeclared.update(undeclared)
            level = logging.WARNING if self._schema or undeclared == columns else logging.INFO
            logger.log(level, "DEPTA_ITEM_CLASS has no field for: %s", ", ".join(undeclared))

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}", number)


def _typers_for(settings: BaseSettings) -> defaultdict[str, Typer] | None:
    if not read_bool(settings, "DEPTA_TYPED", False):
        return None
    try:
        Typer()
    except ImportError as error:
        raise SettingError(str(error)) from None
    return defaultdict(Typer)


def _is_all_settled(table: Table) -> bool:
    mapping = table.mapping
    return bool(mapping and table.template.is_closed and mapping.fixed == set(table.columns))


def _widened(table: Table, rows: list[Row]) -> Table:
    """The table with the columns of its joined rows. Only those of kind "text" are typed."""
    names = sorted(dict.fromkeys(n for row in rows for n in row), key=lambda n: n.startswith("_"))
    kinds = {n: table.kinds.get(n, "link" if n.startswith("_") else "text") for n in names}
    return replace(table, rows=[dict.fromkeys(names) | row for row in rows], kinds=kinds)


def _owner(table: Table, url: str) -> str:
    """Name the pages that write values alike: a site's, or saved ones with the same layout."""
    return site_name(urlsplit(url).hostname or "") or table.template.place
