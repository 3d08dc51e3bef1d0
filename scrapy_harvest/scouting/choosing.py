"""Exploring a site until the wanted kind of record is known."""

from __future__ import annotations

from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.kinds import ALIKE, SAMPLE, Kind, Kinds
from scrapy_harvest.scouting.leads import Lead, leads_above
from scrapy_harvest.scouting.searches import Searches
from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.site.addresses import Pattern, path_of, pattern_of, query_of, shape_of

#: The kinds are compared after each stage. It has its pages, and what the best kind must then have
#: for the search to end: a share of the fields, and records.
STAGES = ((14, 0.9, 50), (14, 0.8, 20), (17, 0.6, 3), *[(45, 0.6, 3)] * 4)
#: With an example, so many stages are spent on finding it, whatever else is found.
FOR_THE_EXAMPLE = 3
_CLOSELY_ALIKE = 0.85


class Chooser:
    def __init__(self, survey: Survey, kinds: Kinds, example: Example, searches: Searches) -> None:
        self._survey, self._kinds, self._example, self._searches = survey, kinds, example, searches

    async def choose(self) -> Kind | None:
        survey, example, best = self._survey, self._example, None
        has_looked_closer = False
        for number, (pages, share, size) in enumerate(STAGES, 1):
            until, has_leads = survey.spent + pages, True
            while has_leads and survey.spent < until:
                await self.look_for_example()
                if example.is_whole and (kind := await self.kind_of_example()):
                    return kind
                await self._searches.ask_new_forms()
                has_leads = await survey.explore(self._promise)
            await self._searches.ask_new_forms()
            await self.look_for_example()
            if has_leads and example.values and number < FOR_THE_EXAMPLE:
                continue
            if example.is_found and (kind := await self.kind_of_example()):
                return kind
            best = next(iter(await self._kinds.ranked()), None)
            share, size = (share, size) if has_leads else STAGES[-1][1:]
            if best and best.answers >= share and best.size >= size and not example.is_found:
                return best
            if (number >= FOR_THE_EXAMPLE or not has_leads) and not has_looked_closer:
                has_looked_closer = True
                await self._searches.ask_for_anything()
                await self._render_bare_pages()
            elif not has_leads:
                break
        if page := example.own_page:
            return Kind("", {survey.name(page.url): page.url}, pages=[page], size=1)
        if example.is_found and (row := example.row):
            return Kind("", {}, row.page, row.table, row.page.size_of(row.table))
        return best if best and (best.table or best.pages) else None

    async def look_for_example(self) -> None:
        survey, example = self._survey, self._example
        for page in list(survey.pages):
            example.look_on(page)
        for row in sorted(example.rows, key=lambda row: -len(row.values))[:SAMPLE]:
            if row.link and not (example.is_whole and example.page):
                for page in await survey.open([row.link], row.page.depth + 1):
                    example.try_page(page)

    async def kind_of_example(self) -> Kind | None:
        """None until a list of it has been seen, or links to more pages like its own."""
        survey, page, row = self._survey, self._example.page, self._example.row
        kinds = self._kinds.found()
        if page is None:
            assert row
            place = row.table.template.place
            own = (kind for kind in kinds if kind.table and kind.table.template.place == place)
            kind = next(own, None) or Kind("", {}, row.page, row.table, len(row.table.rows))
            return kind if kind.host and not kind.host.is_sought else None
        akin = [kind for kind in kinds if self._may_be_of(page, kind)]
        akin.sort(
            key=lambda k: (bool(k.host and k.host.is_sought), not k.table, k.is_aside, -k.size)
        )
        for kind in akin[:SAMPLE]:
            await survey.open(self._kinds.unsampled(kind))
            opened = survey.pages_at(kind.urls.values())
            kind.pages = [one for one in opened if survey.likeness(one, page) >= ALIKE]
            if 2 * len(kind.pages) > len(opened) > 1 or (row and row.table is kind.table):
                return kind
        return None

    def _may_be_of(self, page: Seen, kind: Kind) -> bool:
        survey = self._survey
        if {survey.name(page.url), survey.name(page.fetched.visit.asked)} & kind.urls.keys():
            return True
        if not kind.pages:
            return False
        other = kind.pages[0]
        fits = Pattern(pattern_of([page.url], ())).fit(path_of(other.url), query_of(other.url))
        is_akin = fits or (shape_of(other.url) == shape_of(page.url) and "?" in page.url)
        return survey.likeness(other, page) >= (ALIKE if is_akin else _CLOSELY_ALIKE)

    def _promise(self, lead: Lead) -> float:
        if not (page := self._example.own_page):
            return self._example.promise_of(lead.link)
        is_like = lead.size > 1 and shape_of(lead.link.url) == shape_of(page.url)
        return 1.5 * is_like + 2 * leads_above(lead, [page])

    async def _render_bare_pages(self) -> None:
        """A page may have the site's frame in its markup, and leave its list to a script."""
        survey = self._survey
        pages = [one for one in survey.pages if one.fetched.has_scripts and not one.table]
        pages = sorted(pages, key=lambda one: (not one.fetched.is_blank, one.depth))
        for page in list(dict.fromkeys([survey.start, *pages]))[: SAMPLE + 2]:
            if not (page.fetched.has_scripts and (shown := await survey.render(page, "page"))):
                continue
            rows = [len(one.table.rows) if one.table else 0 for one in (page, shown)]
            if rows[1] > rows[0] or len(shown.links) > len(page.links) + 2:
                survey.replace(page, shown)
