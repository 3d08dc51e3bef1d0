"""Rendering a page that Scrapy has already downloaded, or that was read from a file.

The browser is handed the page and never fetches one itself. So robots.txt, redirects, scope,
retries, the cache and the user's download handlers all work as they do without rendering.
"""

from __future__ import annotations

import asyncio
import logging
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.http import HtmlResponse

from harvest_core.crawl import compat
from harvest_core.crawl.settings import read_float
from harvest_core.page.limits import LENGTH, PageError
from harvest_core.rendering.cookies import hand_to_scrapy
from harvest_core.rendering.launching import launch_options
from harvest_core.rendering.tab import Tab
from harvest_core.rendering.traffic import Traffic

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse

logger = logging.getLogger(__name__)

DEFAULT_WAIT = 15.0


class RenderError(PageError):
    """The browser failed on a page."""


@dataclass(frozen=True)
class Departure:
    """A script sent the browser on to another page, with these cookies."""

    url: str
    cookies: dict[str, str]


class Browser:
    """A scrapy-playwright handler of our own, with the user's PLAYWRIGHT_* settings.

    One that `is_late` is made after the engine has started.
    """

    def __init__(self, crawler: Crawler, *, offline: bool = False, is_late: bool = False) -> None:
        options = launch_options(crawler.settings, offline=offline)
        self._crawler = crawler
        self._offline = offline
        self._wait = read_float(crawler.settings, "DEPTA_RENDER_WAIT", DEFAULT_WAIT)
        self._numbers = count()
        self._handler, self._contexts = compat.browser_handler(crawler, options)
        crawler.signals.connect(self._handler.close, signals.engine_stopped)
        self._launch = asyncio.ensure_future(compat.launch(self._handler)) if is_late else None

    async def render_file(self, response: TextResponse) -> HtmlResponse:
        page = await self.render(Request(response.url), response, lambda url: False)
        assert isinstance(page, HtmlResponse)
        return page

    async def render(
        self,
        request: Request,
        response: TextResponse,
        may_visit: Callable[[str], bool],
        explore: Callable[[Tab], Awaitable[None]] | None = None,
    ) -> HtmlResponse | Departure:
        """The page as built by its scripts, with boxes; or where they went, if it may go there."""
        if len(response.text) > LENGTH.most:
            raise RenderError(str(LENGTH.error()))
        traffic = Traffic(self._crawler, request, response, may_visit, self._offline)
        tab = Tab(self._crawler, traffic, self._wait)
        try:
            if self._launch:
                await self._launch
            await self._open(tab, traffic)
            if traffic.destination:
                cookies = await tab.page.context.cookies(traffic.destination)
                return Departure(traffic.destination, {c["name"]: c["value"] for c in cookies})
            tab.html = await tab.markup()
            if explore:
                await explore(tab)
            await hand_to_scrapy(self._crawler, traffic)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or "it does not respond"
            raise RenderError(f"the browser failed: {cause}") from error
        finally:
            if traffic.page:
                with suppress(Exception):  # a browser that has crashed has nothing to close
                    await traffic.page.context.close()
        assert self._crawler.stats
        self._crawler.stats.inc_value("depta/rendered")
        kind = type(response) if isinstance(response, HtmlResponse) else HtmlResponse
        flags = [*response.flags, "rendered"]
        return response.replace(cls=kind, body=tab.html, encoding="utf-8", flags=flags)

    async def _open(self, tab: Tab, traffic: Traffic) -> None:
        """The time runs from the page's opening: its wait for the browser is not its fault."""
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            # A context for each page keeps cookie jars and proxies apart.
            "playwright_context": f"depta-{next(self._numbers)}",
            "playwright_context_kwargs": self._context_options(tab.request),
            "playwright_page_init_callback": traffic.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
        }
        agent = tab.request.headers.get("User-Agent")
        request = Request(traffic.url, headers={"User-Agent": agent} if agent else {}, meta=meta)
        opening = asyncio.ensure_future(self._handler.download_request(request))
        opening.add_done_callback(lambda _: traffic.has_page.set())
        try:
            await traffic.has_page.wait()
            await tab.in_time(opening)
        finally:
            opening.cancel()
        # Not as a page method: each waits for the "load" event, which one slow image holds up.
        if not await tab.settle():
            logger.warning(
                "%s is read as it stands: it was still loading after %g s (DEPTA_RENDER_WAIT)",
                tab.url,
                self._wait,
            )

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
