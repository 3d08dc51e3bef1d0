"""An open page, to look at and to act in.

An act waits until the page is quiet again, and gives the exchanges that ended meanwhile. Its target
is an element of a snapshot, or a CSS selector; nothing happens if that has gone. From the first act
on, the page can send no GraphQL mutation, PUT, PATCH or DELETE. It never leaves for another page:
`departure` says where the latest act would have led.
"""

from __future__ import annotations

import asyncio
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from harvest_core.crawl.responses import to_keep
from harvest_core.page.charsets import with_charset
from harvest_core.page.document import Document, read_document
from harvest_core.rendering import scripts
from harvest_core.rendering.cookies import hand_to_scrapy

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterator

    from lxml.html import HtmlElement
    from playwright.async_api import ElementHandle, Page
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.pager.exchange import Exchange
    from harvest_core.pager.submission import Submission
    from harvest_core.rendering.traffic import Traffic

_T = TypeVar("_T")

QUIET = 0.5  # seconds without a change or a fetch, after which a page is taken as built
_QUIET_IF_BLANK = 2.5
_BLANK = 100  # characters
_POLL = 0.1


class Tab:
    def __init__(self, crawler: Crawler, traffic: Traffic, wait: float) -> None:
        self.crawler, self._traffic, self._wait = crawler, traffic, wait
        self.request: Request = traffic.request
        self.url = traffic.response.url
        #: What the request's callback gets: the page before any act, unless an explorer sets it.
        self.html = ""
        self._loaded: list[Exchange] | None = None

    @property
    def page(self) -> Page:
        assert self._traffic.page
        return self._traffic.page

    @property
    def departure(self) -> Submission | None:
        return self._traffic.departure

    async def loaded(self) -> list[Exchange]:
        """The exchanges with which the page was first built."""
        if self._loaded is None:
            self._loaded = await self.in_time(self._traffic.take_exchanges())
        return self._loaded

    async def evaluate(self, script: str, argument: object = None) -> Any:
        return await self.in_time(self.page.evaluate(script, argument))

    async def markup(self, *, numbered: bool = False) -> str:
        await self.evaluate(scripts.STAMP)
        return with_charset(await self.evaluate(scripts.MARKUP, numbered), self._traffic.charset)

    async def snapshot(self) -> Document:
        """The page as it is seen now, so without what is hidden. Its elements can be acted on."""
        await self.evaluate(scripts.WATCH)
        return read_document(await self.markup(numbered=True), self.url)

    async def click(self, target: HtmlElement | str, quiet: float = QUIET) -> list[Exchange]:
        return await self.run(target, scripts.CLICK, quiet=quiet)

    async def select(self, target: HtmlElement | str, value: str) -> list[Exchange]:
        return await self.act(target, lambda element: element.select_option(value, force=True))

    async def run(
        self, target: HtmlElement | str, script: str, argument: object = None, quiet: float = QUIET
    ) -> list[Exchange]:
        """Act by a script, which is given the element and the argument."""
        return await self.act(target, lambda element: element.evaluate(script, argument), quiet)

    async def act(
        self,
        target: HtmlElement | str,
        deed: Callable[[ElementHandle], Awaitable[object]],
        quiet: float = QUIET,
    ) -> list[Exchange]:
        await self._begin()
        known = target if isinstance(target, str) else int(target.get(scripts.NODE, -1))
        found = await self.in_time(self.page.evaluate_handle(scripts.FIND, known))
        if element := found.as_element():
            await self.in_time(deed(element))
        return await self.wait(quiet)

    @contextmanager
    def sending_only(self, may_send: Callable[[Submission], bool]) -> Iterator[None]:
        """For an act that is a guess. Other requests for data fail as if there were no network."""
        self._traffic.may_send = may_send
        try:
            yield
        finally:
            self._traffic.may_send = None

    async def has_changed(self) -> bool:
        """Whether elements or texts have come or gone since the latest snapshot."""
        return bool(await self.evaluate("() => window.deptaChanges"))

    async def reload(self) -> list[Exchange]:
        """Build the page anew from what Scrapy downloaded. Earlier snapshots are then void."""
        await self._begin()
        await self.evaluate("() => { try { sessionStorage.clear() } catch {} }")
        await self.in_time(self.page.goto("about:blank"))  # else a "#" would only be scrolled to
        self._traffic.is_served = False
        await self.in_time(self.page.goto(self._traffic.url, wait_until="commit"))
        return await self.wait()

    async def wait(self, quiet: float = QUIET) -> list[Exchange]:
        await self.settle(quiet)
        return await self.in_time(self._traffic.take_exchanges())

    async def download(self, request: Request) -> Response:
        """Have Scrapy send a request now, with the cookies that the browser has."""
        assert self.crawler.engine
        await hand_to_scrapy(self.crawler, self._traffic)
        return to_keep(await self.crawler.engine.download_async(request))

    async def settle(self, quiet: float = QUIET) -> bool:
        """Wait until the page has stopped fetching and changing. False if it does not in time."""
        began = changed = monotonic()
        size, traffic = None, self._traffic
        while not traffic.destination:
            before, size = size, await self.evaluate(scripts.SIZE)
            if not size or size != before or traffic.pending:
                changed = monotonic()
            elif monotonic() - changed >= (_QUIET_IF_BLANK if size[1] < _BLANK else quiet):
                break
            if monotonic() - began >= self._wait:
                traffic.give_up()
                return False
            await asyncio.sleep(_POLL)
        return True

    async def in_time(self, work: Awaitable[_T]) -> _T:
        """A script that never returns must not hold the crawl for ever."""
        limit = self._wait + self.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        return await asyncio.wait_for(work, limit)

    async def _begin(self) -> None:
        await self.loaded()
        self._traffic.is_acting, self._traffic.departure = True, None
