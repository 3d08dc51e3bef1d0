"""The one kind of record that is wanted: its pages, their addresses, and the pages that list it."""

from __future__ import annotations

from typing import NamedTuple

from harvest_core.details.links import record_links
from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables import Table
from scrapy_harvest.recipes.known import RecordAddresses
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.kinds import Kind, speaks_of
from scrapy_harvest.scouting.model import Model
from scrapy_harvest.scouting.patterns import MOST_COMPARED, patterns_of
from scrapy_harvest.scouting.seen import API, FEED, Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.site.addresses import names_in, pattern_of
from scrapy_harvest.site.links import Lane

_FEW = 4
_MOST, _NEARLY_ALL = 0.6, 0.8


class Listing(NamedTuple):
    page: Seen
    table: Table | None
    lanes: list[Lane]
    size: int


class Wanted:
    """Call `revise` when the survey has grown."""

    def __init__(self, survey: Survey, kind: Kind, schema: Schema | None, example: Example) -> None:
        self._survey, self.kind = survey, kind
        own = [example.own_page] if example.own_page else []
        others = [survey.start, *filter(None, [kind.host])]
        self._model = Model(list(dict.fromkeys([*own, *kind.pages])), others, schema, example)
        #: Whether each record has a page to itself. If not, it is a row.
        self.has_pages = bool(self._model.pages) and (not kind.table or self._rows_have_pages())
        self.pages: list[Seen] = []
        self.lanes: set[Lane] = set()
        self.patterns: list[str] = []
        self.other_patterns: list[str] = []
        self.addresses = RecordAddresses(())
        self._keys: set[str] = set()
        self._listings: dict[Seen, Listing | None] = {}
        self.revise()

    def revise(self) -> None:
        if not self.has_pages:
            return
        survey, model = self._survey, self._model
        groups = [list(filter(self._may_be_one, self.kind.urls.values())) or [model.pages[0].url]]
        self._learn_addresses(groups, [])
        self.lanes, others = set(), []
        for lane, links in survey.members.items():
            urls = [link.url for link in links.values()]
            fits = (fit := self.addresses.fit(urls[0])) > 0
            pages = [] if lane.place in (FEED, API) else survey.pages_among(links)
            pages = [page for page in pages if fits or not self._links_to_many(page)]
            alike = sum(model.has(page, is_akin=fits) for page in pages)
            known = sum(map(self.is_record, urls[:MOST_COMPARED]))
            is_known = 2 * known >= min(len(urls), MOST_COMPARED) and lane.place not in (FEED, API)
            if is_known or 2 * alike > len(pages):
                self.lanes.add(lane)
                groups.append(list(filter(self._may_be_one, urls)) * (fits or len(urls) > 1))
            elif any(map(model.has, pages)) if not fits else fit == 1 and pages and not alike:
                others.append(pattern_of(urls[:1], names_in(urls[0])))
        self._learn_addresses(groups, others)
        alike_pages = (x for x in survey.pages if self.is_record(x.url) and model.has(x))
        by_key = {self.addresses.key(x.url): x for x in reversed([*model.pages, *alike_pages])}
        self.pages = list(reversed(by_key.values()))
        self._listings.clear()

    def is_record(self, url: str) -> bool:
        """By the links that have been seen."""
        return self.has_pages and self.addresses.key(url) in self._keys

    def listings(self) -> list[Listing]:
        return list(filter(None, map(self.listing_on, self._survey.pages)))

    def listing_on(self, page: Seen) -> Listing | None:
        if page not in self._listings:
            self._listings[page] = self._links_on(page) if self.has_pages else self._rows_on(page)
        return self._listings[page]

    def _rows_on(self, page: Seen) -> Listing | None:
        assert self.kind.table
        fit = self.kind.table.template.fit(page.fetched.listed)
        table = self.kind.table if page is self.kind.host else None if fit.faults else fit.table
        return Listing(page, table, [], page.size_of(table)) if table and table.rows else None

    def _links_on(self, page: Seen) -> Listing | None:
        if self.is_record(page.url) and self._model.has(page):
            return None
        urls = {lane: [link.url for link in links] for lane, links in page.lanes.items()}
        lanes = [lane for lane in urls if self._leads_to_records(page, lane, urls[lane])]
        tables = page.tables[:4] if lanes else [page.table] if page.table else []
        table = next(filter(self._lists_records, tables), None)
        size = len({self.addresses.key(url) for lane in lanes for url in urls[lane]})
        if table and (table is page.table or table.listed or size):
            rows = set(map(self.addresses.key, self.addresses.links_in(table.rows_with_links())))
            own = [x for x in lanes if not rows.isdisjoint(map(self.addresses.key, urls[x]))]
            if len(table.rows) >= _NEARLY_ALL * max((len(urls[lane]) for lane in lanes), default=0):
                return Listing(page, table, own, page.size_of(table))
        return Listing(page, None, lanes, size) if size > 1 else None

    def _leads_to_records(self, page: Seen, lane: Lane, urls: list[str]) -> bool:
        """One lane may lead to a wiki's sections on one page, and to its articles on another."""
        is_placed = any(lane.place == own.place for own in self.lanes)
        if not (lane in self.lanes or (is_placed and self.addresses.fit(urls[0]) > 0)):
            return False
        if all(link.is_aside for link in page.lanes[lane]) or self._is_everywhere(lane, urls):
            return False
        return self._may_be_records([x.url for x in page.lanes[lane] if not x.is_aside])

    def _may_be_records(self, urls: list[str]) -> bool:
        opened = self._survey.pages_at(urls[:MOST_COMPARED])
        return 2 * sum(map(self._model.has, opened)) >= len(opened)

    def _is_everywhere(self, lane: Lane, urls: list[str]) -> bool:
        """As a box of the latest records is."""
        same = (p for p in self._survey.pages if [x.url for x in p.lanes.get(lane, ())] == urls)
        return any(other in self._model.pages for other in same)

    def _lists_records(self, table: Table) -> bool:
        links = [link for link in self.addresses.links_in(table.rows_with_links()) if link]
        own = self.kind.table
        if table.listed and not links:  # a page's own API may have no links
            return bool(own and table.template is own.template)
        is_like = bool(table.listed or (own and own.template.place == table.template.place))
        fitting = (x for x in links if self.is_record(x) or (is_like and self.addresses.fit(x) > 0))
        # A list of comments has many rows for one record.
        return len(set(map(self.addresses.key, fitting))) > _MOST * len(
            table.rows
        ) and self._may_be_records(links)

    def _links_to_many(self, page: Seen) -> bool:
        own = (link.url for link in page.links if not link.is_aside and self.is_record(link.url))
        return len(set(map(self.addresses.key, own))) > _FEW

    def _may_be_one(self, url: str) -> bool:
        page = self._survey.page_at(url)
        return page is None or self._model.has(page)

    def _rows_have_pages(self) -> bool:
        """Not if several rows share a page, as the sections of a manual do."""
        assert self.kind.table
        rows = self.kind.table.rows_with_links()
        links = record_links(rows, None)
        cells = (cell for row in rows for cell in row.values() if isinstance(cell, str))
        pages = set(links) - {""}
        is_shared = len(pages) < len({str(row) for row in rows}) and any(
            "#" in cell and links.count(cell.partition("#")[0]) > 1 for cell in cells
        )
        if is_shared or len(pages) < _NEARLY_ALL * len({str(row) for row in rows}):
            return False
        opened = ((self._survey.page_at(link), row) for link, row in zip(links, rows, strict=True))
        spoken = [speaks_of(page, row) for page, row in opened if page]
        return 2 * sum(spoken) >= len(spoken)

    def _learn_addresses(self, groups: list[list[str]], others: list[str]) -> None:
        volatile = self._survey.bounds.volatile
        self.patterns, self.other_patterns = patterns_of(groups, volatile), [*dict.fromkeys(others)]
        self.addresses = RecordAddresses(self.patterns, self.other_patterns, volatile)
        self._keys = {self.addresses.key(url) for urls in groups for url in urls}
