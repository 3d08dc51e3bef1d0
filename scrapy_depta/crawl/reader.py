"""From a response to its table, with the logging and counting that a crawl needs."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.defer import deferred_from_coro
from w3lib.url import file_uri_to_path

from harvest_core.cluster import team_of
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.wiring import one_per_crawler, report_section
from harvest_core.errors import HarvestError
from harvest_core.page import PageError, read_document
from scrapy_depta.crawl.hints import MAX_HELD_BYTES, HeldPage, HeldPages, Limit, read_hint
from scrapy_depta.crawl.rows import ListingRows
from scrapy_depta.crawl.sharing import layouts_for
from scrapy_depta.crawl.templates_file import TemplatesFile
from scrapy_depta.crawl.verdict import ListingVerdict
from scrapy_depta.series import Fault, Memory, SeriesPage, Visit
from scrapy_depta.tables import LayoutMismatchError, Layouts, Reading

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_depta.tables import Hint

logger = logging.getLogger(__name__)

#: Signal sent for each page that could be parsed, with `response`, `name` and `reading`.
page_read = object()


@dataclass
class Look:
    """A page that has been read, and of which nothing has been logged, counted or emitted."""

    response: Response
    hint: Hint
    page: SeriesPage
    reading: Reading | None = None
    error: Exception | None = None
    limit: Limit = field(default_factory=Limit)

    @property
    def may_be_transient(self) -> bool:
        """Whether asking for it again could give its list."""
        if self.reading is None:
            is_list_expected = self.page.is_linked or not self.response.body.strip()
            return isinstance(self.error, _NoPage) and is_list_expected
        is_gap = self.page.table is None and self.page.next_url is not None
        return self.reading.outcome != "unmatched" and bool(self.page.fault or is_gap)


class _NoPage(PageError):
    pass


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
        self.verdict = ListingVerdict(crawler, self.rows)
        self._team, self._redaction = team_of(crawler), Redaction.of(crawler)
        self._memory = Memory(self._team.claim)
        self._templates = layouts_for(crawler, self._layouts)
        self._revision_tried, self._is_retrying = 0, False
        crawler.signals.connect(self._retry_held, signals.spider_idle)

    @classmethod
    def of(cls, crawler: Crawler) -> ListingReader:
        return one_per_crawler(crawler, cls)

    async def read(
        self, response: Response, url: str, hint: Hint | None = None
    ) -> SeriesPage | None:
        """Return the page if it has rows for `rows.items`, or else log why it has none."""
        look = self.look(response, url, hint)
        return await self.take(look) if look else None

    def look(self, response: Response, url: str, hint: Hint | None = None) -> Look | None:
        """None if Redis has failed, which is reported once and stops the crawl."""
        with suppress(ClusterError):
            page = SeriesPage(self.visit_of(response.request, url), self._memory)
            look = Look(response, hint or self._layouts.hint, page)
            try:
                self._read(look)
            except ClusterError:
                raise
            except Exception as error:
                logger.debug("Reading %s failed", url, exc_info=True)
                look.reading, look.error, page.table = None, error, None
            return look
        return None

    async def take(self, look: Look, *, is_due: bool = True) -> SeriesPage | None:
        """As `read`. A page that is not due may lie past the end, so it is no error if unreadable.

        If the page shows what a hint means, the rows of the pages that waited are sent first.
        """
        self._count("pages")
        reading, name = look.reading, look.page.visit.name
        if reading and reading.outcome == "unmatched":
            copy, url = look.response.replace(), look.page.visit.url
            if not self._held.add(HeldPage(copy, url, look.hint, reading, look.limit)):
                limit = f"{MAX_HELD_BYTES // 2**20} MB of pages already wait for it"
                self._refuse("unmatched", name, f"{reading.reason}, and {limit}")
            else:
                self._team.hold(look.response.request)
        page = self._note(look, is_due=is_due)
        if page and reading and self._held:
            await self._release(reading.site, look.hint, is_new=reading.outcome != "reused")
        return page

    def visit_of(self, request: Request | None, url: str) -> Visit:
        asked = request.meta.get("redirect_urls", [url])[0] if request else url
        is_file = url.startswith("file:")
        name = file_uri_to_path(url) if is_file else self._redaction.clean_url(url)
        return Visit(asked, url, name, request.body if request else b"")

    def note_missing(self, visit: Visit, fault: Fault) -> None:
        """For a page that could not be got."""
        with suppress(ClusterError):
            page = SeriesPage(visit, self._memory)
            page.fault = fault
            self.verdict.note(visit, page.facts())

    def _read(self, look: Look) -> None:
        response, page = look.response, look.page
        if not response.body.strip():
            raise _NoPage("it is empty")
        if not is_html(response):
            raise _NoPage("it is not an HTML page")
        document = read_document(response)
        try:
            look.reading = reading = self._templates.read(document, look.hint)
        except LayoutMismatchError:
            page.look_past(document, Fault(""))
            raise
        if self._file:
            self._file.save_soon()
        if reading.outcome == "unmatched":
            text = f"Cannot read {page.visit.name}: {reading.reason}. Check the hint."
            page.look_past(document, Fault(text))
            return
        page.look(document, response.text, reading.table)
        if reading.table and not page.table:
            look.reading = Reading(None, "no_list", site=reading.site)

    def _note(self, look: Look, *, is_due: bool = True) -> SeriesPage | None:
        page, reading, name = look.page, look.reading, look.page.visit.name
        if reading is None:
            cause = look.error if isinstance(look.error, HarvestError) else repr(look.error)
            is_misfit = isinstance(look.error, LayoutMismatchError)
            may_be_the_end = not is_due and isinstance(look.error, _NoPage)
            advice = "Unpin it, or mend it" if is_misfit else "Look at it in a browser"
            page.fault = Fault(f"Cannot read {name}: {cause}. {advice}.", may_be_the_end)
            self._refuse("mismatched" if is_misfit else "failed", name, cause, not may_be_the_end)
        else:
            self._describe(reading, look)
        with suppress(ClusterError):
            unread = look.limit.unread or (
                f"The page after {name} was not read. Have the spider follow next_page(response); "
                "if it does, the log says what became of the request."
            )
            facts = page.facts()
            unread = unread if facts.next else ""
            self.verdict.note(
                page.visit, replace(facts, unread=unread, is_limit=look.limit.is_limit)
            )
            return page if page.sightings else None
        return None

    def _describe(self, reading: Reading, look: Look) -> None:
        name = look.page.visit.name
        self._crawler.signals.send_catch_log(
            page_read, response=look.response, name=name, reading=reading
        )
        if reading.outcome == "unmatched":
            return
        self._count(f"pages/{reading.outcome}")
        if reading.table is None:
            cause = reading.reason and f" (as for the site's template, {reading.reason})"
            level = logging.WARNING if look.page.fault else logging.INFO
            logger.log(level, "No list of records found in %s%s", name, cause)
        elif reading.outcome == "relearnt":
            logger.warning("The layout has changed at %s: %s", name, reading.reason)

    def _refuse(self, outcome: str, name: str, cause: object, is_error: bool = True) -> None:
        self._count(f"pages/{outcome}")
        if is_error:
            report_error(self._crawler, f"Cannot read {name}: {cause}")
        if self._section:
            self._section.refuse(name, cause)

    async def _release(self, site: str, hint: Hint, *, is_new: bool) -> None:
        for held in self._held.take(site, hint, retried_too=is_new):
            if look := self.look(held.response.replace(), held.url, held.hint):
                if look.reading and look.reading.outcome == "unmatched":
                    self._held.add(held._replace(reading=look.reading, is_retried=True))
                    continue
                look.limit = held.limit
                if page := self._note(look):
                    await self.rows.send(page, look.response)
            self._team.let_go(held.response.request)

    def _retry_held(self) -> None:
        """Another worker may have met the page that shows what a hint means."""
        if self._held and not self._is_retrying and self._templates.refresh(self._revision_tried):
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

    async def _close(self) -> None:
        self._templates.refresh()
        for group in self._held.groups():
            # A page that a stop has cut short is left to another worker or a later run, if any.
            unread = [page for page in group if not self._team.hand_back(page.response.request)]
            if not unread:
                continue
            for page in unread:
                self._team.let_go(page.response.request)
            first, *others = unread
            more = f" (and {len(others):,} more)" if others else ""
            self._count("pages/unmatched", 1 + len(others))
            name = self.visit_of(None, first.url).name
            report_error(self._crawler, f"Cannot read {name}{more}: {first.reading.reason}")
        if self.rows.details:
            self.rows.details.report_obstacle()
        if self._file:
            self._file.save()

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}", number)
