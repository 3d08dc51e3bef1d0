"""Telling a page that hangs from a site that is slow, so that it holds up no other."""

from __future__ import annotations

from collections import deque
from statistics import median
from time import monotonic
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.settings import SETTINGS_PRIORITIES

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler

#: A page is overdue after this many times the site's usual wait, and no sooner than these seconds.
TIMES_THE_USUAL = 10
LEAST_SECONDS = 5.0
#: A first attempt is cut off when it is overdue this many times over.
FIRST_ATTEMPT = 4
#: The meta key that marks a timeout as ours, to be dropped for a retry.
CUT_SHORT = "deepweb_first_timeout"
_SENT_AT = "deepweb_sent_at"
_PAGES_REMEMBERED = 25


class Patience:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._waits: deque[float] = deque(maxlen=_PAGES_REMEMBERED)
        is_default = (settings.getpriority("DOWNLOAD_TIMEOUT") or 0) <= SETTINGS_PRIORITIES[
            "command"
        ]
        retries = settings.getbool("RETRY_ENABLED") and settings.getint("RETRY_TIMES")
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT") if is_default and retries else 0
        crawler.signals.connect(self._spare_the_delay, signals.headers_received)

    @property
    def seconds(self) -> float | None:
        """When a page is overdue. None until the site has answered a search."""
        return max(LEAST_SECONDS, TIMES_THE_USUAL * median(self._waits)) if self._waits else None

    def note(self, request: Request) -> None:
        """Learn from a search that was answered. Its wait includes the crawl's own delays."""
        if _SENT_AT in request.meta:
            self._waits.append(monotonic() - request.meta[_SENT_AT])

    def limit(self, request: Request) -> None:
        """Give a first attempt less time than its retries, unless the user has set the timeout."""
        request.meta[_SENT_AT] = monotonic()
        is_users = "download_timeout" in request.meta or request.meta.get("dont_retry")
        if self.seconds and not is_users and FIRST_ATTEMPT * self.seconds < self._timeout:
            request.meta[CUT_SHORT] = self._timeout
            request.meta["download_timeout"] = FIRST_ATTEMPT * self.seconds

    def _spare_the_delay(self, request: Request) -> None:
        """AutoThrottle would make every later request wait as long as one overdue page took."""
        is_overdue = self.seconds and request.meta.get("download_latency", 0) > self.seconds
        if is_overdue and self._waits[-1] <= (self.seconds or 0):  # two in a row: the site is slow
            request.meta["autothrottle_dont_adjust_delay"] = True
