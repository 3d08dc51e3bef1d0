"""Rendering a page that Scrapy has already downloaded, or that was read from a file.

The browser is handed the page and never fetches one itself. So robots.txt, redirects, scope,
retries, the cache and the user's download handlers all work as they do without rendering.
"""

from __future__ import annotations

import asyncio
import logging
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from time import monotonic
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from scrapy import Request, signals
from scrapy.http import HtmlResponse

from harvest_core.crawl import compat
from harvest_core.crawl.settings import read_float
from harvest_core.page.charsets import charset_of, encode, name_of, with_charset
from harvest_core.page.limits import LENGTH, PageError
from harvest_core.page.repair import repaired
from harvest_core.rendering import scripts
from harvest_core.rendering.launching import launch_options

if TYPE_CHECKING:
    from collections.abc import Callable

    from playwright.async_api import Page, Route
    from playwright.async_api import Request as BrowserRequest
    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse

logger = logging.getLogger(__name__)

DEFAULT_WAIT = 15.0
_QUIET = 0.5  # seconds without a change or a fetch, after which a page is taken as built
_QUIET_IF_BLANK = 2.5
_BLANK = 100  # characters
_POLL = 0.1
_BUILDING = ("fetch", "xhr", "script", "stylesheet")
_NOWHERE = "http://saved.invalid/"


class RenderError(PageError):
    """The browser failed on a page."""


@dataclass(frozen=True)
class Departure:
    """A script sent the browser on to another page, with these cookies."""

    url: str
    cookies: dict[str, str]


class Browser:
    """A scrapy-playwright handler of our own, with the user's PLAYWRIGHT_* settings."""

    def __init__(self, crawler: Crawler, *, offline: bool = False) -> None:
        options = launch_options(crawler.settings, offline=offline)
        self._crawler = crawler
        self._offline = offline
        self._wait = read_float(crawler.settings, "DEPTA_RENDER_WAIT", DEFAULT_WAIT)
        self._numbers = count()
        self._handler, self._contexts = compat.browser_handler(crawler, options)
        crawler.signals.connect(self._handler.close, signals.engine_stopped)

    async def render_file(self, response: TextResponse) -> HtmlResponse:
        page = await self.render(Request(response.url), response, lambda url: False)
        assert isinstance(page, HtmlResponse)
        return page

    async def render(
        self, request: Request, response: TextResponse, may_visit: Callable[[str], bool]
    ) -> HtmlResponse | Departure:
        """The page as built by its scripts, with boxes; or where they went, if it may go there."""
        if len(response.text) > LENGTH.most:
            raise RenderError(str(LENGTH.error()))
        url = response.url if response.url.startswith("http") else _NOWHERE
        visit = _Visit(request, response, url, may_visit, self._offline, self._wait)
        try:
            drawn = await self._draw_in_time(visit)
            if visit.destination and visit.page:
                cookies = await visit.page.context.cookies(visit.destination)
                return Departure(visit.destination, {c["name"]: c["value"] for c in cookies})
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or "it does not respond"
            raise RenderError(f"the browser failed: {cause}") from error
        finally:
            if visit.page:
                with suppress(Exception):  # a browser that has crashed has nothing to close
                    await visit.page.context.close()
        assert self._crawler.stats
        self._crawler.stats.inc_value("depta/rendered")
        kind = type(response) if isinstance(response, HtmlResponse) else HtmlResponse
        flags = [*response.flags, "rendered"]
        body = with_charset(drawn, visit.charset)
        return response.replace(cls=kind, body=body, encoding="utf-8", flags=flags)

    async def _draw_in_time(self, visit: _Visit) -> str:
        """A script that never returns must not hold the crawl for ever.

        The time runs from the page's opening: its wait for the browser is no fault of its own.
        """
        drawing = asyncio.ensure_future(self._draw(visit))
        drawing.add_done_callback(lambda _: visit.waited.set())
        try:
            await visit.waited.wait()
            limit = self._wait + self._crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
            return await asyncio.wait_for(drawing, limit)
        finally:
            drawing.cancel()

    async def _draw(self, visit: _Visit) -> str:
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            # A context for each page keeps cookie jars and proxies apart.
            "playwright_context": f"depta-{next(self._numbers)}",
            "playwright_context_kwargs": self._context_options(visit.request),
            "playwright_page_init_callback": visit.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
        }
        agent = visit.request.headers.get("User-Agent")
        await self._handler.download_request(
            Request(visit.url, headers={"User-Agent": agent} if agent else {}, meta=meta)
        )
        # Not as page methods: each waits for the "load" event, which one slow image holds up.
        assert visit.page
        await visit.settle(visit.page)
        await visit.page.evaluate(scripts.STAMP)
        return await visit.page.content()

    def _context_options(self, request: Request) -> dict[str, Any]:
        named = self._contexts.get(request.meta.get("playwright_context", "default"), {})
        options = {**named, **request.meta.get("playwright_context_kwargs", {})}
        options.pop("user_data_dir", None)  # a profile can be open only once
        options["service_workers"] = "block"  # their requests cannot be intercepted
        if self._offline:
            options["offline"] = True
        elif server := request.meta.get("proxy"):
            credentials = (request.headers.get("Proxy-Authorization") or b"").partition(b" ")[2]
            username, _, password = b64decode(credentials).decode("latin-1").partition(":")
            options.setdefault(
                "proxy", {"server": server, "username": username, "password": password}
            )
        return options


@dataclass
class _Visit:
    """One page in the browser."""

    request: Request
    response: TextResponse
    url: str
    may_visit: Callable[[str], bool]
    offline: bool
    wait: float
    page: Page | None = None
    destination: str = ""
    waited: asyncio.Event = field(default_factory=asyncio.Event)
    _is_served: bool = False
    _pending: set[BrowserRequest] = field(default_factory=set)

    @property
    def charset(self) -> str:
        return charset_of(self.response.text, self.response.encoding)

    async def prepare(self, page: Page, _: Request) -> None:
        self.page = page
        self.waited.set()
        await page.route("**", self._route)
        await page.context.route("**", lambda route: route.abort())  # reached by new windows only
        await page.add_init_script(scripts.NO_POPUPS)
        page.on("request", self._began)
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", lambda request: self._pending.discard(request))
        if self.offline:
            await page.route_web_socket("**", lambda socket: None)
        for cookie in (self.request.headers.get("Cookie") or b"").decode("latin-1").split(";"):
            name, is_pair, value = cookie.strip().partition("=")
            if is_pair:
                await page.context.add_cookies(
                    [{"name": name, "value": value, "url": urljoin(self.url, "/")}]
                )

    def _began(self, request: BrowserRequest) -> None:
        if request.resource_type in _BUILDING:
            self._pending.add(request)

    async def _route(self, route: Route, request: BrowserRequest) -> None:
        if not (request.is_navigation_request() and request.frame.parent_frame is None):
            await (route.abort() if self.offline else route.fallback())
        elif self._is_served:
            if request.method == "GET" and self.may_visit(request.url):
                self.destination = request.url
            await route.fulfill(status=204)  # "No Content" leaves the page as it is
        else:
            self._is_served = True
            cookies = b"\n".join(self.response.headers.getlist("Set-Cookie")).decode("latin-1")
            await route.fulfill(
                body=encode(repaired(self.response.text), self.charset),
                content_type=f"text/html; charset={name_of(self.charset)}",
                headers={"Set-Cookie": cookies} if cookies else {},
            )

    async def settle(self, page: Page) -> None:
        """Wait until the page has stopped fetching and changing."""
        began = changed = monotonic()
        size = None
        while not self.destination:
            before, size = size, await page.evaluate(scripts.SIZE)
            if not size or size != before or self._pending:
                changed = monotonic()
            elif monotonic() - changed >= (_QUIET_IF_BLANK if size[1] < _BLANK else _QUIET):
                return
            if monotonic() - began >= self.wait:
                logger.warning(
                    "%s is read as it stands: it was still loading after %g s (DEPTA_RENDER_WAIT)",
                    self.response.url,
                    self.wait,
                )
                return
            await asyncio.sleep(_POLL)
