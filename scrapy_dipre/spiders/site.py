"""The spider of `scrapy dipre`: follows every link that stays on the sites given."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError

from scrapy_depta.support.errors import describe_failure, report_error
from scrapy_depta.support.scope import Scope
from scrapy_depta.support.state import State
from scrapy_depta.support.state_failure import StateGuard
from scrapy_depta.support.wiring import one_per_crawler

from ..counting import count
from ..storage.frontier import Frontier
from .downloads import DownloadWatch
from .links import links_on

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure

GONE = (404, 410)


class SiteSpider(Spider):
    name = "dipre"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._scope = Scope(self.start_urls, getattr(self, "allowed_domains", None))

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> SiteSpider:
        one_per_crawler(crawler, DownloadWatch)
        return super().from_crawler(crawler, *args, **kwargs)

    @cached_property
    def _frontier(self) -> Frontier:
        return Frontier(State.of(self.crawler).db)

    @cached_property
    def _guard(self) -> StateGuard:
        return StateGuard.of(self.crawler)

    async def start(self) -> AsyncIterator[Request]:
        waiting = []
        with self._guard.watching():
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
        urls = []
        if isinstance(response, HtmlResponse):
            links = links_on(response)
            urls = [url for url in links.pages if self._scope.allows(url)]
            count(self.crawler, "links_skipped", links.skipped)
        fetched = [*response.meta.get("redirect_urls", ()), response.url]
        for url in self._advance(fetched, urls, response.meta.get("depth", 0) + 1):
            yield self._scope.hold(Request(url, errback=self.link_failed))

    def closed(self, reason: str) -> None:
        """After a crawl that ran to its end, the next on the same state visits every page anew."""
        if reason == "finished" and not self._guard.has_failed:
            with self._guard.watching():
                self._frontier.clear()

    def start_failed(self, failure: Failure) -> None:
        if isinstance(failure.value, StopDownload):
            url = failure.request.url  # type: ignore[attr-defined]
            report_error(self.crawler, f"Cannot read {url}: it is not an HTML page")
        else:
            report_error(self.crawler, describe_failure(failure))

    def link_failed(self, failure: Failure) -> None:
        """A dead link, a file, or a link that we may not follow hides no items. Others may."""
        error = failure.value
        if isinstance(error, StopDownload):
            count(self.crawler, "pages_skipped")
        elif isinstance(error, HttpError) and error.response.status in GONE:
            count(self.crawler, "links_dead")
        elif isinstance(error, HttpError) or not isinstance(error, IgnoreRequest):
            self.logger.warning("%s", describe_failure(failure))
            count(self.crawler, "pages_failed")
            return
        request = failure.request  # type: ignore[attr-defined]
        self._advance([*request.meta.get("redirect_urls", ()), request.url])

    def _advance(
        self, fetched: Iterable[str], links: Iterable[str] = (), depth: int = 0
    ) -> list[str]:
        if not self._guard.has_failed:
            with self._guard.watching():
                return self._frontier.advance(fetched, links, depth)
        return list(links)  # other workers may go on with them
