"""Every list that a page might hold. Proposals are wide; the ranking chooses.

Each container proposes its children by class, by tag, by how they begin and by the break before
them, both alone and with the siblings that follow. Proposals of different containers are then
joined where their records look alike, which gives grid rows and lists split under headings.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from scrapy_depta.page.roles import Role, lasting_classes, role_of
from scrapy_depta.page.tree import BLANK_LINE, CELLS, INLINE, LINE_BREAK, RULE, TEXT, Node, likeness
from scrapy_depta.records.cuts import Cut, Extent, Opener, followers_at, lead_of
from scrapy_depta.records.grid import cells_of

MOST_PROPOSALS = 24
_ALIKE = 0.5
_SAMPLE = 24
_PLACE = int(Role.FURNITURE | Role.ASIDE | Role.HIDDEN)


@dataclass
class Proposal:
    opener: Opener
    extent: Extent
    roles: int
    starts: dict[Node, list[int]]  # for each container, where its records open
    core: int  # the kinds of element that most records have
    chars: int
    records: list[Node] = field(default_factory=list)
    cut: Cut = field(init=False)

    def cut_records(self) -> None:
        followers: dict[str, int] = {}
        if self.extent is not Extent.NODE:
            for container, starts in self.starts.items():
                for key, count in followers_at(container.children, starts).items():
                    followers[key] = max(count, followers.get(key, 0))
        self.cut = Cut(self.opener, self.extent, tuple(followers.items()))
        records = [
            record
            for container, starts in self.starts.items()
            for record in self.cut.records_at(container.children, starts)
        ]
        self.core = core_of([record.shape for record in records])
        self.records = [record for record in records if resembles(record.shape, self.core)]


def core_of(shapes: Sequence[int]) -> int:
    """The bits that more than half of the shapes have."""
    sample = shapes[:: len(shapes) // _SAMPLE | 1]
    counted = Counter(sample)
    if len(counted) <= 1:
        return sample[0] if sample else 0
    # at_least[n] holds the bits seen in more than n shapes.
    half = len(sample) // 2
    at_least = [0] * (half + 1)
    for shape, count in counted.items():
        for n in range(half, -1, -1):
            at_least[n] |= shape if n < count else at_least[n - count] & shape
    return at_least[half]


def resembles(shape: int, core: int) -> bool:
    return (shape & core).bit_count() >= _ALIKE * core.bit_count()


class Survey:
    """Text lengths and roles over one tree."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.offsets = [0, *accumulate(map(len, root.tree.pieces))]
        self._roles: dict[Node | None, int] = {None: 0}

    def chars(self, node: Node) -> int:
        return self.offsets[node.end] - self.offsets[node.start]

    def roles(self, node: Node | None) -> int:
        """The roles of a node and of all that holds it."""
        if node is not None and node not in self._roles:
            own = role_of(node.element)
            inherited = self.roles(node.parent)
            # Unclosed or loosely named wrappers put the main content inside furniture.
            self._roles[node] = own if node.tag == "main" else own | inherited
        return self._roles[node]


def propose(survey: Survey) -> list[Proposal]:
    """The proposals with the most text, those in page furniture counting less."""
    joined: dict[object, list[list[Proposal]]] = {}
    for container, path in _containers(survey.root):
        for proposal in _proposals_in(container, survey):
            place = proposal.opener.class_name or path
            key = (proposal.opener, proposal.extent, place, proposal.roles & _PLACE)
            clusters = joined.setdefault(key, [])
            for cluster in clusters[:_SAMPLE]:
                if likeness(cluster[0].core, proposal.core) >= _ALIKE:
                    cluster.append(proposal)
                    break
            else:
                clusters.append([proposal])
    proposals = [p for clusters in joined.values() for c in clusters for p in _wholes(c)]
    proposals.sort(key=lambda p: -p.chars * (0.1 if p.roles & _PLACE else 1))
    chosen = proposals[:MOST_PROPOSALS]
    for proposal in chosen:
        proposal.cut_records()
    return [proposal for proposal in chosen if len(proposal.records) > 1]


def _containers(root: Node) -> Iterator[tuple[Node, int]]:
    """Nodes with several children, in page order, with a hash of their tag path."""
    stack = [(root, 0)]
    while stack:
        node, path = stack.pop()
        if len(node.children) > 1:
            yield node, path
        for child in reversed(node.children):
            if child.children and child.end - child.start > 1:
                stack.append((child, hash((path, child.tag))))


def _wholes(cluster: list[Proposal]) -> Iterator[Proposal]:
    """The cluster as one list, and its largest part where that could be the list by itself."""
    largest = max(cluster, key=lambda proposal: proposal.chars)
    if len(cluster) == 1:
        yield largest
        return
    starts = {container: at for part in cluster for container, at in part.starts.items()}
    chars = sum(part.chars for part in cluster)
    yield Proposal(largest.opener, largest.extent, largest.roles, starts, largest.core, chars)
    if 2 * largest.chars > chars and len(cluster) <= 3:
        yield largest


def _proposals_in(container: Node, survey: Survey) -> Iterator[Proposal]:
    children, offsets = container.children, survey.offsets
    for opener, starts in _openers(children):
        nodes = [children[index] for index in starts]
        roles = survey.roles(container)
        chars = sum([offsets[node.end] - offsets[node.start] for node in nodes])
        if opener.tag and opener.tag != TEXT and not opener.after and chars:
            core = core_of([node.shape for node in nodes])
            yield Proposal(opener, Extent.NODE, roles, {container: starts}, core, chars)
        gaps = sum([b - a > 1 for a, b in pairwise(starts)])
        if gaps and (2 * gaps >= len(starts) - 1 or opener.tag == "dt"):
            first_run = children[starts[0] : starts[1]]
            core = 0
            for node in first_run:
                core |= node.shape | node.bit
            reach = offsets[nodes[-1].start] - offsets[nodes[0].start]
            extent = Extent.COLUMN if _is_band(first_run) else Extent.RUN
            chars = reach * len(starts) // (len(starts) - 1)
            yield Proposal(opener, extent, roles, {container: starts}, core, chars)


def _openers(children: Sequence[Node]) -> Iterator[tuple[Opener, list[int]]]:
    """Each distinct way to pick two or more of the children."""
    by_tag: dict[str, list[int]] = {}
    for index, child in enumerate(children):
        if child.tag in by_tag:
            by_tag[child.tag].append(index)
        else:
            by_tag[child.tag] = [index]
    if len(by_tag) == len(children):
        return
    found: dict[tuple[int, ...], Opener] = {}
    for tag, indexes in by_tag.items():
        if len(indexes) < 2 or tag == TEXT:
            continue
        families = _by_class(children, indexes)
        for name, members in families.items():
            if name or len(families) == 1:
                found.setdefault(tuple(members), Opener(tag, name))
        if len(indexes) > 2 or tag in CELLS:
            found.setdefault(tuple(indexes), Opener(tag))
        if len(indexes) > 3:
            by_lead: dict[str, list[int]] = {}
            for index in indexes:
                by_lead.setdefault(lead_of(children[index]), []).append(index)
            for lead, members in by_lead.items():
                found.setdefault(tuple(members), Opener(tag, lead=lead))
    if len(children) > 5:
        for opener, members in _after_breaks(children, by_tag):
            found.setdefault(tuple(members), opener)
    for starts, opener in found.items():
        if len(starts) > 1:
            yield opener, list(starts)


def _by_class(children: Sequence[Node], indexes: list[int]) -> dict[str, list[int]]:
    """The children that have each leading class: the class that a child shares with the most."""
    having: dict[str, list[int]] = {}
    variants = set()
    for index in indexes:
        classes = lasting_classes(children[index].classes)
        variants.add(classes)
        for name in classes or ("",):
            having.setdefault(name, []).append(index)
    leading = {max(classes or ("",), key=lambda name: len(having[name])) for classes in variants}
    return {name: sorted(set(members)) for name, members in having.items() if name in leading}


def _after_breaks(
    children: Sequence[Node], by_tag: dict[str, list[int]]
) -> Iterator[tuple[Opener, list[int]]]:
    """Openers for flat text, where only a rule, a blank line or a line break parts the records."""
    for after in {child.after for child in children} & {RULE, BLANK_LINE, LINE_BREAK}:
        for tag, indexes in (("", range(len(children))), *by_tag.items()):
            if not tag or tag in INLINE:
                members = [i for i in indexes if children[i].after >= after or i == 0]
                if len(members) > 2:
                    yield Opener(tag, after=after), members


def _is_band(rows: Sequence[Node]) -> bool:
    """Whether table rows hold records side by side: each row has one field of several records."""
    widths: Counter[int] = Counter()
    has_media = False
    for row in rows:
        if row.tag != "tr":
            return False
        cells = [cell for cell in cells_of(row) if cell.has_text or len(cell.media) > 1]
        if len(cells) > 1:
            alike = sum(likeness(cells[0].shape, cell.shape) >= _ALIKE for cell in cells[1:])
            if 2 * alike > len(cells) - 1:
                widths[len(cells)] += 1
                has_media = has_media or all(cell.media for cell in cells)
    return has_media and max(widths.values()) > 1
