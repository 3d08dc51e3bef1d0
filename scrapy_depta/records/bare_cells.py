"""Tables whose cells all stand in one element, with nothing around a row, as CSS grids allow.

Only the values show where a row ends: their kinds come round again after a fixed number of cells.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from harvest_core.page.kinds import PUNCTUATION, broad_kind, kind_of
from harvest_core.page.tree import Node

_MOST_COLUMNS = 16
_LEAST_ROWS = 3
_SAMPLE_ROWS = 20
_NEARLY_ALL = 0.9
_MOST_PIECES = 2  # of text in the average cell; a card has more


def bare_rows(container: Node, width: int) -> list[Sequence[Node]]:
    """Nothing unless the cells make whole rows, since one cell too many would shift the rest."""
    cells = _cells(container)
    if len(cells) % width:
        return []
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
    return 0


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
    return cells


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
