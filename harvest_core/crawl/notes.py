"""Notes in a table of an SQLite database."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping, Sequence

from harvest_core.notes import Notes

_AT_A_TIME = 500


class SqliteNotes(Notes):
    """`prefix` begins each stored topic. Any method may raise `sqlite3.Error`."""

    def __init__(self, db: sqlite3.Connection, table: str, prefix: str = "") -> None:
        self._db, self._table, self._prefix = db, table, prefix
        db.execute(
            f"CREATE TABLE IF NOT EXISTS {table} (topic TEXT NOT NULL, key TEXT NOT NULL,"
            " text TEXT NOT NULL, PRIMARY KEY (topic, key)) WITHOUT ROWID"
        )

    def get(self, topic: str, keys: Sequence[str]) -> list[str | None]:
        query = f"SELECT text FROM {self._table} WHERE topic = ? AND key = ?"
        found = (self._db.execute(query, (self._prefix + topic, key)).fetchone() for key in keys)
        return [row[0] if row else None for row in found]

    def put(self, topic: str, notes: Mapping[str, str], *, keeps_first: bool = False) -> None:
        statement = f"INSERT OR {'IGNORE' if keeps_first else 'REPLACE'} INTO {self._table}"
        rows = ((self._prefix + topic, key, text) for key, text in notes.items())
        self._db.executemany(f"{statement} VALUES (?, ?, ?)", rows)

    def remove(self, topic: str, keys: Sequence[str]) -> None:
        statement = f"DELETE FROM {self._table} WHERE topic = ? AND key = ?"
        self._db.executemany(statement, ((self._prefix + topic, key) for key in keys))

    def drop(self, topic: str) -> None:
        self._db.execute(f"DELETE FROM {self._table} WHERE topic = ?", (self._prefix + topic,))

    def items(self, topic: str) -> Iterator[tuple[str, str]]:
        def after(sign: str, key: str, most: int) -> list[tuple[str, str]]:
            query = f"SELECT key, text FROM {self._table} WHERE topic = ? AND key {sign} ?"
            values = self._prefix + topic, key, most
            return self._db.execute(f"{query} ORDER BY key LIMIT ?", values).fetchall()

        some = after(">=", "", 1)
        while some:
            yield from some
            some = after(">", some[-1][0], _AT_A_TIME)

    def count(self, topic: str, key: str, more: int) -> int:
        number = int(self.text(topic, key) or 0) + more
        self.put(topic, {key: str(number)})
        return number

    def commit(self) -> None:
        self._db.commit()
