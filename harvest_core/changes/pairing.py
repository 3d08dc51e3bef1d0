"""Finding, for each row of a run, the same record among the earlier rows.

The same id settles it. But a digest changes with the values, "~2" with the order, and a link when
its record moves. So the rows that are left are paired by their values, and then by their names.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from harvest_core.changes.census import site_in
from harvest_core.changes.values import Row, essence, is_an_address, is_ours
from harvest_core.page.kinds import WORDS, broad_kind, kind_of
from harvest_core.rows.repeats import digest

#: Gives all the rows of a run anew, each under a key.
Rows = Callable[[], Iterable[tuple[str, Row]]]

_SUFFIX = re.compile(r"(?:~\d+)?(?:~[0-9a-f]{12})?$")
_DIGEST = re.compile(r"[0-9a-f]{24}")
MIN_DISTINCT_NAMES = 0.8


class _Print(NamedTuple):
    key: str
    source: bytes
    id: str
    values: tuple[Hashable, ...]

    @property
    def stem(self) -> str:
        return _SUFFIX.sub("", self.id, 1)


class Pairing:
    """The columns `ignored` tell nothing, and those `unsure` may be in only one of the runs."""

    def __init__(self, old: Rows, new: Rows, ignored: Collection[str], unsure: Collection[str]):
        self._rows, self._ignored = (old, new), set(ignored)
        self._old, self._new = (list(_prints(rows)) for rows in self._rows)
        #: The key of the earlier row, by that of the new one.
        self.earlier: dict[str, str] = {}
        self._pair(lambda one: (one.source, one.id, one.values))
        if not (self._old and self._new):
            return
        self._old, self._new = map(self._by_essence, self._rows, (self._old, self._new))
        self._pair(lambda one: (one.source, one.id, one.values))
        self._pair(lambda one: (one.source, one.stem, one.values))
        self._pair(lambda one: (one.source, one.id))
        self._pair(lambda one: (one.source, one.stem))
        self._pair(
            lambda one: (one.source, one.values) if _DIGEST.fullmatch(one.stem) else object()
        )
        # An item that several sites have may now come from another.
        self._pair(lambda one: one.values if _DIGEST.fullmatch(one.stem) else object())
        self._pair_by(self._values)
        if self._old and self._new:
            self._pair_by_names(unsure)

    def _by_essence(self, rows: Rows, prints: list[_Print]) -> list[_Print]:
        """It is slow to work out, and most rows are paired as they stand."""
        left = {one.key: one for one in prints}
        found = ((left[key], row) for key, row in rows() if key in left)
        return [one._replace(values=self._values(row)) for one, row in found]

    def _values(self, row: Row, less: Collection[str] = ()) -> tuple[int, ...]:
        """Without their names, which a new layout may change, and without addresses."""
        names = (name for name in row if not (is_ours(name) or name in self._ignored))
        texts = (essence(row[name]) for name in names if name not in less)
        return tuple(sorted(hash(text) for text in texts if text and not is_an_address(text)))

    def _pair(self, mark: Callable[[_Print], Hashable]) -> None:
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        first: dict[Hashable, str] = {}  # most marks have one row, and a deque is large
        for one in self._old:
            if first.setdefault(its := mark(one), one.key) != one.key:
                waiting[its].append(one.key)
        for one in self._new:
            if (its := mark(one)) in first:
                self.earlier[one.key] = first.pop(its)
            elif waiting.get(its):
                self.earlier[one.key] = waiting[its].popleft()
        self._drop_paired()

    def _drop_paired(self) -> None:
        taken = set(self.earlier.values())
        self._old = [one for one in self._old if one.key not in taken]
        self._new = [one for one in self._new if one.key not in self.earlier]

    def _pair_by_names(self, unsure: Collection[str]) -> None:
        distinct = self._distinct_words()
        worded = [name for name in distinct if name not in unsure]
        naming = [name for name in worded if distinct[name] >= MIN_DISTINCT_NAMES]
        if unsure:
            self._pair_by(lambda row: self._values(row, unsure))
        for names in filter(None, (naming[:1], worded)):
            self._pair_by(partial(_essences, names))

    def _pair_by(self, read: Callable[[Row], tuple[Hashable, ...]]) -> None:
        """By a mark that only one row of each run has."""
        if not (self._old and self._new):
            return
        old, new = map(_sole, self._rows, (self._old, self._new), (read, read))
        for mark in old.keys() & new.keys():
            if _may_be_one(old[mark], new[mark]):
                self.earlier[new[mark].key] = old[mark].key
        self._drop_paired()

    def _distinct_words(self) -> dict[str, float]:
        """For each column that mostly holds words, the share of the rows that they tell apart."""
        values: dict[str, set[int]] = defaultdict(set)
        worded: Counter[str] = Counter()
        size = 0
        for _, row in self._rows[1]():
            size += 1
            for name, value in row.items():
                if isinstance(value, str) and broad_kind(kind_of(value)) == WORDS:
                    values[name].add(hash(essence(value)))
                    worded[name] += 1
        names = (name for name in values if not is_ours(name) and 2 * worded[name] > size)
        return {name: len(values[name]) / size for name in names}


def _prints(rows: Rows) -> Iterator[_Print]:
    for key, row in rows():
        values = digest([row[name] for name in row if not is_ours(name)])
        yield _Print(key, digest(site_in(row), row.get("_form")), str(row["_id"]), (values,))


def _essences(names: list[str], row: Row) -> tuple[str, ...]:
    return tuple(essence(row.get(name)) for name in names)


def _sole(
    rows: Rows, left: list[_Print], read: Callable[[Row], tuple[Hashable, ...]]
) -> dict[Hashable, _Print]:
    marks = {key: hash(mark) for key, row in rows() if any(mark := read(row))}
    counts = Counter(marks.values())
    sole = (one for one in left if one.key in marks and counts[marks[one.key]] == 1)
    return {(one.source, marks[one.key]): one for one in sole}


def _may_be_one(old: _Print, new: _Print) -> bool:
    """Under ids of their own, two records may share a name. Most other values must agree too."""
    if _DIGEST.fullmatch(old.stem) or _DIGEST.fullmatch(new.stem):
        return True
    shared = (Counter(old.values) & Counter(new.values)).total()
    return 2 * shared > max(len(old.values), len(new.values))
