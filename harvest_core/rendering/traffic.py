"""What one page in the browser may request, and the record of what it did."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import load_object
from w3lib.encoding import html_to_unicode

from harvest_core.crawl.credentials import Credentials
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.page.charsets import charset_of, encode, name_of
from harvest_core.page.repair import repaired
from harvest_core.pager.exchange import Exchange
from harvest_core.pager.parameters import is_a_write
from harvest_core.pager.submission import Submission
from harvest_core.rendering import scripts
from harvest_core.rendering.assets import ASSET_KINDS, JSONP, KEEPS_ASSETS, Assets
from harvest_core.secrets import looks_random

if TYPE_CHECKING:
    from collections.abc import Callable

    from playwright.async_api import Page, Route
    from playwright.async_api import Request as BrowserRequest
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse

_BUILDING = ("fetch", "xhr", "script", "stylesheet")
_BROWSERS_OWN = re.compile(
    r"sec-.*|accept-(encoding|language)|content-(type|length)|cookie|host|user-agent|priority"
    r"|upgrade-insecure-requests|if-.*"
)
_NOWHERE = "http://saved.invalid/"
_MOST_REDIRECTS = 5


@dataclass
class Traffic:
    crawler: Crawler
    request: Request
    response: TextResponse
    may_visit: Callable[[str], bool]
    offline: bool
    page: Page | None = None
    has_page: asyncio.Event = field(default_factory=asyncio.Event)
    is_served: bool = False
    is_acting: bool = False
    may_send: Callable[[Submission], bool] | None = None
    #: Where a script went while the page loaded, and where the latest act would have led.
    destination: str = ""
    departure: Submission | None = None
    pending: set[BrowserRequest] = field(default_factory=set)
    _ended_requests: list[BrowserRequest] = field(default_factory=list)
    _given_up: set[BrowserRequest] = field(default_factory=set)

    @property
    def url(self) -> str:
        return self.response.url if self.response.url.startswith("http") else _NOWHERE

    @property
    def charset(self) -> str:
        return charset_of(self.response.text, self.response.encoding)

    @property
    def given_cookies(self) -> list[tuple[str, str]]:
        header = self.request.headers.get("Cookie") or b""
        pairs = (pair.strip().partition("=") for pair in header.decode("latin-1").split(";"))
        return [(name, value) for name, is_pair, value in pairs if is_pair]

    @property
    def _assets(self) -> Assets:
        return one_per_crawler(self.crawler, Assets)

    @property
    def _users_headers(self) -> dict[str, str]:
        return Credentials.of(self.crawler).headers_for(self.url)

    async def prepare(self, page: Page, _: Request) -> None:
        self.page = page
        self.has_page.set()
        await page.route("**", self._route)
        await page.context.route("**", lambda route: route.abort())  # reached by new windows only
        await page.add_init_script(scripts.NO_POPUPS)
        page.on("request", self._began)
        page.on("requestfinished", self._ended)
        if self.request.meta.get(KEEPS_ASSETS):
            page.on("requestfinished", self._assets.keep)
        page.on("requestfailed", self._ended)
        if self.offline:
            await page.route_web_socket("**", lambda socket: None)
        await self._keep_local(page)
        for name, value in self.given_cookies:
            await page.context.add_cookies(
                [{"name": name, "value": value, "url": urljoin(self.url, "/")}]
            )

    async def _keep_local(self, page: Page) -> None:
        """To the browser a page that it is handed is public, and barred from its own intranet."""
        from playwright.async_api import Error

        server = self.response.ip_address
        if server and server.is_private and not self.request.meta.get("proxy"):
            with suppress(Error):  # a browser that lacks the permission does not need it
                await page.context.grant_permissions(["local-network-access"], origin=self.url)

    async def take_exchanges(self) -> list[Exchange]:
        """Those that have ended since the last call. Their bodies are only fetched now."""
        from playwright.async_api import Error

        ended, self._ended_requests, exchanges = self._ended_requests, [], []
        for request in ended:
            sent, is_lost = self._noted(request), request.failure or request in self._given_up
            if is_lost or not (answer := await request.response()):
                exchanges.append(Exchange(sent, 0, "", ""))
                continue
            kind, text = answer.headers.get("content-type", ""), ""
            with suppress(Error):  # a redirect has no body
                text = html_to_unicode(kind, await answer.body())[1]
            exchanges.append(Exchange(sent, answer.status, kind, text, answer.headers))
        return exchanges

    def give_up(self) -> None:
        """A request that stays open must not hold up every act."""
        self._given_up |= self.pending
        for request in list(self.pending):
            self._ended(request)

    def _noted(self, request: BrowserRequest) -> Submission:
        sent, secrets = _submission_of(request), Redaction.of(self.crawler)
        secrets.note_request(sent.url, sent.body.decode("latin-1"))
        for name, text in sent.headers:
            secrets.note_header(name, text)
            if name not in ("origin", "referer") and looks_random(text):
                secrets.note([text.rpartition(" ")[2]])  # without "Bearer"
        return sent

    def _began(self, request: BrowserRequest) -> None:
        if request.resource_type in _BUILDING:
            self.pending.add(request)

    def _ended(self, request: BrowserRequest) -> None:
        self.pending.discard(request)
        kind = request.resource_type
        if kind in ("fetch", "xhr") or (kind == "script" and JSONP.search(request.url)):
            self._ended_requests.append(request)

    async def _route(self, route: Route, request: BrowserRequest) -> None:
        if request.is_navigation_request() and request.frame.parent_frame is None:
            await (self._stay(route, request) if self.is_served else self._serve(route))
        elif self.offline or (self.is_acting and self._is_barred(request)):
            await route.abort()
        elif kept := self._assets.get(request):
            await route.fulfill(headers=kept.headers, body=kept.body)
        elif self._is_own(request.url) and (given := self._users_headers):
            await self._fetch_with(given, route, request)
        else:
            await route.fallback()

    def _is_barred(self, request: BrowserRequest) -> bool:
        if request.resource_type in ASSET_KINDS:
            return False
        sent = _submission_of(request)
        return is_a_write(sent) or not (self.may_send is None or self.may_send(sent))

    async def _serve(self, route: Route) -> None:
        self.is_served = True
        cookies = b"\n".join(self.response.headers.getlist("Set-Cookie")).decode("latin-1")
        await route.fulfill(
            body=encode(repaired(self.response.text), self.charset),
            content_type=f"text/html; charset={name_of(self.charset)}",
            headers={"Set-Cookie": cookies} if cookies and not self.is_acting else {},
        )

    async def _stay(self, route: Route, request: BrowserRequest) -> None:
        if self.is_acting:
            self.departure = _submission_of(request)
        elif request.method == "GET" and self.may_visit(request.url):
            self.destination = request.url
        await route.fulfill(status=204)  # "No Content" leaves the page as it is

    def _is_own(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.url.lower())[:2]

    async def _fetch_with(
        self, given: dict[str, str], route: Route, request: BrowserRequest
    ) -> None:
        """Not by `fallback`, whose headers would follow a redirect to any host."""
        from playwright.async_api import Error

        agent = self.request.headers.get("User-Agent")
        headers = request.headers | ({"user-agent": agent.decode("latin-1")} if agent else {})
        headers |= {name.lower(): text for name, text in given.items()}
        unwanted, url = self.crawler.settings["PLAYWRIGHT_ABORT_REQUEST"], request.url
        with suppress(Error):
            if not (unwanted and await ensure_awaitable(load_object(unwanted)(request))):
                for _ in range(_MOST_REDIRECTS):
                    answer = await route.fetch(url=url, headers=headers, max_redirects=0)
                    url = urljoin(url, answer.headers.get("location", ""))
                    is_repeatable = request.method == "GET" or answer.status in (307, 308)
                    if not (300 <= answer.status < 400 and is_repeatable and self._is_own(url)):
                        await route.fulfill(response=answer)
                        return
        with suppress(Error):  # the page may have closed
            await route.abort()


def _submission_of(request: BrowserRequest) -> Submission:
    headers = request.headers
    added = tuple(pair for pair in headers.items() if not _BROWSERS_OWN.fullmatch(pair[0]))
    body = request.post_data_buffer or b""
    return Submission(request.method, request.url, body, headers.get("content-type"), added)
