"""Getting one detail page: from the state, or else from a site that is still willing to give it."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredSemaphore

from harvest_core.crawl.backoff import Backoff, nap, retry_after
from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.scope import OutOfScope
from harvest_core.details import DetailPage, is_challenge, read_page, speaks_of

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable

    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

STOPPED = "the crawl stopped first"
OFF_SITE = "the link leads to another site"
SKIPPED = "not requested, since the site refuses detail pages"
CHALLENGED = "the site answered with a captcha or a refusal"
REFUSALS = frozenset({401, 403, 503})
#: Fewer refusals than this at the end of a crawl are taken for private records.
MIN_BLOCK_LENGTH = 3
MAX_PAGE_BYTES = 32 * 2**20
#: A page that is refused with "too many requests" more often than this is given up.
MAX_WAITS = 8
#: A page that takes longer than this is no reason to keep other requests waiting.
STALL_SECONDS = 3


class Stopped(Exception):
    """A downloader middleware's refusal that leaves a page for a later run."""


class DetailRequests:
    def __init__(self, crawler: Crawler, db: sqlite3.Connection | None) -> None:
        self._crawler, self._db = crawler, db
        self._emitter = Emitter.of(crawler)
        self._backoffs: defaultdict[str, Backoff] = defaultdict(Backoff)
        self._latest: dict[str, DetailPage] = {}
        self._refusal = ""
        self._is_blocked = False
        names = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")
        limit = min(filter(None, map(crawler.settings.getint, names)), default=1)
        self._turns = DeferredSemaphore(limit)
        #: When each page under way was asked for.
        self._under_way: dict[object, float] = {}
        if db:
            db.execute("CREATE TABLE IF NOT EXISTS detail_pages (link TEXT PRIMARY KEY, page TEXT)")

    @property
    def block(self) -> str | None:
        """What a site answered, if it has kept pages from the crawl."""
        ends_refused = any(b.refusals >= MIN_BLOCK_LENGTH for b in self._backoffs.values())
        return self._refusal if self._is_blocked or ends_refused else None

    @property
    def is_stalled(self) -> bool:
        """Whether only slow pages are awaited, and the site could be asked for more."""
        latest = max(self._under_way.values(), default=inf)
        return (
            len(self._under_way) < self._turns.limit
            and not self._turns.waiting
            and monotonic() - latest > STALL_SECONDS
            and not any(backoff.seconds_left for backoff in self._backoffs.values())
        )

    async def page(
        self, link: str, row: dict[str, Any], prepare: Callable[[Request], Request]
    ) -> DetailPage | str:
        """The page, or why there is none."""
        query = "SELECT page FROM detail_pages WHERE link = ?"
        if self._db and (stored := self._db.execute(query, (json.dumps(link),)).fetchone()):
            return DetailPage.from_lists(**json.loads(stored[0]))
        await maybe_deferred_to_future(self._turns.acquire())
        self._under_way[ticket := object()] = monotonic()
        try:
            page = await self._fetch(link, row, prepare)
        except Stopped:
            return STOPPED
        except OutOfScope:
            return OFF_SITE
        except Exception as error:
            logger.debug("A detail page failed", exc_info=True)
            # The link may hold the visit's token.
            cause = " ".join(word for word in str(error).split() if "://" not in word)
            return cause or type(error).__name__
        finally:
            del self._under_way[ticket]
            call_later(0, self._turns.release)  # at once, a long queue would be a deep recursion
        if self._db and isinstance(page, DetailPage):
            with self._db:
                record = json.dumps(link), json.dumps(vars(page))
                self._db.execute("REPLACE INTO detail_pages VALUES (?, ?)", record)
        return page

    def forget(self, link: str) -> None:
        """Have a later run fetch the page again."""
        if self._db:
            with self._db:
                self._db.execute("DELETE FROM detail_pages WHERE link = ?", (json.dumps(link),))

    async def _fetch(
        self, link: str, row: dict[str, Any], prepare: Callable[[Request], Request]
    ) -> DetailPage | str:
        assert self._crawler.engine
        site = urlsplit(link).netloc
        backoff = self._backoffs[site]
        if backoff.skips():
            self._is_blocked = True
            return SKIPPED
        limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES
        meta: dict[str, Any] = {"download_maxsize": min(limit, MAX_PAGE_BYTES)}
        for _ in range(MAX_WAITS):
            await self._wait(backoff)
            request = prepare(Request(link, meta=meta))
            response = await self._crawler.engine.download_async(request)
            status, asked = f"HTTP status {response.status}", retry_after(response)
            if response.status != 429 and asked is None:
                break
            backoff.slow_down(asked or 0)
            if backoff.has_given_up:
                return self._refused(backoff, status, is_block=True)
            meta = {**meta, "dont_cache": True, "dont_retry": True}
        else:
            return self._refused(backoff, status, is_block=True)
        if response.status in REFUSALS:
            return self._refused(backoff, status, is_block=False)
        if not 200 <= response.status < 300:
            return status
        if not is_html(response):
            return "it is not an HTML page"
        return self._checked(read_page(response), row, site)

    def _checked(self, page: DetailPage, row: dict[str, Any], site: str) -> DetailPage | str:
        backoff, is_repeat = self._backoffs[site], page == self._latest.get(site)
        self._latest[site] = page
        if (is_repeat or is_challenge(page)) and not speaks_of(page, row):
            if is_challenge(page):
                return self._refused(backoff, CHALLENGED, is_block=True)
            # A login, or a captcha in any language. The aligner judges the page itself.
            self._refused(backoff, "the same page for every link", is_block=False)
        else:
            backoff.served()
        return page

    def _refused(self, backoff: Backoff, cause: str, *, is_block: bool) -> str:
        backoff.refused()
        self._refusal = cause
        self._is_blocked |= is_block
        return cause

    async def _wait(self, backoff: Backoff) -> None:
        while self._crawler.crawling and not self._emitter.is_closing:
            if not backoff.seconds_left:
                return
            await nap(backoff.seconds_left)
        raise Stopped
