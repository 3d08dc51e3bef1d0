"""Scrapy's HTTP cache, on a site that may keep the search in the visit and not in the address.

There one address, such as that of a second page, stands for a page of every list.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy_deepweb.planning import Cursor, Query, pages_before

from .pagers import is_landing
from .source import Source

if TYPE_CHECKING:
    from scrapy.http import Response


class CacheGuard:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._started_in_cache: set[Query] = set()
        #: For each address that a redirect led to, the first page that was found there.
        self._landings: dict[str, tuple[Query, int]] = {}

    def allows(self, cursor: Cursor | None) -> bool:
        source = self._source
        may_be_of_another_slice = cursor and source.is_slice and not source.pagers.is_own
        return not (source.pagers.is_shared or may_be_of_another_slice)

    def suspects(self, response: Response, query: Query, cursor: Cursor | None) -> bool:
        """Whether the cache may have made this a page of another list."""
        is_cached, page = "cached" in response.flags, (query, pages_before(cursor))
        if is_landing(response):
            is_of_another = self._landings.setdefault(response.url, page) != page
            if is_cached and (is_of_another or self._source.is_slice):
                return True
        if cursor is None:
            (self._started_in_cache.add if is_cached else self._started_in_cache.discard)(query)
        # The site goes on with the last search that it saw, and the cache with the first.
        return not self._source.pagers.is_own and is_cached != (query in self._started_in_cache)
