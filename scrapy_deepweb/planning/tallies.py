"""The counts that stand beside options.

They may be of the search that the page shows, or of the whole site on every page. The second kind
says nothing of a narrower search, and is known by staying the same while the lists change.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

Tally: TypeAlias = Mapping[str, int]


class Tallies:
    def __init__(self) -> None:
        self._first: dict[str, tuple[Tally, Sequence[str]]] = {}
        self._changing: set[str] = set()
        self._constant: set[str] = set()

    def note(self, tallies: Mapping[str, Tally], start: Sequence[str]) -> dict[str, Tally]:
        """Those that may be of this list. `start` has the ids of its first rows."""
        for name, tally in tallies.items():
            first, first_start = self._first.setdefault(name, (tally, start))
            if any(first.get(value, count) != count for value, count in tally.items()):
                self._changing.add(name)
            elif start != first_start and first.keys() & tally.keys():
                self._constant.add(name)
        site_wide = self._constant - self._changing
        return {name: tally for name, tally in tallies.items() if name not in site_wide}

    def agree(self, one: Mapping[str, Tally], other: Mapping[str, Tally]) -> bool | None:
        """Whether two pages count the same records. None if their counts do not say."""
        names = one.keys() & other.keys() & self._changing
        return all(one[name] == other[name] for name in names) if names else None
