"""Where an item came from: every page that gave it, and the pattern that read it there."""

from __future__ import annotations

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harvest_core.crawl.state import State, StateError
from harvest_core.secrets import without_secrets

from ..patterns.identities import signed_id
from ..patterns.patterns import Reading
from ..patterns.scoring import either


@dataclass(frozen=True)
class Source:
    url: str
    site: str
    confidence: float
    pattern: dict[str, Any]


@dataclass(frozen=True)
class Provenance:
    id: str
    item: dict[str, str | list[str]]
    confidence: float
    """By all the sightings, so it may be higher than when the item was emitted."""
    sites: tuple[str, ...]
    sources: tuple[Source, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def provenance_of(db: sqlite3.Connection, item_id: str) -> Provenance | None:
    """Look an item up by its `_id` in an open state."""
    query = "SELECT fields, key, cells, confidence FROM dipre_relation, dipre_items WHERE id = ?"
    if not (row := db.execute(query, (item_id,)).fetchone()):
        return None
    fields, key, cells, emitted_with = row
    rows = db.execute(
        """SELECT url, seen.site, confidence, dipre_rules.rule FROM dipre_sightings AS seen
        JOIN dipre_rules ON id = seen.rule WHERE key = :key AND item IN (:item, :signed)
        UNION ALL SELECT url, site, confidence, used.pattern FROM dipre_joins AS joined
        JOIN dipre_items ON dipre_items.id = item
        JOIN dipre_join_patterns AS used ON used.id = joined.pattern WHERE item = :item
        ORDER BY confidence DESC""",
        {"key": key, "item": item_id, "signed": signed_id(Reading(json.loads(cells)).values)},
    )
    sources = tuple(
        Source(without_secrets(url), site, score, json.loads(rule))
        for url, site, score, rule in rows
    )
    best = {source.site: source.confidence for source in reversed(sources)}
    item = {
        field: cell[0] if len(cell) == 1 else cell
        for field, cell in zip(json.loads(fields), json.loads(cells), strict=True)
        if cell
    }
    confidence = max(emitted_with, either(best.values()))
    return Provenance(item_id, item, confidence, tuple(sorted(best)), sources)


def look_up(state_file: str | Path, item_id: str) -> Provenance | None:
    """Look an item up by its `_id` in the state file of a crawl that has ended."""
    path = Path(state_file).expanduser()
    if not path.is_file() or not path.stat().st_size:
        raise StateError(f"There is no state file at {path}")
    with closing(State(path)) as state:
        if not state.db.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'dipre_items'"
        ).fetchall():
            raise StateError(f"The state file {path} is not from a crawl with scrapy_dipre")
        return provenance_of(state.db, item_id)
