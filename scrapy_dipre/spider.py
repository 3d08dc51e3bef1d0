"""The spider of `scrapy dipre`: follows every link that stays on the sites given."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spidermiddlewares.httperror import HttpError

from scrapy_depta.support.errors import describe_failure, report_error
from scrapy_depta.support.scope import Scope

if TYPE_CHECKING:
    from twisted.python.failure import Failure

GONE = (404, 410)


class SiteSpider(Spider):
    name = "dipre"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scope = Scope(self.start_urls, getattr(self, "allowed_domains", None))
        self._links = LinkExtractor()

    async def start(self) -> AsyncIterator[Request]:
        for url in self.start_urls:
            yield self._scope.hold(Request(url, errback=self.start_failed, dont_filter=True))

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        if isinstance(response, HtmlResponse):
            for link in self._links.extract_links(response):
                if self._scope.allows(link.url):
                    yield self._scope.hold(Request(link.url, errback=self.link_failed))

    def start_failed(self, failure: Failure) -> None:
        report_error(self.crawler, describe_failure(failure))

    def link_failed(self, failure: Failure) -> None:
        """A dead link, or one that we may not follow, hides no items. Any other failure may."""
        error = failure.value
        gone = error.response.status in GONE if isinstance(error, HttpError) else None
        if gone or (gone is None and isinstance(error, IgnoreRequest)):
            return
        self.logger.warning("%s", describe_failure(failure))
        if self.crawler.stats:
            self.crawler.stats.inc_value("dipre/pages_failed")
