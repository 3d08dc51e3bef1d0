"""The downloader middleware that answers our jobs' requests with kept pages, where that is safe.

Everything above it sees a page as if it had been downloaded.
"""

from __future__ import annotations

import logging
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from harvest_core.cloud.documents import Document
from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl.detail_requests import OF_A_RECORD
from harvest_core.crawl.pacing import TIMED
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.scope import META_KEY
from harvest_core.crawl.settings import read_int, wants_changes
from harvest_core.crawl.state import StateError
from harvest_core.crawl.state_failure import StateGuard
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.verdict import RAN_TO_ITS_END
from harvest_core.rendering.middleware import MARK
from harvest_core.unchanged.marks import Mark
from harvest_core.unchanged.reuse import CONDITIONS, UNCHANGED, Plan, Reuse
from harvest_core.unchanged.witnesses import AHEAD, Witnesses

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from scrapy import Request
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

#: The flag of a response for which no request was sent at all.
UNASKED = "unasked"
BUDGET = "HARVEST_KEPT_PAGES_MB"
#: Its defaults. Redis holds all in memory, and a collection's state is uploaded whole.
IN_A_FILE, IN_REDIS, IN_A_COLLECTION = 1024, 256, 64
_PLAN, _IN_FULL = "harvest_plan", "harvest_in_full"
#: With these in its meta, something else than a plain download makes a request's page.
_OF_BROWSERS = (MARK, "playwright", "splash", "zyte_api", "zyte_api_automap")


class UnchangedMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, settings = crawler, crawler.settings
        self._megabytes = read_int(settings, BUDGET, -1)
        may_keep = settings["HARVEST_STATE"] or wants_changes(settings)
        if not may_keep or settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        self._guard: StateGuard | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> UnchangedMiddleware:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> UnchangedMiddleware | None:
        """For a job that is running. None if it keeps no pages."""
        found = crawler.get_downloader_middleware(cls)
        return found if found and found._reuse else None

    def note_dates(self, dates: Mapping[str, str]) -> None:
        """Those of a sitemap, by address."""
        if self._reuse:
            self._reuse.dates.note(dates)

    def adopt(self, response: Response) -> None:
        """Keep as a record's page one that was fetched before it was known to be one."""
        request = response.request
        if request and OF_A_RECORD not in request.meta and UNCHANGED not in response.flags:
            request.meta[OF_A_RECORD] = True
            if reuse := self._reuse_for(request):
                reuse.note_answer(request, response, None)

    def disown(self, url: str) -> None:
        """The page is not the record that a sitemap has dated, as in an outage."""
        entry = self._reuse and self._reuse.pages.entry(url)
        if self._reuse and entry and Mark.SITEMAP in entry.marks:
            self._reuse.pages.remove(url)

    async def process_request(self, request: Request) -> Response | None:
        _take_plan(request)  # a redirect or a retry has that of the request before
        if not (reuse := self._reuse_for(request)):
            return None
        plan = None
        if AHEAD in request.meta:
            plan = Plan(*request.meta[AHEAD])
        elif not request.meta.pop(_IN_FULL, False):
            with self._watching():
                if TIMED not in request.meta:  # the order of a form's searches may matter
                    await self._witnesses.seek(request)
                plan = reuse.plan(request)
        if not plan:
            return None
        request.meta[_PLAN] = tuple(plan)
        if plan.step in ("skip", "take"):  # with no body, which Scrapy would count as downloaded
            return Response(request.url, status=304, flags=[UNASKED] * (plan.mark == Mark.SITEMAP))
        if condition := CONDITIONS.get(Mark(plan.mark)):
            request.headers[condition[0]] = plan.value if plan.step == "ask" else condition[1]
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        plan = _take_plan(request)
        if reuse := self._reuse_for(request):
            with self._watching():
                if plan and AHEAD in request.meta:
                    reuse.note_ahead(request, response, plan)
                elif response.status != 304:
                    reuse.note_answer(request, response, plan)
                elif plan and (page := reuse.restored(request, response, plan)):
                    return page
        if plan and response.status == 304 and AHEAD not in request.meta:
            return request.replace(meta={**request.meta, _IN_FULL: True}, dont_filter=True)
        return response

    def _reuse_for(self, request: Request) -> Reuse | None:
        meta, url = request.meta, request.url
        if META_KEY not in meta or meta.get("dont_cache") or request.method != "GET":
            return None
        is_special = any(map(meta.get, _OF_BROWSERS)) or any(
            name.startswith((b"If-", b"Range")) for name in request.headers
        )
        if is_special or request.body or Redaction.of(self._crawler).clean_url(url) != url:
            return None
        reuse = self._reuse
        return None if self._guard and self._guard.has_failed else reuse

    @cached_property
    def _reuse(self) -> Reuse | None:
        """Only a request of a job may open the state, which locks it."""
        crawler = self._crawler
        if not (team := team_of(crawler)).has_keep:
            return None
        is_shared = isinstance(team, Cluster)
        is_uploaded = Document.named("HARVEST_STATE", crawler.settings["HARVEST_STATE"], "")
        usual = IN_REDIS if is_shared else IN_A_COLLECTION if is_uploaded else IN_A_FILE
        budget = (usual if self._megabytes < 0 else self._megabytes) * 2**20
        try:
            self._guard = None if is_shared else StateGuard.of(crawler)
            with self._watching():
                reuse = Reuse(crawler, team, budget)  # with no budget, it drops all pages
                crawler.signals.connect(self._close, signals.spider_closed)
                return reuse if budget else None
        except StateError as error:
            logger.warning("%s. Every page is fetched in full", error)
        return None

    @cached_property
    def _witnesses(self) -> Witnesses:
        assert self._reuse
        return Witnesses(self._crawler, self._reuse)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """A store that fails stops the crawl by itself."""
        with self._guard.watching() if self._guard else nullcontext(), suppress(ClusterError):
            yield

    def _close(self, reason: str) -> None:
        team = team_of(self._crawler)
        with self._watching():
            if self._reuse and reason in RAN_TO_ITS_END and team.is_last:
                self._reuse.trust.end()
                team.keep.commit()


def _take_plan(request: Request) -> Plan | None:
    if (plan := request.meta.pop(_PLAN, None)) is None:
        return None
    for name, _ in CONDITIONS.values():
        request.headers.pop(name, None)
    return Plan(*plan)


#: Pages reach it decompressed, and those that it restores still pass a refresh's redirect (580).
UNCHANGED_PAGES = ("DOWNLOADER_MIDDLEWARES", UnchangedMiddleware, 585)
