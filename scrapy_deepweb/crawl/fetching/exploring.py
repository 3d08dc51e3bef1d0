"""Learning a page's scripted search while it is open in the browser."""

from __future__ import annotations

import logging
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy.http import TextResponse

from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.submissions import submission_of
from harvest_core.data.lists import list_at
from harvest_core.errors import HarvestError
from harvest_core.pager.onward import next_submission
from harvest_core.pager.submission import Submission
from harvest_core.rendering import explorer, rendered
from scrapy_deepweb.planning import Choice, Field, Query, Range, Switch
from scrapy_deepweb.sources import FormError, HintError, Hints, Search
from scrapy_deepweb.sources.scripted.calls import Call, call_showing
from scrapy_deepweb.sources.scripted.defaults import defaults_of
from scrapy_deepweb.sources.scripted.learning import Learner, open_list, second_page
from scrapy_deepweb.sources.scripted.paging import LARGE_PAGE, paging_from, sizers
from scrapy_deepweb.sources.scripted.search import ScriptedSearch, Writing
from scrapy_deepweb.sources.scripted.trying import Trier
from scrapy_deepweb.sources.scripted.unfolding import unfold
from scrapy_depta.tables import extract
from scrapy_depta.tables.content import read_content

from .panel import TabPanel
from .turning import first_calls, show_whole_list, turner_of

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from scrapy import Request

    from harvest_core.crawl.scope import Scope
    from harvest_core.data.lists import RecordList
    from harvest_core.rendering import Tab
    from scrapy_deepweb.sources.scripted.controls import Control

logger = logging.getLogger(__name__)

_META = "deepweb_exploration"
_SIZES_TRIED, _DEFAULTS_TRIED = 2, 4


@explorer
async def explore_search(tab: Tab) -> None:
    try:
        await tab.request.meta[_META].run(tab)
    except Exception as error:  # the page may still have a form or links
        logger.warning("The controls at %s could not be tried: %r", tab.request.url, error)


class Exploration:
    """`request_for` makes the request that a script of the page would send."""

    def __init__(self, scope: Scope, request_for: Callable[[Submission], Request]) -> None:
        self.search: ScriptedSearch | None = None
        self._foreign_host = ""
        self._is_over = self._can_be_turned = False
        self._scope, self._request_for = scope, request_for

    def attach(self, request: Request) -> Request:
        """To a request for the page. Once the search is known, only its tokens are renewed."""
        if self._is_over:
            return request
        request.meta[_META] = self
        return rendered(request, explore_search)

    def attach_to_results(self, request: Request) -> Request:
        """Have the browser bring in a list's later pages, if the first list needed that."""
        return rendered(request, show_whole_list) if self._can_be_turned else request

    def choose(
        self,
        find_ordinary: Callable[[], Search],
        hints: Hints,
        resumed: Collection[str] | None,
        *,
        has_parser: bool,
    ) -> Search:
        """The scripted search, unless the page's form or links narrow more, or are counted on."""
        try:
            ordinary = find_ordinary()
        except (FormError, HintError):
            if not (self.search or self._foreign_host):
                raise
            ordinary = None
        if ordinary and (ordinary.fields or not (self.search or self._foreign_host)):
            own = [writing.asks for writing in self.search.writings] if self.search else []
            is_counted_on = has_parser or resumed == sorted(f.name for f in ordinary.fields)
            is_counted_on &= resumed != sorted(field.name for field in own)
            if self._foreign_host:
                logger.warning("%s", self._advice)
            if is_counted_on or not own or _reach(ordinary.fields) > _reach(own):
                self._is_over = True
                return ordinary
        if not self.search:
            raise HarvestError(self._advice)
        self.search = replace(self.search, hints=hints)
        self._is_over = self.search.base.is_address
        return self.search

    @property
    def _advice(self) -> str:
        return (
            f"The page gets its records from {self._foreign_host}, outside the site. "
            f"To ask there, add -a allowed_domains={self._foreign_host}"
        )

    async def run(self, tab: Tab) -> None:
        loaded = await tab.loaded()
        trier = Trier(TabPanel(tab), loaded)
        base = call_showing(loaded, await tab.snapshot()) or await open_list(trier)
        second = None
        if not base and (turner := await turner_of(tab)):
            base, second = await first_calls(tab, turner)
            self._can_be_turned = turner.last is not turner.first
            if self._can_be_turned:
                await trier.restart()
        Redaction.of(tab.crawler).note_form(base.keys if base else ())
        if base and not self._scope.allows(base.url):
            self._foreign_host = urlsplit(base.url).hostname or ""
        elif self.search:
            self.search = self.search.renewed(base) if base else self.search
        else:
            self.search = await self._learn(tab, trier, base, second)

    async def _learn(
        self, tab: Tab, trier: Trier, base: Call | None, second: Call | None
    ) -> ScriptedSearch | None:
        search, answer = None, None
        if base:
            controls = await trier.panel.controls()
            search = await Learner(trier, base).learn()
            second = second or await second_page(trier)
            if answer := await self._ask(tab, search):
                search = await self._enlarged(tab, _with_paging(search, answer, second))
                search = await self._widened(tab, search, controls)
        if trier.has_departed and not (answer and search and search.writings):
            await trier.restart()
            page = Call.of_address(Submission("GET", tab.request.url))
            by_address = await Learner(trier, page).learn()
            return by_address if by_address.writings else search
        return search

    async def _enlarged(self, tab: Tab, search: ScriptedSearch) -> ScriptedSearch:
        """With larger pages, if the answer shows them. A site may grant fewer rows than asked."""
        if not (usual := search.base.listed) or usual.length >= LARGE_PAGE:
            return search
        for sized in sizers(search.base.request, usual.length)[:_SIZES_TRIED]:
            answer = await self._ask(tab, replace(search, larger=sized(LARGE_PAGE)))
            got = _listed(answer, search) if answer else None
            if got and got.length > usual.length and usual.records[0] in got.records:
                return replace(search, larger=sized(got.length))
        return search

    async def _widened(
        self, tab: Tab, search: ScriptedSearch, controls: Sequence[Control]
    ) -> ScriptedSearch:
        """With a switch for each filter that hides records, and whose control was not learnt."""
        if not (usual := search.base.listed):
            return search
        for default in islice(defaults_of(search, controls, tab.url), _DEFAULTS_TRIED):
            answer = await self._ask(tab, replace(search, newer=default.without))
            if answer and (got := _listed(answer, search)) and default.hides(usual, got):
                switch = Switch(f"any_{default.name}", "on")
                writing = Writing(switch, requests={"on": default.without})
                search = replace(search, writings=(*search.writings, writing))
            elif default.is_in_all(usual):
                kept = (*search.kept_filters, f"{default.name}={default.value}")
                search = replace(search, kept_filters=kept)
        return search

    async def _ask(self, tab: Tab, search: ScriptedSearch) -> TextResponse | None:
        """Scrapy's answer to the broadest search, if it is a list."""
        try:
            response = await tab.download(self._request_for(search.fill(Query())))
            if response.status == 200 and isinstance(response, TextResponse):
                return response if not search.base.listed or _listed(response, search) else None
        except Exception as error:  # the crawl will meet it again, and report it
            logger.debug("The page's own request failed without the browser: %r", error)
        return None


def _reach(fields: Sequence[Field]) -> int:
    return sum(isinstance(field, Choice | Range) for field in fields)


def _listed(response: TextResponse, search: ScriptedSearch) -> RecordList | None:
    model = search.base.listed
    return model and list_at(read_content(response).data, model.place)


def _with_paging(
    search: ScriptedSearch, answer: TextResponse, second: Call | None
) -> ScriptedSearch:
    """What the page itself asked for next overrules what the answer suggests."""
    assert answer.request
    suggested = next_submission(answer, submission_of(answer.request))
    if not second or (suggested and unfold(suggested) == second.request):
        return search
    table = None if search.base.listed else extract(answer)
    size = search.base.listed.length if search.base.listed else len(table.rows) if table else 0
    return replace(search, paging=paging_from(search.base, second, size))
