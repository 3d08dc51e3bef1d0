"""Pages about one thing each, in a crawl: one item a page, and a cause for each that gives none.

A site's first pages wait for one another, so that they are compared and all read alike. What waits
is a page's sheet, and not the page.
"""

from __future__ import annotations

import logging
from collections import OrderedDict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.defer import deferred_from_coro

from harvest_core.cluster import team_of
from harvest_core.crawl import compat
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.team import ClusterError
from harvest_core.errors import HarvestError
from harvest_core.page import PageError
from harvest_core.rows.repeats import digest
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.looking import content_of
from scrapy_depta.fields.schema import Schema, schema_of
from scrapy_depta.items.addresses import addresses_of
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.items.site.reading import SAMPLE_PAGES, SiteItems
from scrapy_depta.items.telling import why_no_record
from scrapy_depta.series.item_verdict import ItemFacts
from scrapy_depta.tables.sites import place_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.output import Output, Row
    from scrapy_depta.crawl.looking import Looker
    from scrapy_depta.crawl.verdict import ListingVerdict
    from scrapy_depta.items.site.examples import Example
    from scrapy_depta.series import Visit
    from scrapy_depta.tables.content import Content

logger = logging.getLogger(__name__)

#: Signal sent for each page that is read as one thing, with `response` and `name`.
item_page_read = object()

#: Beyond these, the site that was seen least lately makes do with the pages that it has.
MAX_WAITING_PAGES = 300
MAX_SITES = 100  # each keeps its sample


class _Page(NamedTuple):
    response: Response  # a copy, without the body
    visit: Visit
    sheet: Sheet
    addresses: list[str]
    example: Example  # empty unless the page has it


@dataclass(eq=False)
class _Site:
    name: str
    schema: Schema | None
    is_stored: bool  # only the mapping of the crawl's own fields is
    items: SiteItems | None = None
    waiting: list[_Page] = field(default_factory=list)
    #: Addresses that pages with different values name as their own.
    false_addresses: set[str] = field(default_factory=set)


class ItemReader:
    """No page makes it raise. `section` is the report's on listings, if there is one."""

    def __init__(
        self,
        crawler: Crawler,
        looker: Looker,
        output: Output,
        verdict: ListingVerdict,
        section: Any,
    ) -> None:
        self._section = section
        self._crawler, self._looker, self._output, self._verdict = crawler, looker, output, verdict
        self._team, self._fields = team_of(crawler), CrawlFields.of(crawler)
        self._redaction = Redaction.of(crawler)
        self._keeps_repeats = read_bool(crawler.settings, "DEPTA_KEEP_REPEATS", False)
        self._sites: OrderedDict[object, _Site] = OrderedDict()
        self._ready: deque[tuple[Response, Any]] = deque()
        self._done: set[str] = set()
        #: For each example, by its names, those that its best page lacks.
        self._unfound: dict[tuple[str, ...], list[str]] = {}
        Emitter.of(crawler).on_close(self._close, engages=False)
        crawler.signals.connect(self._stop_waiting, signals.spider_idle)

    async def send(self, response: Response, url: str, content: Content | None = None) -> None:
        """Have the page's item sent to the pipelines, now or later."""
        if (item := await self.take(response, url, content=content)) is not None:
            await self._output.send(item, response)

    async def take(
        self,
        response: Response,
        url: str,
        schema: Schema | None = None,
        example: Example | None = None,
        content: Content | None = None,
    ) -> Any:
        """The page's item, unclaimed. None if it has none, or if that will be sent later.

        `schema` and `example` overrule the settings. The items that waited for it are sent first.
        """
        Emitter.of(self._crawler).engage()
        self._looker.recall()
        self._count("pages")
        self._team.hold(response.request)
        visit, copy = self._looker.visit_of(response.request, url), response.replace(body=b"")
        try:
            if not 200 <= response.status < 300:
                raise PageError(f"its HTTP status is {response.status}")
            self._add(copy, visit, content or content_of(response), schema, example)
            self._crawler.signals.send_catch_log(item_page_read, response=response, name=visit.name)
        except Exception as error:
            self._fail(visit, error)
            self._team.let_go(response.request)
        own = None
        if self._ready and self._ready[-1][0] is copy:
            own = self._ready.pop()[1]
            self._team.let_go(response.request)
        await self._send_ready()
        return own

    def _add(
        self,
        response: Response,
        visit: Visit,
        content: Content,
        schema: Schema | None,
        example: Example | None,
    ) -> None:
        if cause := why_no_record(content, visit.asked):
            raise PageError(cause)
        crawls = self._looker.layouts.hint.example
        example = example or ({} if schema else crawls)
        usual = self._fields.schema or (schema_of(crawls) if crawls else None)
        schema = schema or self._fields.schema or (schema_of(example) if example else None)
        site = self._site(place_of(content)[0], schema, is_stored=schema == usual)
        sheet = read_sheet(content)
        shown = example if example and self._shows(sheet, example, site) else {}
        site.waiting.append(_Page(response, visit, sheet, addresses_of(content), shown))
        while len(self._sites) > MAX_SITES or self._count_waiting() > MAX_WAITING_PAGES:
            self._release(self._sites.popitem(last=False)[1])
        is_sampled = len(site.waiting) >= SAMPLE_PAGES and not self._unfound.get(tuple(example))
        if is_sampled or self._has_mapping(site):
            self._release(site)

    def _site(self, name: str, schema: Schema | None, *, is_stored: bool) -> _Site:
        key = name, schema and (*schema.names, schema.item_class)
        site = self._sites.setdefault(key, _Site(name, schema, is_stored))
        self._sites.move_to_end(key)
        return site

    def _has_mapping(self, site: _Site) -> bool:
        """It may come from an earlier run, or from another worker."""
        if site.is_stored and not site.items:
            mapping = self._looker.templates.pages_of(site.name)
            site.items = SiteItems(site.schema, mapping) if mapping else None
        return site.items is not None

    def _shows(self, sheet: Sheet, example: Example, site: _Site) -> bool:
        """Whether no page has had more of the example's values."""
        names = tuple(example)
        best = self._unfound.setdefault(names, list(names))
        mapping = site.items.mapping if self._has_mapping(site) and site.items else None
        if mapping and not best:
            return False
        if mapping and mapping.fixed.issuperset(names):  # its page need not be in this run
            self._unfound[names] = []
        unfound = SiteItems(schema_of(example)).study([sheet], [example])
        if not unfound:
            self._looker.memory.first("example", names, True)
        elif self._looker.memory.first("example", names):
            self._unfound[names] = []
        self._unfound[names] = min(self._unfound[names], unfound, key=len)
        return not unfound or len(unfound) == len(self._unfound[names]) < len(best)

    def _release(self, site: _Site) -> None:
        pages, site.waiting = site.waiting, []
        try:
            rows = self._read(site, pages) if pages else []
        except Exception as error:
            rows = []
            for page in pages:
                self._fail(page.visit, error)
        marks: dict[str, str] = {}
        for page, row, _ in rows:
            if marks.setdefault(page.addresses[0], mark := _mark(page, row)) != mark:
                site.false_addresses.add(page.addresses[0])
        items = {}
        for page, row, sources in rows:
            try:
                items[page.response] = self._item(site, page, row, sources)
            except Exception as error:
                self._fail(page.visit, error)
        self._ready += ((page.response, items.get(page.response)) for page in pages)

    def _read(self, site: _Site, pages: list[_Page]) -> list[tuple[_Page, Row, dict[str, str]]]:
        sample = 0 if self._has_mapping(site) else SAMPLE_PAGES
        items = site.items = site.items or SiteItems(site.schema)
        if studied := [page for n, page in enumerate(pages) if n < sample or page.example]:
            items.study([page.sheet for page in studied], [page.example for page in studied])
        rows = []
        for page in pages:
            values, sources, fits = items.read(page.sheet)
            if fits and sources:
                rows.append((page, values, sources))
            else:
                self._fail(page.visit, PageError("it lacks the fields of a record"))
        if sample and not rows:  # what they taught is of no use
            site.items = None
        if rows and items.mapping:
            words = self._fields.note_reading(items.mapping, [sources for *_, sources in rows])
            rows = [(page, row, its) for (page, row, _), its in zip(rows, words, strict=True)]
            if site.is_stored:
                self._looker.templates.keep_pages(site.name, items.mapping)
                if self._looker.file:
                    self._looker.file.save_soon()
        return rows

    def _item(self, site: _Site, page: _Page, row: Row, sources: dict[str, str]) -> Any:
        visit, key, mark = page.visit, page.visit.key, _mark(page, row)
        schema = site.schema or schema_of(row)
        (row,) = self._fields.convert([row], site.name, schema, page.sheet.language)
        if key in self._done:  # the same request again, perhaps with other cookies
            key = digest(key, len(self._done)).hex()
        self._done.add(key)
        name, is_repeat = self._identify(site, page, key, mark)
        self._verdict.note_item(key, ItemFacts(visit.name, visit.awaited, "", is_repeat))
        self._count("pages/item")
        if is_repeat:
            self._count("rows/repeated")
            return None
        row = {**row, "_url": self._redaction.clean_url(visit.url), "_id": name}
        return self._output.item(row, f"page {key}", partial(self._note, row, sources, visit))

    def _note(self, row: Row, sources: dict[str, str], visit: Visit) -> None:
        self._fields.note(row, sources)
        if self._section:
            self._section.add_item(row, visit.name)

    def _identify(self, site: _Site, page: _Page, key: str, mark: str) -> tuple[str, bool]:
        """The item's id, and whether another page has given the same item under it."""
        own = self._redaction.clean_url(page.sheet.url)
        for name in [*(one for one in page.addresses if one not in site.false_addresses), own]:
            owner, other = self._looker.memory.first(
                "item", (name, site.schema and site.schema.names), [key, mark]
            )
            if owner == key or (other == mark and not self._keeps_repeats):
                return name, owner != key
        return f"{own}~{key[:12]}", False

    def _fail(self, visit: Visit, error: Exception) -> None:
        if isinstance(error, ClusterError):  # the cluster reports it, and stops the crawl
            return
        cause = str(error) if isinstance(error, HarvestError) else repr(error)
        if isinstance(error, PageError):
            logger.warning("No item from %s: %s", visit.name, cause)
        else:
            logger.debug("Reading %s failed", visit.name, exc_info=True)
            report_error(self._crawler, f"Cannot read {visit.name}: {cause}")
        self._count("pages/failed")
        if self._section:
            self._section.refuse(visit.name, cause)
        if visit.key not in self._done:
            with suppress(ClusterError):
                fault = f"No item from {visit.name}: {cause}. Look at it in a browser."
                self._verdict.note_item(visit.key, ItemFacts(visit.name, visit.awaited, fault))

    async def _send_ready(self) -> None:
        while self._ready:
            response, item = self._ready.popleft()
            if item is not None:
                await self._output.send(item, response)
            self._team.let_go(response.request)

    def _count_waiting(self) -> int:
        return sum(len(site.waiting) for site in self._sites.values())

    def _release_all(self) -> None:
        for site in self._sites.values():
            self._release(site)

    def _stop_waiting(self) -> None:
        self._release_all()
        if self._ready:
            deferred_from_coro(self._send_while_idle())
            raise DontCloseSpider

    async def _send_while_idle(self) -> None:
        await self._send_ready()
        if not Emitter.of(self._crawler).is_closing:
            compat.wake_engine(self._crawler)

    async def _close(self) -> None:
        self._release_all()
        await self._send_ready()
        with suppress(ClusterError):
            for names, unfound in self._unfound.items():
                if unfound and not self._looker.memory.first("example", names):
                    fields = ", ".join(map(repr, unfound))
                    report_error(self._crawler, f"No page has the example's value for {fields}")

    def _count(self, name: str) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}")


def _mark(page: _Page, row: Row) -> str:
    """Stands for the values, less the page's own address."""
    return digest([value for value in row.values() if value not in (None, page.sheet.url)]).hex()
