"""Approximate typing: a few types that describe the graph nearly right.

1. A type's rule holds the typed links that most of its pages have. A page's other typed links are
   *excess*, and those of the rule that it lacks are *deficit*.
2. Real sites have about one perfect type a page, too many to compare in pairs. They are first
   gathered round a few centres, by their labels alone.
3. The two types whose merging adds the least excess and deficit merge, while there are too many
   types or while two are alike. Typed links to either become one, so others grow alike in turn.
   A place's links count as one together, or being much cited would make a page a type of its own.
4. A page also has the *role* of any other type whose rule it satisfies in the greatest fixpoint,
   if that accounts for some of its excess.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import fsum, inf
from typing import TypeVar

from .perfect_typing import FROM, HAS, LinkGraph, Rule, TypedLink, greatest_fixpoint, renumbered

MAX_TYPES = 12
CENTRES_PER_TYPE = 4
ALIKE = 0.3
"""Types are alike when merging gets less than this share of the smaller one's links wrong."""
ALIKE_DESPITE_VALUES = 0.05
"""The same, for types that differ in a weighted value."""
MIN_WITNESSES = 3
"""Fewer pages than this make no type by their address or further links alone."""

T = TypeVar("T")
_NONE: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Typing:
    types: Sequence[int]
    """Each page's main type."""
    rules: Sequence[Rule]
    roles: Sequence[tuple[int, ...]]
    """Each page's further types."""
    excess: Sequence[int]
    deficit: Sequence[int]


def approximate_typing(
    graph: LinkGraph,
    perfect: Sequence[int],
    max_types: int = MAX_TYPES,
    weights: Mapping[str, int] | None = None,
) -> Typing:
    """Merge the perfect types. In choosing a merge, a value counts as `weights` of links, or 1."""
    weights = weights or {}
    types = _gathered(graph, perfect, CENTRES_PER_TYPE * max(max_types, MAX_TYPES), weights)
    merger = _Merger(graph, types, weights)
    while pair := merger.next_pair(max_types):
        merger.merge(*pair)
    home = {page: kind for kind, pages in merger.pages.items() for page in pages}
    return _measured(graph, renumbered([home[page] for page in range(len(graph))]))


def _gathered(
    graph: LinkGraph, perfect: Sequence[int], centres: int, weights: Mapping[str, int]
) -> Sequence[int]:
    """Each further centre is the set of labels that the centres so far describe worst."""
    if len(set(perfect)) <= centres:
        return perfect
    labels = _shared(
        (frozenset([*ways, *values]), frozenset(value for value in values if value in weights))
        for ways, values in zip(graph.neighbours, graph.values, strict=True)
    )
    sizes = Counter(labels)
    nearest = dict.fromkeys(sizes, 0)
    plain, weighted = dict.fromkeys(sizes, inf), dict.fromkeys(sizes, inf)
    centre = max(sizes, key=sizes.__getitem__)
    for number in range(centres):
        for own in sizes:
            apart = len(own[0] ^ centre[0])
            plain[own] = min(plain[own], apart - len(own[1] ^ centre[1]))
            apart += sum(weights[value] - 1 for value in own[1] ^ centre[1])
            if apart < weighted[own]:
                nearest[own], weighted[own] = number, apart
        # Half the centres ignore the weighted values, lest many folders crowd out a rare template.
        distance = plain if number % 2 and any(plain.values()) else weighted
        centre = max((sizes[own] * distance[own] ** 2, n, own) for n, own in enumerate(sizes))[2]
    return [nearest[own] for own in labels]


class _Merger:
    def __init__(self, graph: LinkGraph, types: Sequence[int], weights: Mapping[str, int]) -> None:
        self._weights = {TypedLink(HAS, value): weight for value, weight in weights.items()}
        self.pages: dict[int, list[int]] = defaultdict(list)
        self._holders: dict[int, dict[TypedLink, set[int]]] = {
            kind: defaultdict(set) for kind in types
        }
        for page, kind in enumerate(types):
            self.pages[kind].append(page)
            for link in graph.typed_links(page, types):
                self._holders[kind][link].add(page)

    def next_pair(self, max_types: int) -> tuple[int, int] | None:
        rules = {kind: self._rule(kind) for kind in self.pages}
        places = {kind: len({link[:2] for link in rule}) for kind, rule in rules.items()}
        choices = []
        for one, other in combinations(sorted(self.pages, key=lambda k: len(self.pages[k])), 2):
            plain, weighted = self._cost(one, other, rules[one] | rules[other])
            share = ALIKE_DESPITE_VALUES if weighted else ALIKE
            allowance = share * len(self.pages[one]) * places[one]
            is_alike = plain <= allowance
            if not is_alike and len(self.pages[one]) < MIN_WITNESSES <= len(self.pages[other]):
                values = {link for link in rules[one] if link.direction == HAS}
                is_alike = (
                    self._opens_series(rules[one], rules[other], other)
                    or self._cost(one, other, values | rules[other])[0] <= allowance
                )
            if is_alike or len(self.pages) > max_types:
                choices.append((not is_alike, plain + weighted, one, other))
        return min(choices)[2:] if choices else None

    def merge(self, gone: int, kept: int) -> None:
        self.pages[kept] += self.pages.pop(gone)
        for link, pages in self._holders.pop(gone).items():
            self._holders[kept][link] |= pages
        for holders in self._holders.values():
            for link in [link for link in holders if link.type == gone]:
                holders[link._replace(type=kept)] |= holders.pop(link)

    def _rule(self, kind: int) -> set[TypedLink]:
        size = len(self.pages[kind])
        return {link for link, pages in self._holders[kind].items() if 2 * len(pages) > size}

    def _opens_series(self, own: set[TypedLink], rule: set[TypedLink], kind: int) -> bool:
        """Whether a page looks like a type's, and leads to them as they lead to one another."""
        ours, theirs = (
            {link[:2] for link in links if link.direction != FROM and link not in self._weights}
            for links in (own, rule)
        )
        return ours == theirs and any(link.type == kind for link in own & rule)

    def _cost(self, one: int, other: int, links: set[TypedLink]) -> tuple[float, int]:
        """The excess and deficit that one rule for both adds: in links, and in weighted values."""
        plain: Counter[tuple[str, str]] = Counter()
        weighted = 0
        for link in links:
            same = [link]
            if link.type in (one, other):
                same = [link._replace(type=one), link._replace(type=other)]
                if link == same[1] and same[0] in links:
                    continue
            ours, theirs = self._lead(one, same), self._lead(other, same)
            if ours * theirs < 0:
                added = min(abs(ours), abs(theirs))
                if link in self._weights:
                    weighted += added * self._weights[link]
                else:
                    plain[link[:2]] += added
        ends = Counter(link[:2] for link in links)
        return fsum(added / ends[place] for place, added in plain.items()), weighted

    def _lead(self, kind: int, links: list[TypedLink]) -> int:
        """By how many a type's pages with one of these links outnumber those without."""
        holders = self._holders[kind]
        pages = holders.get(links[0], _NONE)
        count = len(pages if len(links) == 1 else pages | holders.get(links[1], _NONE))
        return 2 * count - len(self.pages[kind])


def _shared(values: Iterable[T]) -> list[T]:
    """The values, with one object for all that are equal, as most pages' are."""
    known: dict[T, T] = {}
    return [known.setdefault(value, value) for value in values]


def _measured(graph: LinkGraph, types: Sequence[int]) -> Typing:
    links = _shared(graph.typed_links(page, types) for page in range(len(graph)))
    sizes = Counter(types)
    counts: list[Counter[TypedLink]] = [Counter() for _ in sizes]
    for kind, own in zip(types, links, strict=True):
        counts[kind].update(own)
    rules = [
        frozenset(link for link, count in counts[kind].items() if 2 * count > sizes[kind])
        for kind in range(len(sizes))
    ]
    extents = greatest_fixpoint(graph, rules)
    roles, excess, deficit = [], [], []
    for page, (kind, own) in enumerate(zip(types, links, strict=True)):
        extra = own - rules[kind]
        further = [k for k, pages in enumerate(extents) if page in pages and extra & rules[k]]
        roles.append(tuple(further))
        excess.append(len(extra.difference(*(rules[k] for k in further))))
        deficit.append(len(rules[kind] - own))
    return Typing(types, rules, roles, excess, deficit)
