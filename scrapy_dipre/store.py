"""The learner's store, on the crawl's SQLite state. The caller commits."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence

from scrapy_depta.support.state import StateError

from .bootstrap.page import Page
from .bootstrap.rules import Rule, Sighting
from .bootstrap.seeds import Relation, Seed
from .bootstrap.store import Found, Lead, PageSummary
from .bootstrap.text import Key

MAX_SEARCH_RESULTS = 200
"""A seed on more pages than this stands in a menu or an advert."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS dipre_relation (digest BLOB);
CREATE TABLE IF NOT EXISTS dipre_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT, digest BLOB, url TEXT, headline TEXT,
    open INTEGER DEFAULT 0);
CREATE UNIQUE INDEX IF NOT EXISTS dipre_pages_by_site ON dipre_pages (site, digest);
CREATE INDEX IF NOT EXISTS dipre_pages_by_age ON dipre_pages (open, id);
CREATE TABLE IF NOT EXISTS dipre_html (page INTEGER PRIMARY KEY, html BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS dipre_words
    USING fts5 (words, tokenize = ascii, detail = none, columnsize = 0);
CREATE TABLE IF NOT EXISTS dipre_unread (page INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS dipre_rules (id INTEGER PRIMARY KEY, rule TEXT);
CREATE TABLE IF NOT EXISTS dipre_seeds (
    key TEXT PRIMARY KEY, item TEXT, trust REAL, given INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_leads (
    page INTEGER, key TEXT, site TEXT, subject INTEGER, PRIMARY KEY (page, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS dipre_leads_by_site ON dipre_leads (site);
CREATE TABLE IF NOT EXISTS dipre_sightings (
    key TEXT, page INTEGER, item TEXT, url TEXT, rule INTEGER,
    PRIMARY KEY (key, page, item)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_evidence (
    item TEXT, site TEXT, confidence REAL, PRIMARY KEY (item, site)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_items (
    position INTEGER PRIMARY KEY, id TEXT UNIQUE, cells TEXT, url TEXT, confidence REAL);
"""


def _text(key: Key) -> str:
    return " ".join(key)


def _key(text: str) -> Key:
    return tuple(text.split(" "))


class SqliteStore:
    """Implements `bootstrap.store.Store`, where the methods are described."""

    def __init__(self, db: sqlite3.Connection, relation: Relation) -> None:
        db.executescript(_SCHEMA)
        self._run = db.execute
        self._claim(relation)
        self._page_count: int = self._run("SELECT count(*) FROM dipre_pages").fetchone()[0]
        self._rule_ids: dict[Rule, int] = {}
        self._rules: dict[str, list[Rule]] = {}
        for rule_id, text in self._run("SELECT id, rule FROM dipre_rules ORDER BY id"):
            self._remember(Rule.from_dict(json.loads(text)), rule_id)

    def _claim(self, relation: Relation) -> None:
        described = json.dumps([relation.fields, sorted(seed.key for seed in relation.seeds)])
        digest = hashlib.sha256(described.encode()).digest()
        stored = self._run("SELECT digest FROM dipre_relation").fetchone()
        if stored is None:
            self._run("INSERT INTO dipre_relation VALUES (?)", (digest,))
        elif stored[0] != digest:
            raise StateError(
                "The state file was made with other seeds. "
                "Give the same seeds, or another HARVEST_STATE or JOBDIR."
            )

    def add_page(self, page: Page, html: str) -> int | None:
        data = html.encode(errors="replace")
        digest = hashlib.sha256(page.url.encode() + data).digest()[:16]
        added = self._run(
            "INSERT OR IGNORE INTO dipre_pages (site, digest, url, headline) VALUES (?, ?, ?, ?)",
            (page.site, digest, page.url, page.headline),
        )
        if not added.rowcount:
            return None
        self._run("INSERT INTO dipre_html VALUES (?, ?)", (added.lastrowid, zlib.compress(data, 1)))
        self._page_count += 1
        return added.lastrowid

    def evict_pages(self, keep: int) -> int:
        excess = max(self._page_count - keep, 0)
        oldest = self._run("SELECT id FROM dipre_pages ORDER BY open, id LIMIT ?", (excess,))
        for (page_id,) in oldest.fetchall():
            self.close_page(page_id)
            self._run("DELETE FROM dipre_html WHERE page = ?", (page_id,))
            self._run("DELETE FROM dipre_pages WHERE id = ?", (page_id,))
        self._page_count -= excess
        return excess

    def load_page(self, page_id: int) -> tuple[str, str]:
        url, html = self._run(
            "SELECT url, html FROM dipre_pages JOIN dipre_html ON page = id WHERE id = ?",
            (page_id,),
        ).fetchone()
        return url, zlib.decompress(html).decode()

    def open_page(self, page_id: int, terms: Iterable[str]) -> None:
        self._run("UPDATE dipre_pages SET open = 1 WHERE id = ?", (page_id,))
        self._run(
            "INSERT INTO dipre_words (rowid, words) VALUES (?, ?)", (page_id, " ".join(terms))
        )

    def close_page(self, page_id: int) -> None:
        self._run("UPDATE dipre_pages SET open = 0 WHERE id = ?", (page_id,))
        self._run("DELETE FROM dipre_words WHERE rowid = ?", (page_id,))
        self._run("DELETE FROM dipre_leads WHERE page = ?", (page_id,))
        self._run("DELETE FROM dipre_unread WHERE page = ?", (page_id,))

    def search(self, terms: Iterable[str], unless_sighted: Key) -> list[PageSummary]:
        query = " ".join(f'"{term}"' for term in terms)
        rows = self._run(
            """SELECT id, site, headline FROM dipre_words CROSS JOIN dipre_pages
            ON id = dipre_words.rowid WHERE dipre_words MATCH ?
            AND NOT EXISTS (SELECT 1 FROM dipre_sightings WHERE key = ? AND page = id) LIMIT ?""",
            (query, _text(unless_sighted), MAX_SEARCH_RESULTS),
        )
        return [PageSummary(*row) for row in rows]

    def sample(self, site: str, size: int) -> list[int]:
        query = "SELECT id FROM dipre_pages WHERE site = ? ORDER BY digest LIMIT ?"
        return [page_id for (page_id,) in self._run(query, (site, size))]

    def add_rule(self, rule: Rule) -> None:
        added = self._run(
            "INSERT INTO dipre_rules (rule) VALUES (?)", (json.dumps(rule.to_dict()),)
        )
        self._remember(rule, added.lastrowid or 0)
        self._run(
            """INSERT OR IGNORE INTO dipre_unread
            SELECT id FROM dipre_pages INDEXED BY dipre_pages_by_site WHERE site = ? AND open""",
            (rule.site,),
        )

    def _remember(self, rule: Rule, rule_id: int) -> None:
        self._rule_ids[rule] = rule_id
        self._rules.setdefault(rule.site, []).append(rule)

    def rules(self, site: str) -> Sequence[Rule]:
        return self._rules.get(site, ())

    def next_unread(self) -> int | None:
        page_id: int | None = self._run("SELECT min(page) FROM dipre_unread").fetchone()[0]
        self._run("DELETE FROM dipre_unread WHERE page = ?", (page_id,))
        return page_id

    def add_seed(self, seed: Seed) -> bool:
        key = _text(seed.key)
        row = key, json.dumps(seed.values), seed.trust, seed.given
        if self._run("INSERT OR IGNORE INTO dipre_seeds VALUES (?, ?, ?, ?)", row).rowcount:
            return True
        self._run("UPDATE dipre_seeds SET trust = max(trust, ?) WHERE key = ?", (seed.trust, key))
        return False

    def seed(self, key: Key) -> Seed:
        query = "SELECT item, trust, given FROM dipre_seeds WHERE key = ?"
        item, trust, given = self._run(query, (_text(key),)).fetchone()
        return Seed(tuple(json.loads(item)), trust, bool(given))

    def seed_keys(self) -> Iterator[Key]:
        return (_key(text) for (text,) in self._run("SELECT key FROM dipre_seeds"))

    def add_lead(self, site: str, lead: Lead) -> None:
        row = lead.page, _text(lead.key), site, lead.subject
        self._run("INSERT OR IGNORE INTO dipre_leads VALUES (?, ?, ?, ?)", row)

    def drop_lead(self, page_id: int, key: Key) -> None:
        self._run("DELETE FROM dipre_leads WHERE page = ? AND key = ?", (page_id, _text(key)))

    def leads(self, site: str, *, limit: int, per_seed: int, per_page: int) -> list[Lead]:
        rows = self._run(
            """SELECT page, key, subject FROM (
                SELECT *, row_number() OVER (PARTITION BY page ORDER BY subject DESC, trust DESC)
                AS on_page FROM (
                    SELECT *, row_number() OVER (PARTITION BY key ORDER BY subject DESC, page DESC)
                    AS of_seed FROM dipre_leads JOIN dipre_seeds USING (key) WHERE site = ?
                ) WHERE of_seed <= ?
            ) WHERE on_page <= ? ORDER BY subject DESC, given DESC, of_seed, trust DESC, page, key
            LIMIT ?""",
            (site, per_seed, per_page, limit),
        )
        return [Lead(page_id, _key(key), bool(subject)) for page_id, key, subject in rows]

    def sites_with_leads(self) -> list[str]:
        return [site for (site,) in self._run("SELECT DISTINCT site FROM dipre_leads")]

    def add_sighting(self, item_id: str, page_id: int, page: Page, seen: Sighting) -> list[float]:
        self._run(
            "INSERT OR IGNORE INTO dipre_sightings VALUES (?, ?, ?, ?, ?)",
            (_text(seen.reading.key), page_id, item_id, page.url, self._rule_ids[seen.rule]),
        )
        self._run(
            """INSERT INTO dipre_evidence VALUES (?, ?, ?) ON CONFLICT (item, site)
            DO UPDATE SET confidence = max(confidence, excluded.confidence)""",
            (item_id, page.site, seen.confidence),
        )
        rows = self._run("SELECT confidence FROM dipre_evidence WHERE item = ?", (item_id,))
        return [confidence for (confidence,) in rows]

    def release(self, found: Found) -> bool:
        added = self._run(
            "INSERT OR IGNORE INTO dipre_items (id, cells, url, confidence) VALUES (?, ?, ?, ?)",
            (found.id, json.dumps(found.cells), found.url, found.confidence),
        )
        return bool(added.rowcount)

    def released(self, position: int) -> Found | None:
        query = "SELECT id, cells, url, confidence FROM dipre_items WHERE position = ?"
        if not (row := self._run(query, (position + 1,)).fetchone()):
            return None
        item_id, cells, url, confidence = row
        return Found(item_id, tuple(map(tuple, json.loads(cells))), url, confidence)
