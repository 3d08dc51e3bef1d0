"""The downloader middleware that `Scope.hold` relies on."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urljoin

from harvest_core.crawl.credentials import Credentials
from harvest_core.crawl.link_filter import LinkFilter
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.scope import META_KEY, OutOfScope, Scope

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler


class ScopeMiddleware:
    """Downloader middleware that keeps our requests, and the user's cookies, to the sites given."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._credentials = Credentials.of(crawler)
        self._credentials.load()
        self._robots: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> ScopeMiddleware:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        self._credentials.fill_jar(request)
        if (held := request.meta.get(META_KEY)) is None:
            if request.url in self._robots:  # or Scrapy would go on as if there were none
                request.meta["allow_offsite"] = True
            return
        Redaction.of(self._crawler).cover(request.url)
        if not LinkFilter.of(self._crawler).may_send(request):
            raise OutOfScope(f"it leads to {request.url}, which HARVEST_DENY leaves out")
        if Scope(*held).allows(request.url):
            self._robots.add(urljoin(request.url, "/robots.txt"))
            return
        if self._crawler.stats:
            self._crawler.stats.inc_value("harvest/out_of_scope")
        raise OutOfScope(
            f"it leads to {request.url}, outside the sites given (allowed_domains can add it)"
        )


#: Ahead of robots.txt (100), which would otherwise be fetched from a site out of scope.
SCOPE = ("DOWNLOADER_MIDDLEWARES", ScopeMiddleware, 49)
