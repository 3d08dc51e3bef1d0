"""The learner's store, on the crawl's SQLite state. The caller commits."""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple

from harvest_core.crawl.state import StateError

from ..patterns.rules import Rule, Sighting
from ..patterns.scoring import Rejection
from ..patterns.seeds import Relation, Seed
from ..patterns.store import Found, Origin, Progress, Trace
from ..patterns.text import Key
from .page_store import PageStore, key_from_text, key_to_text

_SCHEMA = """
CREATE TABLE IF NOT EXISTS dipre_relation (fields TEXT, seeds BLOB);
CREATE TABLE IF NOT EXISTS dipre_rules (id INTEGER PRIMARY KEY, site TEXT, rule TEXT);
CREATE INDEX IF NOT EXISTS dipre_rules_by_site ON dipre_rules (site);
CREATE TABLE IF NOT EXISTS dipre_sites (
    site TEXT PRIMARY KEY, pages INTEGER, leads INTEGER, studied_pages INTEGER,
    studied_leads INTEGER, unsettled INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS dipre_sites_unsettled ON dipre_sites (leads) WHERE unsettled;
CREATE TABLE IF NOT EXISTS dipre_rejections (site TEXT PRIMARY KEY, rejections TEXT);
CREATE TABLE IF NOT EXISTS dipre_seeds (
    position INTEGER PRIMARY KEY, key TEXT UNIQUE, item TEXT, origin INTEGER, sites INTEGER,
    trust REAL);
CREATE INDEX IF NOT EXISTS dipre_seeds_by_rank ON dipre_seeds (origin = 2, sites, trust);
CREATE TABLE IF NOT EXISTS dipre_searched (
    site TEXT, key TEXT, PRIMARY KEY (site, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_taught (item TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_traces (key TEXT PRIMARY KEY, url TEXT, missing TEXT);
CREATE TABLE IF NOT EXISTS dipre_sightings (
    key TEXT, url TEXT, item TEXT, site TEXT, rule INTEGER, confidence REAL,
    PRIMARY KEY (key, url, item)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_evidence (
    key TEXT, item TEXT, site TEXT, confidence REAL, PRIMARY KEY (key, item, site)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dipre_items (
    position INTEGER PRIMARY KEY, id TEXT UNIQUE, key TEXT, cells TEXT, url TEXT, confidence REAL,
    name TEXT);
CREATE INDEX IF NOT EXISTS dipre_items_by_name ON dipre_items (name);
CREATE TABLE IF NOT EXISTS dipre_held (
    id TEXT PRIMARY KEY, cells TEXT, url TEXT, confidence REAL, blanks INTEGER);
CREATE INDEX IF NOT EXISTS dipre_held_by_blanks ON dipre_held (blanks);
CREATE TABLE IF NOT EXISTS dipre_gaps (url TEXT PRIMARY KEY, entries TEXT);
CREATE TABLE IF NOT EXISTS dipre_joins (item TEXT PRIMARY KEY, site TEXT, pattern INTEGER);
CREATE TABLE IF NOT EXISTS dipre_join_patterns (id INTEGER PRIMARY KEY, pattern TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS dipre_redirects (origin TEXT PRIMARY KEY, url TEXT);
CREATE TABLE IF NOT EXISTS dipre_expressions (id INTEGER PRIMARY KEY, list TEXT);
"""
MAX_CACHED_SITES = 1000
CACHE_KILOBYTES = {False: 2_000, True: 20_000}
"""For a long list, or not. A large cache slows every commit."""
#: The tables that hold for one visit of the sites. A look-up needs only the findings.
_READINGS = (
    "pages html words unread leads sites rejections seeds searched taught traces evidence held"
)
_FINDINGS = "items sightings gaps joins visits redirects"


def _seed(item: str, trust: float, origin: int) -> Seed:
    return Seed(tuple(json.loads(item)), trust, origin != Origin.LEARNT)


def _found(item_id: str, cells: str, url: str, confidence: float) -> Found:
    return Found(item_id, tuple(map(tuple, json.loads(cells))), url, confidence)


class SqliteStore(PageStore):
    """Implements `patterns.store.Store`, where the methods are described."""

    def __init__(
        self,
        db: sqlite3.Connection,
        relation: Relation,
        expressions: Iterable[re.Pattern[str]] = (),
    ) -> None:
        db.executescript(_SCHEMA)
        super().__init__(db)
        self._claim(relation, expressions)
        self._rules: dict[str, dict[Rule, int]] = {}
        self._is_long = False

    def _claim(self, relation: Relation, expressions: Iterable[re.Pattern[str]]) -> None:
        keys = json.dumps(sorted(seed.key for seed in relation.seeds))
        digest = hashlib.sha256(keys.encode()).digest()
        listed = json.dumps([(x.pattern, x.flags) for x in expressions])
        for table, row, what in (
            ("dipre_relation", (json.dumps(relation.fields), digest), "seeds"),
            ("dipre_expressions", (1, listed), "DIPRE_FIELDS"),
        ):
            if (stored := self._run(f"SELECT * FROM {table}").fetchone()) is None:
                self._run(f"INSERT INTO {table} VALUES (?, ?)", row)
            elif stored != row:
                raise StateError(
                    f"The state file was made with other {what}. "
                    f"Give the same {what}, or another HARVEST_STATE or JOBDIR."
                )

    def forget_readings(self, *, rules: bool) -> None:
        self._empty(*_READINGS.split(), *["rules"] * rules)

    def forget_findings(self) -> None:
        self._empty(*_FINDINGS.split())

    def _empty(self, *tables: str) -> None:
        for table in tables:
            self._run(f"DELETE FROM dipre_{table}")

    def progress(self, site: str) -> Progress:
        row = self._run("SELECT * FROM dipre_sites WHERE site = ?", (site,)).fetchone()
        return Progress(*row) if row else Progress(site)

    def save_progress(self, progress: Progress) -> None:
        self._run("REPLACE INTO dipre_sites VALUES (?, ?, ?, ?, ?, ?)", progress)

    def next_unsettled(self) -> str | None:
        query = "SELECT site FROM dipre_sites WHERE unsettled ORDER BY leads DESC LIMIT 1"
        return next((site for (site,) in self._run(query).fetchall()), None)

    def add_rule(self, rule: Rule) -> bool:
        row = rule.site, json.dumps(rule.to_dict())
        if self._run("SELECT 1 FROM dipre_rules WHERE site = ? AND rule = ?", row).fetchone():
            return False
        self._run("INSERT INTO dipre_rules (site, rule) VALUES (?, ?)", row)
        self._rules.pop(rule.site, None)
        self.queue_unread(rule.site)
        return True

    def rules(self, site: str) -> Sequence[Rule]:
        return list(self._rule_ids(site))

    def _rule_ids(self, site: str) -> dict[Rule, int]:
        if site not in self._rules:
            if len(self._rules) >= MAX_CACHED_SITES:
                del self._rules[next(iter(self._rules))]
            rows = self._run("SELECT id, rule FROM dipre_rules WHERE site = ? ORDER BY id", (site,))
            self._rules[site] = {Rule.from_dict(json.loads(text)): id_ for id_, text in rows}
        return self._rules[site]

    def all_rules(self) -> list[Rule]:
        rows = self._run("SELECT rule FROM dipre_rules ORDER BY site, id")
        return [Rule.from_dict(json.loads(text)) for (text,) in rows]

    def set_rejections(self, site: str, rejections: Iterable[Rejection]) -> None:
        row = site, json.dumps([astuple(rejection) for rejection in rejections])
        self._run("REPLACE INTO dipre_rejections VALUES (?, ?)", row)

    def rejections(self, max_sites: int) -> list[Rejection]:
        rows = self._run(
            """SELECT rejections FROM dipre_rejections JOIN dipre_sites USING (site)
            WHERE site NOT IN (SELECT site FROM dipre_rules) ORDER BY leads DESC, site LIMIT ?""",
            (max_sites,),
        )
        return [Rejection(*parts) for (text,) in rows for parts in json.loads(text)]

    def add_seed(self, seed: Seed, origin: Origin, sites: int = 0) -> bool:
        key = key_to_text(seed.key)
        row = key, json.dumps(seed.values), origin, sites, seed.trust
        if self._run(
            "INSERT OR IGNORE INTO dipre_seeds VALUES (NULL, ?, ?, ?, ?, ?)", row
        ).rowcount:
            return True
        self._run(
            """UPDATE dipre_seeds SET origin = max(origin, ?), sites = max(sites, ?),
            trust = max(trust, ?) WHERE key = ?""",
            (origin, sites, seed.trust, key),
        )
        return False

    def seed(self, key: Key) -> Seed:
        query = "SELECT item, trust, origin FROM dipre_seeds WHERE key = ?"
        return _seed(*self._run(query, (key_to_text(key),)).fetchone())

    def first_seeds(self, origin: Origin, limit: int) -> list[Seed]:
        query = "SELECT item, trust, origin FROM dipre_seeds WHERE origin = ? ORDER BY position"
        return [_seed(*row) for row in self._run(f"{query} LIMIT ?", (origin, limit))]

    def best_seed_keys(self, limit: int) -> Iterator[Key]:
        query = "SELECT key FROM dipre_seeds ORDER BY origin = 2 DESC, sites DESC, trust DESC"
        return (key_from_text(text) for (text,) in self._run(f"{query} LIMIT ?", (limit,)))

    def take_unsearched(self, site: str, limit: int) -> list[Seed]:
        rows = self._run(
            """SELECT key, item, trust, origin FROM dipre_seeds AS seed
            WHERE NOT EXISTS (SELECT 1 FROM dipre_searched WHERE site = :site AND key = seed.key)
            AND NOT EXISTS (SELECT 1 FROM dipre_evidence WHERE key = seed.key AND site = :site)
            ORDER BY origin = 2 DESC, sites DESC, trust DESC LIMIT :limit""",
            {"site": site, "limit": limit},
        ).fetchall()
        for key, *_ in rows:
            self._run("INSERT INTO dipre_searched VALUES (?, ?)", (site, key))
        return [_seed(*row[1:]) for row in rows]

    def mark_taught(self, item_id: str) -> None:
        self._run("INSERT OR IGNORE INTO dipre_taught VALUES (?)", (item_id,))

    def is_taught(self, item_id: str) -> bool:
        return bool(self._run("SELECT 1 FROM dipre_taught WHERE item = ?", (item_id,)).fetchone())

    def set_trace(self, key: Key, trace: Trace) -> None:
        row = key_to_text(key), trace.url, json.dumps(trace.missing)
        self._run("REPLACE INTO dipre_traces VALUES (?, ?, ?)", row)

    def traces(self) -> dict[Key, Trace]:
        return {
            key_from_text(key): Trace(url, tuple(json.loads(missing)))
            for key, url, missing in self._run("SELECT * FROM dipre_traces")
        }

    def expect(self, *, long_list: bool) -> None:
        if long_list != self._is_long:
            self._run(f"PRAGMA cache_size = -{CACHE_KILOBYTES[long_list]}")
            self._is_long = long_list

    def add_sighting(self, item_id: str, url: str, seen: Sighting) -> list[float]:
        key, site = key_to_text(seen.reading.key), seen.rule.site
        self._run(
            "INSERT OR IGNORE INTO dipre_sightings VALUES (?, ?, ?, ?, ?, ?)",
            (key, url, item_id, site, self._rule_ids(site)[seen.rule], seen.confidence),
        )
        self._run(
            """INSERT INTO dipre_evidence VALUES (?, ?, ?, ?) ON CONFLICT (key, item, site)
            DO UPDATE SET confidence = max(confidence, excluded.confidence)""",
            (key, item_id, site, seen.confidence),
        )
        query = "SELECT confidence FROM dipre_evidence WHERE key = ? AND item = ?"
        return [confidence for (confidence,) in self._run(query, (key, item_id))]

    def hold(self, found: Found) -> None:
        row = found.id, json.dumps(found.cells), found.url, found.confidence, found.cells.count(())
        self._run("INSERT OR IGNORE INTO dipre_held VALUES (?, ?, ?, ?, ?)", row)

    def next_held(self) -> Found | None:
        query = "SELECT id, cells, url, confidence FROM dipre_held ORDER BY blanks LIMIT 1"
        if not (row := self._run(query).fetchone()):
            return None
        self._run("DELETE FROM dipre_held WHERE id = ?", row[:1])
        return _found(*row)

    def keys_named(self, name: str) -> list[Key]:
        rows = self._run("SELECT key FROM dipre_items WHERE name = ?", (name,))
        return [key_from_text(text) for (text,) in rows]

    def item(self, item_id: str) -> Found | None:
        query = "SELECT id, cells, url, confidence FROM dipre_items WHERE id = ?"
        row = self._run(query, (item_id,)).fetchone()
        return _found(*row) if row else None

    def set_gaps(self, url: str, entries: Sequence[str]) -> None:
        if entries:
            self._run("REPLACE INTO dipre_gaps VALUES (?, ?)", (url, json.dumps(entries)))
        else:
            self._run("DELETE FROM dipre_gaps WHERE url = ?", (url,))

    def gaps(self) -> Iterator[tuple[str, str]]:
        """Each entry, after its page."""
        for url, entries in self._run("SELECT * FROM dipre_gaps ORDER BY url").fetchall():
            yield from ((url, entry) for entry in json.loads(entries))

    def release(self, found: Found, key: Key, name: str) -> bool:
        row = found.id, key_to_text(key), json.dumps(found.cells), found.url, found.confidence, name
        added = self._run("INSERT OR IGNORE INTO dipre_items VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        return bool(added.rowcount)

    def count_items(self) -> int:
        return int(self._run("SELECT count(*) FROM dipre_items").fetchone()[0])

    def released(self, position: int) -> Found | None:
        query = "SELECT id, cells, url, confidence FROM dipre_items WHERE position = ?"
        row = self._run(query, (position + 1,)).fetchone()
        return _found(*row) if row else None
