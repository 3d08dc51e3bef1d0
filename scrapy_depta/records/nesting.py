"""Where one proposal lies inside another: which level holds the records.

The outer one may be only sections or grid rows; the inner one may be only fields.
"""

from __future__ import annotations

from harvest_core.page.kinds import split_label
from scrapy_depta.records.cuts import Extent
from scrapy_depta.records.proposals import RICH
from scrapy_depta.records.samples import Sample


def _lies_in(inner: Sample, outer: Sample) -> bool:
    middle = inner.records[len(inner.records) // 2]
    return outer.start <= middle[0].start and middle[-1].end <= outer.end


def _is_below(inner: Sample, outer: Sample) -> bool:
    """Whether the outer records can hold the inner ones, and do not merely stand among them."""
    node = inner.records[len(inner.records) // 2][0].parent
    if node and outer.proposal.extent is Extent.NODE:
        node = node.parent
    while node and node not in outer.proposal.starts:
        node = node.parent
    return node is not None


def wraps(outer: Sample, inner: Sample) -> float:
    """From 0 to 1: how far the outer records are only wrappers of the inner ones."""
    kinds = inner.core.bit_count()
    least = 1.2 if kinds >= RICH else 1.4  # many sections may have only one record
    if inner.total < least * outer.total or kinds < 3 or not _lies_in(inner, outer):
        return 0.0
    if _are_labelled_fields(inner) or not _is_below(inner, outer):
        return 0.0
    shared = (inner.core & outer.core).bit_count() / (outer.core.bit_count() or 1)
    covered = min(1.0, inner.chars / outer.chars)
    # Sections differ in length, and have a heading and a header to spare. Where each outer record
    # has the same number, they are a grid's row if that is all it has, and else its fields.
    is_even = len(set(map(len, inner.proposal.starts.values()))) == 1
    covered = covered**2 if is_even else min(1.0, 1.4 * covered)
    return covered * min(1.0, max(1.5 * shared, kinds / 10))


def _are_labelled_fields(inner: Sample) -> bool:
    """Whether they are lines such as "Colour: red", a few to each of many containers."""
    return len(inner.proposal.starts) > 2 and all(
        nodes[-1].end - nodes[0].start <= 2 and split_label(nodes[0].first_text)[0]
        for nodes in inner.records
    )


def _are_cells(inner: Sample, outer: Sample) -> bool:
    """Whether single values stand in rows of one width, as in a table made of divs."""
    rows = inner.proposal.starts
    if inner.core.bit_count() > 2 or not 3 <= len(rows) <= outer.total:
        return False
    widths = {len(row.element) for row in rows}
    return len(widths) == 1 and widths.pop() <= len(rows)


def leaves_out(inner: Sample, outer: Sample) -> float:
    """From 0 to 1: how much of the outer records the inner ones leave out."""
    if outer.total < 3 or not _lies_in(inner, outer):
        return 0.0
    if _are_cells(inner, outer) or _are_labelled_fields(inner):
        return 1.0
    if outer.chars <= inner.chars:
        return 0.0
    shared = (inner.core & outer.core).bit_count()
    if shared < 0.8 * inner.core.bit_count():
        return 0.0
    left_out = 1 - shared / (outer.core.bit_count() or 1)
    if inner.total == outer.total and inner.proposal.starts.keys() == outer.proposal.starts.keys():
        return left_out  # each record has a sibling of its own, however little text that has
    return left_out * (1 - max(wraps(outer, inner), (inner.chars / outer.chars) ** 2))
