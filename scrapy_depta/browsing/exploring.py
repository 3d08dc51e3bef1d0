"""What is done with a listing once the browser has built it.

The page is turned until its API is known, and Scrapy goes on from there. If there is none that
works, the browser goes on to the end, and the response holds the records of all pages.
"""

from __future__ import annotations

import logging
import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from harvest_core import rendering
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.settings import read_int
from harvest_core.data.facets import counted_in, facets_beside
from harvest_core.data.totals import stated_total
from harvest_core.page import PageError
from harvest_core.page.stand_ins import STAND_INS
from harvest_core.page.urls import site_name
from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.controls.in_browser import endpoint_of
from harvest_core.pager.data.ways import Onward, Way
from harvest_core.pager.links.choice import next_link
from harvest_core.pager.submission import Submission
from harvest_core.phrases import counted
from harvest_core.rows.counts import Count, counts_on
from scrapy_depta.browsing.learning import Api, Learner, as_asked_by
from scrapy_depta.browsing.turning import Turn, Turner
from scrapy_depta.crawl.following import meta_for, meta_of_api, visit_by
from scrapy_depta.crawl.looking import Looker
from scrapy_depta.series.browsed import Browsed
from scrapy_depta.series.faults import records_of
from scrapy_depta.tables.content import read_content
from scrapy_depta.tables.mining import all_in_markup, hinted_in_markup, main_in_markup

if TYPE_CHECKING:
    from scrapy import Request

    from harvest_core.data.lists import RecordList
    from harvest_core.page import Document
    from harvest_core.rendering import Tab
    from scrapy_depta.tables import Hint, Table

logger = logging.getLogger(__name__)

#: How many pages the browser turns by itself, unless DEPTA_MAX_PAGES is set.
MAX_PAGES = 200
MAX_SCREENS = 2000
_PAGES_TO_LEARN = 3
_SCRIPTED = re.compile(r"<script| on[a-z]+=")


def rendered(request: Request) -> Request:
    """Mark a request, so that its callback gets the page as a browser shows it."""
    return rendering.rendered(request, explore=explore_listing)


@rendering.explorer
async def explore_listing(tab: Tab) -> Browsed | None:
    """A page with a link to the next is left alone: the spider may follow that itself."""
    return await _explore(tab, tries_links=False)


@rendering.explorer
async def explore_any_listing(tab: Tab) -> Browsed | None:
    return await _explore(tab, tries_links=True)


async def _explore(tab: Tab, *, tries_links: bool) -> Browsed | None:
    if not _SCRIPTED.search(tab.html):
        return None
    with suppress(PageError):  # the reader tells of it
        link = next_link(tab.html, url=tab.url)
        if link and not (tries_links and await tab.loaded()):
            return None
        page, looker = await tab.snapshot(), Looker.of(tab.crawler)
        name, hint = looker.visit_of(None, tab.url).name, looker.layouts.hint
        if tries_links and looker.kinds.is_item(read_content(tab.html, tab.url), name):
            return None
        if table := _table_on(page, hint):
            first = Turn(page, table, table, await tab.loaded())
            return await _Exploration(tab, first, hint).run(link)
    return None


def _table_on(page: Document, hint: Hint) -> Table | None:
    content = read_content(page)
    if hint.number:
        return next(iter(all_in_markup(content)[hint.number - 1 :]), None)
    return (hinted_in_markup(content, hint) if hint else None) or main_in_markup(content)


class _Exploration:
    def __init__(self, tab: Tab, first: Turn, hint: Hint) -> None:
        self._tab, self._turner = tab, Turner(tab, first)
        self._name = Redaction.of(tab.crawler).clean_url(tab.url)
        # A template from an earlier run keeps its columns, and the rows their ids.
        site = site_name(urlsplit(tab.url).hostname or "")
        known = Looker.of(tab.crawler).layouts.of(site)
        stored = [layout.template.reads_data for layout in known if layout.is_stored]
        may_use_data = not hint.number and (any(stored) or not stored)
        self._learner = Learner(tab, first, hint, may_use_data=may_use_data)
        settings, shown = tab.crawler.settings, len(first.table.rows)
        self._limit = read_int(settings, "DEPTA_MAX_PAGES", MAX_PAGES)
        self._is_limit_chosen = settings["DEPTA_MAX_PAGES"] not in (None, "")
        counts, self._stated_pages = counts_on(first.page.root, records_of(first.table), shown, 1)
        self._counts = [count for count in counts if count.value > shown]

    async def run(self, link: str | None) -> Browsed | None:
        """A page that hangs, or grows too large, still gives the records that it has shown."""
        try:
            return await self._run(link)
        except Exception:
            logger.debug("Turning the pages of %s failed", self._tab.url, exc_info=True)
        if link:
            return None
        tab, pages = self._tab, self._turner.pages
        tab.html = await self._turner.markup(pages, is_alive=False) or tab.html
        text = f"The browser failed after {counted(pages, 'page')} of {self._name}."
        return Browsed(self._counts, Onward(), pages, f"{text} Run with -L DEBUG to see why.")

    async def _run(self, link: str | None) -> Browsed | None:
        turner, learner = self._turner, self._learner
        learner.see(turner.first, 1)
        if link:
            turn = await turner.follow(link) if learner.answers else None
            if turn:
                learner.see(turn, 2)
            return self._by_api(api) if (api := await learner.api()) else None
        while turner.screens < MAX_SCREENS:
            turner.endpoints = {endpoint_of(answer.sent) for answer in learner.answers}
            if not (turn := await turner.turn()):
                return await self._by_browser(is_over=True)
            may_learn = not learner.has_tried and turner.pages <= _PAGES_TO_LEARN + 1
            if may_learn:
                learner.see(turn, turner.pages)
                if api := await learner.api():
                    return self._by_api(api)
            is_learning = may_learn and turner.pages < _PAGES_TO_LEARN
            if 0 < self._limit < turner.pages and not is_learning:
                break
        return await self._by_browser(is_over=False)

    def _by_api(self, api: Api) -> Browsed:
        if api.first is None:
            return Browsed(self._counts, Onward([api.way], api.way, is_promised=True))
        own, url = self._tab.request, self._tab.url
        meta = meta_for([api.way], visit_by(own, url).awaited) | meta_of_api(url)
        request = as_asked_by(own, api.way.sent, meta)
        STAND_INS[own] = api.first.response.replace(request=request)
        assert api.first.table.listed
        return Browsed(_beside_data(self._counts, api.first.table.listed))

    async def _by_browser(self, *, is_over: bool) -> Browsed | None:
        tab, turner, name = self._tab, self._turner, self._name
        pages = min(turner.pages, self._limit or turner.pages)
        counts, read = self._counts, counted(pages, "page")
        if answers := [a.table.listed for a in self._learner.answers if a.table.listed]:
            counts = _beside_data(counts, answers[0])
        if turner.last is not turner.first:
            tab.html = await turner.markup(pages) or tab.html
        elif not (turner.failure or turner.departure) or next_in_markup(turner.first.page):
            return Browsed(counts) if counts != self._counts else None
        if pages < turner.pages or not is_over:
            text = f"The browser stopped after {read} of {name}. --pages 0 reads all."
            is_chosen = self._is_limit_chosen and pages < turner.pages
            return Browsed(counts, Onward(), pages, text + self._learner.advice, is_chosen)
        if failure := turner.failure:
            cause = f"got status {failure.status}" if failure.status else "got no answer"
            text = f"After {read}, the request of {name} for more {cause}. Run it again later."
            return Browsed(counts, Onward(), pages, text)
        link = next_link(turner.last.page)
        onward = turner.departure or (link and Submission("GET", link))
        if not onward and pages < self._stated_pages:
            text = f"{name} states {self._stated_pages:,} pages, and the browser got {pages:,}."
            return Browsed(counts, Onward(), pages, f"{text} Run it again later.")
        return Browsed(counts, Onward([way := Way(onward)], way) if onward else Onward(), pages)


def _beside_data(counts: list[Count], listed: RecordList) -> list[Count]:
    """The page's counts and the data's. A search engine's total may be only what it will give."""
    stated = stated_total(listed)
    if stated is None or stated.value <= listed.length:
        return counts
    firm = [count.value for count in counts if not count.guessed_from]
    if max([counted_in(listed, facets_beside(listed)), *firm[:1]]) > stated.value:
        return [Count(stated.value, True, False, "", 1)]
    return [Count(*stated, "", None), *counts]
