"""The spider behind `scrapy records`.

It reads saved files without requesting anything. From each URL it follows the next-page link, one
page at a time, until there is none, or a page has no list or repeats an earlier one. Any other
stop (a failed page, a link off the site, the page limit) leaves rows unread, and is logged.
A page that waits for a hint, or that a pinned template does not fit, is no reason to stop.
"""

from __future__ import annotations

import hashlib
import logging
from collections.abc import AsyncIterator  # scrapy-poet reads a callback's annotations
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from scrapy import Request, Spider, signals
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from w3lib.url import canonicalize_url

from harvest_core.cluster import Cluster
from harvest_core.crawl.downloads import DownloadWatch
from harvest_core.crawl.errors import describe_failure, report_error
from harvest_core.crawl.login import log_in
from harvest_core.crawl.responses import is_html, starts_with_tag
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import read_bool, read_int
from harvest_core.page.document import selector_of
from harvest_core.page.saved import unpack
from harvest_core.pager import next_page
from harvest_core.phrases import counted
from harvest_core.rendering import rendered
from harvest_core.rendering.browser import Browser, RenderError
from scrapy_depta.crawl.reader import ListingReader

if TYPE_CHECKING:
    from pathlib import Path

    from scrapy.crawler import Crawler
    from twisted.internet.defer import Deferred
    from twisted.python.failure import Failure

    from scrapy_depta.tables import Table

logger = logging.getLogger(__name__)

DEFAULT_MAX_PAGES = 1000
MENU_LINKS = 8
HTML_SUFFIXES = (".html", ".htm", ".xhtml")


class RecordsSpider(Spider):
    name = "records"

    urls: list[str]
    files: list[Path]
    base_url: str | None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> RecordsSpider:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._set_up()
        return spider

    def _set_up(self) -> None:
        self._max_pages = read_int(self.settings, "DEPTA_MAX_PAGES", DEFAULT_MAX_PAGES)
        self.urls = log_in(self.crawler, self.urls)
        self._reader = ListingReader.of(self.crawler)
        self._downloads = DownloadWatch(self.crawler)
        if (cluster := Cluster.of(self.crawler)) and cluster.shares_queue:
            cluster.agree("URLs", " ".join(sorted(self.urls)))
        self._scope = Scope(self.urls, getattr(self, "allowed_domains", None))
        self._requested = set(map(canonicalize_url, self.urls))
        self._read: set[str] = set()
        self._renders = read_bool(self.settings, "DEPTA_RENDER", False)
        self._browser: Browser | None = None
        if self._renders and self.files:
            self.crawler.signals.connect(self._open_browser, signals.spider_opened)

    def _open_browser(self) -> None:
        self._browser = Browser(self.crawler, offline=True)

    async def start(self) -> AsyncIterator[Request]:
        for path in self.files:
            await self._read_file(path)
        for url in self.urls:
            yield self._request(url, earlier=[], links=[])

    async def _read_file(self, path: Path) -> None:
        try:
            body, url, encoding = unpack(path.read_bytes())
        except OSError as error:
            report_error(self.crawler, f"Cannot read {path}: {error.strerror}")
            return
        response = HtmlResponse(self.base_url or url or path.as_uri(), body=body, encoding=encoding)
        if path.suffix.lower() not in HTML_SUFFIXES and not starts_with_tag(response):
            report_error(self.crawler, f"Cannot read {path}: it is not an HTML page")
            return
        if self._browser:
            try:
                response = await self._browser.render_file(response)
            except RenderError as error:
                report_error(self.crawler, f"Cannot read {path}: {error}")
                return
        if table := (await self._reader.read(response, path.as_uri())).table:
            await self._reader.rows.send(table, response, path.as_uri())

    def _request(self, url: str, earlier: list[bytes], links: list[str]) -> Request:
        """`earlier` holds the fingerprints of the pages that led here; `links`, the last's."""
        # Scrapy's filter would silently drop a page that redirects to itself to set a cookie.
        request = Request(
            url,
            self._read_page,
            errback=self._fail,
            cb_kwargs={"earlier": earlier, "links": links},
            dont_filter=True,
        )
        return self._scope.hold(rendered(request) if self._renders else request)

    async def _read_page(
        self, response: Response, earlier: list[bytes], links: list[str]
    ) -> AsyncIterator[Request]:
        if (address := canonicalize_url(response.url)) in self._read:
            return
        self._read.add(address)
        table, is_unread = await self._reader.read(response, response.url)
        if table is None and not is_unread:
            # Some pagers lead to an empty page, but that still has the site's menus.
            if len(links) >= MENU_LINKS and _links(response).isdisjoint(links):
                cause = "it is unlike the page before, so it may be an error or a block"
                report_error(self.crawler, f"Cannot read {response.url}: {cause}")
            return
        fingerprint = _fingerprint(table, response.url) if table else _text_fingerprint(response)
        if fingerprint in earlier:
            logger.warning("Stopped at %s, which repeats an earlier page", response.url)
            return
        earlier.append(fingerprint)
        late = await self._send(table, response) if table else None
        if url := self._page_after(response, len(earlier)):
            self._requested.add(canonicalize_url(url))
            yield self._request(url, earlier, sorted(_links(response) - _links_in(table)))
        if late is not None:
            await maybe_deferred_to_future(late)

    async def _send(self, table: Table, response: Response) -> Deferred[None] | None:
        """Send a page's rows. If a slow detail page holds them up, return what is left to do."""
        rows = self._reader.rows
        sending = rows.send(table, response, response.url)
        if rows.details is None:
            await sending
            return None
        await rows.details.stalls(late := deferred_from_coro(sending))
        return late

    def _page_after(self, response: Response, pages_read: int) -> str | None:
        assert isinstance(response, TextResponse)
        url = next_page(response)
        if not url or canonicalize_url(url) in self._requested:
            return None
        if not self._scope.allows(url):
            logger.warning(
                "The next page, %s, is on another site; -a allowed_domains can add it", url
            )
        elif pages_read == self._max_pages:
            pages = counted(pages_read, "page")
            logger.warning("Stopped after %s (--pages sets the limit); next is %s", pages, url)
        else:
            return url
        return None

    def _fail(self, failure: Failure) -> None:
        report_error(self.crawler, describe_failure(failure))


def _found(response: Response, xpath: str) -> list[str]:
    return selector_of(response).xpath(xpath).getall() if is_html(response) else []


def _links(response: Response) -> set[str]:
    return set(_found(response, "//a/@href"))


def _links_in(table: Table | None) -> set[str]:
    tops = [element for row in table.elements for element in row] if table else []
    return {link.get("href", "") for top in tops for link in top.iter("a")}


def _text_fingerprint(response: Response) -> bytes:
    """Digest a page whose rows are not known."""
    texts = _found(response, "//text()[not(parent::script)]")
    return hashlib.sha256(ascii(texts).encode()).digest()


def _fingerprint(table: Table, page_url: str) -> bytes:
    """Digest a page's rows, leaving out the parts of links that only echo the page's address."""
    page = urlsplit(page_url)
    echoed = set(parse_qsl(page.query))

    def without_echo(link: str) -> object:
        parts = urlsplit(link)
        query = [pair for pair in parse_qsl(parts.query) if pair not in echoed]
        return "" if parts.path == page.path else parts.path, query, parts.fragment

    links = {column for column, kind in table.template.kinds.items() if kind == "link"}
    values = [
        without_echo(value) if column in links and isinstance(value, str) else value
        for row in table.rows
        for column, value in row.items()
        if value is not None
    ]
    return hashlib.sha256(ascii(values).encode()).digest()
