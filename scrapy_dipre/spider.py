"""The spider of `scrapy dipre`: follows every link that stays on the sites given."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spidermiddlewares.httperror import HttpError

from scrapy_depta.support.errors import describe_failure, report_error
from scrapy_depta.support.scope import Scope
from scrapy_depta.support.state import State

from .frontier import Frontier

if TYPE_CHECKING:
    from twisted.python.failure import Failure

GONE = (404, 410)


class SiteSpider(Spider):
    name = "dipre"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scope = Scope(self.start_urls, getattr(self, "allowed_domains", None))
        self._links = LinkExtractor()

    @cached_property
    def _frontier(self) -> Frontier:
        return Frontier(State.of(self.crawler).db)

    async def start(self) -> AsyncIterator[Request]:
        waiting = self._frontier.waiting()
        for url in self.start_urls:
            yield self._scope.hold(Request(url, errback=self.start_failed, dont_filter=True))
        limit = self.settings.getint("DEPTH_LIMIT")
        for url, depth in waiting:
            if self._scope.allows(url) and not 0 < limit < depth:
                yield self._scope.hold(
                    Request(url, errback=self.link_failed, meta={"depth": depth})
                )

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        links = self._links.extract_links(response) if isinstance(response, HtmlResponse) else []
        urls = (link.url.partition("#")[0] for link in links if self._scope.allows(link.url))
        fetched = [*response.meta.get("redirect_urls", ()), response.url]
        for url in self._frontier.advance(fetched, urls, response.meta.get("depth", 0) + 1):
            yield self._scope.hold(Request(url, errback=self.link_failed))

    def closed(self, reason: str) -> None:
        """After a crawl that ran to its end, the next on the same state visits every page anew."""
        if reason == "finished":
            self._frontier.clear()

    def start_failed(self, failure: Failure) -> None:
        report_error(self.crawler, describe_failure(failure))

    def link_failed(self, failure: Failure) -> None:
        """A dead link, or one that we may not follow, hides no items. Any other failure may."""
        error = failure.value
        gone = error.response.status in GONE if isinstance(error, HttpError) else None
        if gone or (gone is None and isinstance(error, IgnoreRequest)):
            request = failure.request  # type: ignore[attr-defined]
            self._frontier.advance([*request.meta.get("redirect_urls", ()), request.url])
            return
        self.logger.warning("%s", describe_failure(failure))
        if self.crawler.stats:
            self.crawler.stats.inc_value("dipre/pages_failed")
