"""The stored pages, their word index, and the leads and re-reads that hang on them."""

from __future__ import annotations

import hashlib
import sqlite3
import zlib
from collections.abc import Collection, Iterable

from harvest_core.page import Document, read_document
from harvest_core.page.urls import kind_by_url, site_of

from ..patterns.page import Page
from ..patterns.store import Lead, PageSummary
from ..patterns.text import Key
from ..patterns.wording import Wording

MAX_SEARCH_RESULTS = 200
"""A seed on more pages than this stands in a menu or an advert."""
MAX_RUNS_INDEXED_AT_ONCE = 20_000
UNINDEXED = 2
"""The `open` of a longer page until a search needs its words, which take more memory than it."""
MAX_LATEST = 200
CHARACTERS_PER_TERM = 10
ROW_BYTES = 200
"""What a page's rows take beside its URL, headline, HTML and words."""
INDEX_BYTES_PER_CHARACTER = 4
"""Words are kept once as text, once in the index, and once more while its parts are merged."""

MAX_STALE_SHARE = 0.25
"""Deleted words stay in the index until it is merged. They may take this share of the bound."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS dipre_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT, address BLOB, digest BLOB, url TEXT,
    headline TEXT, bytes INTEGER, index_bytes INTEGER DEFAULT 0, open INTEGER DEFAULT 0);
CREATE UNIQUE INDEX IF NOT EXISTS dipre_pages_by_site ON dipre_pages (site, address, digest);
CREATE INDEX IF NOT EXISTS dipre_pages_by_age ON dipre_pages (open, id);
CREATE TABLE IF NOT EXISTS dipre_html (page INTEGER PRIMARY KEY, html BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS dipre_words
    USING fts5 (words, tokenize = ascii, detail = none, columnsize = 0);
CREATE TABLE IF NOT EXISTS dipre_visits (address BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_unread (page INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS dipre_leads (
    page INTEGER, key TEXT, site TEXT, subject INTEGER, PRIMARY KEY (page, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS dipre_leads_by_site ON dipre_leads (site);
CREATE TABLE IF NOT EXISTS dipre_usage AS SELECT 0 AS pages, 0 AS bytes, 0 AS stale;
CREATE TRIGGER IF NOT EXISTS dipre_page_added AFTER INSERT ON dipre_pages BEGIN
    UPDATE dipre_usage SET pages = pages + 1, bytes = bytes + new.bytes; END;
CREATE TRIGGER IF NOT EXISTS dipre_page_indexed AFTER UPDATE OF index_bytes ON dipre_pages BEGIN
    UPDATE dipre_usage SET bytes = bytes + new.index_bytes - old.index_bytes,
        stale = stale + old.index_bytes; END;
CREATE TRIGGER IF NOT EXISTS dipre_page_dropped AFTER DELETE ON dipre_pages BEGIN
    UPDATE dipre_usage SET pages = pages - 1, bytes = bytes - old.bytes - old.index_bytes; END;
"""


def key_to_text(key: Key) -> str:
    return " ".join(key)


def key_from_text(text: str) -> Key:
    return tuple(text.split(" "))


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:12]


class PageStore:
    """The part of `SqliteStore` that is bounded in size."""

    def __init__(self, db: sqlite3.Connection) -> None:
        db.executescript(_SCHEMA)
        self._run = db.execute
        #: How many times this run has parsed a stored page.
        self.parsed = 0

    def visit(self, url: str) -> bool:
        row = (_digest(url.encode()),)
        return bool(self._run("INSERT OR IGNORE INTO dipre_visits VALUES (?)", row).rowcount)

    def add_page(self, url: str, html: str) -> int | None:
        data = html.encode(errors="replace")
        same = site_of(url), _digest(url.encode()), _digest(data)
        query = "SELECT 1 FROM dipre_pages WHERE site = ? AND address = ? AND digest = ?"
        if self._run(query, same).fetchone():
            return None
        packed = zlib.compress(data, 1)
        added = self._run(
            "INSERT INTO dipre_pages (site, address, digest, url, bytes) VALUES (?, ?, ?, ?, ?)",
            (*same, url, len(packed) + len(url) + ROW_BYTES),
        )
        self._run("INSERT INTO dipre_html VALUES (?, ?)", (added.lastrowid, packed))
        return added.lastrowid

    def latest(self, url: str) -> int:
        query = "SELECT max(id) FROM dipre_pages WHERE site = ? AND address = ?"
        return int(self._run(query, (site_of(url), _digest(url.encode()))).fetchone()[0])

    def would_sample(self, url: str, size: int) -> bool:
        last = self._run(
            "SELECT address FROM dipre_pages WHERE site = ? ORDER BY address LIMIT 1 OFFSET ?",
            (site_of(url), size - 1),
        ).fetchone()
        return last is None or _digest(url.encode()) < last[0]

    def count_pages(self) -> int:
        return int(self._run("SELECT pages FROM dipre_usage").fetchone()[0])

    def evict_pages(self, max_pages: int, max_bytes: int) -> int:
        evicted = 0
        (stale,) = self._run("SELECT stale FROM dipre_usage").fetchone()
        if stale > MAX_STALE_SHARE * max_bytes:
            self._run("INSERT INTO dipre_words (dipre_words) VALUES ('optimize')")
            self._run("UPDATE dipre_usage SET stale = 0")
        excess = "SELECT pages > ? OR bytes > ? FROM dipre_usage"
        while self._run(excess, (max_pages, (1 - MAX_STALE_SHARE) * max_bytes)).fetchone()[0]:
            (page_id,) = self._run(
                "SELECT id FROM dipre_pages ORDER BY open, id LIMIT 1"
            ).fetchone()
            self.close_page(page_id)
            self._run("UPDATE dipre_pages SET index_bytes = 0 WHERE id = ?", (page_id,))
            self._run("DELETE FROM dipre_words WHERE rowid = ?", (page_id,))
            self._run("DELETE FROM dipre_html WHERE page = ?", (page_id,))
            self._run("DELETE FROM dipre_pages WHERE id = ?", (page_id,))
            evicted += 1
        return evicted

    def load_page(self, page_id: int) -> tuple[str, str]:
        url, html = self._run(
            "SELECT url, html FROM dipre_pages JOIN dipre_html ON page = id WHERE id = ?",
            (page_id,),
        ).fetchone()
        try:
            return url, zlib.decompress(html).decode()
        except zlib.error:  # SQLite's own checks don't look inside a value
            raise sqlite3.DatabaseError("a page stored in it is damaged") from None

    def parse_page(self, page_id: int) -> Document:
        self.parsed += 1
        url, html = self.load_page(page_id)
        return read_document(html, url)

    def open_page(self, page_id: int, wording: Wording) -> None:
        update = "UPDATE dipre_pages SET open = ?, headline = ? WHERE id = ?"
        self._run(update, (UNINDEXED, wording.headline, page_id))
        if len(wording.shown.lines) <= MAX_RUNS_INDEXED_AT_ONCE:
            self._index(page_id, wording)

    def complete_index(self, unless_sighted: Key = ()) -> None:
        waiting = self._run(
            """SELECT id FROM dipre_pages WHERE open = ? AND NOT EXISTS (
                SELECT 1 FROM dipre_sightings WHERE key = ? AND url = dipre_pages.url)""",
            (UNINDEXED, key_to_text(unless_sighted)),
        )
        for (page_id,) in waiting.fetchall():
            self._index(page_id, Page(self.parse_page(page_id)).wording)

    def _index(self, page_id: int, wording: Wording) -> None:
        words = " ".join(wording.terms())
        self._run(
            """UPDATE dipre_pages SET open = 1, index_bytes = ? + length(CAST(headline AS BLOB))
            WHERE id = ?""",
            (INDEX_BYTES_PER_CHARACTER * len(words.encode()), page_id),
        )
        self._run("INSERT INTO dipre_words (rowid, words) VALUES (?, ?)", (page_id, words))

    def close_page(self, page_id: int) -> None:
        """Its words stay until it is evicted, since deleting them costs as much as indexing."""
        self._run("UPDATE dipre_pages SET open = 0, headline = NULL WHERE id = ?", (page_id,))
        self._run("DELETE FROM dipre_leads WHERE page = ?", (page_id,))
        self._run("DELETE FROM dipre_unread WHERE page = ?", (page_id,))

    def search(self, terms: Iterable[str], unless_sighted: Key) -> list[PageSummary]:
        self.complete_index(unless_sighted)
        query = " ".join(f'"{term}"' for term in terms)
        rows = self._run(
            """SELECT id, site, headline FROM dipre_words CROSS JOIN dipre_pages
            ON id = dipre_words.rowid WHERE dipre_words MATCH ? AND open AND NOT EXISTS (
                SELECT 1 FROM dipre_sightings WHERE key = ? AND url = dipre_pages.url) LIMIT ?""",
            (query, key_to_text(unless_sighted), MAX_SEARCH_RESULTS),
        )
        return [PageSummary(*row) for row in rows]

    def terms_beside(self, url: str, limit: int) -> set[str] | None:
        others = "FROM dipre_pages WHERE open AND url != ?"
        size, state = self._run(f"SELECT total(index_bytes), max(open) {others}", (url,)).fetchone()
        if state == UNINDEXED or size > limit * CHARACTERS_PER_TERM * INDEX_BYTES_PER_CHARACTER:
            return None
        rows = self._run(
            f"SELECT words FROM dipre_words WHERE rowid IN (SELECT id {others})", (url,)
        )
        return {term for (words,) in rows for term in words.split(" ")}

    def sample(self, site: str, size: int) -> dict[int, str]:
        query = "SELECT max(id), url FROM dipre_pages WHERE site = ? GROUP BY address"
        return dict(self._run(f"{query} ORDER BY address LIMIT ?", (site, size)))

    def latest_like(self, site: str, kinds: Collection[str], size: int) -> dict[int, str]:
        query = "SELECT id, url FROM dipre_pages WHERE site = ? ORDER BY id DESC LIMIT ?"
        latest = self._run(query, (site, MAX_LATEST))
        return dict([row for row in latest if kind_by_url(row[1]) in kinds][:size])

    def queue_unread(self, site: str) -> None:
        self._run(
            """INSERT OR IGNORE INTO dipre_unread
            SELECT id FROM dipre_pages INDEXED BY dipre_pages_by_site WHERE site = ? AND open""",
            (site,),
        )

    def next_unread(self) -> int | None:
        page_id: int | None = self._run("SELECT min(page) FROM dipre_unread").fetchone()[0]
        if page_id is not None:
            self._run("DELETE FROM dipre_unread WHERE page = ?", (page_id,))
        return page_id

    def add_lead(self, site: str, lead: Lead) -> bool:
        row = lead.page, key_to_text(lead.key), site, lead.subject
        added = self._run("INSERT OR IGNORE INTO dipre_leads VALUES (?, ?, ?, ?)", row)
        return bool(added.rowcount)

    def drop_leads(self, page_id: int, keys: Iterable[Key]) -> None:
        own = set(self._run("SELECT page, key FROM dipre_leads WHERE page = ?", (page_id,)))
        for row in own.intersection((page_id, key_to_text(key)) for key in keys) if own else ():
            self._run("DELETE FROM dipre_leads WHERE page = ? AND key = ?", row)

    def leads(self, site: str, *, limit: int, per_seed: int, per_page: int) -> list[Lead]:
        rows = self._run(
            """SELECT page, key, subject FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY page ORDER BY subject DESC, origin DESC, sites DESC, trust DESC
                ) AS on_page FROM (
                    SELECT *, row_number() OVER (PARTITION BY key ORDER BY subject DESC, page DESC)
                    AS of_seed FROM dipre_leads JOIN dipre_seeds USING (key) WHERE site = ?
                ) WHERE of_seed <= ?
            ) WHERE on_page <= ?
            ORDER BY subject DESC, origin DESC, of_seed, sites DESC, trust DESC, page, key
            LIMIT ?""",
            (site, per_seed, per_page, limit),
        )
        return [Lead(page_id, key_from_text(key), bool(subject)) for page_id, key, subject in rows]
