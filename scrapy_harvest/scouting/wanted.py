"""The one kind of record that is wanted: its pages, their addresses, and the pages that list it."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from harvest_core.details import link_column
from harvest_core.details.links import address_in
from harvest_core.rows.identity import counts_up
from scrapy_depta.tables import Table
from scrapy_harvest.recipes.known import RecordAddresses
from scrapy_harvest.scouting.kinds import ALIKE, Kind, speaks_of
from scrapy_harvest.scouting.seen import API, FEED, Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.site.addresses import names_in, path_of, pattern_of, query_of, shape_of
from scrapy_harvest.site.links import Lane

#: Pages at another kind of address must be as alike as the records are among themselves, less this.
_SLACK = 0.05
_MOST_COMPARED = 500
_DISTINCT = 0.9


class Listing(NamedTuple):
    page: Seen
    table: Table | None
    lanes: list[Lane]
    size: int


class Wanted:
    """Call `revise` when the survey has grown. `model` is a page that is surely of the kind."""

    def __init__(self, survey: Survey, kind: Kind, model: Seen | None) -> None:
        self._survey, self.kind = survey, kind
        self._models = list(dict.fromkeys([*filter(None, [model]), *kind.pages]))
        #: Whether each record has a page to itself. If not, it is a row.
        self.has_pages = bool(self._models) and (not kind.table or self._rows_have_pages())
        self.pages: list[Seen] = []
        self.lanes: set[Lane] = set()
        self.names: set[str] = set()
        self.patterns: list[str] = []
        self.other_patterns: list[str] = []
        self.addresses = RecordAddresses(())
        self._listings: dict[Seen, Listing | None] = {}
        self.revise()

    def revise(self) -> None:
        if not self.has_pages:
            return
        survey, models = self._survey, self._models
        seeds = [url for url in self.kind.urls.values() if self._may_be_one(url)]
        groups = [seeds or [models[0].url]]
        self._learn_addresses(groups)
        among = [survey.likeness(*pair) for pair in combinations(models[:5], 2)]
        strict = max(ALIKE, min(among, default=0.85) - _SLACK)
        self.lanes, others = set(), []
        for lane, links in survey.members.items():
            urls = [link.url for link in links.values()]
            fits = self.addresses.fit(urls[0]) > 0
            pages = [
                page for page in survey.pages if survey.name(page.fetched.visit.asked) in links
            ]
            pages = [page for page in pages if not page.is_later]
            alike = [page for page in pages if self._likeness(page) >= (ALIKE if fits else strict)]
            known = sum(self.addresses.key(url) in self.names for url in urls[:_MOST_COMPARED])
            is_known = 2 * known >= min(len(urls), _MOST_COMPARED)
            if lane.place in (FEED, API):
                continue
            if 2 * len(alike) > len(pages) or (is_known and 2 * len(alike) >= len(pages)):
                self.lanes.add(lane)
                groups.append(
                    [url for url in urls if self._may_be_one(url)] if fits or len(urls) > 1 else []
                )
            elif not fits and any(self._likeness(page) >= ALIKE for page in pages):
                others.append(pattern_of(urls[:1], names_in(urls[0])))
        self._learn_addresses(groups, others)
        found = (
            page for page in survey.pages if self.addresses.fit(page.url) > 0 and not page.form
        )
        alike = [
            page for page in found if self._likeness(page) >= ALIKE and self.is_record(page.url)
        ]
        self.pages = list({self.addresses.key(p.url): p for p in [*models, *alike]}.values())
        self._listings = {page: its for page, its in self._listings.items() if its}

    def is_record(self, url: str) -> bool:
        """By the links that have been seen."""
        return self.has_pages and self.addresses.key(url) in self.names

    def listings(self) -> list[Listing]:
        for page in self._survey.pages:
            if page not in self._listings:
                self._listings[page] = None if page in self.pages else self.listing_on(page)
        return [its for page in self._survey.pages if (its := self._listings[page])]

    def listing_on(self, page: Seen) -> Listing | None:
        if not self.has_pages:
            assert self.kind.table
            fit = self.kind.table.template.fit(page.fetched.listed)
            table = self.kind.table if page is self.kind.host else None if fit.faults else fit.table
            return Listing(page, table, [], page.size_of(table)) if table and table.rows else None
        lanes = [
            lane
            for lane, links in page.lanes.items()
            if self._is_a_lane_of_records(lane, [link.url for link in links])
        ]
        tables = page.tables[:4] if lanes else [page.table] if page.table else []
        main = next((table for table in tables if self._lists_records(table)), None)
        own = [
            lane
            for lane in lanes
            if not (page.lanes[lane][0].is_aside or self._is_everywhere(page, lane))
        ]
        size = len({link.url for lane in own for link in page.lanes[lane]})
        if main and (main is page.table or main.listed or len(main.rows) >= size > 0):
            if len(main.rows) >= 0.8 * size:
                return Listing(page, main, own, page.size_of(main))
        return Listing(page, None, own, size) if size > 1 else None

    def _is_a_lane_of_records(self, lane: Lane, urls: list[str]) -> bool:
        if lane in self.lanes:
            return True
        is_placed = any(lane.place == own.place for own in self.lanes)
        return is_placed and self.addresses.fit(urls[0]) > 0 and not self._survey.pages_at(urls)

    def _is_everywhere(self, page: Seen, lane: Lane) -> bool:
        """As a box of the latest records is."""
        urls = [link.url for link in page.lanes[lane]]
        same = (p for p in self._survey.pages if [x.url for x in p.lanes.get(lane, ())] == urls)
        return len({other.type for other in same}) > 2

    def _lists_records(self, table: Table) -> bool:
        links = [link for link in self.addresses.links_in(table.rows_with_links()) if link]
        if table.listed and not links:  # a page's own API may have no links
            return table.template is (self.kind.table and self.kind.table.template)
        sure = [
            x for x in links if self.is_record(x) or (table.listed and self.addresses.fit(x) > 1)
        ]
        own = self.kind.table
        is_like = bool(own and own.template.place == table.template.place)
        fitting = [x for x in links if self.addresses.fit(x) > 0 and self._may_be_one(x)]
        return 2 * len(set(fitting if is_like else sure)) > len(table.rows)

    def _likeness(self, page: Seen) -> float:
        return max(self._survey.likeness(page, model) for model in self._models)

    def _may_be_one(self, url: str) -> bool:
        page = self._survey.page_at(url)
        return page is None or self._likeness(page) >= ALIKE

    def _rows_have_pages(self) -> bool:
        table = self.kind.table
        assert table
        rows = table.rows_with_links()
        column = link_column(rows) or ""
        links = [address_in(row.get(column)) for row in rows]
        whole, pages = set(links) - {""}, {link.partition("#")[0] for link in links} - {""}
        if len(pages) < len(whole) or len(pages) < _DISTINCT * len({str(row) for row in rows}):
            return False
        pairs = [
            (self._survey.page_at(link), row) for link, row in zip(links, rows, strict=True) if link
        ]
        spoken = [speaks_of(page, row) for page, row in pairs if page]
        return 2 * sum(spoken) >= len(spoken)

    def _learn_addresses(self, groups: list[list[str]], others: list[str] | None = None) -> None:
        volatile = self._survey.bounds.volatile
        by_shape: defaultdict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
        for urls in filter(None, groups):
            alike: defaultdict[str, list[str]] = defaultdict(list)
            for url in urls:
                alike[shape_of(url, volatile).partition("?")[0]].append(url)
            for shape, its in alike.items():
                names = _telling(its[:_MOST_COMPARED], volatile, by_shape.get((shape, ())) is None)
                by_shape[shape, names] += (url for url in its if set(names) <= query_of(url).keys())
        patterns = (
            pattern_of(urls[:_MOST_COMPARED] + urls[-50:], names)
            for (_, names), urls in by_shape.items()
            if urls
        )
        self.patterns = list(dict.fromkeys(patterns))
        self.other_patterns = list(dict.fromkeys(others or ()))
        self.addresses = RecordAddresses(self.patterns, self.other_patterns, volatile)
        self.names = {self.addresses.key(url) for urls in groups for url in urls}


def _telling(urls: list[str], volatile: tuple[str, ...], is_first: bool) -> tuple[str, ...]:
    """The fewest parameters that tell the pages apart, together with their paths."""
    queries, paths = list(map(query_of, urls)), [tuple(path_of(url)) for url in urls]
    names = {name for url in urls for name in names_in(url, volatile)}
    if len(urls) == 1:
        return tuple(sorted(n for n in names if is_first and any(map(str.isdigit, queries[0][n]))))

    def distinct(chosen: list[str]) -> int:
        return len({(p, *map(q.get, chosen)) for p, q in zip(paths, queries, strict=True)})

    def worth(name: str) -> tuple[int, bool, float]:
        values = [query.get(name, "") for query in queries]
        return distinct([*chosen, name]), not counts_up(values), -fmean(map(len, values))

    chosen: list[str] = []
    while names:
        best = max(sorted(names), key=worth)
        # One record may be linked in several ways, as with and without its comments.
        if distinct([*chosen, best]) < 1.5 * distinct(chosen) or sum(
            best in q for q in queries
        ) < 0.9 * len(urls):
            break
        chosen.append(best)
        names.remove(best)
    return tuple(sorted(chosen))
