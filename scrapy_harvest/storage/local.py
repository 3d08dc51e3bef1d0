"""The book of a process that works alone, in the crawl's state file."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable

from harvest_core.crawl.notes import SqliteNotes
from scrapy_harvest.walking.book import Book, Task

_WAITING, _TAKEN, _DONE = range(3)
_TABLES = (
    "CREATE TABLE IF NOT EXISTS harvest_tasks (number INTEGER PRIMARY KEY,"
    " key TEXT NOT NULL UNIQUE, state INTEGER NOT NULL, rank INTEGER NOT NULL, task TEXT)",
    f"CREATE INDEX IF NOT EXISTS harvest_waiting ON harvest_tasks (rank) WHERE state = {_WAITING}",
)


class LocalBook(SqliteNotes, Book):
    """Any method may raise `sqlite3.Error`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db, "harvest_notes")
        with db:
            for statement in _TABLES:
                db.execute(statement)
            db.execute(f"UPDATE harvest_tasks SET state = {_WAITING} WHERE state = {_TAKEN}")
        query = f"SELECT count(*) FROM harvest_tasks WHERE state = {_WAITING}"
        self._open: int = db.execute(query).fetchone()[0]

    def clear(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM harvest_notes")
            self._db.execute("DELETE FROM harvest_tasks")
        self._open = 0

    def add(self, tasks: Iterable[Task], *, again: bool = False) -> int:
        rows = [(ascii(task.key), task.rank, json.dumps(task)) for task in tasks]
        if again:
            done = f"DELETE FROM harvest_tasks WHERE key = ? AND state = {_DONE}"
            self._db.executemany(done, (row[:1] for row in rows))
        statement = f"INSERT OR IGNORE INTO harvest_tasks VALUES (NULL, ?, {_WAITING}, ?, ?)"
        added = self._db.executemany(statement, rows).rowcount if rows else 0
        self._open += added
        return added

    def take(self, most: int) -> list[Task]:
        query = f"SELECT number, task FROM harvest_tasks WHERE state = {_WAITING}"
        rows = self._db.execute(f"{query} ORDER BY rank, number LIMIT ?", (most,)).fetchall()
        statement = f"UPDATE harvest_tasks SET state = {_TAKEN} WHERE number = ?"
        self._db.executemany(statement, (row[:1] for row in rows))
        return [Task.from_text(text) for _, text in rows]

    def finish(self, task: Task) -> None:
        statement = f"UPDATE harvest_tasks SET state = {_DONE}, task = NULL WHERE key = ?"
        self._db.execute(statement, (ascii(task.key),))
        self._db.commit()
        self._open -= 1

    def open_tasks(self) -> int:
        return self._open
