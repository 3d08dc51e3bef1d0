"""Finding, for each row of a run, the same record among the earlier rows.

An id that is a link or the site's own number settles it. Other ids tell less: a digest changes
with the values, and "~2" with the order. If a site gives most records other ids, all are like that.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from harvest_core.changes.census import site_in
from harvest_core.changes.values import Row, essence, is_ours
from harvest_core.page.kinds import WORDS, broad_kind, kind_of
from harvest_core.rows.repeats import digest

#: Gives all the rows of a run anew, each under a key.
Rows = Callable[[], Iterable[tuple[str, Row]]]

_SUFFIX = re.compile(r"(?:~\d+)?(?:~[0-9a-f]{12})?$")
_DIGEST = re.compile(r"[0-9a-f]{24}")
MIN_DISTINCT_NAMES = 0.9


class _Print(NamedTuple):
    key: str
    source: bytes
    id: str
    values: bytes

    @property
    def stem(self) -> str:
        return _SUFFIX.sub("", self.id, 1)


class Pairing:
    """The columns `ignored` tell nothing, and those `unsure` may be in only one of the runs."""

    def __init__(self, old: Rows, new: Rows, ignored: Collection[str], unsure: Collection[str]):
        self._rows, self._ignored = (old, new), set(ignored)
        self._old, self._new = (list(self._prints(rows)) for rows in self._rows)
        #: The key of the earlier row, by that of the new one.
        self.earlier: dict[str, str] = {}
        sizes = Counter(x.source for x in self._old) & Counter(x.source for x in self._new)
        before = Counter(one.source for one in self._new)
        self._pair(lambda one: (one.source, one.id, one.values))
        if not (self._old and self._new):
            return
        self._old, self._new = map(self._by_essence, self._rows, (self._old, self._new))
        self._pair(lambda one: (one.source, one.id, one.values))
        self._pair(lambda one: (one.source, one.stem, one.values))
        self._pair(lambda one: (one.source, one.id))
        self._pair(lambda one: (one.source, one.stem))
        paired = before - Counter(one.source for one in self._new)
        renumbered = {source for source, size in sizes.items() if 2 * paired[source] < size}
        self._old, self._new = (
            [one for one in prints if one.source in renumbered or _DIGEST.fullmatch(one.stem)]
            for prints in (self._old, self._new)
        )
        self._pair(lambda one: (one.source, one.values))
        self._pair(lambda one: one.values)
        if unsure and self._old and self._new:
            self._pair_by(lambda row: self._values(row, unsure))
        if self._old and self._new and (name := self._naming_column()):
            self._pair_by(lambda row: essence(row.get(name)))

    def _prints(self, rows: Rows) -> Iterator[_Print]:
        for key, row in rows():
            source = digest(site_in(row), row.get("_form"))
            yield _Print(
                key,
                source,
                str(row["_id"]),
                digest([row[name] for name in row if not is_ours(name)]),
            )

    def _by_essence(self, rows: Rows, prints: list[_Print]) -> list[_Print]:
        """It is slow to work out, and most rows are paired as they stand."""
        left = {one.key: one for one in prints}
        found = ((left[key], row) for key, row in rows() if key in left)
        return [one._replace(values=digest(self._values(row))) for one, row in found]

    def _values(self, row: Row, less: Collection[str] = ()) -> tuple[str, ...]:
        """Without their names, which a new layout may change."""
        names = (name for name in row if not (is_ours(name) or name in self._ignored))
        return tuple(sorted(filter(None, (essence(row[n]) for n in names if n not in less))))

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
        taken = set(self.earlier.values())
        self._old = [one for one in self._old if one.key not in taken]
        self._new = [one for one in self._new if one.key not in self.earlier]

    def _pair_by(self, read: Callable[[Row], object]) -> None:
        """By a mark that only one row of each run has."""
        marks: dict[int, Hashable] = {}
        for rows, prints in zip(self._rows, (self._old, self._new), strict=True):
            found = {key: digest(its) for key, row in rows() if (its := read(row))}
            counts = Counter(found.values())
            for one in prints:
                is_sole = counts[found.get(one.key, b"")] == 1
                marks[id(one)] = (one.source, found[one.key]) if is_sole else id(one)
        self._pair(lambda one: marks[id(one)])

    def _naming_column(self) -> str | None:
        """The first with words that tell the rows apart."""
        names: dict[str, set[int]] = {}
        size = 0
        for _, row in self._rows[1]():
            size += 1
            for name, value in row.items():
                own = names.setdefault(name, set())
                if isinstance(value, str) and broad_kind(kind_of(value)) == WORDS:
                    own.add(hash(essence(value)))
        enough = (name for name, own in names.items() if len(own) >= MIN_DISTINCT_NAMES * size)
        return next((name for name in enough if not is_ours(name)), None)
