"""The spider of `scrapy sitemodel`: outlines a sample of the pages on the sites given.

Links wait here and not in the scheduler, so that the limit is exact, and so that the places in the
templates take turns: a sample of a large site then has pages of every kind.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.http import Response, TextResponse
from scrapy.utils.url import strip_url

from harvest_core.crawl.errors import report_error
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.verdict import RAN_TO_ITS_END, Announcer, close_if_short, requests_sent
from harvest_core.crawl.wiring import report_section
from harvest_core.page import PageError, read_document
from harvest_core.page.obstacles import Obstacle, obstacle_on
from harvest_core.page.urls import kind_by_url
from harvest_core.rows.coverage import Coverage, Doubt, Verdict, judged
from scrapy_dipre.page_types.outline import Outline, read_outline
from scrapy_dipre.page_types.site_model import SiteModel, model_site, type_pages

from ..pages import LOOK_AT_IT, Failed, count, is_page
from .base import LinkSpider, names_a_file

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure
    from typing_extensions import Self

MAX_IN_FLIGHT = 8


class _PageCoverage(Coverage):
    unit = "pages"


class SiteModelSpider(LinkSpider):
    name = "sitemodel"
    max_pages: int
    max_depth: int
    max_types: int
    _section: Any
    _announcer: Announcer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.outlines: dict[str, Outline] = {}
        self.redirects: dict[str, str] = {}
        self._too_deep: dict[str, None] = {}
        self._shells: list[str] = []
        self._seen = set(self.start_urls)
        self._waiting: dict[tuple[str, str], deque[tuple[str, int]]] = defaultdict(deque)
        self._turns: Counter[tuple[str, str]] = Counter()
        self._requested = self._in_flight = len(self.start_urls)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._section = report_section(crawler, "scrapy_dipre.crawl.report_section.PageTypes")
        spider._announcer = Announcer(crawler, "dipre", setting="")
        crawler.signals.connect(spider._idle, signals.spider_idle)
        return spider

    def closed(self, reason: str) -> None:
        if self._section:
            self._section.conclude(self.model, self.unvisited)
        self._announcer.publish(self._coverage(reason), requests_sent(self.crawler))

    def _idle(self) -> None:
        close_if_short(self._coverage("finished"))

    def _coverage(self, reason: str) -> Coverage:
        account, waiting = self.account, [lane[0][0] for lane in self._waiting.values()]
        doubts = list(account.doubts(reason, self.unvisited, waiting, "Run it again."))
        deep = [url for url in self._too_deep if url not in self._seen]
        limits = ("--max-pages", self.unvisited, waiting), ("DEPTH_LIMIT", len(deep), deep)
        for limit, left, examples in limits if reason in RAN_TO_ITS_END else ():
            if left:
                doubts.append(account.limited(limit, left, examples))
        if shells := self._shells:
            some = account.some(len(shells), shells, "showed nothing without JavaScript")
            doubts.append(Doubt(f"{some}. Give the pages behind that as start URLs."))
        reasons = ("Every link to a page was followed.", "To be sure, compare with a sitemap.")
        assumptions = ("Links lead to every page.", *account.assumptions())
        verdict, pages = Verdict.PROBABLY_COMPLETE, len(self.outlines)
        return judged(doubts, _PageCoverage(verdict, reasons, pages, assumptions=assumptions))

    @cached_property
    def model(self) -> SiteModel | None:
        """To be asked for once the crawl has ended. None if no page could be read."""
        if not self.outlines:
            return None
        clean = cache(Redaction.of(self.crawler).clean_url)
        pages = [_with_urls(outline, clean) for outline in self.outlines.values()]
        redirects = {clean(old): clean(new) for old, new in self.redirects.items()}
        return model_site(type_pages(pages, self.max_types, redirects))

    @property
    def skipped(self) -> int:
        """The links and responses that are no pages."""
        names = ("pages_skipped", "links_skipped", "links_dead")
        return sum(self.account.stat(f"dipre/{name}") for name in names)

    @property
    def unvisited(self) -> int:
        return self._in_flight + sum(map(len, self._waiting.values()))

    async def start(self) -> AsyncIterator[Request]:
        for url in self.start_urls:
            yield self._request(url, 0)

    def parse(self, response: Response, level: int = 0, **kwargs: Any) -> Iterator[Request]:
        try:
            if is_page(response):
                self._keep(response, level)
            elif level:
                count(self.crawler, "pages_skipped")
            else:
                self.start_is_no_page(response.url)
        except PageError as error:
            self.account.fail(Failed(response.url, str(error), LOOK_AT_IT))
            tell = self.logger.warning if level else partial(report_error, self.crawler)
            tell(f"Cannot read {response.url}: {error}")
        return self._next_requests()

    def fetch_failed(self, failure: Failure) -> Iterator[Request]:
        if failure.request.cb_kwargs["level"]:  # type: ignore[attr-defined]
            self.note_failed_link(failure)
        else:
            self.start_failed(failure)
        return self._next_requests()

    def _keep(self, response: TextResponse, level: int) -> None:
        outline = read_outline(document := read_document(response, response.url.partition("#")[0]))
        if not outline.links and obstacle_on(document.root) is Obstacle.SHELL:
            self._shells.append(outline.url)
        self.outlines[outline.url] = outline
        self.redirects |= dict.fromkeys(response.meta.get("redirect_urls", ()), outline.url)
        self._seen.add(outline.url)
        links = self.links_on(response)
        if 0 < self.max_depth <= level:
            self._too_deep |= dict.fromkeys(filter(self.link_filter.allows, links))
            return
        for place, urls in outline.links.items():
            for url in urls:
                if url not in self._seen:
                    self._seen.add(url)
                    if self.scope.allows(url) and not names_a_file(url) and self.follows(url):
                        self._waiting[place, kind_by_url(url)].append((url, level + 1))

    def _next_requests(self) -> Iterator[Request]:
        self._in_flight -= 1
        room = min(MAX_IN_FLIGHT - self._in_flight, self.max_pages - self._requested)
        requests: list[Request] = []
        while self._waiting and len(requests) < room:
            lane = min(self._waiting, key=self._turns.__getitem__)
            self._turns[lane] += 1
            requests.append(self._request(*self._waiting[lane].popleft()))
            if not self._waiting[lane]:
                del self._waiting[lane]
        self._requested += len(requests)
        self._in_flight += len(requests)
        return iter(requests)

    def _request(self, url: str, level: int) -> Request:
        url = strip_url(url, strip_default_port=False)  # Scrapy takes a password for the host
        request = Request(
            url, self.parse, errback=self.fetch_failed, cb_kwargs={"level": level}, dont_filter=True
        )
        return self.scope.hold(self.link_filter.hold(request) if level else request)


def _with_urls(outline: Outline, change: Callable[[str], str]) -> Outline:
    links = {place: tuple(map(change, urls)) for place, urls in outline.links.items()}
    return replace(outline, url=change(outline.url), links=links)
