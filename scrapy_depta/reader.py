"""From a response to items, with the logging and counting that a crawl needs."""

from __future__ import annotations

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.defer import deferred_from_coro
from w3lib.url import file_uri_to_path

from scrapy_depta.detail_requests import STOPPED
from scrapy_depta.following import ERROR_FIELD, DetailFollower, wants_details
from scrapy_depta.hints import MAX_HELD_BYTES, HeldPage, HeldPages, read_hint
from scrapy_depta.page import PageError
from scrapy_depta.page.boxes import BOX
from scrapy_depta.sharing import SharedLayouts, SharedRows, row_ids
from scrapy_depta.support.cluster import Cluster, ClusterError
from scrapy_depta.support.emitting import Emitter
from scrapy_depta.support.errors import report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.support.responses import is_html
from scrapy_depta.support.scope import META_KEY, Scope
from scrapy_depta.support.settings import SettingError, read_bool
from scrapy_depta.support.wiring import one_per_crawler, report_section
from scrapy_depta.tables import LayoutMismatchError, Layouts, Typer
from scrapy_depta.tables.columns import Column
from scrapy_depta.tables.layouts import site_name
from scrapy_depta.templates_file import TemplatesFile

if TYPE_CHECKING:
    from collections.abc import AsyncIterator

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from scrapy.settings import BaseSettings

    from scrapy_depta.tables import Hint, Reading, Table

logger = logging.getLogger(__name__)

#: Signal sent for each page that could be parsed, with `response`, `name` and `reading`.
page_read = object()
#: What the request for a detail page takes from the request for its list.
INHERITED_META = ("cookiejar", "proxy", "playwright", "playwright_context")


class Result(NamedTuple):
    table: Table | None
    is_unread: bool = False  # the page may well have records, so the data does not end here


class ListingReader:
    """Reads the listing pages of one crawl. No page makes it raise."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._layouts = Layouts(read_hint(crawler.settings))
        self._file = TemplatesFile.from_crawler(crawler, self._layouts)
        self._held = HeldPages()
        self._factory = ItemFactory(crawler, "DEPTA_ITEM_CLASS")
        self._typers = _typers_for(crawler.settings)
        self._undeclared: set[str] = set()
        self._details = DetailFollower(crawler) if wants_details(crawler) else None
        self._emitter = Emitter.of(crawler)
        self._emitter.on_close(self._close)
        self._section = report_section(crawler, "scrapy_depta.report_section.Listings")
        self._cluster = cluster = Cluster.of(crawler)
        self._shared_layouts = cluster and SharedLayouts(cluster, self._layouts)
        self._shared_rows = cluster and SharedRows(cluster, self._resend)
        self._revision_tried, self._is_retrying = 0, False
        crawler.signals.connect(self._retry_held, signals.spider_idle)

    @classmethod
    def of(cls, crawler: Crawler) -> ListingReader:
        return one_per_crawler(crawler, cls)

    async def read(self, response: Response, url: str, hint: Hint | None = None) -> Result:
        """Return the page's list, or log why there is none.

        If the page shows what a hint means, the rows of the pages that waited are sent first.
        """
        self._count("pages")
        hint = hint or self._layouts.hint
        reading = self._try(response, url, hint)
        if isinstance(reading, Result):
            return reading
        if reading.outcome == "unmatched":
            if self._held.add(HeldPage(response.replace(), url, hint, reading)):
                self._keep_unfinished(response)
            else:
                limit = f"{MAX_HELD_BYTES // 2**20} MB of pages already wait for it"
                self._refuse("unmatched", url, f"{reading.reason}, and {limit}")
            return Result(None, is_unread=True)
        self._note(reading, url)
        if reading.table and self._held:
            await self._release(reading.site, hint, is_new=reading.outcome != "reused")
        return Result(reading.table)

    async def send(self, table: Table, response: Response, url: str) -> None:
        async for item in self.items(table, response, url):
            await self._emitter.send(item, response)

    def _try(self, response: Response, url: str, hint: Hint) -> Reading | Result:
        try:
            if not response.body.strip():
                raise PageError("it is empty")
            if not is_html(response):
                raise PageError("it is not an HTML page")
            reading = (self._shared_layouts or self._layouts).read(response, hint)
        except ClusterError:  # reported once, and the crawl stops
            return Result(None, is_unread=True)
        except LayoutMismatchError as error:
            self._refuse("mismatched", url, error)
            return Result(None, is_unread=True)
        except Exception as error:
            logger.debug("Reading %s failed", url, exc_info=True)
            self._refuse("failed", url, error if isinstance(error, PageError) else repr(error))
            return Result(None)
        if self._file:
            self._file.save_soon()
        self._crawler.signals.send_catch_log(
            page_read, response=response, name=_name(url), reading=reading
        )
        return reading

    def _note(self, reading: Reading, url: str) -> None:
        self._count(f"pages/{reading.outcome}")
        if reading.table is None:
            cause = reading.reason and f" (as for the site's template, {reading.reason})"
            logger.warning("No list of records found in %s%s", _name(url), cause)
        elif reading.outcome == "relearnt":
            logger.warning("The layout has changed at %s: %s", _name(url), reading.reason)

    def _refuse(self, outcome: str, url: str, cause: object) -> None:
        self._count(f"pages/{outcome}")
        report_error(self._crawler, f"Cannot read {_name(url)}: {cause}")
        if self._section:
            self._section.refuse(_name(url), cause)

    async def _release(self, site: str, hint: Hint, *, is_new: bool) -> None:
        for page in self._held.take(site, hint, retried_too=is_new):
            reading = self._try(page.response.replace(), page.url, page.hint)
            if not isinstance(reading, Result):
                if reading.outcome == "unmatched":
                    self._held.add(page._replace(reading=reading, is_retried=True))
                    continue
                self._note(reading, page.url)
                if reading.table:
                    await self.send(reading.table, page.response, page.url)
            self._let_go(page.response)

    def _retry_held(self) -> None:
        """Another worker may have met the page that shows what a hint means."""
        if self._shared_layouts and self._held and not self._is_retrying:
            with suppress(ClusterError):
                self._shared_layouts.refresh()
            if self._revision_tried != self._layouts.revision:
                self._revision_tried, self._is_retrying = self._layouts.revision, True
                deferred_from_coro(self._release_all())
        if self._is_retrying:
            raise DontCloseSpider

    async def _release_all(self) -> None:
        try:
            for first, *_ in self._held.groups():
                await self._release(first.reading.site, first.hint, is_new=True)
        finally:
            self._is_retrying = False

    def _keep_unfinished(self, response: Response) -> None:
        if self._cluster and response.request:
            self._cluster.hold(response.request)

    def _let_go(self, response: Response) -> None:
        if self._cluster and response.request:
            self._cluster.let_go(response.request)

    def _hand_back(self, response: Response) -> bool:
        """Leave a page that a stop has cut short to another worker or a later run, if any."""
        request = response.request
        return bool(self._cluster and request and self._cluster.hand_back(request))

    async def _resend(self, row: dict[str, Any]) -> None:
        await self._emitter.send(self._factory.build(row))
        self._count("rows")

    async def _close(self) -> None:
        if self._shared_layouts:
            with suppress(ClusterError):
                self._shared_layouts.refresh()
        for group in self._held.groups():
            unread = [page for page in group if not self._hand_back(page.response)]
            if not unread:
                continue
            for page in unread:
                self._let_go(page.response)
            first, *others = unread
            more = f" (and {len(others):,} more)" if others else ""
            self._count("pages/unmatched", 1 + len(others))
            report_error(
                self._crawler, f"Cannot read {_name(first.url)}{more}: {first.reading.reason}"
            )
        if self._details:
            self._details.report_obstacle()
        if self._file:
            self._file.save()

    async def items(self, table: Table, response: Response, url: str) -> AsyncIterator[Any]:
        """Yield a table's rows as unclaimed items, in page order."""
        ids, refusals = row_ids(table, response, url), []
        async for row in self._completed(table, response, url):
            if self._shared_rows and not self._is_mine(self._shared_rows, next(ids), row, response):
                continue
            if self._section:
                self._section.add_row(row, table)
            self._mention_undeclared(row)
            try:
                item = self._factory.build(row)
            except ItemError as error:
                refusals.append(error)
            else:
                self._count("rows")
                yield item
        if refusals:
            self._count("rows/refused", len(refusals))
            report_error(self._crawler, f"{len(refusals)} of the rows of {url}: {refusals[0]}")

    def _is_mine(
        self, shared: SharedRows, row_id: str, row: dict[str, Any], response: Response
    ) -> bool:
        with suppress(ClusterError):
            if row.get(ERROR_FIELD) != STOPPED or not self._hand_back(response):
                return shared.admit(row_id, row)
        return False

    async def _completed(
        self, table: Table, response: Response, url: str
    ) -> AsyncIterator[dict[str, Any]]:
        """The rows with their source, their details and their types."""
        typer = None if self._typers is None else self._typers[_owner(table, url)]
        if self._details is None:
            for row in typer.rows(table) if typer else table.rows:
                yield {**row, "_url": url}
            return
        rows = ({**row, "_url": url} for row in table.rows)
        joined = self._details.join(rows, partial(self._prepare, response), response)
        if typer is None:
            async for row in joined:
                yield row
        else:  # a column is typed as a whole
            for row in typer.rows(_widened(table, [row async for row in joined])):
                yield row

    def _prepare(self, listing: Response, request: Request) -> Request:
        meta = listing.request.meta if listing.request else {}
        request.meta.update({key: meta[key] for key in INHERITED_META if key in meta})
        if is_html(listing) and listing.selector.root.get(BOX):
            request.meta["depta_render"] = True
        if META_KEY in meta:
            return Scope(*meta[META_KEY]).hold(request)
        domains = getattr(self._crawler.spider, "allowed_domains", None)
        return Scope([listing.url], domains).hold(request)

    def _mention_undeclared(self, row: dict[str, Any]) -> None:
        if (fields := self._factory.fields) is None:
            return
        columns = [column for column in row if not column.startswith("_")]
        undeclared = [column for column in columns if column not in fields]
        if not self._undeclared.issuperset(undeclared):
            self._undeclared.update(undeclared)
            level = logging.WARNING if undeclared == columns else logging.INFO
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


def _widened(table: Table, rows: list[dict[str, Any]]) -> Table:
    """The table with the columns of its joined rows. Only those of kind "text" are typed."""
    own = {column.name: column for column in table.template.columns}
    names = sorted(dict.fromkeys(n for row in rows for n in row), key=lambda n: n.startswith("_"))
    columns = [own.get(n) or Column(n, "link" if n.startswith("_") else "text", ()) for n in names]
    return replace(
        table,
        rows=[dict.fromkeys(names) | row for row in rows],
        template=replace(table.template, columns=tuple(columns)),
    )


def _owner(table: Table, url: str) -> str:
    """Name the pages that write values alike: a site's, or saved ones with the same layout."""
    return site_name(urlsplit(url).hostname or "") or table.template.region.containers


def _name(url: str) -> str:
    return file_uri_to_path(url) if url.startswith("file:") else url
