"""Which candidates are records of a list, and which only stand among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from scrapy_depta.page.tree import Node
from scrapy_depta.records.alignment import Alignment

_REQUIRED_SHARE = 0.7


def required_slots(alignment: Alignment) -> frozenset[int]:
    """The deepest slots that nearly every record fills."""
    enough = _REQUIRED_SHARE * len(alignment.instances[0].rows)
    required = []
    common = [alignment.root]
    for slot in common:
        below = [
            child
            for child in slot.children
            if len(set(alignment.instances[child.number].rows)) >= enough
        ]
        common += below
        if not below:
            required.append(slot.number)
    return frozenset(required)


def members(
    candidates: Sequence[Node], alignment: Alignment, required: Collection[int]
) -> list[Node]:
    """Those that have half of what records have, or less but nothing else."""
    filled: Counter[int] = Counter()
    found = [alignment.instances[number] for number in required if number in alignment.instances]
    for instances in found:
        filled.update(set(instances.rows))
    wanted = len(required)
    doubtful = {
        row
        for row in range(len(candidates))
        if 2 * filled[row] < wanted + (wanted == 2 and row in alignment.strays)
    }
    if not doubtful:
        return list(candidates)
    placed: Counter[int] = Counter()
    for instances in found:
        for row, node in zip(instances.rows, instances.nodes, strict=True):
            placed[row] += node.end - node.start
    return [
        candidate
        for row, candidate in enumerate(candidates)
        if row not in doubtful
        or _is_sparse(candidate, filled[row], placed[row], wanted, 0 < row < len(candidates) - 1)
    ]


def _is_sparse(candidate: Node, slots: int, pieces: int, wanted: int, is_amid: bool) -> bool:
    total = sum([node.end - node.start for node in candidate.children])
    first = candidate.children[0]
    is_marked = bool(first.classes) and first.tag != "tr"
    if is_marked and slots > 1 and 3 * slots >= wanted:
        return True
    # A lone field at either end is more often a caption, or a link to more.
    return slots >= (1 if is_marked and is_amid else 2) and pieces >= 0.7 * total > 0
