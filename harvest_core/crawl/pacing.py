"""When each request of ours is sent. Ours are those that `Scope.hold` has marked.

- Each site's `Crawl-delay` lies between any two of them, and none is sent before its `Retry-After`.
- Told to slow down, we wait as long as the site says, and at least twice as long as last time.
  The request is then sent again, which uses none of Scrapy's retries.
- A page that is still refused after `PATIENCE` is given up. If others are too, so is the site.
"""

from __future__ import annotations

import logging
import re
from collections import defaultdict, deque
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from math import inf
from statistics import median
from time import monotonic, time
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from protego import Protego
from scrapy import signals
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred, DeferredLock

from harvest_core.crawl.compat import Downloads
from harvest_core.crawl.errors import asked_for
from harvest_core.crawl.scope import META_KEY, site_name
from harvest_core.crawl.wiring import one_per_crawler

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.compat import Download

logger = logging.getLogger(__name__)

#: In seconds.
LONGEST_WAIT = 900
LONGEST_BACKOFF = 32
PATIENCE = 60
NOTABLE_WAIT = 10
SLOW_SECONDS = 2
_NAP = 0.25
#: A page is given up only after this many refusals, however long the pauses were.
MIN_REFUSALS = 5
#: How many waiting requests may leave their place in the downloader to other sites.
MAX_SET_ASIDE = 10_000

#: The meta key of requests that take about as long as one another, so that one can be overdue.
TIMED = "harvest_timed"
#: A page is overdue after this many times the site's usual wait, and no sooner than these seconds.
TIMES_THE_USUAL = 10
LEAST_SECONDS = 5.0
#: A first attempt is cut off when it is overdue this many times over.
FIRST_ATTEMPT = 4


class Halted(Exception):
    """What an errback gets for a request that is left for a later run. Its message says why."""


class Stopped(Halted):
    """The cause is not the site's: the crawl is closing, or its budget is spent."""


class _TooSoon(Exception):
    """The site asked for a wait while the request was in its download slot."""


class _Site:
    def __init__(self) -> None:
        self.halted: str | None = None
        self.robots: Protego | None = None
        self.delay = 0.0
        self.line = DeferredLock()
        self.sent_at = self.admitted_at = self.paused_until = -inf
        self.waits: deque[float] = deque(maxlen=25)
        self.was_slow = False
        self.note_served()

    def note_served(self) -> None:
        self.backoff = 1.0
        #: The requests refused since one was served, and when the first of them was.
        self.refused: set[Request] = set()
        self.refused_since = inf

    def seconds_left(self, since: float) -> float:
        return max(self.paused_until, since + self.delay) - monotonic()


class Pacer:
    def __init__(self, crawler: Crawler) -> None:
        #: Our requests that were sent, retries and redirects included, and the most that may be.
        self.requests = self.budget = 0
        #: Says so once the budget has kept a request from being sent.
        self.spent: str | None = None
        self.pauses = 0
        self._crawler = crawler
        self._sites: defaultdict[str, _Site] = defaultdict(_Site)
        self._waiting: set[Request] = set()
        self._is_engaged = self._is_open = False
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._site_of, signals.request_scheduled)
        crawler.signals.connect(self._read_robots, signals.response_received)

    @classmethod
    def of(cls, crawler: Crawler, *, engages: bool = True) -> Pacer:
        """Whatever holds requests to a scope calls this, before the spider opens.

        What may never send one leaves Scrapy's downloader alone until it calls `engage`.
        """
        pacer = one_per_crawler(crawler, cls)
        if engages:
            pacer.engage()
        return pacer

    def engage(self) -> None:
        if self._is_open and not self._is_engaged:
            self._attach()
        self._is_engaged = True

    def is_pausing(self, name: str) -> bool:
        """Whether our requests to the site of this `site_name` are being kept waiting."""
        site = self._sites[name]
        return site.line.locked or monotonic() < site.paused_until

    def robots_of(self, url: str) -> Protego | None:
        """The site's robots.txt, if Scrapy has fetched it."""
        return self._sites[site_name(url)].robots

    def sit_out(self, request: Request, attempt: int) -> None:
        """Leave a site alone that has stopped giving results, twice as long with each attempt."""
        site, delay = self._site_of(request), self._crawler.settings.getfloat("DOWNLOAD_DELAY")
        if seconds := min(delay * 2**attempt, LONGEST_BACKOFF):
            _announce(site, request, seconds, "%s has stopped giving results: waiting %.0f s")
            site.paused_until = max(site.paused_until, monotonic() + seconds)

    def overdue_after(self, url: str) -> float | None:
        """Seconds, with the crawl's own delays. None until the site has answered a `TIMED` one."""
        waits = self._sites[site_name(url)].waits
        return max(LEAST_SECONDS, TIMES_THE_USUAL * median(waits)) if waits else None

    def _opened(self) -> None:
        self._is_open = True
        if self._is_engaged:
            self._attach()

    def _attach(self) -> None:
        self._downloads = Downloads(self._crawler, self._queue, self._send)

    def _site_of(self, request: Request) -> _Site:
        return self._sites[site_name(request.url)]

    def _is_ours(self, request: Request) -> bool:
        if META_KEY in request.meta or not _is_for_robots(request):
            return META_KEY in request.meta
        site = self._site_of(request)
        return any(META_KEY in r.meta and self._site_of(r) is site for r in self._downloads.active)

    def _read_robots(self, response: Response, request: Request) -> None:
        if _is_for_robots(request):
            site = self._sites[site_name(asked_for(request))]
            site.robots = Protego.parse(response.body.decode("utf-8-sig", "ignore"))

    async def _queue(self, queue: Download, request: Request) -> Response:
        if not self._is_ours(request):
            return await queue(request)
        site, began, refusals = self._site_of(request), monotonic(), count(1)
        self._learn_delay(site, request)
        refused_since = inf
        while True:
            await self._take_turn(site, request)
            try:
                response = await queue(request)
            except _TooSoon:
                continue
            if not _is_refusal(response):
                if TIMED in request.meta:
                    site.waits.append(monotonic() - began)
                return response
            refused_since = min(refused_since, monotonic())
            is_lost = next(refusals) >= MIN_REFUSALS and monotonic() - refused_since > PATIENCE
            if is_lost or request.meta.get("dont_retry"):
                request.meta.update(dont_retry=True, dont_cache=True)
                return response

    def _learn_delay(self, site: _Site, request: Request) -> None:
        if site.robots and not request.meta.get("dont_obey_robotstxt"):
            settings = self._crawler.settings
            sent_as = (request.headers.get("User-Agent") or b"").decode("latin-1")
            agent = settings["ROBOTSTXT_USER_AGENT"] or sent_as or settings["USER_AGENT"] or "*"
            if (delay := site.robots.crawl_delay(agent) or 0) > site.delay:
                site.delay = delay
                _announce(site, request, delay, "%s asks for %.10g s between requests")

    async def _take_turn(self, site: _Site, request: Request) -> None:
        """Only the first in a site's line watches the clock."""
        self._check(site)
        if site.line.locked or site.seconds_left(max(site.sent_at, site.admitted_at)) > 0:
            self._waiting.add(request)
            self._make_room()
            await maybe_deferred_to_future(site.line.acquire())
            try:
                while (left := site.seconds_left(max(site.sent_at, site.admitted_at))) > 0:
                    self._check(site)
                    if self._downloads.is_closing:
                        raise Stopped("The crawl was stopped while it waited for the site.")
                    self._make_room()
                    await nap(left)
            finally:
                self._waiting.discard(request)
                self._make_room()
                call_later(0, site.line.release)  # at once, a long line would be a deep recursion
        site.admitted_at = monotonic()

    def _make_room(self) -> None:
        """Waiting requests must not fill the downloader while another site could be asked."""
        has_free_site = any(not site.line.locked for site in self._sites.values())
        extra = min(len(self._waiting), MAX_SET_ASIDE)
        self._downloads.set_extra_places(extra if has_free_site and len(self._sites) > 1 else 0)

    def _check(self, site: _Site) -> None:
        if site.halted:
            raise Halted(site.halted)
        if 0 < self.budget <= self.requests:
            self.spent = f"The budget of {self.budget} requests is spent."
            raise Stopped(self.spent)

    async def _send(self, send: Download, request: Request) -> Response:
        site, is_ours = self._site_of(request), self._is_ours(request)
        if is_ours:
            self._check(site)
            if site.seconds_left(site.sent_at) > 0:
                raise _TooSoon
            site.sent_at = monotonic()
            self.requests += META_KEY in request.meta
        response = await (self._send_timed(send, request) if is_ours else send(request))
        if (asked := _retry_after(response)) is not None or (is_ours and response.status == 429):
            self._pause(site, request, asked or 0, is_refused=is_ours and _is_refusal(response))
        elif is_ours and monotonic() >= site.paused_until:
            site.note_served()
        return response

    async def _send_timed(self, send: Download, request: Request) -> Response:
        """Keep one page that hangs from holding up the others."""
        meta, timeout = request.meta, request.meta.get("download_timeout")
        if timeout and (
            overdue := self._may_cut_short(request) and self.overdue_after(request.url)
        ):
            meta["download_timeout"] = min(timeout, FIRST_ATTEMPT * overdue)
        try:
            response = await send(request)
        finally:
            if timeout:
                meta["download_timeout"] = timeout
        # AutoThrottle would make every request wait as long as this one took. That is right only
        # if the site is slow, which takes two slow answers in a row to tell.
        site, is_slow = self._site_of(request), meta.get("download_latency", 0) > SLOW_SECONDS
        if is_slow and not site.was_slow:
            meta["autothrottle_dont_adjust_delay"] = True
        site.was_slow = is_slow
        return response

    def _may_cut_short(self, request: Request) -> bool:
        """Whether it is a first attempt that would be retried, and the user has set no timeout."""
        settings, meta = self._crawler.settings, request.meta
        return (
            TIMED in meta
            and not (meta.get("retry_times") or meta.get("dont_retry"))
            and bool(settings.getbool("RETRY_ENABLED") and settings.getint("RETRY_TIMES"))
            and meta["download_timeout"] == settings.getfloat("DOWNLOAD_TIMEOUT")
            and (settings.getpriority("DOWNLOAD_TIMEOUT") or 0) <= SETTINGS_PRIORITIES["command"]
        )

    def _pause(self, site: _Site, request: Request, seconds: float, *, is_refused: bool) -> None:
        now = monotonic()
        is_new = now >= site.paused_until  # the requests under way are refused together
        if is_refused:
            site.refused.add(request)
            site.refused_since = min(site.refused_since, now)
        if is_refused and is_new:
            is_lasting = site.backoff >= 2**MIN_REFUSALS and now - site.refused_since > PATIENCE
            if is_lasting and len(site.refused) > 1:
                site.halted = "The site goes on asking for fewer requests. Raise DOWNLOAD_DELAY."
            seconds = max(seconds, min(site.backoff, LONGEST_BACKOFF))
            site.backoff *= 2
        if not site.halted and (is_new or now + seconds > site.paused_until + NOTABLE_WAIT):
            self.pauses += 1
            _announce(site, request, seconds, "%s asks for fewer requests: waiting %.0f s")
        site.paused_until = max(site.paused_until, now + seconds)


async def nap(seconds: float) -> None:
    """Sleep a part of a wait, so that the caller can notice a closing crawl."""
    over: Deferred[None] = Deferred()
    call_later(min(seconds, _NAP), over.callback, None)
    await maybe_deferred_to_future(over)


def _announce(site: _Site, request: Request, seconds: float, message: str) -> None:
    """Tell of a wait, or give the site up if it is too long."""
    if seconds > LONGEST_WAIT:
        site.halted = (
            f"The site asks for a pause of {seconds:.0f} seconds, and the most that is waited "
            f"is {LONGEST_WAIT}."
        )
    elif META_KEY in request.meta or _is_for_robots(request):
        level = logging.WARNING if seconds >= NOTABLE_WAIT else logging.INFO
        logger.log(level, message, site_name(request.url), seconds)


def _is_for_robots(request: Request) -> bool:
    """Whether it is Scrapy's request for the robots.txt that it obeys."""
    is_exempt = "dont_obey_robotstxt" in request.meta and request.callback is NO_CALLBACK
    return is_exempt and urlsplit(asked_for(request)).path == "/robots.txt"


def _is_refusal(response: Response) -> bool:
    return response.status == 429 or (response.status == 503 and _retry_after(response) is not None)


def _retry_after(response: Response) -> float | None:
    """The seconds that a response asks the client to wait. A date goes by the server's clock."""
    if response.status not in (429, 503) and not 300 <= response.status < 400:
        return None
    asked, date = (
        (response.headers.get(n) or b"").decode("latin-1") for n in ("Retry-After", "Date")
    )
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", asked.strip()):
        return float(asked)
    moment = _moment(asked)
    return None if moment is None else max(0.0, moment - (_moment(date) or time()))


def _moment(date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
