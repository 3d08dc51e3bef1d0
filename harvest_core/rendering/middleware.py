"""The downloader middleware behind DEPTA_RENDER, and the hook for acting in a page.

    @explorer
    async def tick_one(tab: Tab) -> list[Exchange]:
        page = await tab.snapshot()
        return await tab.click(page.root.xpath("//input[@type='checkbox']")[0])

    request = rendered(request, explore=tick_one)
    ...
    exchanges = findings_of(response)

The function is called once the page has settled; `tab` says what it can do. A request holds only
the function's name, so that any queue can store it. Give it plain values through `request.meta`.
"""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response

from harvest_core.crawl.responses import is_html
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import SettingError, read_bool, read_patterns
from harvest_core.page.fragments import is_fragment, is_joined, joined, page_joined_by
from harvest_core.rendering import scripts
from harvest_core.rendering.browser import Browser, Departure

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy import Request
    from scrapy.crawler import Crawler

    from harvest_core.rendering.tab import Tab

    Explorer = Callable[[Tab], Awaitable[Any]]

_E = TypeVar("_E", bound="Explorer")

logger = logging.getLogger(__name__)

MARK = "depta_render"
EXPLORER = "depta_explorer"
#: The meta key of a request that may be rendered without DEPTA_RENDER.
ON_DEMAND = "depta_render_on_demand"
_OF_MATCHED_PAGES = "*"
_MOST_RELOADS = 2
_EXPLORERS: dict[str, Explorer] = {}
_FINDINGS: WeakKeyDictionary[Request, Any] = WeakKeyDictionary()


def explorer(function: _E) -> _E:
    """Make a module's function known by its name, to every worker that imports it."""
    _EXPLORERS[function.__name__] = function
    return function


def rendered(request: Request, explore: Explorer | None = None) -> Request:
    """Mark a request, so that its callback gets the page as a browser shows it."""
    request.meta[MARK] = True
    if explore:
        assert _EXPLORERS.get(explore.__name__) is explore, "it lacks @explorer"
        request.meta[EXPLORER] = explore.__name__
    return request


def explore_matched_pages(function: Explorer) -> None:
    """For the pages that DEPTA_URLS matches, which no one has marked."""
    _EXPLORERS[_OF_MATCHED_PAGES] = function


def findings_of(response: Response) -> Any:
    """What the explorer returned. None if none ran, as for an error page."""
    return _FINDINGS.get(response.request) if response.request else None


async def _explore(function: Explorer, tab: Tab) -> None:
    _FINDINGS[tab.request] = await function(tab)


class RenderMiddleware:
    """Renders the pages that DEPTA_URLS or DEPTA_ITEM_URLS match, and those of marked requests."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._patterns = read_patterns(crawler.settings, "DEPTA_URLS")
        self._item_patterns = read_patterns(crawler.settings, "DEPTA_ITEM_URLS")
        self._is_on = read_bool(crawler.settings, "DEPTA_RENDER", False)
        self._browser = Browser(crawler) if self._is_on else None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> RenderMiddleware:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if not self._is_on and request.meta.get(MARK):
            if not request.meta.get(ON_DEMAND):
                raise SettingError("a request that is marked for rendering needs DEPTA_RENDER=True")
            self._browser = self._browser or Browser(self._crawler, is_late=True)
        elif request.meta.get("playwright") and self._is_wanted(request, request.url):
            _add_stamping(request)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (
            self._browser is None
            or not self._is_wanted(request, response.url)
            or "playwright" in response.flags
            or not (200 <= response.status < 300 and is_html(response))
            or (page_joined_by(request) and is_fragment(response.text))
            or is_joined(joined(response.text, page_joined_by(request)))  # a fragment is no page
        ):
            return response
        is_listing = any(pattern.search(response.url) for pattern in self._patterns)
        unmarked = _OF_MATCHED_PAGES if is_listing else ""
        name = request.meta.get(EXPLORER, "") if MARK in request.meta else unmarked
        function = _EXPLORERS.get(name)
        page = await self._browser.render(
            request,
            response,
            lambda url: self._may_visit(url, request),
            partial(_explore, function) if function else None,
        )
        return self._follow(page, request, response) if isinstance(page, Departure) else page

    def _is_wanted(self, request: Request, url: str) -> bool:
        if MARK in request.meta:
            return bool(request.meta[MARK])
        patterns = (*self._patterns, *self._item_patterns) if self._is_on else ()
        return any(pattern.search(url) for pattern in patterns)

    def _may_visit(self, url: str, request: Request) -> bool:
        if not Scope.around(request.url, request.meta, self._crawler.spider).allows(url):
            logger.warning(
                "A script on %s leads to another site, %s: not followed", request.url, url
            )
            return False
        return (
            self._crawler.settings.getbool("REDIRECT_ENABLED")
            and not request.meta.get("dont_redirect")
            and request.meta.get("redirect_urls", []).count(url) < _MOST_RELOADS
        )

    def _follow(
        self, departure: Departure, request: Request, response: Response
    ) -> Request | Response:
        """A script's move to another page is a redirect, with a redirect's limits."""
        redirect = Response(response.url, status=303, headers={"Location": departure.url})
        onward = RedirectMiddleware.from_crawler(self._crawler).process_response(request, redirect)
        if isinstance(onward, Response):  # the spider handles redirects itself
            return onward
        is_reload = onward.url == request.url
        return onward.replace(
            cookies=dict(departure.cookies), dont_filter=request.dont_filter or is_reload
        )


def _add_stamping(request: Request) -> None:
    """A request that the user sends through scrapy-playwright needs only its boxes."""
    from scrapy_playwright.page import PageMethod

    methods = request.meta.get("playwright_page_methods") or ()
    stamp = PageMethod("evaluate", scripts.STAMP)
    if isinstance(methods, dict):
        request.meta["playwright_page_methods"] = {**methods, MARK: stamp}
    elif not any(getattr(method, "args", None) == stamp.args for method in methods):
        request.meta["playwright_page_methods"] = [*methods, stamp]
