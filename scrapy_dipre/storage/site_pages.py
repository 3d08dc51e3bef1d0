"""The stored pages of one site, as joining reads them: by URL, by markup and by value."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache

from w3lib.url import canonicalize_url

from ..patterns.page import Page
from ..patterns.text import search_terms
from ..routes.data_graph import Sheet
from .store import SqliteStore

MAX_PARSED_PAGES = 64
MAX_CACHED_URLS = 1 << 16


class SitePages:
    """Implements `routes.data_graph.Pages`."""

    def __init__(
        self, db: sqlite3.Connection, store: SqliteStore, site: str, *, former_prices: bool
    ) -> None:
        self.former_prices = former_prices
        self.has_left_out_prices = False
        self._db, self._store, self._site = db, store, site
        query = "SELECT url, id FROM dipre_pages WHERE site = ? ORDER BY id"
        self._ids: dict[str, int] = dict(db.execute(query, (site,)))
        moved = db.execute("SELECT origin, url FROM dipre_redirects")
        self._names = {_canonical(old): url for old, url in moved if url in self._ids}
        self._names |= {_canonical(url): url for url in self._ids}
        self._load = lru_cache(MAX_PARSED_PAGES)(self._parse)

    def urls(self, markup: Iterable[str] = ()) -> Iterator[str]:
        for url, page_id in self._ids.items():
            _, html = self._store.load_page(page_id)
            if all(text in html for text in markup):
                yield url

    def showing(self, value: str) -> list[str]:
        self._store.complete_index()
        rows = self._db.execute(
            """SELECT url FROM dipre_words CROSS JOIN dipre_pages ON id = dipre_words.rowid
            WHERE dipre_words MATCH ? AND open AND site = ? ORDER BY id""",
            (" ".join(f'"{term}"' for term in search_terms(value)), self._site),
        )
        return [url for (url,) in rows]

    def resolve(self, url: str) -> str | None:
        return url if url in self._ids else self._names.get(_canonical(url))

    def load(self, url: str) -> Sheet:
        return self._load(url)

    def _parse(self, url: str) -> Sheet:
        page = Page(self._store.parse_page(self._ids[url]))
        shown = page if self.former_prices else page.current
        self.has_left_out_prices |= shown is not page
        return Sheet(shown)


@lru_cache(MAX_CACHED_URLS)
def _canonical(url: str) -> str:
    try:
        return canonicalize_url(url)
    except ValueError:
        return url
