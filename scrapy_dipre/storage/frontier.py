"""The links that `scrapy dipre` has met, kept in the state, since a kill loses the queue."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable


class Frontier:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        with db:
            db.execute(
                """CREATE TABLE IF NOT EXISTS dipre_frontier
                (url TEXT PRIMARY KEY, depth INTEGER, fetched INTEGER) WITHOUT ROWID"""
            )

    def waiting(self) -> list[tuple[str, int]]:
        """Each link not yet fetched, with its depth."""
        return self._db.execute(
            "SELECT url, depth FROM dipre_frontier WHERE NOT fetched"
        ).fetchall()

    def advance(
        self, fetched: Iterable[str], links: Iterable[str] = (), depth: int = 0
    ) -> list[str]:
        """Note a page's URLs and its links in one step, and return the links still to fetch."""
        run, wanted = self._db.execute, []
        with self._db:
            for url in fetched:
                run("INSERT OR REPLACE INTO dipre_frontier VALUES (?, 0, 1)", (url,))
            for url in links:
                known = run("SELECT depth FROM dipre_frontier WHERE url = ?", (url,)).fetchone()
                if known is None or depth < known[0]:
                    run("INSERT OR REPLACE INTO dipre_frontier VALUES (?, ?, 0)", (url, depth))
                    wanted.append(url)
        return wanted

    def is_empty(self) -> bool:
        """So it is before a crawl, and after one that ran to its end."""
        return not self._db.execute("SELECT 1 FROM dipre_frontier").fetchone()

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM dipre_frontier")
