"""How the children of a container are cut into records.

A record starts at each child that fits an `Opener`. Its `Extent` says how far it reaches: the child
alone, its run of following siblings (MDR's generalized node), or, where a band of table rows holds
several records side by side, one column of that band (MDR's non-contiguous record). In a
turned table, each whole column is a record.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from harvest_core.page.kinds import split_label
from harvest_core.page.markup import CELLS, HEADINGS, INLINE, TEXT
from harvest_core.page.roles import SIDELINES, role_of
from harvest_core.page.tree import Node, group, likeness
from scrapy_depta.records.bare_cells import bare_rows
from scrapy_depta.records.frames import is_bold, is_header_row
from scrapy_depta.records.grid import (
    cells_of,
    colspan,
    columns_of,
    place_cells,
    turned,
    width_of,
    with_cells,
)
from scrapy_depta.records.row_pairs import Pairing

_LEAD_DEPTH = 4
_LOOK_ALIKE = 0.7


class Extent(str, Enum):
    NODE = "node"
    RUN = "run"
    COLUMN = "column"
    TURNED = "turned"


class Opener(NamedTuple):
    """The first node of a record. An empty field fits any node."""

    tag: str = ""
    class_name: str = ""
    lead: str = ""
    after: int = 0
    cells: int = 0  # the least that a row has, from the first that holds anything
    label: str = ""  # its first words

    def fits(self, node: Node) -> bool:
        tag, class_name, lead, after, cells, label = self
        return (
            (node.tag == tag or not tag)
            and (not class_name or class_name in node.markup.classes)
            and (not lead or lead == lead_of(node))
            and (node.after >= after or _is_first(node))
            and (not cells or width_of(node) >= cells)
            and (not label or label == label_of(node))
        )


def label_of(node: Node) -> str:
    return split_label(node.first_text)[0] or node.first_text


def _is_first(node: Node) -> bool:
    return node.parent is not None and node.parent.children[0] is node


def lead_of(node: Node) -> str:
    """The tags on the way to a node's first content, which tell a title row from a summary row."""
    steps = [node.tag]
    for _ in range(_LEAD_DEPTH):
        if node.tag == "a" and node.has_text and len(steps) > 1:
            break
        for child in node.children:
            if child.end > child.start:
                break
        else:
            child = next((child for child in node.children if child.has_content), node)
        if child is node or child.tag == TEXT:
            break
        node = child
        is_wide = node.tag in CELLS and colspan(node.element) > 1
        steps.append(node.tag + "[@colspan]" * is_wide)
    return "/".join(steps)


@dataclass(frozen=True)
class Cut:
    """The rule that makes records of a container's children."""

    opener: Opener
    extent: Extent = Extent.NODE
    # The most nodes of each kind that a run was seen to hold: the last run has no opener to end it.
    followers: tuple[tuple[str, int], ...] = ()
    width: int = 0  # if set, this many children make a record, as bare cells do
    pairing: Pairing | None = None

    def records(self, container: Node) -> list[Node]:
        if self.pairing:
            return [group(rows) for rows in self.pairing.pairs(container)]
        if self.width:
            return [group(cells) for cells in bare_rows(container, self.width)]
        children = container.children
        fits = self.opener.fits
        if all(map(fits, children)):
            return self.records_at(children, list(range(len(children))))
        if self.extent is Extent.NODE:
            children = [self._unwrapped(child) for child in children]
        starts = [index for index, child in enumerate(children) if fits(child)]
        if self.extent is Extent.NODE and self.opener.class_name and len(starts) < len(children):
            starts = self._with_look_alikes(children, starts)
        return self.records_at(children, starts)

    def _with_look_alikes(self, children: Sequence[Node], starts: list[int]) -> list[int]:
        """The class may have named a state, such as `in-stock`, that other records are not in."""
        shapes = {children[index].shape for index in starts[:8]}
        return [
            index
            for index, child in enumerate(children)
            if self.opener.fits(child)
            or (
                child.tag == self.opener.tag
                and child.shape.bit_count() > 2
                and (not shapes or any(likeness(child.shape, s) >= _LOOK_ALIKE for s in shapes))
                and not role_of(child.element) & SIDELINES
            )
        ]

    def _unwrapped(self, node: Node) -> Node:
        """A record may be set off, indented or featured, by a wrapper that the others lack."""
        if node.tag == self.opener.tag and (not self.opener.class_name or self.opener.fits(node)):
            return node
        inner = node
        while len(inner.children) == 1 and inner.markup.is_block:
            inner = inner.children[0]
            if self.opener.fits(inner):
                return inner
        return node

    def records_at(self, children: Sequence[Node], starts: list[int]) -> list[Node]:
        if not starts:
            return []
        if self.extent is Extent.TURNED and (table := children[0].parent):
            return [group(cells) for cells in turned(table)]
        is_table = children[starts[0]].tag == "tr"
        reaching = place_cells([row for row in children if row.tag == "tr"]) if is_table else {}
        if self.extent is Extent.NODE:
            nodes = [children[index] for index in starts]
            if reaching:
                nodes = [with_cells(n, reaching[n]) if reaching.get(n) else n for n in nodes]
            return [group([node]) for node in nodes]
        runs = runs_at(children, starts, dict(self.followers))
        if self.extent is Extent.RUN:
            return [group(run) for run in runs]
        return [group(cells) for run in runs for cells in columns_of(run)]


def followers_at(children: Sequence[Node], starts: list[int]) -> dict[str, int]:
    """What stands between one opener and the next, without what only heads a section."""
    most: dict[str, int] = {}
    runs_with: Counter[str] = Counter()
    for start, end in pairwise(starts):
        counts: dict[str, int] = {}
        for node in children[start + 1 : end]:
            counts[node.markup.key] = counts.get(node.markup.key, 0) + 1
        for key, count in counts.items():
            runs_with[key] += 1
            most[key] = max(count, most.get(key, 0))
    return {
        key: count
        for key, count in most.items()
        if key.partition(".")[0] not in HEADINGS or 2 * runs_with[key] >= len(starts)
    }


def runs_at(
    children: Sequence[Node], starts: list[int], followers: dict[str, int]
) -> list[list[Node]]:
    runs = []
    headings = _rows_like_the_first_heading(children, starts)
    for start, end in pairwise(starts):
        run = [children[start]]
        for node in children[start + 1 : end]:
            if node in headings or _heads_section(node, followers):
                break
            run.append(node)
        runs.append(run)
    runs.append(_last_run(children[starts[-1] :], dict(followers), runs))
    return runs


def _rows_like_the_first_heading(children: Sequence[Node], starts: list[int]) -> set[Node]:
    """A row set off above the first record heads a section, unless most records have its like."""
    if children[starts[0]].tag != "tr":
        return set()
    start = next((index for index in starts if not is_header_row(children[index])), 0)
    first = children[start - 1]
    if not start or first.tag != "tr" or len(first.children) != 1:
        return set()

    def look(row: Node) -> object:
        return row.shape, row.classes

    alike = {row for row in children if look(row) == look(first)}
    is_set_off = first.has_text and (is_bold(first) or first.classes or first.children[0].classes)
    return alike if is_set_off and 2 * len(alike) < len(starts) + 2 else set()


def _heads_section(node: Node, followers: dict[str, int]) -> bool:
    if node.tag == "tr":
        return all(cell.tag == "th" for cell in cells_of(node))
    return node.tag in HEADINGS and node.markup.key not in followers


def _last_run(rest: Sequence[Node], room: dict[str, int], earlier: list[list[Node]]) -> list[Node]:
    """The last opener and as much as the other runs make likely to be its own."""
    widest_break = max((node.after for run in earlier for node in run[1:]), default=None)
    run = [rest[0]]
    for node in rest[1:]:
        key = node.markup.key
        flows_on = not node.after and (node.tag == TEXT or node.tag in INLINE) and TEXT in room
        if not flows_on and node.tag not in CELLS and node.tag != "dd":
            if room.get(key, 0) < 1 or (widest_break is not None and node.after > widest_break):
                break
            room[key] -= 1
        run.append(node)
    return run
