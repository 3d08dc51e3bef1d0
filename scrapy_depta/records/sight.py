"""What the boxes of a rendered page say for and against each proposal."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from harvest_core.page.boxes import Box, around, box_of, boxed_children
from harvest_core.page.gaps import SPACED
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.samples import Sample

_AREA = 1.0
_OFF_CENTRE = -2.0
_OFF_SCREEN = -3.0
_CAROUSEL = -5.0
_SIDE_LIST = -4.0
_PARTED = 2.5
_LINES_OF_GROUPS = -4.0

_MUCH_OFF_SCREEN = 0.25
_NARROW = 0.35  # of the window's width
_MUCH_WIDER = 1.5
_LEAST_AREA = 0.05  # of the largest rival's; smaller is no worse
_CLEAR_GAP = 4  # pixels


class Sight(NamedTuple):
    merit: float  # of the list as it is
    prominence: float  # beside the other lists of the page


def sights_of(samples: Sequence[Sample], window: Box) -> list[Sight]:
    boxes = [[_boxes(nodes) for nodes in sample.records] for sample in samples]
    records = [[around(parts) for parts in each if parts] for each in boxes]
    areas = [
        sample.total * sum(r.area for r in each if _is_on_screen(r, window)) / max(len(each), 1)
        for sample, each in zip(samples, records, strict=True)
    ]
    sights = []
    for sample, parts, own, area in zip(samples, boxes, records, areas, strict=True):
        shown = [record for record in own if _is_on_screen(record, window)]
        if not shown:
            sights.append(Sight(_OFF_SCREEN * bool(own), _CAROUSEL * bool(own)))
            continue
        whole = around(shown)
        rivals = [
            rival_area
            for rival, rival_area in zip(samples, areas, strict=True)
            if rival.end <= sample.start or sample.end <= rival.start
        ]
        off_screen = 1 - len(shown) / len(own)
        merit = (
            _OFF_SCREEN * off_screen
            + _SIDE_LIST * _is_side_list(sample, whole, window)
            + _PARTED * _parted(sample, parts)
            + _LINES_OF_GROUPS * _are_lines_of_groups(sample)
        )
        share = max(_LEAST_AREA, (area + 1) / (max([area, *rivals]) + 1))
        middle = window.centre[0]
        off_centre = max(0, whole.left - middle, middle - whole.right) / max(middle, 1)
        prominence = (
            _AREA * log(share)
            + _OFF_CENTRE * off_centre
            + _CAROUSEL * (off_screen >= _MUCH_OFF_SCREEN)
        )
        sights.append(Sight(merit, prominence))
    return sights


def _boxes(nodes: Sequence[Node]) -> list[Box]:
    return [box for node in nodes if node.tag != TEXT and (box := box_of(node.element))]


def _is_on_screen(box: Box, window: Box) -> bool:
    return box.right > window.left and box.left < window.right


def _is_side_list(sample: Sample, whole: Box, window: Box) -> bool:
    """Whether it is narrow, and stands beside much wider content."""
    if whole.width > _NARROW * window.width:
        return False
    element = next(iter(sample.proposal.starts)).element
    for parent in element.iterancestors():
        for sibling, box in boxed_children(parent):
            is_wider = box.width > max(_MUCH_WIDER * whole.width, _NARROW * window.width)
            if is_wider and box.is_beside(whole) and sibling.text_content().strip():
                return True
    return False


def _parted(sample: Sample, records: list[list[Box]]) -> float:
    """From 1, if runs are further from each other than their own parts are, to -1 if nearer."""
    if sample.proposal.extent is not Extent.RUN:
        return 0.0
    votes = []
    for one, following in list(pairwise(records))[::2]:  # the sample is made of neighbouring pairs
        if len(one) > 1 and following and not one[-1].is_level_with(following[0]):
            within = max(0, *(above.gap_to(below) for above, below in pairwise(one)))
            wider_by = one[-1].gap_to(following[0]) - within
            votes.append((wider_by >= _CLEAR_GAP) - (wider_by <= -_CLEAR_GAP))
    return sum(votes) / max(len(votes), 1)


def _are_lines_of_groups(sample: Sample) -> bool:
    """Whether the records are single values, of which the gaps put several together."""
    if sample.proposal.extent is not Extent.NODE:
        return False
    container, starts = next(iter(sample.proposal.starts.items()))
    return (
        container.element.get(SPACED) is not None
        and all(nodes[0].end - nodes[0].start < 2 for nodes in sample.records)
        and 2 * sum(not container.children[start].after for start in starts) >= len(starts)
    )
