"""What is kept of a form for resuming: the answers in their order, and the rows emitted.

- A failure is never kept, so its page is asked again.
- A blank page may be a captcha. It is kept only once a page that was asked for after it has come
  with rows, or the crawl has ended well. The same goes for a refused later page, which is how
  some sites cap a list.
- An answer and its new rows are stored together, before the rows are emitted.
- A stored ledger holds one visit, and grows by one checksummed entry at a time. Opening it reads
  every entry, so damage shows before anything is fetched or written.
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from harvest_core.crawl.state import State, StateError, state_errors
from harvest_core.crawl.team import ClusterError
from harvest_core.plain import Form, Serialiser

from ..planning import Answer, Ask, Page, Row, pages_before

#: What a ledger raises when it can no longer be used.
STORE_ERRORS = (StateError, ClusterError)
#: How the key of a recheck starts.
RECHECK = "!"

_ROW = Form(Any, lambda row: [row.id, dict(row.cells)], lambda parts: Row(*parts))
_ANSWERS = Serialiser(StateError, {Row: _ROW}, is_tagged=True, rare=("counts", "headers"))

_TABLE = """
CREATE TABLE IF NOT EXISTS deepweb_ledger (
    form TEXT NOT NULL, number INTEGER NOT NULL, entry BLOB NOT NULL, PRIMARY KEY (form, number))
"""


class Ledger:
    """The interface, and the ledger of a crawl that has no state to resume from."""

    #: The number of the latest answer.
    position = 0

    def recall(self, name: str) -> Any:
        """The value last noted under that name, or None."""

    def note(self, name: str, value: Any) -> None:
        """Keep a JSON value."""

    def numbers(self) -> dict[str, list[int]]:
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


class NotingLedger(Ledger):
    """It has its notes, if only while the process lives."""

    def __init__(self) -> None:
        self._notes: dict[str, str] = {}

    def recall(self, name: str) -> Any:
        return json.loads(self._notes.get(name, "null"))

    def note(self, name: str, value: Any) -> None:
        self._notes[name] = json.dumps(value)


class StoredLedger(NotingLedger, ABC):
    """A ledger in a list of entries, numbered from 1. Any method may raise `STORE_ERRORS`."""

    def __init__(self, place: str) -> None:
        self._place = place
        self._open()

    def _open(self) -> None:
        #: Whether the blanks were trusted after the last answer, as when a crawl ends well.
        self.ended_well = False
        self._notes = {}
        self._keys: dict[int, str] = {}
        self._blanks: list[int] = []
        self._vouched = 0
        self._ids: set[str] = set()
        self._recorded: dict[str, Any] = {}
        self._earlier_pages: list[int] = []
        self._length = self._count()
        for number in range(1, self._length + 1):
            entry = self._entry(number)
            self._index(number, entry)
            if entry.get("rows"):
                self._earlier_pages.append(number)
        self.forget([number for number in self._blanks if number > self._vouched])
        self.position = max(self._keys, default=0)

    @abstractmethod
    def _count(self) -> int:
        """The number of the last entry."""

    @abstractmethod
    def _get(self, number: int) -> bytes | None: ...

    @abstractmethod
    def _put(self, number: int, packed: bytes) -> None: ...

    @property
    def row_count(self) -> int:
        return len(self._ids)

    def note(self, name: str, value: Any) -> None:
        if (text := json.dumps(value)) != self._notes.get(name, "null"):
            self._append({"notes": {name: text}})

    def numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, key in reversed(self._keys.items()):
            numbers.setdefault(key, []).append(number)
        return numbers

    def answer(self, number: int, ask: Ask) -> tuple[Answer, str]:
        entry = self._entry(number)
        answer: Answer = _ANSWERS.load(Answer, entry["answer"])
        if isinstance(answer, Page) and answer.next and ask.cursor:
            earlier = (*ask.cursor.earlier, *answer.next.earlier)
            answer = replace(answer, next=replace(answer.next, earlier=earlier))
        return answer, entry["url"]

    def record(self, ask: Ask, answer: Answer, url: str, asked_at: int) -> None:
        if isinstance(answer, Page) and answer.next and ask.cursor:
            # With every earlier page's keys in each answer, a long list would cost its square.
            own = answer.next.earlier[len(ask.cursor.earlier) :]
            answer = replace(answer, next=replace(answer.next, earlier=own))
        self._recorded = {
            "key": key_of(ask),
            "answer": _ANSWERS.dump(answer),
            "blank": not isinstance(answer, Page),
            "vouches_up_to": asked_at if isinstance(answer, Page) and answer.rows else 0,
        }

    def add_rows(self, rows: Sequence[Row], url: str) -> Sequence[Row]:
        new = [row for row in rows if row.id not in self._ids]
        recorded, self._recorded = self._recorded, {}
        if new or recorded:
            self._append({**recorded, "url": url, "rows": [(r.id, dict(r.cells)) for r in new]})
        return new

    def rows(self) -> Iterator[tuple[Row, str]]:
        pages = map(self._entry, self._earlier_pages)
        return ((Row(*row), page["url"]) for page in pages for row in page["rows"])

    def forget(self, numbers: Sequence[int]) -> None:
        if numbers:
            self._append({"forget": list(numbers)})

    def settle_blanks(self, *, trusted: bool) -> None:
        if not trusted:
            self.forget(self._blanks)
        elif self._vouched < self.position:
            self._append({"vouches_up_to": self.position})

    def _append(self, entry: dict[str, Any]) -> None:
        self._put(self._length + 1, _packed(entry))
        self._length += 1
        self._index(self._length, entry)

    def _index(self, number: int, entry: dict[str, Any]) -> None:
        self._notes.update(entry.get("notes", {}))
        self._ids.update(row_id for row_id, _ in entry.get("rows", ()))
        if "vouches_up_to" in entry:
            self.ended_well = "key" not in entry
        self._vouched = max(self._vouched, entry.get("vouches_up_to", 0))
        if "key" in entry:
            self._keys[number], self.position = entry["key"], number
            if entry["blank"]:
                self._blanks.append(number)
        if "forget" in entry:
            for forgotten in entry["forget"]:
                del self._keys[forgotten]
            self._blanks = [blank for blank in self._blanks if blank in self._keys]

    def _entry(self, number: int) -> dict[str, Any]:
        try:
            entry: dict[str, Any] = json.loads(zlib.decompress(self._get(number) or b""))
        except (zlib.error, TypeError):
            raise StateError(
                f"Cannot use {self._place}: it is damaged. Restore a copy, or start afresh"
            ) from None
        return entry


class SqliteLedger(StoredLedger):
    def __init__(self, state: State, form: str) -> None:
        self._state, self._form = state, form
        super().__init__(f"the state file {state.path}")

    @staticmethod
    def forms(state: State) -> list[str]:
        """The forms that have a ledger in this state. Call it first."""
        with transaction(state) as db:
            db.execute(_TABLE)
            return [form for (form,) in db.execute("SELECT DISTINCT form FROM deepweb_ledger")]

    def restart(self, notes: dict[str, Any]) -> None:
        """Drop all that it holds, and begin with these notes."""
        first = _packed({"notes": {name: json.dumps(value) for name, value in notes.items()}})
        with transaction(self._state) as db:
            db.execute("DELETE FROM deepweb_ledger WHERE form = ?", (self._form,))
            db.execute("INSERT INTO deepweb_ledger VALUES (?, 1, ?)", (self._form, first))
        self._open()

    def _count(self) -> int:
        query = "SELECT max(number) FROM deepweb_ledger WHERE form = ?"
        with transaction(self._state) as db:
            return db.execute(query, (self._form,)).fetchone()[0] or 0

    def _get(self, number: int) -> bytes | None:
        query = "SELECT entry FROM deepweb_ledger WHERE form = ? AND number = ?"
        with transaction(self._state) as db:
            found = db.execute(query, (self._form, number)).fetchone()
        return found[0] if found else None

    def _put(self, number: int, packed: bytes) -> None:
        with transaction(self._state) as db:
            db.execute("INSERT INTO deepweb_ledger VALUES (?, ?, ?)", (self._form, number, packed))


@contextmanager
def transaction(state: State) -> Iterator[sqlite3.Connection]:
    with state_errors(state.path), state.db:
        yield state.db


def _packed(entry: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(entry, default=str).encode(), 1)


def key_of(ask: Ask) -> str:
    """Names a page in any run. A cursor's URL would not: it may hold the visit's token."""
    page = pages_before(ask.cursor)
    digest = hashlib.blake2b(ascii((ask.query, page)).encode(), digest_size=16).hexdigest()
    return (RECHECK if ask.recheck else "-") + digest
