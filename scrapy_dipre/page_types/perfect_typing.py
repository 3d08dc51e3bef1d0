"""Perfect typing of a link graph (Nestorov, Abiteboul and Motwani).

A type is a rule: the *typed links* that its pages have. A typed link leads to a page of some type,
comes from one, or leads to a plain value. Rules refer to each other, and are read as a greatest
fixpoint: everything is assumed to hold until it is shown not to.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

TO, FROM, HAS = "to", "from", "has"
VALUE = -1
"""The type of all plain values."""
_REVERSE = {TO: FROM, FROM: TO}


class TypedLink(NamedTuple):
    direction: str
    label: str
    type: int = VALUE


Rule = frozenset[TypedLink]


class LinkGraph:
    """Pages, numbered from 0, with their plain values and their (source, label, target) links."""

    def __init__(
        self, values: Sequence[Collection[str]], links: Iterable[tuple[int, str, int]]
    ) -> None:
        self.values = values
        by_label: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for source, label, target in links:
            by_label[label].append((source, target))
        # Shared keys and tuples of numbers leave the garbage collector little to walk.
        self.neighbours: list[dict[tuple[str, str], tuple[int, ...]]] = [{} for _ in values]
        for label, pairs in by_label.items():
            for way, near, far in (((TO, label), 0, 1), ((FROM, label), 1, 0)):
                for page, own in groupby(sorted(pairs, key=itemgetter(near)), itemgetter(near)):
                    self.neighbours[page][way] = tuple(map(itemgetter(far), own))

    def __len__(self) -> int:
        return len(self.values)

    def typed_links(self, page: int, types: Sequence[int]) -> Rule:
        links = [TypedLink(HAS, value) for value in self.values[page]]
        for (direction, label), others in self.neighbours[page].items():
            links += [TypedLink(direction, label, kind) for kind in {types[o] for o in others}]
        return frozenset(links)


def perfect_typing(graph: LinkGraph) -> list[int]:
    """Each page's type, in the fewest types whose pages have exactly the same typed links.

    All pages start in one type, which splits until nothing tells its pages apart. The largest part
    of a split stays and only the others' neighbours are looked at, so that a long chain of pages
    costs no more than its length.
    """
    types = [0] * len(graph)
    members = [set(range(len(graph)))]
    # A typed link is one number here: the code of its direction and label, plus the type.
    all_ways = dict.fromkeys(way for ways in graph.neighbours for way in ways)
    codes = {way: number * len(graph) for number, way in enumerate(all_ways)}
    counts = [{codes[way]: len(ends) for way, ends in ways.items()} for ways in graph.neighbours]
    changes: Mapping[int, Collection[object]] = {
        page: (*graph.values[page], *graph.neighbours[page]) for page in range(len(graph))
    }
    while changes:
        moves = []
        for old, part in _splits(changes, types, members):
            members[old] -= part
            for page in part:
                types[page] = len(members)
                moves.append((page, old))
            members.append(part)
        gained_or_lost: dict[int, list[object]] = defaultdict(list)
        for page, old in moves:
            for (direction, label), others in graph.neighbours[page].items():
                back = codes[_REVERSE[direction], label]
                before, after = back + old, back + types[page]
                for other in others:
                    if len(members[types[other]]) == 1:  # nothing is left to tell it from
                        continue
                    count = counts[other]
                    count[before] -= 1
                    if not count[before]:
                        del count[before]
                        gained_or_lost[other].append(before)
                    if after not in count:
                        gained_or_lost[other].append(after)
                    count[after] = count.get(after, 0) + 1
        changes = gained_or_lost
    return renumbered(types)


def _splits(
    changes: Mapping[int, Collection[object]], types: list[int], members: list[set[int]]
) -> list[tuple[int, set[int]]]:
    """The parts that leave each type: pages that were alike stay so if they changed alike."""
    by_type: dict[int, dict[frozenset[object], set[int]]] = defaultdict(lambda: defaultdict(set))
    for page, change in changes.items():
        by_type[types[page]][frozenset(change)].add(page)
    leaving = []
    for old, by_change in by_type.items():
        parts = sorted(by_change.values(), key=len)
        unchanged = len(members[old]) - sum(map(len, parts))
        if unchanged < len(parts[-1]):
            parts[-1] = members[old].difference(*parts)
        leaving += [(old, part) for part in parts if part]
    return leaving


def greatest_fixpoint(graph: LinkGraph, rules: Sequence[Rule]) -> list[set[int]]:
    """The pages that satisfy each rule, where a page may satisfy several."""
    extents = [set(range(len(graph))) for _ in rules]
    support: dict[tuple[TypedLink, int], int] = {}
    wanted_by: dict[TypedLink, list[int]] = defaultdict(list)
    for kind, rule in enumerate(rules):
        for link in rule:
            wanted_by[link].append(kind)
    failed = []

    def fail(link: TypedLink, page: int) -> None:
        for kind in wanted_by[link]:
            if page in extents[kind]:
                extents[kind].remove(page)
                failed.append((kind, page))

    for link in wanted_by:
        for page, ways in enumerate(graph.neighbours):
            if link.direction == HAS and link.label in graph.values[page]:
                continue
            if others := ways.get(link[:2]):
                support[link, page] = len(others)
            else:
                fail(link, page)
    while failed:
        kind, page = failed.pop()
        for (direction, label), others in graph.neighbours[page].items():
            if (link := TypedLink(_REVERSE[direction], label, kind)) in wanted_by:
                for other in others:
                    support[link, other] -= 1
                    if not support[link, other]:
                        fail(link, other)
    return extents


def renumbered(types: Sequence[int]) -> list[int]:
    """The same grouping, numbered from 0 in order of first appearance."""
    numbers: dict[int, int] = {}
    return [numbers.setdefault(kind, len(numbers)) for kind in types]
