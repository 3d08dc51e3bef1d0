"""Asking ahead for kept pages, to find early one whose mark has moved with its content.

Until there is one, a kind's pages are fetched in full. The job is given these answers when it
comes to the pages, so they cost no more requests, unless no witness is found.
"""

from __future__ import annotations

import logging
from itertools import islice
from typing import TYPE_CHECKING

from scrapy.http.request import NO_CALLBACK
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from harvest_core.crawl.pacing import Pacer
from harvest_core.pager.statuses import GONE
from harvest_core.unchanged.marks import Mark
from harvest_core.unchanged.reuse import Plan, Reuse, kind_for
from harvest_core.unchanged.trust import MAX_IDLE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy import Request
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

#: The meta key of such a request. It holds the `Plan`.
AHEAD = "harvest_ahead"
#: For each page that the job wants, so that a short job does not ask for all of a long one's.
AT_A_TIME = 25
#: Of one kind. Where one page in a hundred changes, they hold a witness 99 times in 100.
MOST = 500
#: A kind with fewer pages is fetched in full.
FEWEST = 10
_OF_ONE_REQUEST = ("redirect_", "retry_", "download_latency")


class _Search:
    def __init__(self, probes: Iterator[Request]) -> None:
        self.probes, self.turn = probes, DeferredLock()
        #: The answers that were neither "not modified" nor a witness.
        self.idle = 0


class Witnesses:
    def __init__(self, crawler: Crawler, reuse: Reuse) -> None:
        self._crawler, self._reuse = crawler, reuse
        self._searches: dict[str, _Search] = {}
        self._kept = sum(map(len, reuse.pages.by_kind.values()))

    async def seek(self, request: Request) -> None:
        """Among the kept pages that are like the one which the job wants."""
        reuse, kind = self._reuse, kind_for(request)
        urls = reuse.pages.by_kind.get(kind, [])
        if len(urls) < FEWEST or not (marks := list(reuse.marks_of(request))):
            return
        reuse.claim_ahead(request.url)
        if kind not in self._searches:
            self._searches[kind] = _Search(islice(self._probes(request, urls, marks), MOST))
        search = self._searches[kind]
        await maybe_deferred_to_future(search.turn.acquire())
        try:
            for _ in range(AT_A_TIME):
                is_found = any(reuse.trust.has_witness(kind, mark) for mark in marks)
                if is_found or search.idle >= MAX_IDLE or not self._can_spare_one():
                    break
                if not (probe := next(search.probes, None)):
                    break
                search.idle += await self._status_of(probe) not in (304, *GONE)
        finally:
            call_later(0, search.turn.release)  # at once, a long queue would be a deep recursion

    def _probes(self, model: Request, urls: list[str], marks: list[Mark]) -> Iterator[Request]:
        """A sitemap tells for nothing which dates have moved, so it comes first."""
        reuse = self._reuse
        meta = {key: x for key, x in model.meta.items() if not key.startswith(_OF_ONE_REQUEST)}
        meta |= {"dont_redirect": True, "dont_retry": True}
        model = model.replace(callback=NO_CALLBACK, errback=None, cb_kwargs={}, meta=meta)
        for mark in sorted(marks, key=lambda mark: mark is not Mark.SITEMAP):
            for url in urls:
                if mark is Mark.SITEMAP and not reuse.is_redated(url):
                    continue
                probe = model.replace(url=url)
                if (value := reuse.marks_of(probe).get(mark)) and reuse.claim_ahead(url):
                    step = "check" if mark is Mark.SITEMAP else "ask"
                    probe.meta[AHEAD] = tuple(Plan(mark.value, value, step))
                    yield probe

    def _can_spare_one(self) -> bool:
        """A limit that is enough for a full run must be enough for this one."""
        pacer = Pacer.of(self._crawler, engages=False)
        # That limit also counts an answer a second time, when the job is given it.
        is_counted = self._crawler.settings.getint("CLOSESPIDER_PAGECOUNT")
        return not (is_counted or 0 < pacer.budget <= pacer.requests + 2 * self._kept)

    async def _status_of(self, probe: Request) -> int:
        assert self._crawler.engine
        try:
            return (await self._crawler.engine.download_async(probe)).status
        except Exception:  # the job meets the same when it comes to the page
            logger.debug("Cannot ask ahead for %s", probe.url, exc_info=True)
            return 0
