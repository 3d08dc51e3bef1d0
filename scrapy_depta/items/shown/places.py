"""Where a text stands among its neighbours. Other pages will tell which of these is its label."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.details.content import COLONS
from harvest_core.page.kinds import has_words
from scrapy_depta.items.shown.outline import Outline, Span

_LABEL_LENGTH, _LABEL_WORDS = 40, 5
_LONGEST_ROW = 12
_FAR = 1000
_HEADS = {"th": "td", "dt": "dd"}


class Neighbour(NamedTuple):
    box: int  # the other texts in the smallest element that holds both
    side: str  # the value is "under", "after" or "before" it
    text: str
    path: str


class Place(NamedTuple):
    path: str  # of its markup, which other texts of the page may share
    neighbours: list[Neighbour]  # that are short enough for labels, closest first
    boxes: list[Span]  # its own, and those of the elements around it


def place_of(outline: Outline, element: HtmlElement, span: Span) -> Place:
    found, boxes = [], boxes_of(outline, element, span)
    for side, number in _around(outline, element, span):
        run = outline.runs[number]
        text = run.text.strip(" :：|·•-–")
        if len(text) <= _LABEL_LENGTH and len(text.split()) <= _LABEL_WORDS and text[:1].isalpha():
            box = next((box for box in boxes if box.start <= number < box.end), Span(0, _FAR))
            size = 0 if run.text.endswith(COLONS) else box.end - box.start - span.end + span.start
            if side != "before" or size == 1:  # a label follows its value only if they are a pair
                found.append(Neighbour(size, side, text, outline.path_of(run.element)))
    path = outline.placed(outline.path_of(element), element)
    return Place(path, sorted(found, key=lambda one: one.box), boxes)


def boxes_of(outline: Outline, element: HtmlElement, span: Span) -> list[Span]:
    around = (outline.spans.get(one, span) for one in (element, *element.iterancestors()))
    return list(dict.fromkeys([span, *around]))


def _around(outline: Outline, element: HtmlElement, span: Span) -> Iterator[tuple[str, int]]:
    """Each side, and the number of the text there."""
    tops = [e for e in islice((element, *element.iterancestors()), 6) if outline.spans[e] == span]
    above = _above(tops[-1]) if tops else None
    if above is not None and (head := outline.spans.get(above)) and head.end - head.start == 1:
        yield "under", head.start
    before = tops[-1].getprevious() if tops else None
    # A label whose cell is blank must not take the next one.
    is_blank = before is not None and before not in outline.spans and not len(before)
    sides = {
        "after": range(span.start - 1, -1, -1),
        "before": range(span.end, len(outline.runs)),
    }
    if before is not None and is_blank and _is_twin(before, tops[-1]):
        del sides["after"]
    for side, numbers in sides.items():
        for number in islice((n for n in numbers[:2] if has_words(outline.runs[n].text)), 1):
            if side != "after" or not _has_blank_cell(outline, outline.runs[number].element):
                yield side, number


def _has_blank_cell(outline: Outline, label: HtmlElement) -> bool:
    """Whether it heads a row or a term whose own value is missing."""
    head = next((e for e in islice((label, *label.iterancestors()), 3) if e.tag in _HEADS), None)
    cell = None if head is None else head.getnext()
    if head is None or cell is None or cell.tag != _HEADS[str(head.tag)] or cell.get("width"):
        return False
    return cell not in outline.spans


def _is_twin(blank: HtmlElement, cell: HtmlElement) -> bool:
    is_spacer = blank.tag == "td" and blank.get("width")
    return (blank.tag, blank.get("class")) == (cell.tag, cell.get("class")) and not is_spacer


def _above(cell: HtmlElement) -> HtmlElement | None:
    """The cell in the same column of the row before."""
    row = cell.getparent()
    before = None if row is None else row.getprevious()
    if row is None or before is None or not 1 < len(row) == len(before) <= _LONGEST_ROW:
        return None
    if len({one.tag for one in row}) > 1:
        return None
    above = before[row.index(cell)]
    # Two like cells are rather a label and its value.
    return above if len(row) > 2 or _looks(above) != _looks(cell) else None


def _looks(cell: HtmlElement) -> list[tuple[object, str | None]]:
    return [(one.tag, one.get("class")) for one in islice(cell.iter("*"), 2)]
