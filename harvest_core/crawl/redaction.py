"""A crawl's `Secrets`: learnt from its traffic, and kept out of the log.

Our own lines are cleaned, and Scrapy's lines about the pages that are covered. The user's lines are
never touched, and nor are the log's handlers until something is covered.
"""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING

from scrapy import signals

from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.secrets import Secrets

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

MAX_BODY = 4000
#: Scrapy's lines about a page come close together, so only the latest pages are remembered.
MAX_PAGES = 10_000

_OURS = re.compile(r"(harvest_core|scrapy_(depta|dipre|deepweb|harvest))\b")
#: The loggers of Scrapy, and of what downloads for it.
_SCRAPYS = re.compile(
    r"(scrapy([_-](playwright|poet|redis|zyte_api))?|zyte_api|twisted|asyncio|httpx|httpcore)(\.|$)"
)
_URL = re.compile(r"https?://[^\s'\"<>]*[^\s'\"<>),.:]")


class Redaction(Secrets):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__()
        self._crawler = crawler
        self._covers_all = False
        self._patterns: list[re.Pattern[str]] = []
        self._pages: dict[str, None] = {}
        crawler.signals.connect(self.watch_request, signals.request_reached_downloader)
        # A redirect is only downloaded, and a page from the cache is only received.
        crawler.signals.connect(self.watch_response, signals.response_downloaded)
        crawler.signals.connect(self.watch_response, signals.response_received)
        crawler.signals.connect(self._detach, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Redaction:
        """Return the crawler's redaction. Call it before the spider opens."""
        return one_per_crawler(crawler, cls)

    def cover_crawl(self, patterns: list[re.Pattern[str]] | None = None) -> None:
        """Before the spider opens: we request or read every page, or those that match."""
        self._covers_all |= patterns is None
        self._patterns += patterns or ()
        self._crawler.signals.connect(self._attach, signals.spider_opened)

    def cover(self, url: str) -> None:
        """We request or read this page. That covers its address with any query."""
        self._pages.pop(page := url.partition("?")[0], None)
        self._pages[page] = None
        if len(self._pages) > MAX_PAGES:
            del self._pages[next(iter(self._pages))]
        self._attach()

    def watch_request(self, request: Request) -> None:
        self.note_request(request.url, request.body[:MAX_BODY].decode("latin-1"))
        for name, text in headers_of(request):
            self.note_header(name, text)

    def watch_response(self, response: Response, request: Request) -> None:
        if "cached" in response.flags:
            self.watch_request(request)
        for text in response.headers.getlist("Set-Cookie"):
            self.note_header("Set-Cookie", text.decode("latin-1"))

    def filter(self, record: logging.LogRecord) -> bool:
        spider = getattr(record, "spider", None)
        if getattr(spider, "crawler", self._crawler) is not self._crawler:
            return True
        is_spiders = record.name == getattr(spider, "name", None)
        is_ours = _OURS.match(type(spider).__module__ if is_spiders else record.name)
        if not (is_ours or _SCRAPYS.match(record.name)):
            return True
        try:
            message = record.getMessage()
        except (TypeError, ValueError, KeyError):  # the handler reports a malformed record
            return True
        if is_ours or self._covers_all or any(map(self._is_covered, _URL.findall(message))):
            # A debug line, such as an item's, is not formatted a second time.
            if (cleaned := self.clean(message)) != message or record.levelno == logging.DEBUG:
                record.msg, record.args = cleaned, ()
            if record.exc_info:
                record.exc_text = self.clean(logging.Formatter().formatException(record.exc_info))
        return True

    def _is_covered(self, url: str) -> bool:
        return url.partition("?")[0] in self._pages or any(p.search(url) for p in self._patterns)

    # On the handlers, where only the lines that are written pay for it.
    def _attach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.addFilter(self)

    def _detach(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.removeFilter(self)


def headers_of(message: Request | Response) -> Iterator[tuple[str, str]]:
    for name, values in message.headers.items():
        for value in values:
            yield name.decode("latin-1"), value.decode("latin-1")
