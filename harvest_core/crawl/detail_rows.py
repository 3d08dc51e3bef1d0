"""Following each row's link, behind HARVEST_DETAILS.

The pages are downloaded while the callback or pipeline that has the rows waits, as Scrapy's media
pipelines do. So rows keep their order, Scrapy reads no more lists than it can hold, and a closing
crawl waits for the rows. Once it is closing, they go out marked, and nothing more is requested.
A slow page keeps the rest of its list from going out, but not from being fetched.
"""

from __future__ import annotations

import json
import logging
from collections import Counter, defaultdict, deque
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from scrapy import signals
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred, gatherResults

from harvest_core.crawl.detail_requests import STOPPED, DetailRequests, P, PageReader
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.pacing import nap
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.settings import read_bool
from harvest_core.details import Aligner, DetailPage, link_column, read_page, stand_ins
from harvest_core.details.links import link_of
from harvest_core.page import PageError
from harvest_core.rows.records import ERROR_FIELD

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.crawl.output import Row

logger = logging.getLogger(__name__)

NO_LINK = "the row has no link to a page"
UNLIKE = "the page has no fields, or is unlike the others"
ROWS_AT_A_TIME = 50
#: How far a list's requests may run ahead of a slow page.
MAX_BATCHES = 40
POLL_SECONDS = 0.02

T = TypeVar("T")

_READER = PageReader(
    lambda response: read_page(response) if is_html(response) else None,
    lambda page: json.dumps(vars(page)),
    lambda text: DetailPage.from_lists(**json.loads(text)) if isinstance(text, str) else None,
)


class _Batch(NamedTuple):
    rows: list[Row]
    links: list[str]  # one a row, and empty if it has none
    wanted: dict[str, Row]
    pages: dict[str, DetailPage | str]  # one for each that is wanted


def wants_details(crawler: Crawler) -> bool:
    return read_bool(crawler.settings, "HARVEST_DETAILS", False)


def allows_details(crawler: Crawler) -> bool:
    """Whether a record's page may be requested for a field that the user has named."""
    return read_bool(crawler.settings, "HARVEST_DETAILS", True)


class DetailFollower:
    """Adds detail fields to rows that have a `_url`. A page that `db` has is not fetched."""

    def __init__(self, crawler: Crawler, db: sqlite3.Connection | None = None) -> None:
        self._crawler = crawler
        self._requests = DetailRequests(crawler, db)
        self._outcomes: Counter[str] = Counter()
        self._first_error = ""
        self._aligners: defaultdict[str, Aligner] = defaultdict(Aligner)
        crawler.signals.connect(self._sum_up, signals.spider_closed, weak=False)

    @property
    def was_stopped(self) -> bool:
        """Whether rows went out without their fields because the crawl stopped."""
        return self._outcomes["stopped"] > 0

    @property
    def obstacle(self) -> str | None:
        """What makes the details a failure as a whole, as a sentence."""
        if block := self._requests.block:
            return f"The site refused detail pages ({block})."
        if self._outcomes["failed"] and not self._outcomes["joined"] and not self.was_stopped:
            return f"No row got its details ({self._first_error})."
        return None

    def report_obstacle(self) -> None:
        if self.obstacle:
            report_error(self._crawler, self.obstacle)

    async def stalls(self, work: Deferred[Any]) -> bool:
        """Wait until some work is done, or (True) until nothing but slow pages holds it up."""
        pause = POLL_SECONDS / 32  # work that needs no page is done at once
        while not work.called:
            await nap(pause := min(2 * pause, POLL_SECONDS))
            if self._requests.is_stalled and not work.called:
                return True
        return False

    async def join(
        self, rows: Iterable[Row], prepare: Callable[[Request], Request], origin: Response | None
    ) -> AsyncIterator[Row]:
        """Yield every row, in order.

        `prepare` must hold a request to its scope. `origin` is the page of the list or the form.
        """
        async for batch in self.in_batches(rows, partial(self._request, prepare)):
            for row in self._complete(batch, origin):
                yield row

    async def in_batches(
        self, rows: Iterable[Row], work: Callable[[list[Row]], Coroutine[Any, Any, T]]
    ) -> AsyncIterator[T]:
        """Yield what `work` makes of some rows at a time, in order. It may ask for `pages`."""
        waiting = iter(rows)
        batches: deque[Deferred[T]] = deque()

        def request_more() -> bool:
            if some := list(islice(waiting, ROWS_AT_A_TIME)):
                batches.append(deferred_from_coro(work(some)))
            return bool(some)

        while batches or request_more():
            while await self.stalls(batches[0]):
                if len(batches) >= MAX_BATCHES or not request_more():
                    break
            yield await maybe_deferred_to_future(batches.popleft())

    async def pages(
        self, rows: Mapping[str, Row], prepare: Callable[[Request], Request], reader: PageReader[P]
    ) -> dict[str, P | str]:
        """For each link, which is given with its row, the page or why there is none."""
        fetches = [self._requests.page(link, row, prepare, reader) for link, row in rows.items()]
        pages = await maybe_deferred_to_future(gatherResults(map(deferred_from_coro, fetches)))
        return dict(zip(rows, pages, strict=True))

    def forget(self, link: str) -> None:
        """For a page that is not the record's."""
        self._requests.forget(link)

    async def _request(self, prepare: Callable[[Request], Request], rows: list[Row]) -> _Batch:
        column = link_column(rows)
        links = [link_of(row, column) for row in rows]
        wanted = {link: row for link, row in zip(links, rows, strict=True) if link}
        return _Batch(rows, links, wanted, await self.pages(wanted, prepare, _READER))

    def _complete(self, batch: _Batch, origin: Response | None) -> list[Row]:
        rows, links, wanted, by_link = batch
        bare = {k: p for k, p in by_link.items() if isinstance(p, DetailPage) and not p.fields}
        by_link.update(dict.fromkeys(stand_ins(bare, wanted), UNLIKE))
        aligner = self._aligners[urlsplit(rows[0]["_url"]).netloc]
        for page in by_link.values():
            if isinstance(page, DetailPage):
                aligner.study(page)
        if not aligner.can_compare and origin is not None and is_html(origin):
            with suppress(PageError):
                aligner.study_frame(read_page(origin), rows)
        joined = self._joined(rows, [by_link.get(link, NO_LINK) for link in links], aligner)
        for link, row in zip(links, joined, strict=True):
            if row[ERROR_FIELD] == UNLIKE:
                self.forget(link)
        return joined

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
            self.count(error, row["_url"])
            own = {name: value for name, value in row.items() if not name.startswith("_")}
            joined.append({**own, **fields, **row, ERROR_FIELD: error})
        return joined

    def count(self, error: str | None, url: str) -> None:
        """For each row that needs its page. `url` is its list's."""
        outcome = "stopped" if error == STOPPED else "failed" if error else "joined"
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"harvest/details/{outcome}")
        self._outcomes[outcome] += 1
        if error and outcome == "failed" and not self._first_error:
            self._first_error = error
            logger.warning("No details for a row of %s: %s", url, error)

    def _sum_up(self) -> None:
        if missing := self._outcomes["failed"] + self._outcomes["stopped"]:
            logger.warning(
                "Rows without their details: %d. Their %s says why", missing, ERROR_FIELD
            )
