"""Scouting one site.

1. Open the start page, the sitemaps, the site's searches, and one page of each type in reach.
2. Choose the wanted kind of record: the example's, or the one that best answers to the fields.
3. Look for more pages that list it, and for what those need of a browser.
4. Learn where the fields stand, and write it all down as a recipe.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from harvest_core.errors import HarvestError
from harvest_core.page.urls import depth_of
from harvest_core.phrases import counted
from scrapy_depta.fields.examples import describe
from scrapy_depta.fields.schema import Schema
from scrapy_harvest.recipes.recipe import By, Recipe, WayIn
from scrapy_harvest.scouting.choosing import Chooser
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.kinds import SAMPLE, Kind, Kinds
from scrapy_harvest.scouting.listing import find_lists, open_api
from scrapy_harvest.scouting.paging import Pager
from scrapy_harvest.scouting.searches import Searches
from scrapy_harvest.scouting.start import bounds_of
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.teaching import Taught, Teacher
from scrapy_harvest.scouting.wanted import Wanted
from scrapy_harvest.scouting.ways import Ways
from scrapy_harvest.site.addresses import series_in
from scrapy_harvest.site.web import Miss, Web, get_built, way_to

_SHOWN_KINDS = 8
#: A kind that has a smaller share of the fields is in doubt.
_POOR = 0.5


class ScoutError(HarvestError):
    """The site cannot be read, or has no records. The message has the next thing to try."""

    def __init__(self, message: str, *, is_of_the_start: bool = False) -> None:
        super().__init__(message)
        self.is_of_the_start = is_of_the_start


class ShownKind(NamedTuple):
    name: str
    size: int
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Scouted:
    recipe: Recipe
    #: Some rows in the fields, as text.
    rows: Sequence[Mapping[str, Any]] = ()
    #: If there are no fields, the site's kinds of record. The wanted one is the first.
    kinds: Sequence[ShownKind] = ()
    #: Why the recipe may not give what is wanted, as sentences.
    doubts: Sequence[str] = ()
    has_example: bool = False


class Scout:
    """With no schema, the fields are those of the main kind."""

    def __init__(
        self, web: Web, url: str, schema: Schema | None, example: Mapping[str, object]
    ) -> None:
        self._web, self._url, self._schema = web, url, schema
        self._example = Example(example, url)
        self._refusal = ""

    async def scout(self, *, hunts: bool) -> Scouted:
        """`hunts`: no other site has had the example, so lists are paged through for it."""
        survey, example = await self._begin(), self._example
        kinds, searches = Kinds(survey, self._schema), Searches(survey, example)
        chooser, pager = Chooser(survey, kinds, example, searches), Pager(survey)
        if not (kind := await chooser.choose()):
            raise self._why_nothing(survey)
        wanted = Wanted(survey, kind, self._schema, example)
        await find_lists(survey, wanted, searches)
        if fuller := await pager.open_scripted(wanted):
            wanted = Wanted(survey, fuller, self._schema, example)
        if hunts and example.may_gain_from(wanted.kind.table):
            await pager.hunt(wanted, example, chooser.look_for_example)
        await open_api(survey, wanted)
        ways = Ways(survey, wanted, self._schema).found()
        tables = [x.table for way, x in ways if x and x.table and way.by in (By.LISTS, By.SEARCH)]
        tables = tables or [x.table for _, x in ways if x and x.table and not wanted.has_pages]
        if not (tables or wanted.has_pages):
            raise self._why_nothing(survey)
        if tables and (row := example.row_in(tables[0])):
            tables.insert(0, row.table)
        taught = await Teacher(survey, wanted, example).teach(tables, self._schema)
        found = [pager.capped(way, listing) for way, listing in ways]
        found += (WayIn(By.LINKS, page.url) for page in wanted.pages[:1])
        if not survey.bounds.part and series_in(page.url for page in wanted.pages):
            found.append(WayIn(By.NUMBERS, wanted.pages[0].url))
        recipe = self._recipe(survey, wanted, taught, found)
        shown = [] if self._schema else self._shown(kinds, wanted, taught, found)
        return Scouted(
            recipe,
            taught.rows,
            shown,
            [*self._doubts(survey, kind, taught, found)],
            example.is_found,
        )

    async def _begin(self) -> Survey:
        web, url, example = self._web, self._url, self._example
        start = got = await get_built(web, way_to(url), "page")
        if isinstance(got, Miss):
            self._refusal = f"Cannot fetch {web.clean(url)}: {got.cause}. Check the address."
            # An application may keep its home page from visitors, and still show them its menus.
            start = got.page if got.page and got.page.has_frame and not depth_of(url) else got
        if isinstance(start, Miss):
            raise ScoutError(self._refusal, is_of_the_start=True)
        survey = Survey(web, await bounds_of(web, url, start), lambda x: example.promise_of(x) > 0)
        survey.add(url, start, 0)
        survey.start.is_refused = bool(self._refusal)
        await survey.open([example.link] if example.link else [])
        await survey.read_sitemaps()
        return survey

    def _recipe(self, survey: Survey, wanted: Wanted, taught: Taught, ways: list[WayIn]) -> Recipe:
        bounds, clean = survey.bounds, self._web.clean
        met = (link.url for page in survey.pages for link in page.links if not link.is_aside)
        outside = (url for url in met if survey.name(url) in bounds.outside)
        skip = (*bounds.skip, *(clean(url) for url in outside if not wanted.is_record(url)))
        beginnings = tuple(start for way in ways for start in way.like)
        refused = (clean(url) for url, miss in survey.misses.items() if miss.is_refusal)
        if ways and (
            size := max(ways[0].records, *(w.records for w in ways if w.by is not By.LISTS), 0)
        ):
            requests = max(1, ways[0].requests) * size // max(1, ways[0].records)
            ways[0] = replace(ways[0], records=size, requests=requests + size * taught.needs_pages)
        return Recipe(
            clean(self._url),
            tuple(taught.schema.names),
            tuple(map(self._without_secrets, ways)),
            taught.pages,
            taught.lists,
            bounds.part and clean(bounds.part),
            tuple(dict.fromkeys(skip)),
            bounds.volatile,
            tuple(url for url in refused if not url.startswith(beginnings)),
        )

    def _without_secrets(self, way: WayIn) -> WayIn:
        clean = self._web.clean
        trail, like = tuple(map(clean, way.trail)), tuple(map(clean, way.like))
        return replace(
            way, start=clean(way.start), search=clean(way.search), trail=trail, like=like
        )

    def _doubts(
        self, survey: Survey, kind: Kind, taught: Taught, ways: list[WayIn]
    ) -> Iterator[str]:
        example = self._example
        if example.is_found and not example.is_whole:
            lacking = {
                name: its for name, its in example.values.items() if name not in example.found
            }
            page = example.page or (example.row and example.row.page)
            assert page
            values = (one.values[0] for one in page.sheet.candidates)
            url = self._web.clean(page.url)
            yield f"{url} lacks {describe(lacking, values)}. Check the example."
        elif not example.is_found and self._schema and kind.answers < _POOR:
            advice = self._browser_advice(survey) or "--example shows which is meant."
            missing = ", ".join(kind.unsure)
            yield (
                f"The records that fit best do not clearly have {missing}, and may be of another "
                f"kind. {advice}"
            )
        elif taught.missing and (advice := self._browser_advice(survey, taught.sampled)):
            yield f"No record has {', '.join(taught.missing)}. {advice}"
        elif ways[0].by is By.LINKS and self._web.no_browser and survey.start.fetched.has_scripts:
            yield f"No list was found. Scripts may build one in a browser. {self._web.no_browser}"

    def _browser_advice(self, survey: Survey, among: Sequence[Any] | None = None) -> str:
        pages = survey.pages if among is None else among
        page = next((one for one in pages if one.fetched.is_blank), None)
        if not (page and self._web.no_browser):
            return ""
        url = self._web.clean(page.url)
        return f"{url} is built by scripts, and needs a browser. {self._web.no_browser}"

    def _why_nothing(self, survey: Survey) -> ScoutError:
        if self._refusal:
            return ScoutError(self._refusal, is_of_the_start=True)
        obstacle, pages = survey.start.fetched.obstacle, counted(len(survey.pages), "page")
        cause = f"The start page shows {obstacle.value}. " if obstacle else ""
        advice = self._browser_advice(survey) or f"{cause}Give the address of a list, or --example."
        return ScoutError(
            f"No records were found on {pages} of {self._web.clean(self._url)}. {advice}"
        )

    def _shown(
        self, kinds: Kinds, wanted: Wanted, taught: Taught, ways: list[WayIn]
    ) -> list[ShownKind]:
        def name_of(label: str, url: str) -> str:
            return f"Pages at {label}" if label else f"Rows at {self._web.clean(url)}"

        size = ways[0].records or wanted.kind.size
        shown = [
            ShownKind(name_of(", ".join(wanted.patterns[:2]), ways[0].start), size, taught.rows)
        ]
        seen = [wanted.kind]
        for kind in kinds.appraised():
            is_clear = (
                kind.size > 2
                and not kinds.are_listings(kind)
                and (kind.table or len(kind.pages) > 1)
            )
            if is_clear and not any(kinds.is_same(kind, other) for other in seen):
                seen.append(kind)
                rows = kind.table.rows if kind.table else [{"link": x} for x in kind.urls.values()]
                name = name_of(kind.label, kind.host.url if kind.host else "")
                shown.append(ShownKind(name, kind.size, rows[:SAMPLE]))
        return shown[:_SHOWN_KINDS]
