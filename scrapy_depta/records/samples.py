"""The few records of a proposal that are read to judge it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from math import log

from harvest_core.page.tree import Node, likeness, shape_of
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.proposals import Proposal, core_of
from scrapy_depta.records.survey import Survey

_TELLING_RECORDS = 4
_ALIKE = 0.75


@dataclass(eq=False)
class Sample:
    """A few neighbouring pairs of a proposal's records, which stand for all."""

    proposal: Proposal
    records: list[Sequence[Node]]
    shapes: list[int]
    total: int
    core: int
    chars: int  # huge records counting as usual ones
    excess: int  # what that leaves out, if it is the text of a record like the others
    spread: float  # log of the ratio between a long and a short record
    start: int
    end: int


def take_sample(proposal: Proposal, survey: Survey) -> Sample:
    places: list[tuple[Sequence[Node], int, int]] = []
    for container, starts in proposal.starts.items():
        places += zip(repeat(container.children), starts, [*starts[1:], end_of_last(starts)])
    total = len(places)
    picks = (
        [i * total // 4 + j for i in (0, 1, 2, 3) for j in (0, 1)] if total > 8 else range(total)
    )
    records: list[Sequence[Node]]
    if proposal.extent is Extent.NODE:
        records = [(places[i][0][places[i][1]],) for i in picks]
    elif proposal.extent is Extent.RUN:
        records = [places[i][0][places[i][1] : places[i][2]] for i in picks]
    else:
        records = [record.children for record in proposal.records(proposal.cut())]
        total, records = len(records), records[:8] or [places[0][0][:1]]
    offsets = survey.offsets
    sizes = sorted(map(survey.length, records))
    chars = min(proposal.chars, 2 * total * sizes[(len(sizes) - 1) // 2]) + 1
    first, last = places[0], places[-1]
    shapes = [shape_of(nodes) for nodes in records]
    core, excess = core_of(shapes), min(proposal.chars, offsets[-1]) - chars
    if excess < chars or total < _TELLING_RECORDS or not _is_longest_usual(places, core, survey):
        excess = 0
    return Sample(
        proposal,
        records,
        shapes,
        max(total, 1),
        core,
        chars,
        excess,
        log((sizes[-1 - len(sizes) // 4] + 20) / (sizes[len(sizes) // 4] + 20)),
        first[0][first[1]].start,
        last[0][min(last[2], len(last[0])) - 1].end,
    )


def _is_longest_usual(
    places: list[tuple[Sequence[Node], int, int]], core: int, survey: Survey
) -> bool:
    """A long review is built like the short ones; a section that wraps the real list is not."""
    offsets = survey.offsets
    runs = (children[start:end] for children, start, end in places)
    longest = max(runs, key=lambda nodes: offsets[nodes[-1].end] - offsets[nodes[0].start])
    return likeness(shape_of(longest), core) >= _ALIKE


def end_of_last(starts: Sequence[int]) -> int:
    """The last record is taken to be as long as the one before."""
    return 2 * starts[-1] - starts[-2] if len(starts) > 1 else starts[0] + 1
