"""Checking that a recipe still fits its site. The walk does not ask for these pages again."""

from __future__ import annotations

from harvest_core.pager.statuses import GONE
from scrapy_depta.items.sheet import read_sheet
from scrapy_harvest.recipes.reading import LIKELY, Reader
from scrapy_harvest.recipes.recipe import By, Step, WayIn
from scrapy_harvest.site.addresses import names_in
from scrapy_harvest.site.harm import is_a_door, may_act
from scrapy_harvest.site.web import Fetched, Miss, Rendering, Sitemap, Web, way_to

#: Of the links at each step, since the one that was seen before may be gone.
TRIED = 3


class Revisit:
    def __init__(self, web: Web, reader: Reader) -> None:
        self._web, self._reader = web, reader

    async def misfit(self) -> str:
        """What has changed, or nothing."""
        recipe = self._reader.recipe
        if not recipe.ways:
            return "it has no way in"
        way, links = recipe.ways[0], list[str]()
        if way.by is By.SITEMAP:
            if not isinstance(await self._web.sitemap(way.start), Sitemap):
                return f"{way.start} is no sitemap"
        elif isinstance(start := await self._get(way.start, "first" if way.render else ""), Miss):
            return f"{way.start} cannot be fetched: {start.cause}"
        elif way.by is By.LISTS and isinstance(found := await self._follow(way, start, 0), str):
            return found
        elif way.by is By.LISTS:
            links = list(found)
        links += (one.start for one in recipe.ways if one.by is By.LINKS)
        return await self._check_pages(links[:TRIED])

    async def _get(self, url: str, render: Rendering) -> Fetched | Miss:
        return await self._web.get(way_to(url), "", render)

    async def _follow(self, way: WayIn, page: Fetched, level: int) -> list[str] | str:
        """The links to records on a list that the way leads to, or why there is none."""
        if level == len(way.follow):
            links = self._records_on(way, page)
            return f"the list at {page.url} is not as it was" if links is None else links
        step, volatile = way.follow[level], self._reader.recipe.volatile
        placed = (x for x in page.links if Step(x.place, names_in(x.url, volatile)) == step)
        urls = [x.url for x in placed if not (may_act(x.url, x.label) or is_a_door(x.url))]
        urls = sorted(filter(self._web.allows, urls), key=lambda url: url not in way.trail)
        causes = []
        for url in urls[:TRIED]:
            got = await self._get(url, "first" if way.render else "")
            if isinstance(got, Miss) and got.status not in GONE and url in way.trail:
                return []  # the site is out of order, which the walk will tell
            found = "" if isinstance(got, Miss) else await self._follow(way, got, level + 1)
            if not isinstance(found, str):
                return found
            causes.append(found)
        return next(filter(None, causes), f"{page.url} has no links to lists at {step.place!r}")

    def _records_on(self, way: WayIn, page: Fetched) -> list[str] | None:
        reader = self._reader
        if read := reader.list_on(page.listed):
            rows, mapping = read.table.rows_with_links(), read.table.mapping
            values = list(map(mapping.read, rows)) if mapping else []
            is_lost = any(
                all(row[name] is None for row in values)
                for name in reader.recipe.lists[read.layout].usual
            )
            return None if is_lost else [link for link in reader.links_in(rows) if link]
        links = [
            x.url for x in page.links if x.place in way.places and reader.addresses.fit(x.url) > 0
        ]
        return links if links and not way.has_template else None

    async def _check_pages(self, links: list[str]) -> str:
        reader, pages = self._reader, self._reader.recipe.pages
        if pages is None:
            return ""
        lacking, cause = set(pages.usual), ""
        for link in filter(self._web.allows, links):
            if isinstance(got := await self._get(link, "page" if pages.render else ""), Miss):
                continue
            sheet = read_sheet(got.shown)
            if not reader.is_a_record(got.shown, sheet, LIKELY):
                cause = cause or f"{link} is not built as records' pages were"
                continue
            if not (lacking := lacking - reader.filled_on(sheet)):
                return ""
            cause = f"{link} lacks {', '.join(sorted(lacking))} where it stood"
        return cause
