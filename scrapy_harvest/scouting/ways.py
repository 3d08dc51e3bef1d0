"""From the pages that list the wanted records to the ways that reach all such pages.

A site has many lists of its records: by tag, by date, of the latest changes. The one to take first
is long, paged, rich in fields, and at an address above the records' own.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from math import ceil, log10
from statistics import fmean

from harvest_core.secrets import without_secrets
from harvest_core.sequences import shared_length
from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables.named import with_fields
from scrapy_harvest.recipes.recipe import By, Step, WayIn
from scrapy_harvest.scouting.kinds import ALIKE
from scrapy_harvest.scouting.seen import SITEMAP
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.trails import Trail, is_plain, trails_in
from scrapy_harvest.scouting.views import views_on
from scrapy_harvest.scouting.wanted import Listing, Wanted
from scrapy_harvest.site.addresses import is_below, names_in, path_of, query_of, shape_of

#: Of ways through lists. The views of the first few are tried too.
MAX_WAYS, WITH_VIEWS = 6, 2
#: A list whose pager does not tell is taken to have so many pages.
_UNTOLD_PAGES = 10
Found = tuple[WayIn, Listing | None]


class Ways:
    def __init__(self, survey: Survey, wanted: Wanted, schema: Schema | None) -> None:
        self._survey, self._wanted, self._schema = survey, wanted, schema
        self._trails = trails_in(survey, wanted.pages)
        self._listings = [one for one in wanted.listings() if not one.page.is_later]

    def found(self) -> list[Found]:
        """In the order in which to take them, each with its best list."""
        groups = self._groups()
        ways = [way for group in groups for way in self._ways(group)]
        ways.sort(key=lambda pair: -self._worth(pair[1]) - self._standing(*pair))
        lists: list[Found] = []
        for way, listing in ways:
            is_a_twin = any(_is_a_twin(way, listing, *other) for other in lists)
            if way.by is not By.LISTS or is_a_twin or len(lists) == MAX_WAYS:
                continue
            views = (
                views_on(listing, self._wanted, self._survey.bounds)
                if len(lists) < WITH_VIEWS
                else []
            )
            new = [view for view in views if all(view not in other.views for other, _ in lists)]
            lists.append((replace(way, views=tuple(new)), listing))
        in_data = {way.by: (way, x) for way, x in reversed(ways) if way.by is not By.LISTS}
        others = [*self._sitemaps(is_a_check=bool(lists)), *reversed(in_data.values())]
        if not (search := self._search(lists)):
            return [*lists, *others]
        if search[1] and search[1].page.is_sought:  # a box for words is the dearest way of all
            return (
                others
                if any(way.records > search[0].records for way, _ in others)
                else [search, *others]
            )
        return [search, *lists, *others]

    def _groups(self) -> list[list[Listing]]:
        """Those that the same steps lead to."""
        survey, groups = self._survey, defaultdict[object, list[Listing]](list)
        listings = [one for one in self._listings if not one.page.form]
        following = {survey.name(one.page.next_url) for one in listings if one.page.next_url}
        contents: set[frozenset[str]] = set()
        for one in sorted(listings, key=lambda one: len(self._trails.get(one.page, range(9)))):
            page, trail = one.page, self._trails.get(one.page)
            content = frozenset(link.url for lane in one.lanes for link in page.lanes[lane])
            is_a_copy = content in contents and not page.next_url
            is_later = survey.name(page.url) in following and page is not survey.start
            if is_a_copy or is_later or self._is_a_view(one, listings):
                continue
            contents.update([content] if content else ())
            if trail is not None:
                groups[self._steps(trail), page.fetched.is_rendered, page.is_data].append(one)
            elif survey.bounds.has(page.url):  # no menu leads there, so one stands for its like
                groups[shape_of(page.url), page.is_data and page.url].append(one)
        return list(groups.values())

    def _is_a_view(self, one: Listing, listings: list[Listing]) -> bool:
        """Of another list, at the same path and with more in its query."""
        path, names = path_of(one.page.url), query_of(one.page.url).keys()
        return one.page is not self._survey.start and any(
            path_of(other.page.url) == path
            and query_of(other.page.url).keys() < names
            and (bool(path) or (one.page.type is other.page.type and other.size >= one.size))
            for other in listings
        )

    def _steps(self, trail: Trail) -> tuple[Step, ...]:
        volatile = self._survey.bounds.volatile
        return tuple(Step(x.link.place, names_in(x.link.url, volatile)) for x in trail)

    def _worth(self, one: Listing) -> float:
        page, table, worth = one.page, one.table, log10(_size(one))
        if table and self._schema and (mapping := with_fields(table, self._schema).mapping):
            worth += 1 - len(mapping.missing) / len(self._schema.names)
        worth -= not is_plain(self._trails.get(page))
        records = [its.url for its in self._wanted.pages]
        links = [link.url for lane in one.lanes for link in page.lanes[lane]] or records
        worth += bool(
            path_of(page.url) and links and is_below(links[0], page.url)
        ) and not query_of(page.url)
        is_linked_back = any(
            self._survey.page_at(x.url) is page and not x.is_aside
            for its in self._wanted.pages
            for x in its.links
        )
        return (
            worth
            + 0.5 * (bool(page.next_url) + is_linked_back)
            - 0.3 * len(self._trails.get(page, range(3)))
        )

    def _standing(self, way: WayIn, best: Listing) -> float:
        """A category stands for its fellows. A list among a site's tools may be of anything."""
        if not (way.follow and (trail := self._trails.get(best.page))):
            return 0
        opened = self._survey.pages_at(link.url for link in trail[-1].lane)
        listing = sum(self._wanted.listing_on(page) is not None for page in opened)
        if len(trail) > 1 and len(opened) > 4 * listing and _size(best) > best.size:
            return -log10(_UNTOLD_PAGES)
        return 0.5 * log10(max(1, way.records / _size(best))) * (listing > 1)

    def _ways(self, group: list[Listing]) -> list[tuple[WayIn, Listing]]:
        """A menu may lead to the list of all, and to the categories, which then check it."""
        whole, *parts = sorted(group, key=lambda one: -one.size)
        is_apart = all(shape_of(one.page.url) != shape_of(whole.page.url) for one in parts)
        if parts and is_apart and whole.size >= 2 * parts[0].size:
            return [self._way([whole], is_direct=True), self._way(parts)]
        return [self._way(group)]

    def _way(self, alike: list[Listing], *, is_direct: bool = False) -> tuple[WayIn, Listing]:
        best = max(alike, key=self._worth)
        page, trail = best.page, () if is_direct else self._trails.get(best.page, ())
        alike = [one for one in alike if self._survey.likeness(one.page, page) >= ALIKE]
        if page.is_data:
            by = By.FEED if page.fetched.response.text.lstrip().startswith("<") else By.API
            return WayIn(by, page.url, records=best.size, requests=_pages(best)), best
        lists = max(len(alike), self._breadth(trail)) if trail else 1
        start = self._survey.start if trail else page
        if start.is_refused and trail:
            start, trail = trail[0].page, trail[1:]
        way = WayIn(
            By.LISTS,
            start.url,
            self._steps(trail),
            self._beginnings(trail),
            tuple(dict.fromkeys(lane.place for one in alike for lane in one.lanes)),
            render=page.fetched.is_rendered,
            has_template=best.table is not None,
            trail=tuple(leg.link.url for leg in trail),
            records=round(lists * fmean(one.size for one in alike)),
            requests=round(lists * fmean(map(_pages, alike))) + len(trail),
        )
        return way, best

    def _breadth(self, trail: Trail) -> float:
        """How many lists it stands for. A lane counts by its share that was like the trail."""
        breadth, listed = 1.0, {one.page.type for one in self._listings}
        for leg in trail:
            opened = self._survey.pages_at(link.url for link in leg.lane)
            alike = sum(one.type is leg.page.type or one.type in listed for one in opened)
            breadth *= len(leg.lane) * alike / len(opened) if alike > 1 or len(opened) == 1 else 1
        return breadth

    def _beginnings(self, trail: Trail) -> tuple[str, ...]:
        """What the addresses in the last lane begin with, if only like pages have that."""
        if not trail or len(trail[-1].lane) < 2:
            return ()
        survey, urls = self._survey, [without_secrets(link.url) for link in trail[-1].lane]
        start = urls[0][: shared_length(*urls)]
        start = start[: max(start.rfind(sign) for sign in "/:=") + 1]
        below = [one for one in survey.pages if without_secrets(one.url).startswith(start)]
        unlike = [
            one
            for one in below
            if one.type is not trail[-1].page.type and not self._wanted.listing_on(one)
        ]
        return (start,) if (path_of(start) or "?" in start) and 3 * len(unlike) < len(below) else ()

    def _search(self, lists: list[Found]) -> Found | None:
        """The form that showed the most, unless a list has as much."""
        longest = max((_size(one) for _, one in lists if one), default=0)
        results = [one for one in self._listings if one.page.form]
        if lists:  # a part's form may search the whole site
            within = (one for one in results if self._survey.bounds.has(one.page.url))
            results = [one for one in within if not one.page.is_sought and _size(one) > longest]
        if not (
            best := max(results, key=lambda one: (not one.page.is_sought, one.size), default=None)
        ):
            return None
        form = best.page.form
        assert form
        if best.page.fetched.visit.method == "GET" and any(
            one and one.page is form for _, one in lists
        ):
            return None  # it is one of that list's views
        if (
            best.page.fetched.visit.method == "GET"
            and best.page.next_url
            and not best.page.is_sought
        ):
            return replace(self._way([best], is_direct=True)[0], search=form.url), best
        return WayIn(By.SEARCH, form.url, render=form.fetched.is_rendered, records=best.size), best

    def _sitemaps(self, *, is_a_check: bool) -> list[Found]:
        survey, wanted = self._survey, self._wanted
        size = sum(
            len(survey.members[lane]) for lane in wanted.lanes if lane.place.startswith(SITEMAP)
        )
        dead = survey.dead_sitemaps if is_a_check else []
        urls = [url for url in survey.sitemaps if wanted.has_pages and url not in dead]
        return [(WayIn(By.SITEMAP, url, records=size, requests=1), None) for url in urls]


def _is_a_twin(way: WayIn, listing: Listing, other: WayIn, its: Listing | None) -> bool:
    """Whether another way has come to the same lists from elsewhere."""
    if not (its and way.follow and way.follow[-1:] == other.follow[-1:]):
        return False
    return listing.page.type is its.page.type and shape_of(way.sample) == shape_of(other.sample)


def _size(one: Listing) -> int:
    is_untold = one.page.next_url and (not one.table or one.size == len(one.table.rows))
    return one.size * (_UNTOLD_PAGES if is_untold else 1)


def _pages(listing: Listing) -> int:
    return ceil(listing.size / len(listing.table.rows)) if listing.table else 1
