"""The spider of `scrapy dipre`: follows every link that stays on the sites given."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import Response

from harvest_core.crawl.state import State
from harvest_core.crawl.state_failure import StateGuard
from scrapy_dipre.storage.frontier import Frontier

from ..counting import count
from ..responses import is_page
from .base import LinkSpider
from .links import links_on

if TYPE_CHECKING:
    from twisted.python.failure import Failure


class SiteSpider(LinkSpider):
    name = "dipre"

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
            request = Request(url, self.parse_start, errback=self.start_failed, dont_filter=True)
            yield self.scope.hold(request)
        limit = self.settings.getint("DEPTH_LIMIT")
        for url, depth in waiting:
            if self.scope.allows(url) and not 0 < limit < depth:
                yield self.scope.hold(Request(url, errback=self.link_failed, meta={"depth": depth}))

    def parse_start(self, response: Response) -> Iterator[Request]:
        if not is_page(response):
            self.start_is_no_page(response.url)
        return self.parse(response)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        urls = []
        if is_page(response):
            links = links_on(response)
            urls = [url for url in links.pages if self.scope.allows(url)]
            count(self.crawler, "links_skipped", links.skipped)
        fetched = [*response.meta.get("redirect_urls", ()), response.url]
        for url in self._advance(fetched, urls, response.meta.get("depth", 0) + 1):
            yield self.scope.hold(Request(url, errback=self.link_failed))

    def closed(self, reason: str) -> None:
        """After a crawl that ran to its end, the next on the same state visits every page anew."""
        if reason == "finished" and not self._guard.has_failed:
            with self._guard.watching():
                self._frontier.clear()

    def link_failed(self, failure: Failure) -> None:
        if self.note_failed_link(failure):
            return  # a resumed crawl tries it again
        request = failure.request  # type: ignore[attr-defined]
        self._advance([*request.meta.get("redirect_urls", ()), request.url])

    def _advance(
        self, fetched: Iterable[str], links: Iterable[str] = (), depth: int = 0
    ) -> list[str]:
        if not self._guard.has_failed:
            with self._guard.watching():
                return self._frontier.advance(fetched, links, depth)
        return list(links)  # other workers may go on with them
