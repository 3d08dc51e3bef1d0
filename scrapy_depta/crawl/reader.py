"""From a response to its table, with the logging and counting that a crawl needs."""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.defer import deferred_from_coro
from w3lib.url import file_uri_to_path

from harvest_core.cluster import Cluster, ClusterError
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.wiring import one_per_crawler, report_section
from harvest_core.page import PageError
from harvest_core.secrets import without_secrets
from scrapy_depta.crawl.hints import MAX_HELD_BYTES, HeldPage, HeldPages, read_hint
from scrapy_depta.crawl.rows import ListingRows
from scrapy_depta.crawl.sharing import SharedLayouts
from scrapy_depta.crawl.templates_file import TemplatesFile
from scrapy_depta.tables import LayoutMismatchError, Layouts

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_depta.tables import Hint, Reading, Table

logger = logging.getLogger(__name__)

#: Signal sent for each page that could be parsed, with `response`, `name` and `reading`.
page_read = object()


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
        Emitter.of(crawler).on_close(self._close, engages=False)
        self._section = report_section(crawler, "scrapy_depta.crawl.report_section.Listings")
        self.rows = ListingRows(crawler, self._section and self._section.add_row)
        self._cluster = cluster = Cluster.of(crawler)
        self._shared_layouts = cluster and SharedLayouts(cluster, self._layouts)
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
            if not self._held.add(HeldPage(response.replace(), url, hint, reading)):
                limit = f"{MAX_HELD_BYTES // 2**20} MB of pages already wait for it"
                self._refuse("unmatched", url, f"{reading.reason}, and {limit}")
            elif self._cluster:
                self._cluster.hold(response.request)
            return Result(None, is_unread=True)
        self._note(reading, url)
        if reading.table and self._held:
            await self._release(reading.site, hint, is_new=reading.outcome != "reused")
        return Result(reading.table)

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
                    await self.rows.send(reading.table, page.response, page.url)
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

    def _let_go(self, response: Response) -> None:
        if self._cluster:
            self._cluster.let_go(response.request)

    def _hand_back(self, response: Response) -> bool:
        """Leave a page that a stop has cut short to another worker or a later run, if any."""
        return bool(self._cluster and self._cluster.hand_back(response.request))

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
        if self.rows.details:
            self.rows.details.report_obstacle()
        if self._file:
            self._file.save()

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}", number)


def _name(url: str) -> str:
    return file_uri_to_path(url) if url.startswith("file:") else without_secrets(url)
