"""Compact skeletons, after Rajaraman and Ullman: from a graph of values to tuples.

1. A node of the data graph is a value of a field, or holds other nodes.
2. In a compact skeleton a node has one place in all overlays, and the fields below it tell which.
   So a skeleton is a family of sets of fields, any two nested or apart.
3. Children that share a field are alternatives, and form a *group*. Only groups are joined.
4. A node *fits* if its groups are the skeleton's, less the fields that it lacks. A node that does
   not fit is noise: its children are read, and not joined.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

Fields = frozenset[int]
Overlay = dict[int, "Value"]


@dataclass(frozen=True)
class Value:
    field: int
    text: str | None
    """None if the page that would hold it has not been seen."""
    url: str = ""
    more: tuple[str, ...] = ()
    """The values that go with it, as co-authors do."""

    @property
    def fields(self) -> Fields:
        return frozenset([self.field])


@dataclass(frozen=True, eq=False)
class Branch:
    children: tuple[Node, ...]
    is_guessed: bool = False
    """Whether a value in one of the children may belong to a record that lacks the rest."""

    @cached_property
    def fields(self) -> Fields:
        return frozenset().union(*(child.fields for child in self.children))

    @cached_property
    def groups(self) -> dict[Fields, list[Node]]:
        merged: list[Fields] = []
        for fields in dict.fromkeys(child.fields for child in self.children):
            touched = [group for group in merged if group & fields]
            merged = [group for group in merged if not group & fields] + [fields.union(*touched)]
        return {group: [x for x in self.children if x.fields <= group] for group in merged}


Node = Value | Branch


@dataclass(frozen=True)
class Skeleton:
    parts: frozenset[Fields]
    """The fields below each inner node, but for the root."""

    def fits(self, groups: Iterable[Fields]) -> bool:
        groups = list(groups)
        present = frozenset().union(*groups)
        seen = {present, *(part & present for part in self.parts)}
        return all(len(group) == 1 or group in seen for group in groups)


def best_skeleton(roots: Sequence[Node]) -> Skeleton:
    """The perfect compact skeleton if there is one, else a partial one that covers the most.

    The best cover is NP-hard to find. This takes the fullest layouts first, and of those the ones
    with most children.
    """
    weights: Counter[tuple[Fields, frozenset[Fields]]] = Counter()
    for branch in _branches(roots):
        weights[branch.fields, frozenset(branch.groups)] += sum(
            len(child.children) if isinstance(child, Branch) else 1 for child in branch.children
        )
    skeleton = Skeleton(frozenset())
    taken: list[frozenset[Fields]] = []
    for _, groups in sorted(weights, key=lambda layout: (-len(layout[0]), -weights[layout])):
        options = chain([skeleton], (_widened(skeleton, groups, keep=x) for x in (True, False)))
        for option in options:
            if option.fits(groups) and (option is skeleton or all(map(option.fits, taken))):
                skeleton = option
                taken.append(groups)
                break
    return skeleton


def _widened(skeleton: Skeleton, groups: Iterable[Fields], *, keep: bool) -> Skeleton:
    """Parts that overlap get one around them, or in their place: each may just lack values."""
    parts = set(skeleton.parts)
    for group in sorted(groups, key=sorted):
        part = group
        while crossed := {x for x in parts if x & part and not (x <= part or part <= x)}:
            part = part.union(*crossed)
            if not keep:
                parts -= crossed
        if len(part) > 1:
            parts.add(part)
    return Skeleton(frozenset(parts))


def coverage(skeleton: Skeleton, roots: Sequence[Node]) -> float:
    """The share of the graph's edges that overlays use: 1 if the skeleton is perfect for it."""
    edges: Counter[bool] = Counter()
    for branch in _branches(roots):
        edges[skeleton.fits(branch.groups)] += len(branch.children)
    return edges[True] / edges.total() if edges else 1.0


def guessed(roots: Sequence[Node]) -> Iterator[str]:
    """The pages on which it is not certain where records begin."""
    for branch in _branches(roots):
        node: Node = branch
        while branch.is_guessed and isinstance(node, Branch):
            node = node.children[0]
        if isinstance(node, Value) and node.url:
            yield node.url


def overlays(skeleton: Skeleton, node: Node) -> Iterator[Overlay]:
    """The tuples below a node. A field that is missing has no entry."""
    if isinstance(node, Value):
        yield {node.field: node}
    elif not skeleton.fits(node.groups):
        for child in node.children:
            yield from overlays(skeleton, child)
    else:
        choices = [
            [overlay for child in group for overlay in overlays(skeleton, child)]
            for group in node.groups.values()
        ]
        # One value may head many records, but two lists side by side say nothing of their pairs.
        if sum(len(choice) > 1 for choice in choices) > 1:
            shared = [choice for choice in choices if len(choice) == 1]
            choices = [*shared, [x for choice in choices if len(choice) > 1 for x in choice]]
        for parts in product(*choices):
            yield {field: value for part in parts for field, value in part.items()}


def _branches(roots: Sequence[Node]) -> Iterator[Branch]:
    seen: set[Branch] = set()
    waiting = list(reversed(roots))
    while waiting:
        if isinstance(node := waiting.pop(), Branch) and node not in seen:
            seen.add(node)
            waiting.extend(reversed(node.children))
            yield node
