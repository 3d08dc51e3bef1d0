"""Records that span linked pages, joined from the stored pages when the crawl pauses or ends."""

from __future__ import annotations

import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from harvest_core.page.folding import fold
from harvest_core.phrases import counted

from ..inputs.task import Task
from ..patterns.identities import has_signs, release, signed_id
from ..patterns.patterns import Reading
from ..patterns.rules import SAVED
from ..patterns.seeds import MIN_VALUES, Seed
from ..patterns.shapes import fit
from ..patterns.store import Found
from ..patterns.summaries import summaries
from ..routes.data_graph import rows_of, uncovered
from ..routes.expressions import expression_graph
from ..routes.route_finding import MAX_SEEDS, learn_route
from ..routes.routes import SiteRoute, route_graph
from ..routes.skeletons import Node, Skeleton, best_skeleton, coverage, guessed, overlays
from ..storage.site_pages import SitePages
from ..storage.store import SqliteStore
from .once import Once, alone

logger = logging.getLogger(__name__)

SHAPE_WEIGHT = 0.3
"""The share of an item's confidence that hangs on its values looking like the seeds'."""


class Row(NamedTuple):
    found: Found
    waits: bool
    """For a linked page."""


@dataclass(frozen=True)
class Join:
    """What one route, or the expressions, give on a site. `Joiner` describes the lists."""

    rows: tuple[Row, ...]
    sources: Mapping[str, int]
    lacking: frozenset[str]
    guessed: tuple[str, ...]
    route: SiteRoute | None = None
    unmatched: tuple[str, ...] = ()
    """The fields whose expressions match nowhere."""


class Joins(NamedTuple):
    each: tuple[Join, ...]


class Joiner:
    """Releases joined items into the store, which lets each out once."""

    def __init__(
        self,
        db: sqlite3.Connection,
        store: SqliteStore,
        task: Task,
        counts: Counter[str],
        min_confidence: float,
    ) -> None:
        self._min_confidence = min_confidence
        self._db, self._store, self._task, self._counts = db, store, task, counts
        self._stale: dict[str, None] = dict.fromkeys(
            site for (site,) in db.execute("SELECT DISTINCT site FROM dipre_pages")
        )
        self.known_routes = task.routes or self._earlier_routes()
        self._waiting: dict[str, list[Found]] = {}
        self._unmatched: dict[str, tuple[Sequence[str], list[Found]]] = {}
        self._routes: dict[str, list[SiteRoute]] = {}
        #: The number of rows that each page is part of, and the links of rows that lack a value.
        self.sources: Counter[str] = Counter()
        self.lacking: set[str] = set()
        #: The pages on which a value may have been joined to the wrong record.
        self.guessed: dict[str, None] = {}

    @property
    def routes(self) -> list[SiteRoute]:
        return [route for routes in self._routes.values() for route in routes]

    def note(self, site: str, url: str, redirected_from: Iterable[str]) -> None:
        self._stale[site] = None
        rows = [(origin, url) for origin in redirected_from]
        self._db.executemany("REPLACE INTO dipre_redirects VALUES (?, ?)", rows)

    def join(
        self, seeds: Sequence[Seed], *, last_resort: bool, once: Once = alone
    ) -> Iterator[None]:
        """Read each site that has new pages and no ordinary pattern, pausing after each.

        A menu may make seeds seem to stand whole on a page. Such a site waits for the last resort,
        after ordinary learning has had its turn.
        """
        for site in list(self._stale):
            del self._stale[site]
            if not (self._task.learning and self._store.rules(site)):
                is_last = last_resort or (self._task.learning and site in self._waiting)
                find = partial(self._find, site, seeds[:MAX_SEEDS], is_last)
                self._take(site, once(f"join:{is_last}:{site}", (), Joins, find).each)
                if not last_resort and site not in self._waiting:
                    self._stale[site] = None
                yield

    def finish(self, *, complete: bool) -> None:
        """Settle the rows whose linked page never came. A crawl cut short may yet be resumed."""
        waiting = [found for rows in self._waiting.values() for found in rows]
        if waiting:
            self._counts["rows_without_page"] = len(waiting)
            outcome = "Its fields are null" if complete else "The crawl was cut short: left out"
            rows = counted(len(waiting), "row")
            logger.warning("The linked page of %s was not fetched. %s.", rows, outcome)
        for site, (fields, held) in self._unmatched.items():
            outcome = "It is null" if complete else "The crawl was cut short: its rows are left out"
            logger.warning("Nothing on %s matched %s. %s.", site, " or ".join(fields), outcome)
            waiting += held
        for found in waiting if complete else ():
            self._release(found)

    def _earlier_routes(self) -> Sequence[SiteRoute]:
        """Those that this state has learnt, for when the seeds are no longer on the site."""
        routes = {}
        for (text,) in self._db.execute("SELECT pattern FROM dipre_join_patterns ORDER BY id"):
            if (pattern := json.loads(text)).pop("kind") == "route" and self._task.learning:
                saved = SAVED.load(SiteRoute, pattern, "route")
                routes[saved.site, saved.route] = saved
        return list(routes.values())

    def _find(self, site: str, seeds: Sequence[Seed], last_resort: bool) -> Joins:
        """The part of joining that reads pages. It changes nothing."""

        @cache
        def view(former_prices: bool) -> SitePages:
            return SitePages(self._db, self._store, site, former_prices=former_prices)

        if self._task.expressions:
            roots = expression_graph(view(True), self._task.expressions)
            matched = {number for root in roots for number in root.fields}
            unmatched = (x for n, x in enumerate(self._task.relation.fields) if n not in matched)
            return Joins((replace(self._join(view(True), roots, None), unmatched=(*unmatched,)),))
        routes = []
        if self._task.learning:
            routes = list(_learn(site, view(False), seeds, last_resort))
            if not routes and view(False).has_left_out_prices:
                routes = list(_learn(site, view(True), seeds, last_resort))
        known = self.known_routes if last_resort else self._task.routes
        joins = []
        for saved in routes or [saved for saved in known if saved.site == site]:
            pages = view(saved.former_prices)
            roots = route_graph(pages, saved.route, pages.urls(saved.route.markup))
            joins.append(self._join(pages, roots, saved))
        return Joins(tuple(joins))

    def _join(self, pages: SitePages, roots: Sequence[Node], route: SiteRoute | None) -> Join:
        skeleton = best_skeleton(roots)
        sources: Counter[str] = Counter()
        short: set[str] = set()
        for overlay in (overlay for root in roots for overlay in overlays(skeleton, root)):
            urls = [value.url for value in overlay.values() if value.text]
            if len(urls) >= MIN_VALUES:
                sources.update(set(urls))
                short.update(urls if len(urls) < len(self._task.relation.fields) else ())
        lacking = (pages.resolve(x.url) or "" for url in short for x in pages.load(url).links)
        rows = tuple(self._rows(skeleton, roots, route))
        return Join(rows, sources, frozenset(lacking), tuple(guessed(roots)), route)

    def _rows(
        self, skeleton: Skeleton, roots: Sequence[Node], route: SiteRoute | None
    ) -> Iterator[Row]:
        support, examples = ((1 + route.support) / 2, route.examples) if route else (1.0, ())
        support *= (1 + coverage(skeleton, roots)) / 2
        given = {tuple(map(fold, example)) for example in examples}
        rows = rows_of(skeleton, roots, len(self._task.relation.fields))
        # A row that lacks only a page is an item, whatever its figures.
        sums = summaries([Reading(row.cells) for row in rows]) if examples else set()
        for row in rows:
            if not row.waiting and Reading(row.cells) in sums:
                continue
            unlike = 1 - fit(row.values, examples) if examples else 0
            is_seed = tuple(map(fold, row.values)) in given
            confidence = 1.0 if is_seed else support * (1 - SHAPE_WEIGHT * unlike)
            if confidence >= self._min_confidence:
                found = Found(signed_id(row.values), row.cells, row.url, confidence)
                yield Row(found, row.waiting)

    def _take(self, site: str, joins: Sequence[Join]) -> None:
        if not joins:
            return
        if routes := [join.route for join in joins if join.route]:
            # What a few seeds happen to show on one page must not become a pattern as well.
            self._store.save_progress(self._store.progress(site)._replace(unsettled=False))
            self._routes[site] = routes
        self._unmatched.pop(site, None)
        rows: list[Row] = []
        for join in joins:
            self._note_pattern(site, join)
            self.sources |= Counter(join.sources)
            self.lacking |= join.lacking
            self.guessed.update(dict.fromkeys(join.guessed))
            # A field that is nowhere yet may stand on a kind of page that is still to be reached.
            if join.rows and join.unmatched:
                self._unmatched[site] = join.unmatched, [row.found for row in join.rows]
            else:
                rows += join.rows
        self._deliver(site, rows)

    def _note_pattern(self, site: str, join: Join) -> None:
        """For look-ups."""
        if join.route:
            pattern = {"kind": "route", **SAVED.dump(join.route)}
        else:
            named = zip(self._task.relation.fields, self._task.expressions, strict=True)
            pattern = {"kind": "expressions", "fields": {name: x.pattern for name, x in named}}
        run, text = self._db.execute, (json.dumps(pattern),)
        run("INSERT OR IGNORE INTO dipre_join_patterns VALUES (NULL, ?)", text)
        (number,) = run("SELECT id FROM dipre_join_patterns WHERE pattern = ?", text).fetchone()
        items = ((row.found.id, site, number) for row in join.rows)
        self._db.executemany("INSERT OR IGNORE INTO dipre_joins VALUES (?, ?, ?)", items)

    def _deliver(self, site: str, rows: Sequence[Row]) -> None:
        """One route may give part of what another gives whole."""
        whole = uncovered({found.cells for found, _ in rows}, ())
        self._waiting[site] = [found for found, waits in rows if waits and found.cells in whole]
        self._counts["skeletons"] = len(self._waiting)
        for found, waits in sorted(rows, key=lambda row: has_signs(Reading(row[0].cells).values)):
            if not waits and found.cells in whole:
                self._release(found)

    def _release(self, found: Found) -> None:
        item_id = release(self._store, found, self._task.relation.naming_field)
        self._counts["items"] += item_id is not None
        if item_id not in (None, found.id):
            query = (
                "REPLACE INTO dipre_joins SELECT ?, site, pattern FROM dipre_joins WHERE item = ?"
            )
            self._db.execute(query, (item_id, found.id))


def _learn(
    site: str, pages: SitePages, seeds: Sequence[Seed], last_resort: bool
) -> Iterator[SiteRoute]:
    """The seeds that one route does not give back may teach another."""
    examples = tuple(seed.values for seed in seeds)
    while learnt := learn_route(pages, seeds, last_resort=last_resort):
        yield SiteRoute(site, learnt.support, examples, learnt.route, pages.former_prices)
        seeds = [seed for seed in seeds if seed not in learnt.seeds]
