"""Reaching the seeds on a large site: their own pages first, and the site's search.

These requests have a callback of ours, and bypass the duplicate filter, so the spider neither gets
a page that it did not ask for nor misses one that it asks for later.
"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import MethodType
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor

from harvest_core.crawl.errors import describe_failure
from harvest_core.crawl.link_filter import LinkFilter
from harvest_core.crawl.pacing import Pacer
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import SettingError, read_int
from harvest_core.crawl.wiring import is_listed
from harvest_core.page.folding import fold
from harvest_core.page.urls import site_of
from scrapy_depta.support.scope import ScopeMiddleware

from ..inputs.searches import SETTING, read_searches
from .pages import Account, count
from .spiders.site import SiteSpider

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure

    from ..patterns.learner import Learner

logger = logging.getLogger(__name__)

MAX_SEED_PAGES = 100
MAX_SEARCHES = 20
SEARCHES_AT_ONCE = 5
RESULTS_PER_SEARCH = 3
PAGE_PRIORITY = 200
SEARCH_PRIORITY = 100


class Reach:
    """`is_first_to` tells whether a URL is this worker's to request, if there are several."""

    def __init__(
        self,
        crawler: Crawler,
        learner: Learner,
        pages: Sequence[str],
        is_first_to: Callable[[str], bool],
    ) -> None:
        assert crawler.spider
        self._crawler, self._spider, self._learner = crawler, crawler.spider, learner
        self._pages, self._is_first_to = pages, is_first_to
        self._searches = read_searches(crawler.settings, learner.relation.fields)
        self._max_searches = read_int(crawler.settings, "DIPRE_MAX_SEARCHES", MAX_SEARCHES)
        if pages or self._searches:
            Pacer.of(crawler)
        self._asked: Counter[str] = Counter()
        self._requested: set[str] = set()
        self._can_hold = is_listed(crawler.settings, "DOWNLOADER_MIDDLEWARES", ScopeMiddleware)
        starts = getattr(self._spider, "start_urls", ())
        domains = getattr(self._spider, "allowed_domains", None)
        if not (starts or domains):  # a spider that names no sites may go to any
            starts = [*pages, *(search.origin for search in self._searches)]
        self._scope, self._filter = Scope(starts, domains), LinkFilter.of(crawler)
        for search in self._searches:
            if not self._scope.allows(search.origin):
                raise SettingError(
                    f"{SETTING}: {search.origin} is outside the sites of this crawl "
                    "(allowed_domains can add it)"
                )
        # A queue on disk or in Redis can store only callbacks that are methods of the spider.
        self._callback = self._lend("dipre_reached", lambda _, page, **kw: self._parse(page, **kw))
        self._errback = self._lend("dipre_missed", lambda _, failure: self._missed(failure))

    def seed_pages(self) -> Iterator[Request]:
        if outside := [url for url in self._pages if not self._scope.allows(url)]:
            logger.warning(
                "Seeds' pages outside the sites of this crawl are not fetched: %s (%d in all)",
                outside[0],
                len(outside),
            )
        for url in islice(filter(self._scope.allows, self._pages), MAX_SEED_PAGES):
            yield from self._request(url, PAGE_PRIORITY)

    def searches(self) -> Iterator[Request]:
        """The next few searches on each site, for the best seeds that it has not shown yet."""
        for search in self._searches:
            room = min(SEARCHES_AT_ONCE, self._max_searches - self._asked[search.template])
            for seed in self._learner.seeds_to_search(site_of(search.origin), room) if room else ():
                relation = self._learner.relation
                name = seed.values[relation.naming_field]
                if url := search.url(dict(zip(relation.fields, seed.values, strict=True)), name):
                    self._asked[search.template] += 1
                    count(self._crawler, "searches")
                    yield from self._request(url, SEARCH_PRIORITY, sought=fold(name))

    def _lend(self, name: str, function: Any) -> MethodType:
        method = MethodType(function, self._spider)
        setattr(self._spider, name, method)
        return method

    def _request(self, url: str, priority: int, sought: str = "") -> Iterator[Request]:
        if url in self._requested:
            return
        self._requested.add(url)
        if not self._is_first_to(url):
            return
        request = Request(
            url,
            self._callback,
            errback=self._errback,
            cb_kwargs={"sought": sought},
            priority=priority,
            dont_filter=True,
            # Without the add-on nothing would stop a redirect at the edge of the scope.
            meta={} if self._can_hold else {"dont_redirect": True},
        )
        yield self._scope.hold(request)

    def _parse(self, response: Response, sought: str) -> Iterator[Request]:
        if sought and isinstance(response, HtmlResponse):
            links = LinkExtractor(unique=False).extract_links(response)
            named = [link for link in links if sought in fold(link.text)]
            named.sort(key=lambda link: len(link.text))
            urls = dict.fromkeys(link.url for link in named if self._scope.allows(link.url))
            for url in islice(filter(self._filter.allows, urls), RESULTS_PER_SEARCH):
                yield from map(self._filter.hold, self._request(url, PAGE_PRIORITY))
        if isinstance(self._spider, SiteSpider):
            yield from (r for r in self._spider.parse(response) if r.url not in self._requested)

    def _missed(self, failure: Failure) -> None:
        logger.warning("%s", describe_failure(failure))
        Account.of(self._crawler).note(failure)
