"""Tables whose cells all stand in one element, with nothing around a row, as CSS grids allow.

The values show where a row ends, if their kinds come round again after a fixed number of cells.
If they are all of one kind, the grid's style may say how many columns it has.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from itertools import pairwise

from lxml.html import HtmlElement

from harvest_core.page.kinds import PUNCTUATION, broad_kind, kind_of
from harvest_core.page.tree import Node

_MOST_COLUMNS = 16
_LEAST_ROWS = 3
_LEAST_REPEATS = 5
_SAMPLE_ROWS = 20
_NEARLY_ALL = 0.9
_MOST_PIECES = 2  # of text in the average cell; a card has more
_COLUMNS = re.compile(r"grid-template(?:-columns\s*:|\s*:[^;/]*/)([^;!]+)")
_COLUMNS_CLASS = re.compile(r"(?:\w+:)?grid-cols-(\d\d?)")
_IN_ONE_TRACK = re.compile(r"(?<!repeat)\([^()]*\)|\[[^][]*\]")  # arguments, and names of lines
_REPEAT = re.compile(r"repeat\(\s*(\d\d?)\s*,([^()]*)\)")
_SPAN = re.compile(r"(?:col-span-|grid-column(?:-end)?\s*:[^;]{0,9}span )(\d\d?)")


def bare_rows(container: Node, width: int) -> list[Sequence[Node]]:
    """Nothing unless the cells make whole rows, since one cell too many would shift the rest."""
    cells = _cells(container)
    if len(cells) % width:
        return []
    counts = Counter(cells)
    for place, cell in enumerate(cells if len(counts) < len(cells) > width else ()):
        if counts[cell] > 1:  # its own class would make it a column of its own
            cells[place] = copy(cell)
            cells[place].markup = cells[place + (width if place < width else -width)].markup
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def row_width(container: Node) -> int:
    """The least number of cells that gives columns of one kind each, and not all of the same."""
    children = container.children
    if container.end - container.start > _MOST_PIECES * len(children):
        return 0
    if any(node.element is container.element for node in children):  # text between them
        return 0
    cells = _cells(container)
    kinds = [_kind(cell) for cell in cells[: _MOST_COLUMNS * _SAMPLE_ROWS]]
    for width in range(2, min(_MOST_COLUMNS, len(cells) // _LEAST_ROWS) + 1):
        if len(cells) % width == 0:
            # The first row may be a header.
            usual = [_usual(kinds[width + column :: width]) for column in range(width)]
            if None not in usual and len(set(usual) - {""}) > 1:
                return width
    width, is_table = _declared_width(container.element)
    if not width:
        return _width_by_repeats(cells)
    if not 1 < width <= len(cells) // _LEAST_ROWS or len(cells) % width:
        return 0
    return width if _are_fields(cells[: width * _SAMPLE_ROWS], width, is_table) else 0


def _width_by_repeats(cells: Sequence[Node]) -> int:
    """Where only a linked style sheet has it, values that come again keep to their column."""
    texts = [cell.text for cell in cells[: _MOST_COLUMNS * _SAMPLE_ROWS]]
    if len(texts) - len(set(texts)) < _LEAST_REPEATS or any(c.end - c.start > 1 for c in cells):
        return 0
    for width in range(2, min(_MOST_COLUMNS, len(cells) // _LEAST_ROWS) + 1):
        columns = [set(texts[column::width]) - {""} for column in range(width)]
        is_own = sum(map(len, columns)) == len(set(texts) - {""})
        # In a list that only stands twice, no column is more varied than another.
        if (
            is_own
            and len(cells) % width == 0
            and 2 * min(map(len, columns)) < max(map(len, columns))
        ):
            return width
    return 0


def _declared_width(grid: HtmlElement) -> tuple[int, bool]:
    """The number of columns, and whether they were set for this content, as a table's are."""
    if found := _COLUMNS.search(grid.get("style", "")):
        return _count_tracks(found[1]), grid.tag not in ("ul", "ol")
    names = grid.get("class", "").split()
    if counts := [int(found[1]) for name in names if (found := _COLUMNS_CLASS.fullmatch(name))]:
        return max(counts), False
    selectors = {f".{name}" for name in names} | {f"#{grid.get('id')}"}
    for sheet in grid.getroottree().iter("style"):
        for rule in (sheet.text or "").split("}") if "grid-template" in (sheet.text or "") else ():
            selector, _, body = rule.rpartition("{")
            if selector.strip() in selectors and (found := _COLUMNS.search(body)):
                tracks = _IN_ONE_TRACK.sub("", _REPEAT.sub(r"\2", found[1])).split()
                return _count_tracks(found[1]), len(set(tracks)) > 1
    return 0, False


def _count_tracks(tracks: str) -> int:
    if "auto-fi" in tracks:  # as many as fit
        return 0
    tracks = _IN_ONE_TRACK.sub("", tracks)
    repeats = _REPEAT.findall(tracks)
    repeated = sum(int(times) * len(inner.split()) for times, inner in repeats)
    return repeated + len(_REPEAT.sub(" ", tracks).split())


def _are_fields(cells: Sequence[Node], width: int, is_table: bool) -> bool:
    """Whether the columns differ, as those of a list that is only set in columns do not."""
    if any(cell.end - cell.start > 1 for cell in cells) or all(cell.media for cell in cells):
        return False
    texts = [cell.text for cell in cells]
    columns = [texts[width + column :: width] for column in range(width)]
    distinct = [set(column) for column in columns]
    is_repeated_within = len(set(texts[width:])) == sum(map(len, distinct)) < len(texts) - width - 1
    words = [{len(text.split()) for text in column} for column in columns]
    differ_in_length = len(columns[0]) > _LEAST_ROWS and any(
        max(w) < max(map(min, words)) for w in words
    )
    has_header = {c.markup for c in cells[:width]}.isdisjoint(c.markup for c in cells[width:])
    return (
        is_repeated_within
        or differ_in_length
        or has_header
        or (is_table and texts != sorted(texts))
    )


def _cells(container: Node) -> list[Node]:
    """With the empty ones, which have no node yet."""
    filled = {node.element: node for node in container.children}
    tags = {node.tag for node in container.children}
    cells = []
    end, media_end = container.start, container.media_start
    for element in container.element.iterchildren("*"):
        if element.tag in tags:
            if (cell := filled.get(element)) is None:
                cell = container.tree.build(element)
                cell.parent = container
                cell.start = cell.end = end
                cell.media_start = cell.media_end = media_end
            end, media_end = cell.end, cell.media_end
            cells.append(cell)
    return _with_spans(cells)


def _with_spans(cells: list[Node]) -> list[Node]:
    """A cell once for each column that it spans, if few do: else spans only set the widths."""
    marks = (f"{cell.element.get('class')} {cell.element.get('style')}" for cell in cells)
    spans = [int(found[1]) if (found := _SPAN.search(mark)) else 1 for mark in marks]
    places = [place for place, span in enumerate(spans) if span > 1]
    steps = {later - place for place, later in pairwise(places)}
    is_regular = len(steps) == 1 and (len(places) + 1) * min(steps) > len(cells)
    if not places or is_regular or 4 * len(places) > len(cells):
        return cells
    return [cell for cell, span in zip(cells, spans, strict=True) for _ in range(span)]


def _kind(cell: Node) -> str:
    if cell.media:
        return cell.media[0].tag
    return broad_kind(kind_of(cell.text)) if cell.has_text else ""


def _usual(kinds: Sequence[str]) -> str | None:
    """None for a column of mixed kinds."""
    counts = Counter(kind for kind in kinds if kind not in ("", PUNCTUATION))
    if not counts:
        return ""
    kind, count = counts.most_common(1)[0]
    return kind if count >= max(2, _NEARLY_ALL * counts.total()) else None
