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
from itertools import product

Fields = frozenset[int]
Overlay = dict[int, "Value"]


@dataclass(frozen=True)
class Value:
    field: int
    text: str | None
    """None if the page that would hold it has not been seen."""
    url: str = ""

    @property
    def fields(self) -> Fields:
        return frozenset([self.field])


@dataclass(frozen=True, eq=False)
class Branch:
    children: tuple[Node, ...]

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
    for _, groups in sorted(weights, key=lambda layout: (-len(layout[0]), -weights[layout])):
        if not skeleton.fits(groups):
            parts = skeleton.parts | {group for group in groups if len(group) > 1}
            if all(a <= b or b <= a or not a & b for a, b in product(parts, parts)):
                skeleton = Skeleton(parts)
    return skeleton


def coverage(skeleton: Skeleton, roots: Sequence[Node]) -> float:
    """The share of the graph's edges that overlays use: 1 if the skeleton is perfect for it."""
    edges: Counter[bool] = Counter()
    for branch in _branches(roots):
        edges[skeleton.fits(branch.groups)] += len(branch.children)
    return edges[True] / edges.total() if edges else 1.0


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


def gather(nodes: Iterable[Node]) -> Node | None:
    """One node for siblings in page order. A flat run of records is cut where its lead repeats."""
    children = tuple(nodes)
    if len({child.fields for child in children}) == len(set(children)):  # mere copies
        children = tuple(dict.fromkeys(children))
    if len(children) <= 1:
        return next(iter(children), None)
    branch = Branch(children)
    repeating = [fields for fields, group in branch.groups.items() if len(group) > 1]
    if len(repeating) == 1 and len(repeating[0]) == 1:
        # What stands between two bare values of a field belongs to the first, not to all.
        places = [i for i, child in enumerate(children) if child.fields == repeating[0]]
        return _cut(children, repeating) if places[-1] - places[0] >= len(places) else branch
    return _cut(children, repeating) if len(repeating) > 1 else branch


def _cut(children: Sequence[Node], repeating: list[Fields]) -> Branch:
    outer: list[Node] = []
    records: list[list[Node]] = []
    lead = next(group for child in children for group in repeating if child.fields <= group)
    for child in children:
        if child.fields <= lead:
            records.append([child])
        elif records:
            records[-1].append(child)
        else:
            outer.append(child)
    if all(len(record) == 1 for record in records[:-1]):  # one list after another
        return Branch(tuple(children))
    return Branch((*outer, *filter(None, map(gather, records))))


def _branches(roots: Sequence[Node]) -> Iterator[Branch]:
    seen: set[Branch] = set()
    waiting = list(reversed(roots))
    while waiting:
        if isinstance(node := waiting.pop(), Branch) and node not in seen:
            seen.add(node)
            waiting.extend(reversed(node.children))
            yield node
