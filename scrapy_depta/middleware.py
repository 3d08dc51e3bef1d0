"""The spider middleware behind DEPTA_URLS and DEPTA_ITEM_URLS."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from scrapy.exceptions import NotConfigured
from scrapy.utils.defer import deferred_from_coro

from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_data, is_html
from harvest_core.crawl.settings import read_patterns
from harvest_core.page.fragments import page_joined_by
from harvest_core.rendering.middleware import explore_matched_pages
from scrapy_depta.browsing import explore_listing
from scrapy_depta.crawl.following import page_behind
from scrapy_depta.crawl.listing_page import ItemPage, ListingPage, require_for_urls

if TYPE_CHECKING:
    import re
    from collections.abc import AsyncIterator

    from scrapy.crawler import Crawler
    from scrapy.http import Response


class DeptaMiddleware:
    """Adds a `ListingPage` to the spider's output for each page that DEPTA_URLS matches.

    For any other that DEPTA_ITEM_URLS matches, it adds an `ItemPage`.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._patterns = read_patterns(crawler.settings, "DEPTA_URLS")
        self._item_patterns = read_patterns(crawler.settings, "DEPTA_ITEM_URLS")
        if not (self._patterns or self._item_patterns):
            raise NotConfigured
        require_for_urls(crawler.settings, "ITEM_PIPELINES", "scrapy_depta.DeptaPipeline")
        Redaction.of(crawler).cover_crawl([*self._patterns, *self._item_patterns])
        explore_matched_pages(explore_listing)
        self._crawler = crawler
        self._emitter = Emitter.of(crawler)
        self._seen: WeakSet[Response] = WeakSet()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DeptaMiddleware:
        return cls(crawler)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        page = self._page_for(response)
        if page:
            yield page
        async for output in result:
            if not (page and isinstance(output, type(page)) and output.response is response):
                yield output

    def process_spider_exception(self, response: Response, exception: Exception) -> None:
        # The records don't depend on the callback. Returning them would hide its error.
        if page := self._page_for(response):
            deferred_from_coro(self._emitter.send(page, response))

    def _page_for(self, response: Response) -> ListingPage | ItemPage | None:
        is_listing = _matches(self._patterns, response)
        if response in self._seen or not (is_listing or _matches(self._item_patterns, response)):
            return None
        self._seen.add(response)
        if 200 <= response.status < 300 and (is_html(response) or is_data(response)):
            return (ListingPage if is_listing else ItemPage).from_response(response)
        if response.status >= 400 and not is_listing:  # the verdict must know of it
            return ItemPage.from_response(response)
        assert self._crawler.stats
        self._crawler.stats.inc_value("depta/skipped")
        return None


def _matches(patterns: list[re.Pattern[str]], response: Response) -> bool:
    """What a page's script would have fetched belongs to that page."""
    urls = response.url, page_behind(response), page_joined_by(response.request)
    return any(pattern.search(url) for url in urls if url for pattern in patterns)
