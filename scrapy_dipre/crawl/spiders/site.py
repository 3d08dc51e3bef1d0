"""The spider of `scrapy dipre`: follows every link that stays on the sites given."""

from __future__ import annotations

import gc
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.state import State
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.data.responses import data_of
from harvest_core.page import PageError, read_document
from harvest_core.pager.onward import next_submission
from scrapy_dipre.patterns.data_values import data_in
from scrapy_dipre.storage.frontier import Frontier

from ..data_pages import links_in_data, page_of
from ..pages import is_page
from .base import LinkSpider

if TYPE_CHECKING:
    from twisted.python.failure import Failure

OBJECTS_PER_COLLECTION = 2000


class SiteSpider(LinkSpider):
    name = "dipre"
    reads_data = True

    @cached_property
    def frontier(self) -> Frontier:
        return Frontier(State.of(self.crawler).db)

    @cached_property
    def _guard(self) -> StateGuard:
        return StateGuard.of(self.crawler)

    async def start(self) -> AsyncIterator[Request]:
        # The process is the command's own, and walking its objects took a tenth of its time.
        gc.freeze()
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        waiting = []
        with self._guard.watching():
            waiting = self.frontier.waiting()
        for url in self.start_urls:
            request = Request(url, self.parse_start, errback=self.start_failed, dont_filter=True)
            yield self.scope.hold(request)
        limit = self.settings.getint("DEPTH_LIMIT")
        for url, depth in waiting:
            if self.scope.allows(url) and not 0 < limit < depth and self.follows(url):
                yield self._follow(url, {"depth": depth})

    def parse_start(self, response: Response) -> Iterator[Request]:
        with suppress(PageError):  # the middleware reports it
            if page_of(response) is None:
                self.start_is_no_page(response.url)
                return
        yield from self.parse(response)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        links = self._links_of(response)
        fetched = [*response.meta.get("redirect_urls", ()), response.url]
        if response.url in self.account.lost:  # a resumed crawl tries it again
            fetched.clear()
        # Links that the filter leaves out wait too, for a run that is resumed with another.
        new = self.advance(fetched, links, response.meta.get("depth", 0) + 1)
        yield from map(self._follow, filter(self.follows, new))

    def _links_of(self, response: Response) -> list[str]:
        links: list[str] = []
        with suppress(PageError):  # the middleware reports it
            if isinstance(response, TextResponse) and (whole := data_of(response)):
                base = read_document("<p>", response.url)
                links = self.targets(base, links_in_data([whole], base, ()))
                if (following := next_submission(response)) and following.method == "GET":
                    links += self.targets(base, [following.url])
            elif is_page(response):
                links = self.links_on(response)
                page = read_document(response)
                links += self.targets(page, links_in_data(data_in(page), page, links))
        return list(dict.fromkeys(links))

    def _follow(self, url: str, meta: dict[str, Any] | None = None) -> Request:
        request = Request(url, errback=self.link_failed, meta=meta)
        return self.scope.hold(self.link_filter.hold(request))

    def left(self, *, is_stopped: bool) -> list[str]:
        """The links not followed. Of a shared crawl's, only those past DEPTH_LIMIT are known."""
        limit = self.settings.getint("DEPTH_LIMIT")
        knows_all = is_stopped and not shares_queue(self.settings)
        with self._guard.watching():
            waiting = self.frontier.waiting()
            links = (url for url, depth in waiting if knows_all or 0 < limit < depth)
            return [
                url
                for url in links
                if url not in self.account.lost and self.link_filter.allows(url)
            ]
        return []

    def link_failed(self, failure: Failure) -> None:
        if self.note_failed_link(failure):
            return  # a resumed crawl tries it again
        request = failure.request  # type: ignore[attr-defined]
        self.advance([*request.meta.get("redirect_urls", ()), request.url])

    def advance(
        self, fetched: Iterable[str], links: Iterable[str] = (), depth: int = 0
    ) -> list[str]:
        if not self._guard.has_failed:
            with self._guard.watching():
                return self.frontier.advance(fetched, links, depth)
        return list(links)  # other workers may go on with them
