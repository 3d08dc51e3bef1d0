"""Getting one detail page: from the state, or else from a site that is still willing to give it."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from scrapy import Request
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredSemaphore

from harvest_core.crawl.emitting import Emitter
from harvest_core.crawl.pacing import Halted, Pacer, Stopped
from harvest_core.crawl.scope import OutOfScope, site_name
from harvest_core.details.links import link_in
from harvest_core.details.refusals import Page, is_challenge, speaks_of

if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Iterable, Mapping

    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger(__name__)

STOPPED = "the crawl stopped first"
OFF_SITE = "the link leads to another site"
NO_PAGE = "it is not an HTML page"
SKIPPED = "not requested, since the site refuses detail pages"
CHALLENGED = "the site answered with a captcha or a refusal"
REFUSALS = frozenset({401, 403, 429, 503})
#: Fewer refusals than this at the end of a crawl are taken for private records.
MIN_BLOCK_LENGTH = 3
MAX_PAGE_BYTES = 32 * 2**20
#: After this many refusals in a row, pages are skipped.
MAX_REFUSALS = 20
#: A page that takes longer than this is no reason to keep other requests waiting.
STALL_SECONDS = 3
#: The meta key of a request for one record's page.
OF_A_RECORD = "harvest_of_a_record"

P = TypeVar("P", bound=Page)


@dataclass(frozen=True)
class PageReader(Generic[P]):
    """One way to read records' pages, and to keep them in the state."""

    read: Callable[[Response], P | None]  # None for a file of another type
    dump: Callable[[P], str | bytes]
    load: Callable[[str | bytes], P | None]  # None for what another reader has stored


class _Site:
    """A refusal may concern one record. After `MAX_REFUSALS` in a row, pages are skipped, twice as
    many after each further refusal, until one that is tried comes through.
    """

    def __init__(self, concurrency: int) -> None:
        self.turns = DeferredSemaphore(concurrency)
        #: When each page under way was asked for.
        self.under_way: dict[object, float] = {}
        self.latest: int | None = None  # the hash of its texts
        self.note_served()

    def note_served(self) -> None:
        self.refusals, self.to_skip, self._gap = 0, 0, 1

    def note_refused(self) -> None:
        self.refusals += 1
        if self.refusals >= MAX_REFUSALS and not self.to_skip:
            self.to_skip, self._gap = self._gap, 2 * self._gap


class DetailRequests:
    def __init__(self, crawler: Crawler, db: sqlite3.Connection | None) -> None:
        self._crawler, self._db = crawler, db
        self._emitter, self._pacer = Emitter.of(crawler), Pacer.of(crawler, engages=False)
        self._refusal = ""
        self._is_blocked = False
        names = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")
        limit = min(filter(None, map(crawler.settings.getint, names)), default=1)
        self._sites: defaultdict[str, _Site] = defaultdict(lambda: _Site(limit))
        if db:
            db.execute("CREATE TABLE IF NOT EXISTS detail_pages (link TEXT PRIMARY KEY, page TEXT)")

    @property
    def block(self) -> str | None:
        """What a site answered, if it has kept pages from the crawl."""
        ends_refused = any(site.refusals >= MIN_BLOCK_LENGTH for site in self._sites.values())
        return self._refusal if self._is_blocked or ends_refused else None

    @property
    def is_stalled(self) -> bool:
        """Whether only slow pages are awaited, and the site could be asked for more."""
        busy = {name: site for name, site in self._sites.items() if site.under_way}
        return bool(busy) and all(
            site.turns.tokens
            and monotonic() - max(site.under_way.values()) > STALL_SECONDS
            and not self._pacer.is_pausing(name)
            for name, site in busy.items()
        )

    async def page(
        self,
        link: str,
        row: dict[str, Any],
        prepare: Callable[[Request], Request],
        reader: PageReader[P],
    ) -> P | str:
        """The page, or why there is none."""
        query = "SELECT page FROM detail_pages WHERE link = ?"
        stored = self._db and self._db.execute(query, (json.dumps(link),)).fetchone()
        if stored and (known := reader.load(stored[0])):
            return known
        site = self._sites[site_name(link)]
        await maybe_deferred_to_future(site.turns.acquire())
        site.under_way[ticket := object()] = monotonic()
        try:
            response = await self._fetch(site, link, prepare)
            if isinstance(response, str):
                return response
            page = self._checked(read, row, site) if (read := reader.read(response)) else NO_PAGE
        except Stopped:
            return STOPPED
        except Halted as error:
            return self._refused(site, str(error).rstrip("."), is_block=True)
        except OutOfScope:
            return OFF_SITE
        except Exception as error:
            logger.debug("A detail page failed", exc_info=True)
            # The link may hold the visit's token.
            cause = " ".join(word for word in str(error).split() if "://" not in word)
            return cause or type(error).__name__
        finally:
            del site.under_way[ticket]
            call_later(0, site.turns.release)  # at once, a long queue would be a deep recursion
        if self._db and not isinstance(page, str):
            with self._db:
                record = json.dumps(link), reader.dump(page)
                self._db.execute("REPLACE INTO detail_pages VALUES (?, ?)", record)
        return page

    def forget(self, link: str) -> None:
        """Have a later run fetch the page again."""
        if self._db:
            with self._db:
                self._db.execute("DELETE FROM detail_pages WHERE link = ?", (json.dumps(link),))

    async def _fetch(
        self, site: _Site, link: str, prepare: Callable[[Request], Request]
    ) -> Response | str:
        assert self._crawler.engine
        self._pacer.engage()
        if not self._crawler.crawling or self._emitter.is_closing:
            return STOPPED
        if site.to_skip:
            site.to_skip -= 1
            self._is_blocked = True
            return SKIPPED
        limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_PAGE_BYTES
        meta = {"download_maxsize": min(limit, MAX_PAGE_BYTES), OF_A_RECORD: True}
        request = Request(link, NO_CALLBACK, meta=meta)
        response = await self._crawler.engine.download_async(prepare(request))
        status = f"HTTP status {response.status}"
        if response.status in REFUSALS:
            return self._refused(site, status, is_block=response.status == 429)
        return response if 200 <= response.status < 300 else status

    def _checked(self, page: P, row: dict[str, Any], site: _Site) -> P | str:
        digest = hash(tuple(page.texts))
        is_repeat, site.latest = digest == site.latest, digest
        if (is_repeat or is_challenge(page)) and not speaks_of(page, row):
            if is_challenge(page):
                return self._refused(site, CHALLENGED, is_block=True)
            # A login, or a captcha in any language. The page itself is judged later.
            self._refused(site, "the same page for every link", is_block=False)
        else:
            site.note_served()
        return page

    def _refused(self, site: _Site, cause: str, *, is_block: bool) -> str:
        site.note_refused()
        self._refusal = cause
        self._is_blocked |= is_block
        return cause


def stored_links(db: sqlite3.Connection) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'detail_pages'").fetchone():
        return set()
    return {json.loads(link) for (link,) in db.execute("SELECT link FROM detail_pages")}


def keep_pages_of(db: sqlite3.Connection, rows: Iterable[Mapping[str, Any]]) -> None:
    """Drop the stored pages that none of these rows links to."""
    if unwanted := stored_links(db):
        unwanted.difference_update(link_in(cell) for row in rows for cell in row.values())
        links = ((json.dumps(link),) for link in unwanted)
        db.executemany("DELETE FROM detail_pages WHERE link = ?", links)
