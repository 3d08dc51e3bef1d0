"""The downloader middleware that keeps to the request budget, and waits when a site asks for it."""

from __future__ import annotations

import logging
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scrapy.exceptions import IgnoreRequest

from harvest_core.crawl.backoff import LONGEST_WAIT, nap, retry_after
from harvest_core.crawl.detail_requests import Stopped
from harvest_core.crawl.settings import read_int
from harvest_core.crawl.wiring import one_per_crawler

from .patience import CUT_SHORT

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)

#: Past the retry middleware (550), so that it sees every attempt.
PRIORITY = 560
MARK = "deepweb"
LONGEST_BACKOFF = 60
_NOTABLE_WAIT = 10


class Halted(IgnoreRequest, Stopped):
    """The request was not sent, and is left for a later run."""


class Pacing:
    """Acts on the requests that have `MARK` in their meta."""

    def __init__(self, crawler: Crawler) -> None:
        #: Requests sent, retries and redirects included.
        self.requests = 0
        #: Why no more are sent.
        self.halted: str | None = None
        self._crawler = crawler
        self._budget = read_int(crawler.settings, "DEEPWEB_MAX_REQUESTS", 0)
        self._site: object = None
        self._until = 0.0
        self._backoff = 1.0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Pacing:
        return one_per_crawler(crawler, cls)

    @property
    def is_spent(self) -> bool:
        """Whether the budget has kept a request from being sent."""
        return bool(self.halted) and 0 < self._budget <= self.requests

    @property
    def is_waiting(self) -> bool:
        return monotonic() < self._until

    def turn_to(self, url: str) -> None:
        """Go on with the form at `url`. What another site asked for does not bind this one."""
        site = urlsplit(url).hostname, urlsplit(url).port
        if site != self._site and not self.is_spent:
            self.halted, self._until, self._backoff = None, 0.0, 1.0
        self._site = site

    async def process_request(self, request: Request) -> None:
        if MARK not in request.meta:
            return
        while not self.halted and (left := self._until - monotonic()) > 0:
            if not self._crawler.crawling:
                self.halted = "The crawl was stopped while it waited for the site."
            await nap(left)
        if not self.halted and self._budget and self.requests >= self._budget:
            self.halted = f"The budget of {self._budget} requests is spent."
        if self.halted:
            raise Halted(self.halted)
        self.requests += 1
        if request.meta.get("retry_times") and CUT_SHORT in request.meta:
            request.meta["download_timeout"] = request.meta.pop(CUT_SHORT)

    def process_response(self, request: Request, response: Response) -> Response:
        if MARK not in request.meta:
            return response
        asked = retry_after(response)
        if asked is not None:
            self._wait(asked)
        elif not self.is_waiting:
            if response.status == 429:
                self._wait(self._backoff)
                self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
            else:
                self._backoff = 1.0
        return response

    def _wait(self, seconds: float) -> None:
        if seconds > LONGEST_WAIT:
            self.halted = f"The site asks for a pause of {seconds:.0f} seconds."
            return
        if not self.is_waiting:
            level = logging.WARNING if seconds >= _NOTABLE_WAIT else logging.INFO
            logger.log(level, "The site asks for fewer requests: waiting %.0f s", seconds)
            if self._crawler.stats:
                self._crawler.stats.inc_value("deepweb/pauses")
        self._until = max(self._until, monotonic() + seconds)
