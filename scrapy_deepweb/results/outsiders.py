"""Keeping account of the rows that were left out as no answers to their search.

Leaving out a real record must not go unnoticed. So each reason for it is in doubt, until its rows
have come as ordinary results too, or have shown that they come whatever is asked.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterable
from typing import NamedTuple

from .sightings import MIN_WITNESSES

MAX_REMEMBERED = 100


class WholeList(NamedTuple):
    """A list that ended by itself."""

    search: Hashable
    ids: frozenset[str]


class Outsiders:
    def __init__(self) -> None:
        self.unproven: dict[str, tuple[Hashable, ...]] = {}
        """By reason, the names of the first rows that were left out."""
        self.proven: list[str] = []
        self._first_lists: dict[Hashable, WholeList] = {}
        self._witnesses: Counter[str] = Counter()

    def note(self, reason: str, names: Iterable[Hashable], beside: WholeList | None) -> None:
        if reason in self.proven or not (names := list(names)):
            return
        kept = dict.fromkeys([*self.unproven.get(reason, ()), *names])
        self.unproven[reason] = tuple(kept)[:MAX_REMEMBERED]
        for name in names if beside else ():
            assert beside
            if name in self.unproven[reason]:
                first = self._first_lists.setdefault(name, beside)
                is_apart = first.search != beside.search and first.ids.isdisjoint(beside.ids)
                self._witnesses[reason] += is_apart
        if self._witnesses[reason] >= MIN_WITNESSES:
            self.proven.append(reason)
            del self.unproven[reason]

    def in_doubt(self, found: Container[Hashable]) -> list[str]:
        return [why for why, names in self.unproven.items() if any(n not in found for n in names)]
