"""Records of several table rows: which row opens one, and which rows only go on with it.

A narrow row may describe the record above it, or head what stands below it. The ends of the table
tell which: a description follows the last record, and a heading precedes the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from harvest_core.page.kinds import WORDS, broad_kind, kind_of
from harvest_core.page.tree import Node, likeness, shape_of
from scrapy_depta.records.cuts import Extent, Opener
from scrapy_depta.records.frames import is_bold, is_header_row, may_be_header
from scrapy_depta.records.grid import cells_of, colspan, place_cells, row_span, width_of
from scrapy_depta.records.proposals import Proposal, core_of
from scrapy_depta.records.ranking import Ranked

_LEAST_PAIRS = 3
_SENTENCE = 40
_SAMPLE = 9
# How far the looks of the narrow rows outweigh the ends of the table.
_LEANING, _SLIGHT_LEANING = 0.4, 0.05


def with_second_rows(entry: Ranked) -> Proposal | None:
    """Each full row with the narrow ones below it, if the proposal cuts them otherwise."""
    proposal = entry.sample.proposal
    if proposal.opener.tag != "tr" or proposal.extent not in (Extent.NODE, Extent.RUN):
        return None
    body = max(proposal.starts, key=lambda node: len(node.children))
    rows = [row for row in body.children if row.tag == "tr" and row.has_text]
    if len({width_of(row) for row in rows}) < 2:
        return None
    rows = [row for row in rows if row.children and not is_header_row(row)]
    if len(rows) > 1 and width_of(rows[0]) == width_of(rows[1]) and may_be_header(rows[0]):
        rows = rows[1:]
    narrow = _narrow_rows(rows)
    if not narrow or not _go_with_the_row_above(rows, narrow):
        return None
    opener = Opener("tr", cells=max(map(width_of, narrow)) + 1)
    starts = {
        node: found
        for node in proposal.starts
        if (found := [i for i, row in enumerate(node.children) if _opens(opener, row)])
    }
    if body not in starts or (proposal.extent is Extent.RUN and not _is_shifted(proposal, narrow)):
        return None
    openers = [body.children[index] for index in starts[body]]
    if proposal.extent is Extent.NODE and len(proposal.starts[body]) < 0.7 * len(openers):
        return None  # the records are only some of the table's rows
    shape = core_of([shape_of(body.children[a:b]) for a, b in pairwise(starts[body])] or [0])
    shape &= core_of([row.shape for row in openers])  # a record may lack its second row
    return replace(proposal, opener=opener, extent=Extent.RUN, starts=starts, shape=shape)


def _opens(opener: Opener, row: Node) -> bool:
    return opener.fits(row) and not is_header_row(row)


def _is_shifted(proposal: Proposal, narrow: Sequence[Node]) -> bool:
    openers = {node.children[i] for node, starts in proposal.starts.items() for i in starts}
    return 2 * len(openers.intersection(narrow)) > len(openers)


def _narrow_rows(rows: Sequence[Node]) -> list[Node]:
    """All the narrower ones if they come at a fixed beat, or else the rows of one wide cell."""
    widths = list(map(width_of, rows))
    widest = max(widths, default=0)
    full = [place for place, width in enumerate(widths) if width == widest]
    beats = {later - place for place, later in pairwise(full)}
    if len(full) >= _LEAST_PAIRS and beats in ({2}, {3}):
        first, beat = full[0], min(beats)
        is_same = all(len(set(widths[first + n : full[-1] : beat])) == 1 for n in range(1, beat))
        if is_same and not _only_share_cells(rows[first:]) and not _only_join_cells(rows[first:]):
            return [row for row, width in zip(rows, widths, strict=True) if width < widest]
    wide = [row for row in rows if colspan(row.children[-1].element) > 1]
    labelled = [row for row in wide if width_of(row) == 2 < widest]
    if len(labelled) < 2 or len({row.first_text for row in labelled}) > 1:
        labelled = []
    most = 2 if labelled else 1
    narrow = [row for row, width in zip(rows, widths, strict=True) if width <= most]
    is_wide = set(narrow) == {*labelled, *(row for row in wide if width_of(row) == 1)}
    return narrow if is_wide and len(rows) - len(narrow) > 1 else []


def _only_share_cells(rows: Sequence[Node]) -> bool:
    """Whether the second row is a record that a cell of the first reaches down to."""
    first, second = rows[:2]
    shared = sum(row_span(cell.element) > 1 for cell in first.children)
    return shared > 0 and shared + len(second.children) == len(first.children)


def _only_join_cells(rows: Sequence[Node]) -> bool:
    """Whether the second row has the fields of the first, with one cell for two of them."""
    place_cells(rows[:2])
    above, own = (
        {cell.column: broad_kind(kind_of(cell.text)) for cell in cells_of(row) if cell.has_text}
        for row in rows[:2]
    )
    return len(own) > 2 and own.items() <= above.items() and set(own.values()) != {WORDS}


def _go_with_the_row_above(rows: Sequence[Node], narrow: Sequence[Node]) -> bool:
    members = set(narrow)
    full = [row for row in rows if row not in members]
    between = [row for row in narrow if full[0].start < row.start < full[-1].start]
    if not between:
        return False
    sample = between[:: len(between) // _SAMPLE + 1]
    length = median(len(row.text) for row in sample)
    is_indented = all(not row.children[0].has_text for row in sample)
    are_titles = all(map(_is_title, sample))
    lacks_a_first = rows[0] not in members and len(between) > 1  # as headings would not
    are_notes = not are_titles and (is_indented or lacks_a_first or length > _SENTENCE)
    followed = sum(a not in members and b in members for a, b in pairwise(rows))
    if 2 * followed <= len(full) and not are_notes:
        return False  # the headings of sections

    def is_usual(end: Node) -> float:
        if end not in members:
            return 0.0
        short, long = sorted((len(end.text), length))
        return max(likeness(end.shape, row.shape) for row in sample) * (short + 5) / (long + 5)

    leaning = _LEANING if are_notes else _SLIGHT_LEANING
    if are_titles and not any(map(_is_title, full[:_SAMPLE])):
        leaning = -_LEANING
    if rows[0] not in members:
        return leaning > 0 or rows[-1] in members
    return is_usual(rows[-1]) + leaning > is_usual(rows[0])


def _is_title(row: Node) -> bool:
    """Whether it is bold, or mostly a link."""
    links = sum(len(node.text) for node in row.media if node.tag == "a")
    return is_bold(row) or 2 * links > len(row.text)
