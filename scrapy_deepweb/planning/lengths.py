"""Lengths that give away a cut list, though it is not the longest.

A site may cut some searches sooner than others, so lists that keep ending at one length are cut. It
may also drop rows after it has made up its pages. Lengths are therefore counted in places, as if
each page but the last were full, and on such a site they are compared with some slack.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from .counts import looks_like_limit
from .fields import Query

SHORTEST_CUT = 10
SPARE_PLACES = 3  # by which a page may be shorter than the shortest seen
#: How many lists must end at the greatest length of their kind.
IF_ROUND, IF_ODD = 2, 3


class Lengths:
    def __init__(self) -> None:
        self.page_size = 1
        self._shortest_inner_page: int | None = None
        self._ends: defaultdict[frozenset[str], dict[int, set[Hashable]]] = defaultdict(dict)
        """By the fields that were fixed, the lists that ended at each place."""
        self._lacking: Counter[int] = Counter()

    def note_inner_page(self, rows: int) -> None:
        """A page that another came after."""
        self._shortest_inner_page = min(rows, self._shortest_inner_page or rows)

    def note_end(self, query: Query, places: int, content: Hashable) -> None:
        ends = self._ends[frozenset(name for name, _ in query.terms)]
        ends.setdefault(places, set()).add(content)

    def note_cut(self, places: int) -> None:
        """A list of this length lacked a record."""
        self._lacking[places] += 1

    def may_be_cut(self, places: int) -> bool:
        """Whether lists keep ending here. So do those of a table with equal groups."""
        crowded = (max(ends) for ends in self._ends.values() if self._is_crowded(ends))
        return self.are_cut(places) or self._is_at(places, crowded)

    def are_cut(self, places: int) -> bool:
        """Whether such a list lacked a record, or many lists end here and others sooner."""
        cuts = [n for n, lists in self._lacking.items() if self._is_round(n) or lists >= IF_ODD]
        for ends in self._ends.values():
            last = max(ends)
            if self._is_round(last) and len(ends[last]) >= IF_ODD and min(ends) < last - 1:
                cuts.append(last)
        if self._slack and self._ends:
            cuts.append(max(map(max, self._ends.values())))
        return self._is_at(places, cuts)

    @property
    def _slack(self) -> int:
        shortfall = self.page_size - (self._shortest_inner_page or self.page_size)
        return shortfall and shortfall + SPARE_PLACES

    def _is_at(self, places: int, cuts: Iterable[int]) -> bool:
        return places >= SHORTEST_CUT and any(abs(cut - places) <= self._slack for cut in cuts)

    def _is_crowded(self, ends: dict[int, set[Hashable]]) -> bool:
        last = max(ends)
        lists = sum(len(ends.get(places, ())) for places in range(last - self._slack, last + 1))
        return lists >= (IF_ROUND if self._slack or self._is_round(last) else IF_ODD)

    def _is_round(self, places: int) -> bool:
        return looks_like_limit(places) or places % self.page_size == 0
