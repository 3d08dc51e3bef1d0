"""The counts of records by value, which a search's answer may have beside its list."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from harvest_core.data.lists import RecordList
from harvest_core.data.values import Json, containers

_COUNT = re.compile(r"(?i).*count|hits|total|n|num.*")


@dataclass(frozen=True)
class Facet:
    names: frozenset[str]
    """The keys on the way to it, and the texts beside it. One of them says what it counts."""
    counts: Mapping[str, int]

    def column_in(self, listed: RecordList) -> str | None:
        """The key under which the records have its values."""
        named = (key for record in listed.records for key in record if key in self.names)
        return next(named, None)


def facets_beside(listed: RecordList) -> Iterator[Facet]:
    parts = dict(containers(listed.data.value))
    for path, part in parts.items():
        if path[: len(listed.path)] != listed.path and len(part) > 1:
            around = parts.get(path[:-1])
            beside = around.values() if isinstance(around, dict) else ()
            texts = (text for text in (*path, *beside) if isinstance(text, str))
            names = frozenset(word for text in texts for word in (text, *text.split(".")))
            yield from (Facet(names, counts) for counts in _counts_in(part))


def counts_of(values: Collection[str], facets: Iterable[Facet]) -> Mapping[str, int]:
    """Those of the facet that has most of these values, and may have more."""
    best = max((one.counts for one in facets), key=lambda c: len(c.keys() & values), default={})
    return best if 2 * len(best.keys() & values) > len(values) else {}


def counted_in(listed: RecordList, facets: Iterable[Facet]) -> int:
    """How many records there are at least, by the facets in which a record has only one value."""
    sums = [0]
    for facet in facets:
        if column := facet.column_in(listed):
            cells = [one[column] for one in listed.records if one.get(column) is not None]
            if cells and all(_is_value(cell) and str(cell) in facet.counts for cell in cells):
                sums.append(sum(facet.counts.values()))
    return max(sums)


def _counts_in(part: Json) -> Iterator[dict[str, int]]:
    """An object of counts, values and counts in turn, or an object for each value."""
    if isinstance(part, dict):
        pairings = [(list(part), list(part.values()))]
    elif all(isinstance(entry, dict) for entry in part):
        columns = {key: [entry.get(key) for entry in part] for key in part[0]}
        count = next(filter(_COUNT.fullmatch, columns), None)
        pairings = [(columns[key], columns[count]) for key in columns if count and key != count]
    else:
        pairings = [(part[::2], part[1::2])]
    for values, counts in pairings:
        is_counted = len(values) == len(counts) and all(type(one) is int for one in counts)
        if is_counted and all(map(_is_value, values)):
            yield dict(zip(map(str, values), counts, strict=True))


def _is_value(value: Json) -> bool:
    return type(value) in (str, int, float)
