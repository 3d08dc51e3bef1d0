"""What a crawl keeps so that it can be resumed: the answers in their order, and the rows emitted.

- A failure is never kept, so its page is asked again.
- A blank page may be a captcha. It is kept only once a page that was asked for after it has come
  with rows, or the crawl has ended well. The same goes for a refused later page, which is how
  some sites cap a list.
- An answer and its new rows are stored together, before the rows are emitted.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from . import planning
from .planning import Answer, Ask, Page, Row

if TYPE_CHECKING:
    import sqlite3

ROWS_AT_A_TIME = 500
#: How the key of a recheck starts.
RECHECK = b"!"

_TABLES = """
CREATE TABLE IF NOT EXISTS deepweb_notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS deepweb_answers (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, blank INTEGER NOT NULL,
    vouches_up_to INTEGER NOT NULL, url TEXT NOT NULL, answer BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS deepweb_rows (
    id TEXT NOT NULL UNIQUE, cells TEXT NOT NULL, url TEXT NOT NULL);
"""


class Ledger:
    """The interface, and the ledger of a crawl that has no state to resume from."""

    #: The number of the latest answer.
    position = 0

    def recall(self, name: str) -> Any:
        """The value last noted under that name, or None."""

    def note(self, name: str, value: Any) -> None:
        """Keep a JSON value."""

    def numbers(self) -> dict[bytes, list[int]]:
        """The numbers of the stored answers by `key_of` their ask, latest first."""
        return {}

    def answer(self, number: int, ask: Ask) -> tuple[Answer, str]:
        """A stored answer, and the URL that it came from."""
        raise KeyError(number)

    def record(self, ask: Ask, answer: Answer, url: str, asked_at: int) -> None:
        """Keep an answer, along with the next `add_rows`. `asked_at` was then the position."""

    def add_rows(self, rows: Sequence[Row], url: str) -> Sequence[Row]:
        """Keep rows, and return those that no run has emitted."""
        return rows

    def rows(self) -> Iterator[tuple[Row, str]]:
        """The rows that earlier runs emitted, each with its URL."""
        return iter(())

    def forget(self, numbers: Sequence[int]) -> None:
        """Drop these answers."""

    def settle_blanks(self, *, trusted: bool) -> None:
        """Keep every blank page so far, or none."""


class SqliteLedger(Ledger):
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_TABLES)
        vouched = self._largest("vouches_up_to", "deepweb_answers")
        with db:
            db.execute("DELETE FROM deepweb_answers WHERE blank AND number > ?", (vouched,))
        self.position = self._largest("number", "deepweb_answers")
        self._earlier_rows = self._largest("rowid", "deepweb_rows")

    def recall(self, name: str) -> Any:
        found = self._db.execute("SELECT value FROM deepweb_notes WHERE name = ?", (name,))
        return next((json.loads(value) for (value,) in found.fetchall()), None)

    def note(self, name: str, value: Any) -> None:
        with self._db:
            self._db.execute("REPLACE INTO deepweb_notes VALUES (?, ?)", (name, json.dumps(value)))

    def numbers(self) -> dict[bytes, list[int]]:
        numbers: dict[bytes, list[int]] = {}
        query = "SELECT key, number FROM deepweb_answers ORDER BY number DESC"
        for key, number in self._db.execute(query):
            numbers.setdefault(key, []).append(number)
        return numbers

    def answer(self, number: int, ask: Ask) -> tuple[Answer, str]:
        query = "SELECT answer, url FROM deepweb_answers WHERE number = ?"
        packed, url = self._db.execute(query, (number,)).fetchone()
        answer = _load(json.loads(zlib.decompress(packed)))
        if isinstance(answer, Page) and answer.next and ask.cursor:
            earlier = (*ask.cursor.earlier, *answer.next.earlier)
            answer = replace(answer, next=replace(answer.next, earlier=earlier))
        return answer, url

    def record(self, ask: Ask, answer: Answer, url: str, asked_at: int) -> None:
        if isinstance(answer, Page) and answer.next and ask.cursor:
            # With every earlier page's keys in each answer, a long list would cost its square.
            own = answer.next.earlier[len(ask.cursor.earlier) :]
            answer = replace(answer, next=replace(answer.next, earlier=own))
        vouches = asked_at if isinstance(answer, Page) and answer.rows else 0
        packed = zlib.compress(json.dumps(_dump(answer), default=str).encode(), 1)
        added = self._db.execute(
            "INSERT INTO deepweb_answers VALUES (NULL, ?, ?, ?, ?, ?)",
            (key_of(ask), not isinstance(answer, Page), vouches, url, packed),
        )
        self.position = added.lastrowid or 0

    def add_rows(self, rows: Sequence[Row], url: str) -> Sequence[Row]:
        insert = "INSERT OR IGNORE INTO deepweb_rows VALUES (?, ?, ?)"
        with self._db:
            return [
                row
                for row in rows
                if self._db.execute(
                    insert, (json.dumps(row.id), json.dumps(dict(row.cells), default=str), url)
                ).rowcount
            ]

    def rows(self) -> Iterator[tuple[Row, str]]:
        query = "SELECT id, cells, url FROM deepweb_rows WHERE rowid > ? AND rowid <= ?"
        for first in range(0, self._earlier_rows, ROWS_AT_A_TIME):
            last = min(first + ROWS_AT_A_TIME, self._earlier_rows)
            for row_id, cells, url in self._db.execute(query, (first, last)).fetchall():
                yield Row(json.loads(row_id), json.loads(cells)), url

    def forget(self, numbers: Sequence[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM deepweb_answers WHERE number = ?", zip(numbers))

    def settle_blanks(self, *, trusted: bool) -> None:
        keep = "UPDATE deepweb_answers SET vouches_up_to = number WHERE blank"
        with self._db:
            self._db.execute(keep if trusted else "DELETE FROM deepweb_answers WHERE blank")

    def _largest(self, column: str, table: str) -> int:
        return self._db.execute(f"SELECT max({column}) FROM {table}").fetchone()[0] or 0


def key_of(ask: Ask) -> bytes:
    """Names a page in any run. A cursor's URL would not: it may hold the visit's token."""
    page = len(ask.cursor.earlier) if ask.cursor else 0
    digest = hashlib.blake2b(ascii((ask.query, page)).encode(), digest_size=16).digest()
    return (RECHECK if ask.recheck else b"-") + digest


def _dump(value: Any) -> Any:
    if isinstance(value, Row):
        return {"Row": [value.id, dict(value.cells)]}
    if is_dataclass(value):
        parts = {field.name: _dump(getattr(value, field.name)) for field in fields(value)}
        return {type(value).__name__: parts}
    if isinstance(value, Mapping):
        return {"Mapping": {name: _dump(part) for name, part in value.items()}}
    if isinstance(value, Decimal):
        return {"Decimal": str(value)}
    return [_dump(part) for part in value] if isinstance(value, tuple) else value


def _load(data: Any) -> Any:
    if not isinstance(data, dict):
        return tuple(map(_load, data)) if isinstance(data, list) else data
    name, parts = next(iter(data.items()))
    if name == "Row":
        return Row(*parts)
    if name == "Decimal":
        return Decimal(parts)
    loaded = {field: _load(part) for field, part in parts.items()}
    return loaded if name == "Mapping" else getattr(planning, name)(**loaded)
