"""The changes from a baseline to a run's rows, and the baseline for the run after.

A run that fails tells what it has seen change, and takes nothing for removed. Its output may be
overwritten unread, so the baseline also remembers those records as they were before.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

from harvest_core.changes.census import Census
from harvest_core.changes.pairing import Pairing, Rows
from harvest_core.changes.values import VALUE, Row, differences, is_blank, is_less_of, is_ours
from harvest_core.notes import Notes
from harvest_core.rows.identity import MIN_ROWS_TO_COMPARE
from harvest_core.rows.records import ERROR_FIELD
from harvest_core.sequences import in_batches

NEW, CHANGED, REMOVED = "new", "changed", "removed"
#: Where no run is ever whole, a record that none has shown for so long is forgotten.
MAX_UNSEEN_SECONDS = 2 * 365 * 24 * 3600
_AT_A_TIME = 500


class Change(NamedTuple):
    kind: str
    row: Row
    #: The earlier values of the columns that differ.
    old: Row | None = None


@dataclass(frozen=True)
class Terms:
    """What is known about the run."""

    time: float
    is_failure: bool
    #: Whether a record that it lacks is gone; and whether that takes two such runs.
    is_whole: bool
    is_slow: bool = False
    #: The changes that failed runs have told since this time are told again.
    repeats_since: float = inf
    #: Whether fields that have emptied are taken to be so; whether they are what it failed by.
    trusts_blanks: bool = True
    is_doubted: bool = False
    #: Whether the user has chosen the columns.
    has_fields: bool = False
    ranks: Collection[str] = ()


@dataclass(frozen=True)
class _Entry:
    row: dict[str, Any]
    #: The latest run's id for it. The row keeps its first, by which the user knows it.
    id: str
    seen: float
    #: After failed runs, the row as it was before them: empty if there was none.
    was: dict[str, Any] | None = None
    #: When a change of it was last told for the first time.
    told: float = 0
    is_missed: bool = False


class Comparison:
    """Reads the baseline from the topic `old` of `notes`, and writes the next one to `new`."""

    def __init__(self, notes: Notes, old: str, new: str, rows: Rows, terms: Terms) -> None:
        self._notes, self._old, self._new, self._rows, self._terms = notes, old, new, rows, terms
        before, now = (Census.of(row for _, row in its()) for its in (self._earlier_rows, rows))
        emptied = before.emptied_in(now)
        self._ignored = {
            *terms.ranks,
            *(n for n in emptied if not now.filled.get(n) and terms.trusts_blanks),
        }
        if terms.has_fields and now.rows:  # the user no longer asks for them
            self._ignored |= before.filled.keys() - now.filled.keys()
        self._emptied = (
            [] if terms.trusts_blanks else [n for n in emptied if n not in self._ignored]
        )
        risen = [name for name in now.filled if now.share(name) - before.share(name) > 0.5]
        self._added = [] if terms.has_fields else risen
        unsure = {*emptied, *risen} if before.rows else set()
        self._earlier = Pairing(self._earlier_rows, rows, terms.ranks, unsure).earlier
        self._restless = self._find_restless()

    def changes(self) -> Iterator[Change]:
        """The next baseline is whole once all have been taken."""
        self._notes.drop(self._new)
        for number, some in enumerate(in_batches(self._steps(), _AT_A_TIME)):
            entries = (entry for entry, _ in some if entry)
            texts = {f"{number:06}{n:03}": json.dumps(vars(x)) for n, x in enumerate(entries)}
            self._notes.put(self._new, texts)
            yield from (change for _, change in some if change)

    def _entries(self) -> Iterator[tuple[str, _Entry]]:
        return ((key, _Entry(**json.loads(text))) for key, text in self._notes.items(self._old))

    def _earlier_rows(self) -> Iterator[tuple[str, Row]]:
        return ((key, entry.row | {"_id": entry.id}) for key, entry in self._entries())

    def _pairs(self) -> Iterator[tuple[_Entry | None, Row]]:
        for some in in_batches(self._rows(), _AT_A_TIME):
            texts = self._notes.get(self._old, [self._earlier.get(key, "") for key, _ in some])
            for text, (_, row) in zip(texts, some, strict=True):
                yield _Entry(**json.loads(text)) if text else None, row

    def _find_restless(self) -> set[tuple[str, str]]:
        """The parts of columns that differ in most rows, as the stamp in an image's address."""
        counts: Counter[tuple[str, str]] = Counter()
        filled: Counter[str] = Counter()
        for entry, row in self._pairs() if self._earlier else ():
            for name, value in row.items():
                if entry and not is_blank(value):
                    filled[name] += 1
                    counts.update((name, x) for x in differences(entry.row.get(name), value))
        least = {name: max(MIN_ROWS_TO_COMPARE, size / 2) for name, size in filled.items()}
        return {
            (n, part) for (n, part), size in counts.items() if part != VALUE and size >= least[n]
        }

    def _steps(self) -> Iterator[tuple[_Entry | None, Change | None]]:
        for entry, row in self._pairs():
            yield self._shown(entry, row) if entry else self._first(row)
        shown = set(self._earlier.values())
        yield from (self._missing(entry) for key, entry in self._entries() if key not in shown)

    def _first(self, row: Row) -> tuple[_Entry | None, Change | None]:
        terms = self._terms
        if terms.is_doubted and self._emptied and all(is_blank(row.get(n)) for n in self._emptied):
            return None, None  # it may be no record at all
        entry = _Entry(
            dict(row), row["_id"], terms.time, {} if terms.is_failure else None, terms.time
        )
        return entry, Change(NEW, row)

    def _shown(self, entry: _Entry, found: Row) -> tuple[_Entry, Change | None]:
        terms, was = self._terms, entry.was
        row = {**found, **self._still_held(entry.row, found), "_id": entry.row["_id"]}
        old = self._old_values(entry.row, row)
        change = Change(CHANGED, row, old) if old else None
        repeats, told = entry.told >= terms.repeats_since, terms.time if old else entry.told
        if repeats and was == {}:
            change = Change(NEW, row)
        elif repeats and was and (older := self._old_values(was, row)):
            change = Change(CHANGED, row, old | older)
        if old and was is None:
            was = entry.row
        return _Entry(
            row, found["_id"], terms.time, was if terms.is_failure else None, told
        ), change

    def _missing(self, entry: _Entry) -> tuple[_Entry | None, Change | None]:
        terms = self._terms
        if not terms.is_whole:
            return entry if terms.time - entry.seen < MAX_UNSEEN_SECONDS else None, None
        if terms.is_slow and not entry.is_missed:
            return replace(entry, is_missed=True), None
        return None, Change(REMOVED, entry.row)

    def _still_held(self, old: Row, new: Row) -> dict[str, Any]:
        """The earlier values that the run could not read."""
        names = [name for name in self._emptied if is_blank(new.get(name))]
        if new.get(ERROR_FIELD):
            names += [name for name in old if is_less_of(old[name], new.get(name))]
        return {name: old[name] for name in names if name in old and not is_ours(name)}

    def _old_values(self, old: Row, new: Row) -> dict[str, Any]:
        return {
            name: old.get(name)
            for name in {**old, **new}
            if not (is_ours(name) or name in self._ignored)
            if name in old or name not in self._added
            if any(
                (name, x) not in self._restless for x in differences(old.get(name), new.get(name))
            )
        }
