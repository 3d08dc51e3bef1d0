"""The scout's look at how lists go on: with or without a browser, and as far as the example."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from harvest_core.rows.lists import ListPage
from scrapy_depta.series import Memory
from scrapy_depta.tables import Table
from scrapy_harvest.recipes.recipe import By, WayIn
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.kinds import Kind
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.wanted import Listing, Wanted
from scrapy_harvest.site.turning import Turned, look_at, turn_to
from scrapy_harvest.site.web import Fetched

LISTS_TRIED = 2
#: So many pages of lists are read for the example. The walk does not ask for them again.
HUNT_PAGES = 150
#: A shorter list with no pager is not taken for one that goes on by scrolling.
_SCREENFUL = 6


class Pager:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    async def open_scripted(self, wanted: Wanted) -> Kind | None:
        """Have the browser turn the longest lists, if only it can get more of them.

        Returns the kind with the list as the browser has it, if that is the wanted one's own.
        """
        survey, kind = self._survey, None
        for listing in self._longest(wanted)[:LISTS_TRIED]:
            page, table = listing.page, listing.table
            if not (table and page.fetched.has_scripts):
                continue
            if not (page.fetched.is_rendered or await self._may_hide_rows(listing, table)):
                continue
            if not (shown := await survey.render(page)):
                continue
            browsed = shown.fetched.browsed
            goes_on = browsed and (browsed.onward is None or browsed.onward.ways)
            if shown.table and (goes_on or len(shown.table.rows) > len(table.rows)):
                survey.replace(page, shown)
                kind = kind or replace(wanted.kind, host=shown, table=shown.table)
        return kind

    async def hunt(
        self, wanted: Wanted, example: Example, look: Callable[[], Awaitable[None]]
    ) -> None:
        survey, left = self._survey, HUNT_PAGES
        above = survey.pages_at(
            link.url
            for link in (example.page.links if example.page else ())
            if not link.is_aside or "breadcrumb" in link.place
        )
        await look()
        for listing in sorted(self._longest(wanted), key=lambda one: one.page not in above):
            turned, memory = self._first(listing)
            while (
                left
                and example.may_gain_from(listing.table)
                and (following := await self._next(turned, listing, memory))
            ):
                turned, left = following, left - 1
                if example.may_be_in(turned.fetched):
                    survey.add_later(turned.fetched, listing.page)
                    await look()

    def capped(self, way: WayIn, listing: Listing | None) -> WayIn:
        """A list that is known to be cut short is left to the planner from the start."""
        browsed = listing and listing.page.fetched.browsed
        is_cut = browsed and any(count.at_least for count in browsed.counts[:1])
        if is_cut and way.by is By.LISTS and not way.follow:
            return WayIn(By.SEARCH, way.start, render=True, records=way.records)
        return way

    def _longest(self, wanted: Wanted) -> Sequence[Listing]:
        listings = (
            one for one in wanted.listings() if not (one.page.is_sought or one.page.is_later)
        )
        return sorted(listings, key=lambda one: -one.size)

    async def _may_hide_rows(self, listing: Listing, table: Table) -> bool:
        turned, memory = self._first(listing)
        facts: ListPage = turned.page.facts()
        if any(not way.is_guess for way in turned.page.ways) or await self._next(
            turned, listing, memory
        ):
            return False
        if facts.counts and facts.counts[0].value == len(table.rows) and not facts.more:
            return False
        return bool(facts.more) or listing.size > len(table.rows) or len(table.rows) >= _SCREENFUL

    def _first(self, listing: Listing) -> tuple[Turned, Memory]:
        claims: dict[bytes, str] = {}
        memory = Memory(
            lambda pairs: [claims.setdefault(k, v) if v else claims.get(k, "") for k, v in pairs]
        )
        fetched = listing.page.fetched
        return Turned(fetched, look_at(fetched, listing.table, memory)), memory

    async def _next(self, turned: Turned, listing: Listing, memory: Memory) -> Turned | None:
        def table_of(fetched: Fetched) -> Table | None:
            return listing.table.template.fit(fetched.listed).table if listing.table else None

        turned.page.facts()
        if not (ways := turned.onward):
            return None
        renders = listing.page.fetched.is_rendered
        _, found = await turn_to(
            self._survey.web, ways, turned.page.next_name, table_of, memory, renders=renders
        )
        return found if isinstance(found, Turned) and found.page.table else None
