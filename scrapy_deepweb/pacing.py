"""The downloader middleware that keeps to the request budget, and waits when a site asks for it."""

from __future__ import annotations

import logging
from email.utils import mktime_tz, parsedate_tz
from time import monotonic, time
from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from scrapy_depta.following import Stopped
from scrapy_depta.support.settings import read_int
from scrapy_depta.support.wiring import one_per_crawler

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)

#: Past the retry middleware (550), so that it sees every attempt.
PRIORITY = 560
MARK = "deepweb"
#: Asked to wait more seconds than this, the crawl stops.
LONGEST_WAIT = 900
LONGEST_BACKOFF = 60
_NOTABLE_WAIT = 10
_NAP = 0.25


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
        self._until = 0.0
        self._backoff = 1.0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Pacing:
        return one_per_crawler(crawler, cls)

    async def process_request(self, request: Request) -> None:
        if MARK not in request.meta:
            return
        while not self.halted and (left := self._until - monotonic()) > 0:
            if not self._crawler.crawling:
                self.halted = "The crawl was stopped while it waited for the site."
            nap: Deferred[None] = Deferred()
            call_later(min(left, _NAP), nap.callback, None)
            await maybe_deferred_to_future(nap)
        if not self.halted and self._budget and self.requests >= self._budget:
            self.halted = f"The budget of {self._budget} requests is spent."
        if self.halted:
            raise Halted(self.halted)
        self.requests += 1

    def process_response(self, request: Request, response: Response) -> Response:
        if MARK not in request.meta:
            return response
        asked = _retry_after(response) if response.status in (429, 503) else None
        if asked is not None:
            self._wait(asked)
        elif monotonic() >= self._until:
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
        if monotonic() >= self._until:
            level = logging.WARNING if seconds >= _NOTABLE_WAIT else logging.INFO
            logger.log(level, "The site asks for fewer requests: waiting %.0f s", seconds)
            if self._crawler.stats:
                self._crawler.stats.inc_value("deepweb/pauses")
        self._until = max(self._until, monotonic() + seconds)


def _retry_after(response: Response) -> float | None:
    text = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if text.isdecimal():
        return float(text)
    try:
        moment = parsedate_tz(text)
        return max(0.0, mktime_tz(moment) - time()) if moment else None
    except (ValueError, OverflowError):
        return None
