"""Siblings in page order, cut into records where no element stands around each.

1. A run is cut wherever its *lead* repeats: its headings, or else the first field that repeats.
2. A value goes to several records only if it *governs* them: it is a heading of higher rank, or
   it stands before elements of another kind that each hold a record, or the seeds say so.
3. Any other value goes to the one record that it touches. If it stands once, at an end of the run,
   in an element like its neighbour's, it may be a record of its own, and goes to none.
4. A record that lacks its lead leaves its values to a neighbour. Where the run shows signs of that,
   the cut is a *guess*.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .skeletons import Branch, Fields, Node

BY_SEEDS = 0
PLAIN = 9
"""Ranks. Those of headings lie between."""


class Sibling(NamedTuple):
    node: Node
    rank: int = PLAIN
    kind: object = None
    """Equal for elements of one tag and class."""
    wraps: bool = False
    """Whether its element holds several values."""
    is_entry: bool = False
    """Whether its element is an entry of a list, which most often is a record."""
    continues: bool = False
    """Whether a comma or the like joins it to the value before it."""


def gather(siblings: Sequence[Sibling], *, in_record: bool = False) -> Node | None:
    """One node for a run."""
    distinct = {sibling.node: sibling for sibling in siblings}
    if len({node.fields for node in distinct}) == len(distinct):  # mere copies
        siblings = list(distinct.values())
    if len(siblings) <= 1:
        return siblings[0].node if siblings else None
    branch = _branch(siblings)
    repeating = [fields for fields, group in branch.groups.items() if len(group) > 1]
    if not repeating or len(branch.groups) == 1:
        return branch
    repeated = frozenset().union(*repeating)
    places = [i for i, x in enumerate(siblings) if x.node.fields <= repeated]
    listed = [siblings[i] for i in places]
    start = max((i + 1 for i in range(places[0]) if _governs(siblings[i], listed)), default=0)
    after = range(places[-1] + 1, len(siblings))
    if outer := {*range(start), *(i for i in after if siblings[i].rank == BY_SEEDS)}:
        rest = gather([x for i, x in enumerate(siblings) if i not in outer], in_record=in_record)
        assert rest
        return Branch((*(siblings[i].node for i in sorted(outer)), rest))
    if not in_record:
        ends = dict.fromkeys(range(places[0]), listed[0]) | dict.fromkeys(after, listed[-1])
        apart = {i for i, x in ends.items() if x.kind == siblings[i].kind and not siblings[i].wraps}
        if apart:
            return gather([x for i, x in enumerate(siblings) if i not in apart])
    return _cut(siblings, listed, repeating)


def _branch(siblings: Sequence[Sibling]) -> Branch:
    return Branch(tuple(sibling.node for sibling in siblings))


def _governs(head: Sibling, others: Sequence[Sibling]) -> bool:
    if all(head.rank < other.rank for other in others):
        return True
    records = {other.kind for other in others if other.wraps}
    return head.kind not in records and all(other.kind in records for other in others)


def _cut(siblings: Sequence[Sibling], listed: list[Sibling], repeating: list[Fields]) -> Branch:
    first = next(group for group in repeating if listed[0].node.fields <= group)
    lead = _heading(siblings, first) or first
    starts = [i for i, x in enumerate(siblings) if x.node.fields <= lead]
    if lead != first:  # records that stand above the first heading
        starts.insert(0, 0)
    elif len(repeating) > 1 and starts[-1] - starts[0] < len(starts):
        last = [x for x in listed if not x.node.fields <= lead]
        if siblings[starts[-1]].rank >= min(x.rank for x in last):  # one list after another
            return _branch(listed)
    edges = zip([0, *starts[1:]], [*starts[1:], len(siblings)], strict=True)
    records = [list(siblings[a:b]) for a, b in edges]
    nodes = (gather(record, in_record=True) for record in records)
    is_led = any(x.rank < PLAIN for x in siblings if x.node.fields <= lead)
    return Branch(tuple(filter(None, nodes)), not is_led and _is_uneven(records, lead))


def _is_uneven(records: Sequence[Sequence[Sibling]], lead: Fields) -> bool:
    bare = [[x for x in record if not (x.wraps or x.continues)] for record in records]
    crowded = sum(len({x.node.fields for x in record}) < len(record) for record in bare)
    others = {field for record in bare for x in record for field in x.node.fields} - lead
    # If the first record lacks its lead, the run seems to start with a later field.
    is_shifted = len(records[-1]) == 1 and min(others, default=min(lead)) < min(lead)
    are_entries = all(x.is_entry for record in records for x in record)
    is_ragged = bare == records and len(set(map(len, records))) > 1
    return 0 < 2 * crowded <= len(records) or is_shifted or (are_entries and is_ragged)


def _heading(siblings: Sequence[Sibling], first: Fields) -> Fields | None:
    """The fields of the highest headings, if records stand above the first and below the last."""
    top = min(sibling.rank for sibling in siblings)
    places = [i for i, sibling in enumerate(siblings) if sibling.rank == top]
    fields = siblings[places[0]].node.fields
    above, below = (
        any(x.node.fields <= first for x in some)
        for some in (siblings[: places[0]], siblings[places[-1] + 1 :])
    )
    return fields if above and below and not fields & first else None
