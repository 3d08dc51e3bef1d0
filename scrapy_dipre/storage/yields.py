"""What each page gave, for the verdict. The table is temporary, and no part of the state."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator, Mapping

from harvest_core.page import Document
from harvest_core.page.folding import fold
from harvest_core.page.urls import site_of

from ..page_types.misses import Gave
from ..patterns.data_patterns import DataListPattern
from .store import SqliteStore

_TABLES = """
DROP TABLE IF EXISTS temp.gave;
DROP TABLE IF EXISTS temp.moved;
CREATE TEMP TABLE gave (url TEXT PRIMARY KEY, site TEXT, items INTEGER, is_single INTEGER);
CREATE TEMP TABLE moved AS SELECT * FROM dipre_redirects;
CREATE INDEX temp.moved_by_url ON moved (url);
"""


class Yields:
    """Implements `misses.Yields`.

    `joined` has the number of joined rows that a page is part of. `lacking` has the links on the
    pages of rows that lack a value.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        store: SqliteStore,
        min_confidence: float,
        joined: Mapping[str, int],
        lacking: Collection[str],
    ) -> None:
        self._run, self._store, self._lacking = db.execute, store, lacking
        db.executescript(_TABLES)
        with db:
            db.execute(
                """INSERT INTO gave SELECT url, seen.site, count(*),
                    max(json_extract(dipre_rules.rule, '$.kind') IN ('anchors', 'data_item'))
                FROM dipre_sightings AS seen JOIN dipre_rules ON id = seen.rule
                WHERE confidence >= ? OR item IN (SELECT id FROM dipre_items) GROUP BY url""",
                (min_confidence,),
            )
            rows = ((url, site_of(url), number, number == 1) for url, number in joined.items())
            db.executemany("INSERT OR IGNORE INTO gave VALUES (?, ?, ?, ?)", rows)
        #: Those that gave items.
        self.sites: set[str] = {site for (site,) in db.execute("SELECT DISTINCT site FROM gave")}

    def has_more_than_seeds(self) -> bool:
        """A joined row that waits for a page is not among the items yet."""
        query = """SELECT 1 FROM dipre_items
            WHERE key NOT IN (SELECT key FROM dipre_seeds WHERE origin) UNION ALL
            SELECT 1 FROM dipre_joins WHERE item NOT IN (SELECT id FROM dipre_items) LIMIT 1"""
        return bool(self._run(query).fetchone())

    def pages(self) -> Iterator[tuple[str, Gave]]:
        query = "SELECT url, is_single FROM dipre_pages LEFT JOIN gave USING (url) GROUP BY url"
        for url, is_single in self._run(f"{query} ORDER BY items DESC, min(id)"):
            yield url, _gave(is_single)

    def gave(self, link: str) -> Gave:
        query = """SELECT max(is_single) FROM gave
            WHERE url IN (:link, (SELECT url FROM dipre_redirects WHERE origin = :link))"""
        return _gave(self._run(query, {"link": link}).fetchone()[0])

    def load(self, url: str) -> Document:
        return self._store.parse_page(self._store.latest(url))

    def gave_from_data(self, site: str) -> bool:
        return any(isinstance(rule.pattern, DataListPattern) for rule in self._store.rules(site))

    def origins(self, url: str) -> list[str]:
        return [origin for (origin,) in self._run("SELECT origin FROM moved WHERE url = ?", (url,))]

    def is_accounted_for(self, page: Document) -> bool:
        names = (fold(heading.text_content()) for heading in page.root.iter("h1"))
        return page.url in self._lacking or any(map(self._store.keys_named, names))


def _gave(is_single: int | None) -> Gave:
    return Gave.NOTHING if is_single is None else Gave.ONE_ITEM if is_single else Gave.LIST
