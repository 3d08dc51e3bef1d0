"""The spider of `scrapy sitemodel`: outlines a sample of the pages on the sites given.

Links wait here and not in the scheduler, so that the limit is exact, and so that the places in the
templates take turns: a sample of a large site then has pages of every kind.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import IGNORED_EXTENSIONS
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.url import url_has_any_extension

from scrapy_depta.page import PageError, read_document
from scrapy_depta.support.errors import describe_failure, report_error
from scrapy_depta.support.scope import Scope
from scrapy_depta.support.wiring import report_section

from ..sites.outline import Outline, read_outline
from ..sites.site_model import SiteModel, model_site, type_pages
from ..steering.policy import kind_by_url
from .site import GONE

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure
    from typing_extensions import Self

MAX_IN_FLIGHT = 8
_NOT_PAGES = [f".{extension}" for extension in IGNORED_EXTENSIONS]


class SiteModelSpider(Spider):
    name = "sitemodel"
    max_pages: int
    max_depth: int
    max_types: int
    _section: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.outlines: dict[str, Outline] = {}
        self.redirects: dict[str, str] = {}
        self.failed = 0
        self._scope = Scope(self.start_urls, getattr(self, "allowed_domains", None))
        self._seen = set(self.start_urls)
        self._waiting: dict[tuple[str, str], deque[tuple[str, int]]] = defaultdict(deque)
        self._turns: Counter[tuple[str, str]] = Counter()
        self._requested = self._in_flight = len(self.start_urls)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._section = report_section(crawler, "scrapy_dipre.report_section.PageTypes")
        return spider

    def closed(self, reason: str) -> None:
        if self._section:
            self._section.conclude(self.model, self.unvisited)

    @cached_property
    def model(self) -> SiteModel | None:
        """To be asked for once the crawl has ended. None if no page could be read."""
        pages = list(self.outlines.values())
        return model_site(type_pages(pages, self.max_types, self.redirects)) if pages else None

    @property
    def unvisited(self) -> int:
        return self._in_flight + sum(map(len, self._waiting.values()))

    async def start(self) -> AsyncIterator[Request]:
        for url in self.start_urls:
            yield self._request(url, 0)

    def parse(self, response: Response, level: int = 0, **kwargs: Any) -> Iterator[Request]:
        try:
            if isinstance(response, HtmlResponse):
                self._keep(response, level)
            elif not level:
                report_error(self.crawler, f"{response.url} is not an HTML page")
        except PageError as error:
            self._lose(f"Cannot read {response.url}: {error}", level)
        return self._next_requests()

    def fetch_failed(self, failure: Failure) -> Iterator[Request]:
        """A dead link, or one that we may not follow, hides no page. Any other failure may."""
        error, level = failure.value, failure.request.cb_kwargs["level"]  # type: ignore[attr-defined]
        if isinstance(error, HttpError):
            hides_nothing = error.response.status in GONE
        else:
            hides_nothing = isinstance(error, IgnoreRequest)
        if not (level and hides_nothing):
            self._lose(describe_failure(failure), level)
        return self._next_requests()

    def _lose(self, message: str, level: int) -> None:
        self.failed += 1
        if level:
            self.logger.warning("%s", message)
        else:
            report_error(self.crawler, message)

    def _keep(self, response: HtmlResponse, level: int) -> None:
        outline = read_outline(read_document(response, response.url.partition("#")[0]))
        self.outlines[outline.url] = outline
        self.redirects |= dict.fromkeys(response.meta.get("redirect_urls", ()), outline.url)
        self._seen.add(outline.url)
        if 0 < self.max_depth <= level:
            return
        for place, urls in outline.links.items():
            for url in urls:
                if url not in self._seen:
                    self._seen.add(url)
                    if self._is_wanted(url):
                        self._waiting[place, kind_by_url(url)].append((url, level + 1))

    def _is_wanted(self, url: str) -> bool:
        return (
            self._scope.allows(url)
            and not url_has_any_extension(url, _NOT_PAGES)
            and not 0 < self.settings.getint("URLLENGTH_LIMIT") < len(url)
        )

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
        request = Request(
            url, self.parse, errback=self.fetch_failed, cb_kwargs={"level": level}, dont_filter=True
        )
        return self._scope.hold(request)
