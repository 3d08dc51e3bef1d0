"""The user's own choice among the links of a site: `--allow` and `--deny`.

A job asks `allows` before it follows a link, and binds the request with `hold`. The URLs that the
user gave are not links, and are fetched whatever the filter says.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import unquote

from harvest_core.crawl.settings import read_patterns
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler

META_KEY = "harvest_filtered"
STAT = "harvest/links_filtered"


class LinkFilter:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._allow = read_patterns(crawler.settings, "HARVEST_ALLOW")
        self._deny = read_patterns(crawler.settings, "HARVEST_DENY")

    @classmethod
    def of(cls, crawler: Crawler) -> LinkFilter:
        return one_per_crawler(crawler, cls)

    def allows(self, url: str) -> bool:
        return (not self._allow or _has_any(url, self._allow)) and not _has_any(url, self._deny)

    def passes(self, url: str) -> bool:
        """Like `allows`, but a link that is left out is counted, for the verdict."""
        return self.allows(url) or self._leave_out()

    def hold(self, request: Request) -> Request:
        """Keep its redirects from what is denied. `ScopeMiddleware` enforces it."""
        if self._deny:
            request.meta[META_KEY] = True
        return request

    def may_send(self, request: Request) -> bool:
        is_denied = META_KEY in request.meta and _has_any(request.url, self._deny)
        return not is_denied or self._leave_out()

    def _leave_out(self) -> bool:
        if self._crawler.stats:
            self._crawler.stats.inc_value(STAT)
        return False


def _has_any(url: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    """A site may write one address with and without escapes, and a user seldom types them."""
    return any(pattern.search(url) or pattern.search(unquote(url)) for pattern in patterns)
