"""Exploring a site for more pages that list the wanted records."""

from __future__ import annotations

from scrapy_harvest.scouting.leads import Lead, leads_above, leads_down
from scrapy_harvest.scouting.searches import Searches
from scrapy_harvest.scouting.seen import API
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.scouting.trails import is_plain, trails_in
from scrapy_harvest.scouting.wanted import Wanted

#: In pages: as a rule, and while no list has been found.
BUDGET, WITH_NO_LIST = 24, 100
_NEVER = -20


async def find_lists(survey: Survey, wanted: Wanted, searches: Searches) -> None:
    def promise(lead: Lead) -> float:
        is_in_menu = lead.link.is_aside and lead.source is survey.start
        if (lead.lane in wanted.lanes or wanted.is_record(lead.link.url)) and not (
            is_in_menu and not is_reached
        ):
            return _NEVER
        is_beside = not listed.isdisjoint(survey.members[lead.lane])
        is_on_a_list = lead.source in hosts
        is_untested = is_on_a_list and not lead.link.is_aside and lead.size > 2
        is_up = lead.source in wanted.pages[:1] and "breadcrumb" in lead.link.place
        is_above = is_up or leads_above(lead, [*hosts[:5], *wanted.pages[:1]])
        is_below = is_on_a_list and leads_down(lead)
        # Until a list is reached from the start page, both ends are explored.
        may_connect = not is_reached and not lead.link.is_discouraged
        may_connect &= lead.source is survey.start or (is_on_a_list and not lead.link.is_aside)
        return 1.5 * is_beside + is_untested + is_below + 3 * (is_above or may_connect) - 1

    start = survey.spent
    while True:
        hosts = [one.page for one in wanted.listings() if not one.page.is_sought]
        listed, trails = {survey.name(page.url) for page in hosts}, trails_in(survey, wanted.pages)
        is_reached = any(is_plain(trails.get(page)) for page in hosts)
        await searches.ask_new_forms()
        budget = BUDGET if is_reached else 2 * BUDGET if hosts or survey.sitemaps else WITH_NO_LIST
        has_leads = survey.spent - start < budget and await survey.explore(promise)
        wanted.revise()
        if not has_leads:
            return


async def open_api(survey: Survey, wanted: Wanted) -> None:
    """Where a record's page advertises its data, the address above that may list them all."""
    for url in [x.url for page in wanted.pages[:1] for x in page.links if x.place == API][:1]:
        above, _, last = url.partition("?")[0].rstrip("/").rpartition("/")
        if last.isdecimal() and not survey.bounds.part:
            await survey.open([above])
