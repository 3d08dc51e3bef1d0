"""A pass through a search: the planner asks, and its rows are taken in as any list's are."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scrapy import Request

from harvest_core.cluster import Cluster
from harvest_core.crawl.login import Login
from harvest_core.crawl.state import State, state_path
from harvest_core.errors import HarvestError
from scrapy_deepweb.crawl.fetching.hooks import Hooks
from scrapy_deepweb.crawl.form_crawl import Crawl
from scrapy_deepweb.planning import Choice, Range
from scrapy_deepweb.sources import Hints, Search, choose_search
from scrapy_deepweb.storage.ledger import Ledger, NotingLedger, SqliteLedger
from scrapy_deepweb.storage.roster import Assignment, Ending, Roster
from scrapy_harvest.site.addresses import is_below, query_of
from scrapy_harvest.site.web import Fetched, way_to
from scrapy_harvest.walking.intake import Rows

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from scrapy.crawler import Crawler

    from harvest_core.crawl.output import Output
    from scrapy_depta.fields.mapping import FieldMap
    from scrapy_harvest.crawl.web import SiteWeb
    from scrapy_harvest.walking.book import Task
    from scrapy_harvest.walking.rounds import Rounds

#: Begins the names of our ledgers in a state file.
LEDGER = "harvest "


class _OneSearch(Roster):
    advice = "Run it again; with --state, it goes on."

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(())
        self._cluster = Cluster.of(crawler)

    def keep(self, request: Request) -> Request:
        return self._cluster.keep_local(request) if self._cluster else request


class Searcher:
    """`flush` sends the rows so far, and `idle` waits until the engine has no request."""

    def __init__(
        self,
        crawler: Crawler,
        output: Output,
        flush: Callable[[], Awaitable[None]],
        idle: Callable[[], Awaitable[None]],
    ) -> None:
        self._crawler, self._output, self._flush, self._idle = crawler, output, flush, idle

    async def search(self, rounds: Rounds, web: SiteWeb, task: Task) -> bool:
        """False if it was stopped, and is still to do."""
        walk, its, renders = rounds.walk, rounds.walk.pass_of(task), task.data["render"]
        url, shelf = its.way.start, walk.shelf
        part = walk.bounds.part
        is_looked_at = not renders and (part or its not in walk.passes)
        search = await _search_at(web, url) if is_looked_at else None
        if not renders and its not in walk.passes:
            if not search or not (task.data["is_proven"] or _has_filters(search)):
                return True
            if part and not is_below(search.action, part):  # it searches the whole site
                return True
            # The lists of several categories may have one search, over the whole site.
            earlier = shelf.first("searches", f"{search.method} {search.action}", its.name)
            if earlier != its.name and not search.opens_with_results:
                shelf.put("searched", its.name, shelf.get("searched", earlier))
                return True

        async def take_rows(rows: list[dict[str, Any]], mapping: FieldMap) -> None:
            ids, taught = [row["_id"] for row in rows], walk.reader.taught_for(rows, mapping)
            rounds.intake.take_rows(its, task, Rows(rows, ids, taught, 0, rows[0]["_url"]))
            await self._flush()

        domains = getattr(self._crawler.spider, "allowed_domains", None)
        hooks = Hooks(
            lambda: Request(url),
            web.prepare,
            None,
            None,
            None,
            domains,
            lambda _: None,
            renders,
            take_rows,
        )
        form = Assignment(name := web.clean(url), Login.read(url), self._ledger(name), False)
        crawl = Crawl(
            self._crawler,
            hooks,
            _within(part, search),
            form,
            _OneSearch(self._crawler),
            self._output,
            None,
        )
        assert self._crawler.engine
        self._crawler.engine.crawl(crawl.first_request())
        await self._idle()
        outcome, ending = crawl.finish(is_closing=False)
        if ending is Ending.LEFT:
            return False
        shelf.put("searched", its.name, outcome.to_dict())
        if ending is not Ending.DONE and (outcome.coverage.rows or its in walk.passes):
            shelf.put("left", task.key, task)
        return True

    def _ledger(self, name: str) -> Ledger:
        if not state_path(self._crawler.settings) or Cluster.of(self._crawler):
            return NotingLedger()
        SqliteLedger.forms(state := State.of(self._crawler))
        return SqliteLedger(state, LEDGER + name)


def forget_searches(state: State) -> None:
    for name in SqliteLedger.forms(state):
        if name.startswith(LEDGER):
            SqliteLedger(state, name).restart({})


async def _search_at(web: SiteWeb, url: str) -> Search | None:
    if isinstance(page := await web.get(way_to(url)), Fetched) and page.shown.document:
        with suppress(HarvestError):
            return search if (search := choose_search(page.response, Hints())).fields else None
    return None


def _within(part: str, search: Search | None) -> Hints:
    """The filters that the user's address sets stay set."""
    names = {field.name for field in search.fields} if search else set()
    return Hints(fixed={name: (value,) for name, value in query_of(part).items() if name in names})


def _has_filters(search: Search) -> bool:
    """A box for words would take many requests to rule out a mere suspicion."""
    return len(search.fields) > 1 or isinstance(search.fields[0], Choice | Range)
