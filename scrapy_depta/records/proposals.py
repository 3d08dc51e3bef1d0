"""Every list that a page might hold. Proposals are wide; the ranking chooses.

Each container proposes its children, both alone and with the siblings that follow. Proposals of
different containers are joined where their records look alike, which gives grid rows and lists
split under headings.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import filterfalse, pairwise
from operator import attrgetter
from typing import NamedTuple

from harvest_core.page.markup import CELLS, TEXT
from harvest_core.page.roles import SIDELINES
from harvest_core.page.tree import Node, likeness, shape_of
from scrapy_depta.records.cuts import Cut, Extent, Opener, followers_at
from scrapy_depta.records.grid import is_band
from scrapy_depta.records.openers import openers_of
from scrapy_depta.records.survey import Survey

ALIKE = 0.5
RICH = 10  # kinds of element, more than a mere field of a record has
_NO_OPENERS = CELLS | {TEXT}
_ITEM_TAGS = ("li", "dt")
_SAMPLE = 15
_MOST_CLUSTERS = 8

Path = tuple[str, ...]

_build_of = attrgetter("markup", "shape", "after")


@dataclass(eq=False, slots=True)
class Proposal:
    opener: Opener
    extent: Extent
    roles: int
    starts: dict[Node, list[int]]  # for each container, where its records open
    shape: int  # of a typical record
    chars: int

    @property
    def size(self) -> int:
        return sum(map(len, self.starts.values()))

    def cut(self) -> Cut:
        followers: dict[str, int] = {}
        if self.extent is not Extent.NODE:
            for container, starts in self.starts.items():
                for key, count in followers_at(container.children, starts).items():
                    followers[key] = max(count, followers.get(key, 0))
        return Cut(self.opener, self.extent, tuple(followers.items()))

    def records(self, cut: Cut) -> list[Node]:
        return [r for node, at in self.starts.items() for r in cut.records_at(node.children, at)]


def core_of(shapes: Sequence[int]) -> int:
    """The bits that more than half of the shapes have."""
    sample = shapes[:: len(shapes) // _SAMPLE | 1]
    if len(set(sample)) == 1:
        return sample[0]
    # more_than[n] holds the bits seen in more than n shapes.
    half = len(sample) // 2
    more_than = [0] * (half + 1)
    for shape in set(sample):
        count = sample.count(shape)
        for n in range(half, -1, -1):
            more_than[n] |= shape if n < count else more_than[n - count] & shape
    return more_than[half]


def resembles(shape: int, core: int) -> bool:
    return (shape & core).bit_count() >= ALIKE * core.bit_count()


def propose(survey: Survey, least_share: float) -> list[Proposal]:
    """The proposals that have at least `least_share` of the text of the largest."""
    joined: dict[object, list[list[Proposal]]] = {}
    least = 0.0
    for chars, path, containers, peers in _branches(survey):
        if chars < least:
            break
        if not containers:
            continue
        proposals = list(_proposals_at(containers, survey))
        if len(proposals) > 1 and len(peers) > 2:
            proposals += _lone_records(proposals, peers, survey)
        for proposal in proposals:
            place = proposal.opener.class_name or path
            key = (proposal.opener, proposal.extent, place, proposal.roles & SIDELINES)
            _join(proposal, joined.setdefault(key, []))
            if _is_plausible(proposal):
                least = max(least, least_share * proposal.chars)
    wholes = [p for clusters in joined.values() for c in clusters for p in _wholes(c)]
    return [proposal for proposal in wholes if proposal.chars >= least and proposal.size > 1]


def _is_plausible(proposal: Proposal) -> bool:
    """Whether it is enough of a list to put much smaller ones out of the running."""
    return (
        proposal.extent is Extent.NODE
        and not proposal.roles & SIDELINES
        and proposal.shape.bit_count() > 4
        and proposal.size > 4
    )


def _branches(survey: Survey) -> Iterator[tuple[int, Path, list[Node], list[Node]]]:
    """By tag path, the nodes that may hold a list and all their peers, those with most text first.

    A path has no more text than the one above it, so it is not looked at before its turn.
    """
    offsets, chars_of = survey.offsets, survey.length

    # Among equals, the one nearest the root comes first, and then the one first on the page.
    queue: list[tuple[int, int, tuple[int, ...], Path, list[Node], list[Node]]]
    queue = [(-offsets[-1], 0, (), (), [], [survey.root])]
    while queue:
        less, depth, order, path, containers, peers = heappop(queue)
        yield -less, path, containers, peers
        if containers:
            continue
        by_tag: dict[str, list[Node]] = defaultdict(list)
        for node in peers:
            for child in node.children:
                if child.end - child.start > 1:
                    by_tag[child.tag].append(child)
        for place, (tag, nodes) in enumerate(by_tag.items()):
            heappush(queue, (-chars_of(nodes), depth + 1, (*order, place), (*path, tag), [], nodes))
        if containers := [n for n in peers if len(n.children) > 1 and _may_repeat(n.children)]:
            heappush(queue, (-chars_of(containers), depth, order, path, containers, peers))


def _lone_records(
    proposals: Sequence[Proposal], peers: Sequence[Node], survey: Survey
) -> Iterator[Proposal]:
    """The sections that have one record, where others at the same path have several."""
    rich = [p for p in proposals if p.extent is Extent.NODE and p.shape.bit_count() >= RICH]
    if len(rich) < 2 or not rich[0].opener.class_name:
        return
    model, offsets = rich[0], survey.offsets
    taken = {
        node for proposal in rich if proposal.opener == model.opener for node in proposal.starts
    }
    for peer in filterfalse(taken.__contains__, peers):
        starts = [index for index, child in enumerate(peer.children) if model.opener.fits(child)]
        if len(starts) != 1:
            continue
        node = peer.children[starts[0]]
        if likeness(node.shape, model.shape) >= ALIKE:
            chars = offsets[node.end] - offsets[node.start]
            yield replace(model, roles=survey.roles(peer), starts={peer: starts}, chars=chars)


def _may_repeat(children: Sequence[Node]) -> bool:
    if len(children) > 4 and children[0].tag not in CELLS:
        return True
    first = children[0]
    if len(children) > 2 and first.markup is children[2].markup and first.tag not in _NO_OPENERS:
        return True
    previous = None
    for child in children:
        if child.children or child.tag in _ITEM_TAGS:
            if previous is not None and likeness(previous, child.shape) >= ALIKE:
                return True
            previous = child.shape
    return False


class _Plan(NamedTuple):
    """What an opener makes of any container whose children are built in one way."""

    opener: Opener
    starts: list[int]
    shape: int
    run: slice | None = None  # the first record that goes on past its opener


def _proposals_at(containers: list[Node], survey: Survey) -> Iterator[Proposal]:
    # The insides of a list's records are containers too, and most of them are built alike.
    by_build: dict[object, list[_Plan]] = {}
    offsets = survey.offsets
    for container in containers:
        children = container.children
        build = tuple(map(_build_of, children))
        if (plans := by_build.get(build)) is None:
            plans = by_build[build] = list(_plans_for(children))
        for opener, starts, shape, run in plans:
            first, last = children[starts[0]], children[starts[-1]]
            if run:
                extent = Extent.COLUMN if is_band(children[run]) else Extent.RUN
                reach = offsets[last.start] - offsets[first.start]
                chars = reach * len(starts) // (len(starts) - 1)
            elif starts[-1] - starts[0] < len(starts):
                extent, chars = Extent.NODE, offsets[last.end] - offsets[first.start]
            else:
                extent, chars = Extent.NODE, survey.length([children[index] for index in starts])
            if chars or run:
                roles = survey.roles(container)
                yield Proposal(opener, extent, roles, {container: starts}, shape, chars)


def _plans_for(children: Sequence[Node]) -> Iterator[_Plan]:
    for opener, starts in openers_of(children):
        is_unbroken = starts[-1] - starts[0] < len(starts)
        if is_unbroken or not opener.after:
            shape = _typical([children[index].shape for index in starts])
            if shape is not None:
                yield _Plan(opener, starts, shape)
        if is_unbroken:
            continue
        gaps = [(a, b) for a, b in pairwise(starts) if b - a > 1]
        if gaps and (2 * len(gaps) >= len(starts) - 1 or opener.tag == "dt"):
            shape = _typical([shape_of(children[a:b]) for a, b in gaps[:: len(gaps) // 5 + 1]])
            if shape is not None:
                yield _Plan(opener, starts, shape, slice(*gaps[0]))


def _typical(shapes: list[int]) -> int | None:
    """A shape that is like the one after it, from the middle of the list."""
    middle = (len(shapes) - 1) // 2
    if len(shapes) == 1:
        return shapes[0]
    for index in (middle, 0, len(shapes) - 2, middle // 2):
        if likeness(shapes[index], shapes[index + 1]) >= 0.4:
            return shapes[index]
    return None


def _join(proposal: Proposal, clusters: list[list[Proposal]]) -> None:
    for cluster in clusters[:_MOST_CLUSTERS]:
        if likeness(cluster[0].shape, proposal.shape) >= ALIKE:
            cluster.append(proposal)
            return
    clusters.append([proposal])


def _wholes(cluster: list[Proposal]) -> Iterator[Proposal]:
    """The cluster as one list, and its largest part where that could be the list by itself."""
    if len(cluster) == 1:
        yield cluster[0]
        return
    largest = max(cluster, key=lambda proposal: proposal.chars)
    parts = [entry for part in cluster for entry in part.starts.items()]
    starts = dict(sorted(parts, key=lambda entry: entry[0].start))
    chars = sum([part.chars for part in cluster])
    yield Proposal(largest.opener, largest.extent, largest.roles, starts, largest.shape, chars)
    if 2 * largest.chars > chars and len(cluster) <= 3:
        yield largest
