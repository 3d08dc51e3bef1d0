"""Following each row's link, behind HARVEST_DETAILS.

The pages are downloaded while the callback or pipeline that has the rows waits, as Scrapy's media
pipelines do. So rows keep their order, Scrapy reads no more lists than it can hold, and a closing
crawl waits for the rows. Once it is closing, they go out marked, and nothing more is requested.
"""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import DeferredSemaphore, gatherResults

from scrapy_depta.details import Aligner, DetailPage, link_column, read_page
from scrapy_depta.support.responses import is_html
from scrapy_depta.support.scope import OutOfScope, ScopeMiddleware
from scrapy_depta.support.settings import SettingError, read_bool
from scrapy_depta.support.wiring import is_listed

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import AsyncIterator, Callable, Iterable

    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

ERROR_FIELD = "_detail_error"
STOPPED = "the crawl stopped first"
OFF_SITE = "the link leads to another site"
NO_LINK = "the row has no link to a page"
UNLIKE = "the page has no fields, or is unlike the others"
ROWS_AT_A_TIME = 50
MAX_PAGE_BYTES = 32 * 2**20

Row = dict[str, Any]


def wants_details(crawler: Crawler) -> bool:
    return read_bool(crawler.settings, "HARVEST_DETAILS", False)


class Stopped(Exception):
    """A downloader middleware's refusal that leaves a page for a later run."""


class DetailFollower:
    """Adds detail fields to rows that have a `_url`. With `db`, no page is fetched in two runs."""

    def __init__(self, crawler: Crawler, db: sqlite3.Connection | None = None) -> None:
        #: Rows that went out without their fields because the crawl stopped.
        self.stopped = 0
        self._crawler, self._db = crawler, db
        self._failed = 0
        self._aligners: defaultdict[str, Aligner] = defaultdict(Aligner)
        names = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")
        limit = min(filter(None, map(crawler.settings.getint, names)), default=1)
        self._turns = DeferredSemaphore(limit)
        if db:
            db.execute("CREATE TABLE IF NOT EXISTS detail_pages (link TEXT PRIMARY KEY, page TEXT)")
        crawler.signals.connect(self._sum_up, signals.spider_closed)

    async def join(
        self, rows: Iterable[Row], prepare: Callable[[Request], Request]
    ) -> AsyncIterator[Row]:
        """Yield every row, in order. `prepare` must hold a request to its scope."""
        waiting = iter(rows)
        while batch := list(islice(waiting, ROWS_AT_A_TIME)):
            column = link_column(batch)
            links = [_link(row, column) for row in batch]
            wanted = list(filter(None, dict.fromkeys(links)))
            fetches = [deferred_from_coro(self._page(link, prepare)) for link in wanted]
            pages = await maybe_deferred_to_future(gatherResults(fetches))
            by_link = dict(zip(wanted, pages, strict=True))
            aligner = self._aligners[urlsplit(batch[0]["_url"]).netloc]
            for page in pages:
                if isinstance(page, DetailPage):
                    aligner.study(page)
            for row in self._joined(batch, [by_link.get(link, NO_LINK) for link in links], aligner):
                yield row

    def _joined(
        self, rows: list[Row], pages: list[DetailPage | str], aligner: Aligner
    ) -> list[Row]:
        outcomes = [
            page if isinstance(page, str) else aligner.fields(page, row) or UNLIKE
            for row, page in zip(rows, pages, strict=True)
        ]
        added = aligner.columns(rows, [{} if isinstance(one, str) else one for one in outcomes])
        joined = []
        for row, fields, outcome in zip(rows, added, outcomes, strict=True):
            error = outcome if isinstance(outcome, str) else None
            self._count(error, row["_url"])
            own = {name: value for name, value in row.items() if not name.startswith("_")}
            joined.append({**own, **fields, **row, ERROR_FIELD: error})
        return joined

    async def _page(self, link: str, prepare: Callable[[Request], Request]) -> DetailPage | str:
        """The page, or why there is none."""
        key = json.dumps(link)
        query = "SELECT page FROM detail_pages WHERE link = ?"
        if self._db and (stored := self._db.execute(query, (key,)).fetchone()):
            return DetailPage.from_lists(**json.loads(stored[0]))
        await maybe_deferred_to_future(self._turns.acquire())
        try:
            page = await self._fetch(link, prepare)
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
            call_later(0, self._turns.release)  # at once, a long queue would be a deep recursion
        if self._db and isinstance(page, DetailPage):
            with self._db:
                record = key, json.dumps(vars(page))
                self._db.execute("REPLACE INTO detail_pages VALUES (?, ?)", record)
        return page

    async def _fetch(self, link: str, prepare: Callable[[Request], Request]) -> DetailPage | str:
        engine = self._crawler.engine
        assert engine
        # No signal or public attribute tells that a spider has begun to close.
        if not self._crawler.crawling or engine._slot is None or engine._slot.closing:
            return STOPPED
        limit = min(
            self._crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES, MAX_PAGE_BYTES
        )
        request = prepare(Request(link, meta={"download_maxsize": limit}))
        response = await engine.download_async(request)
        if not 200 <= response.status < 300:
            return f"HTTP status {response.status}"
        return read_page(response) if is_html(response) else "it is not an HTML page"

    def _count(self, error: str | None, url: str) -> None:
        outcome = "stopped" if error == STOPPED else "failed" if error else "joined"
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"harvest/details/{outcome}")
        self.stopped += outcome == "stopped"
        self._failed += outcome == "failed"
        if outcome == "failed" and self._failed == 1:
            logger.warning("No details for a row of %s: %s", url, error)

    def _sum_up(self) -> None:
        if missing := self._failed + self.stopped:
            logger.warning(
                "Rows without their details: %d. Their %s says why", missing, ERROR_FIELD
            )


def require_scope(crawler: Crawler) -> None:
    if not is_listed(crawler.settings, "DOWNLOADER_MIDDLEWARES", ScopeMiddleware):
        raise SettingError(
            "HARVEST_DETAILS needs scrapy_depta.Addon in ADDONS, or "
            "scrapy_depta.support.scope.ScopeMiddleware in DOWNLOADER_MIDDLEWARES"
        )


def _link(row: Row, column: str | None) -> str:
    link = row.get(column) if column else None
    link = next(iter(link), None) if isinstance(link, list) else link
    if not isinstance(link, str) or not link.lower().startswith(("http://", "https://")):
        return ""
    link = link.partition("#")[0]
    return "" if link == row["_url"].partition("#")[0] else link
