"""Getting one page of a list: by each guess in turn, and again if it lacks its rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from harvest_core.page.obstacles import Obstacle
from harvest_core.pager.data.ways import Way
from harvest_core.pager.onward import with_headers_of
from harvest_core.pager.statuses import REFUSALS
from scrapy_depta.series import Memory, SeriesPage
from scrapy_depta.series.data_faults import error_in
from scrapy_depta.tables import Table
from scrapy_harvest.site.web import Fetched, Miss, Rendering, Web, get_built

RETRIES = 2
_PASSING = (Obstacle.ERROR, Obstacle.CAPTCHA)


class Turned(NamedTuple):
    fetched: Fetched
    page: SeriesPage

    @property
    def onward(self) -> list[Way]:
        """The requests that may bring the next page. Ask the page for its `facts` first."""
        sent = self.fetched.visit.sent
        return [way._replace(sent=with_headers_of(sent, way.sent)) for way in self.page.ways]


def look_at(fetched: Fetched, table: Table | None, memory: Memory) -> SeriesPage:
    page = SeriesPage(fetched.visit, memory, fetched.headers)
    page.browsed, page.tries_all, content = fetched.browsed, True, fetched.listed
    if content.document:
        page.look(content.document, fetched.response.text, table)
    elif content.whole:
        error, is_all = error_in(fetched.visit.name, content.whole)
        page.look_at_data(content.whole, None if is_all else table, error)
    return page


async def turn_to(
    web: Web,
    ways: Sequence[Way],
    awaited: str,
    table_of: Callable[[Fetched], Table | None],
    memory: Memory,
    *,
    renders: bool,
) -> tuple[Way, Turned | Miss]:
    """The page, and the way that was taken to it. A list's first page is not `awaited`."""
    for way in ways:
        render: Rendering = "later" if awaited else "first"
        is_plain = not renders or bool(way.paging and way.sent.headers)  # as a script's request is
        for tries in range(RETRIES + 1):
            if tries:
                got = await web.again(way, awaited, "" if is_plain else render, tries)
            elif is_plain and not way.is_guess:
                got = await get_built(web, way, render, awaited)
            else:
                got = await web.get(way, awaited, "" if is_plain else render)
            if isinstance(got, Miss):
                found: Turned | Miss = got
                is_a_miss = way.is_guess and bool(got.status in REFUSALS or got.bar)
                break
            found = Turned(got, page := look_at(got, table_of(got), memory))
            is_a_miss = page.is_a_miss
            may_pass = page.fault if awaited else not page.table and got.obstacle in _PASSING
            if is_a_miss or not may_pass:
                break
        if not is_a_miss:
            break
    return way, found
