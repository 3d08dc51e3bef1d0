"""Taking each page into the crawl: its log lines, its stats, its facts and the pages that wait."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.defer import deferred_from_coro

from harvest_core.cluster import team_of
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.wiring import one_per_crawler, report_section
from harvest_core.errors import HarvestError
from scrapy_depta.crawl.example_search import ExampleSearch
from scrapy_depta.crawl.hints import MAX_HELD_BYTES, HeldPage, HeldPages
from scrapy_depta.crawl.item_reader import ItemReader
from scrapy_depta.crawl.looking import Look, Looker, NoPage
from scrapy_depta.crawl.rows import ListingRows
from scrapy_depta.crawl.verdict import ListingVerdict
from scrapy_depta.series import Fault, SeriesPage, Visit
from scrapy_depta.tables import LayoutMismatchError, Reading
from scrapy_depta.tables.sites import place_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_depta.tables import Hint

logger = logging.getLogger(__name__)

#: Signal sent for each page that could be parsed, with `response`, `name` and `reading`.
page_read = object()


class ListingReader:
    """Reads the listing pages of one crawl. No page makes it raise."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.looker = Looker.of(crawler)
        self._held = HeldPages()
        Emitter.of(crawler).on_close(self._close, engages=False)
        self._section = report_section(crawler, "scrapy_depta.crawl.report_section.Listings")
        on_row = self._section and self._section.add_row
        self.rows = ListingRows(crawler, self.looker.templates, on_row)
        self.verdict = ListingVerdict(crawler, self.rows)
        self._search, self._is_search_due = ExampleSearch(self.looker, self.rows), False
        self.items = ItemReader(crawler, self.looker, self.rows.output, self.verdict, self._section)
        self._team = team_of(crawler)
        self._revision_tried, self._is_retrying = 0, False
        crawler.signals.connect(self._retry_held, signals.spider_idle)

    @classmethod
    def of(cls, crawler: Crawler) -> ListingReader:
        return one_per_crawler(crawler, cls)

    async def read(
        self, response: Response, url: str, hint: Hint | None = None
    ) -> SeriesPage | None:
        """Return the page if it has rows for `rows.items`, or else log why it has none."""
        look = self.looker.look(response, url, hint)
        return await self.take(look, is_due=not look.page.visit.lead.paging) if look else None

    async def take(self, look: Look, *, is_due: bool = True) -> SeriesPage | None:
        """As `read`. A page that is not due may lie past the end, so it is no error if unreadable.

        If the page shows what a hint means, the rows of the pages that waited are sent first.
        """
        if look.item:
            await self.items.send(look.response, look.page.visit.url, look.item)
            await self._release(place_of(look.item)[0], look.hint, is_new=False)
            return None
        self._count("pages")
        reading, name = look.reading, look.page.visit.name
        if reading and reading.outcome == "unmatched":
            copy, url = look.response.replace(), look.page.visit.url
            bare = replace(reading, sighting=None)  # which holds the parsed page
            if not self._held.add(HeldPage(copy, url, look.hint, bare, look.limit)):
                limit = f"{MAX_HELD_BYTES // 2**20} MB of pages already wait for it"
                self._refuse("unmatched", name, f"{reading.reason}, and {limit}")
            else:
                self._team.hold(look.response.request)
                self._is_search_due |= bool(look.hint.example)
        is_example = await self._search.finds(look)
        page = self._note(look, is_due=is_due)
        if page and reading and self._held:
            await self._release(reading.site, look.hint, is_new=reading.outcome != "reused")
        elif reading and is_example:
            await self._release(reading.site, look.hint, is_new=True)
        return page

    def note_missing(
        self, visit: Visit, fault: Fault, *, is_refusal: bool = False, if_linked: bool = False
    ) -> None:
        """For a page that could not be got. `is_refusal`: the site found the request wrong."""
        with suppress(ClusterError):
            page = SeriesPage(visit, self.looker.memory)
            page.fail(fault, is_refusal=is_refusal)
            if page.is_linked or not if_linked:
                self.verdict.note(visit, page.facts())

    def _note(self, look: Look, *, is_due: bool = True) -> SeriesPage | None:
        page, reading, name = look.page, look.reading, look.page.visit.name
        if reading is None:
            cause = look.error if isinstance(look.error, HarvestError) else repr(look.error)
            is_misfit = isinstance(look.error, LayoutMismatchError)
            may_be_the_end = not is_due and isinstance(look.error, NoPage)
            advice = "Unpin it, or mend it" if is_misfit else "Look at it in a browser"
            fault = Fault(f"Cannot read {name}: {cause}. {advice}.", may_be_the_end)
            page.fail(fault, is_refusal=may_be_the_end)
            self._refuse("mismatched" if is_misfit else "failed", name, cause, not may_be_the_end)
        else:
            self._describe(reading, look)
        with suppress(ClusterError):
            unread = look.limit.unread or (
                f"The page after {name} was not read. Have the spider yield "
                "next_request(response); if it does, the log says what became of the request."
            )
            facts = page.facts(unread)
            is_limit = look.limit.is_limit or facts.is_limit
            self.verdict.note(page.visit, replace(facts, is_limit=is_limit))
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
            level = logging.WARNING if look.page.fault and not look.page.is_a_miss else logging.INFO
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
            if look := self.looker.look(held.response.replace(), held.url, held.hint):
                if look.reading and look.reading.outcome == "unmatched":
                    bare = replace(look.reading, sighting=None)
                    self._held.add(held._replace(reading=bare, is_retried=True))
                    continue
                look.limit = held.limit
                if look.item:
                    self._count("pages", -1)  # it is counted as it is read
                    await self.items.send(held.response, held.url, look.item)
                    continue
                if page := self._note(look):
                    await self.rows.send(page, look.response)
            self._team.let_go(held.response.request)

    def _retry_held(self) -> None:
        """Another worker may have met the page that shows what a hint means."""
        if (
            self._held
            and not self._is_retrying
            and self.looker.templates.refresh(self._revision_tried)
        ):
            self._revision_tried, self._is_retrying = self.looker.layouts.revision, True
            deferred_from_coro(self._release_all())
        elif self._held and self._is_search_due and not self._is_retrying:
            self._is_search_due, self._is_retrying = False, True
            deferred_from_coro(self._release_all(searches=True))
        if self._is_retrying:
            raise DontCloseSpider

    async def _release_all(self, *, searches: bool = False) -> None:
        try:
            for group in self._held.groups() if searches else ():
                await self._search.last_resort(group)
            for first, *_ in self._held.groups():
                if self.looker.layouts.layouts or not searches:
                    await self._release(first.reading.site, first.hint, is_new=True)
        finally:
            self._is_retrying = False

    async def _close(self) -> None:
        self.looker.templates.refresh()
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
            name = self.looker.visit_of(None, first.url).name
            reason = self._search.reason(first.hint) or first.reading.reason
            report_error(self._crawler, f"Cannot read {name}{more}: {reason}")
        if self.rows.details:
            self.rows.details.report_obstacle()
        if self.looker.file:
            self.looker.file.save()

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}", number)
