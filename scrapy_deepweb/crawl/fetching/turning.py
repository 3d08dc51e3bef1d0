"""A list that comes with its page, and that goes on only by a script's "more" or by scrolling."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.data.facets import facets_beside
from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.onward import next_submission
from harvest_core.rendering import explorer
from scrapy_deepweb.sources.scripted.calls import Call
from scrapy_deepweb.sources.scripted.unfolding import unfold
from scrapy_depta.browsing.exploring import MAX_PAGES, MAX_SCREENS
from scrapy_depta.browsing.learning import Learner
from scrapy_depta.browsing.turning import Turn, Turner
from scrapy_depta.tables import Hint
from scrapy_depta.tables.content import read_content
from scrapy_depta.tables.mining import main_in_markup

if TYPE_CHECKING:
    from harvest_core.rendering import Tab

_TURNS_TO_LEARN = 3


async def turner_of(tab: Tab) -> Turner | None:
    """None if the page has no list, or a pager that needs no browser."""
    page = await tab.snapshot()
    table = None if next_in_markup(page) else main_in_markup(read_content(page))
    return Turner(tab, Turn(page, table, table, [])) if table else None


async def first_calls(tab: Tab, turner: Turner) -> tuple[Call | None, Call | None]:
    """The requests for the first two pages, if an API gives the first as well."""
    learner = Learner(tab, turner.first, Hint(), may_use_data=True)
    for _ in range(_TURNS_TO_LEARN):
        if learner.has_tried or not (turn := await turner.turn()):
            break
        learner.see(turn, turner.pages)
        if (api := await learner.api()) and api.first and (listed := api.first.table.listed):
            sent = api.first.sent
            second = next_submission(api.first.response, sent, api.way.paging)
            first = Call(unfold(sent), sent.headers, listed, tuple(facets_beside(listed)))
            return first, Call(unfold(second)) if second else None
    return None, None


@explorer
async def show_whole_list(tab: Tab) -> bool:
    """Put the records of all pages into the response, and say whether the list came to its end."""
    if not (turner := await turner_of(tab)):
        return True
    is_over = False
    while not is_over and turner.pages < MAX_PAGES and turner.screens < MAX_SCREENS:
        is_over = not await turner.turn()
    if turner.last is not turner.first:
        tab.html = await turner.markup(turner.pages) or tab.html
    return is_over and not turner.failure
