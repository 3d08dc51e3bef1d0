"""Table geometry: which column a cell stands in once rowspan and colspan are counted."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy

from lxml.html import HtmlElement

from harvest_core.page.limits import SPANNED_CELLS
from harvest_core.page.markup import CELLS
from harvest_core.page.tree import Node, likeness

MAX_COLUMNS = 1000  # the limit that HTML puts on colspan
_DIGITS = re.compile(r"\s*(\d{1,6})")


def span(cell: HtmlElement, attribute: str) -> int:
    """As a browser reads it, for which "100%" is 100."""
    value = cell.get(attribute)
    return max(1, int(found[1])) if value and (found := _DIGITS.match(value)) else 1


def colspan(cell: HtmlElement) -> int:
    return min(span(cell, "colspan"), MAX_COLUMNS)


def row_span(cell: HtmlElement) -> int:
    return span(cell, "rowspan")


def rows_of(table: Node) -> list[Node]:
    parts = ([child] if child.tag == "tr" else child.children for child in table.children)
    return [row for part in parts for row in part if row.tag == "tr"]


def width_of(row: Node) -> int:
    """The number of cells, from the first that holds anything."""
    for index, cell in enumerate(row.children):
        if cell.has_content:
            return len(row.children) - index
    return 0


def cells_of(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.tag in CELLS]


def place_cells(rows: Sequence[Node]) -> dict[Node, list[Node]]:
    """Set `column` on the cells of sibling rows; give each row the cells that reach down to it."""
    reaching: dict[Node, list[Node]] = {}
    open_cells: list[tuple[Node, int, int]] = []  # with the rows left to cover, and the next column
    previous, repeated = None, 0
    for row in rows:
        taken: list[tuple[int, int]] = []  # ranges of columns, the first at the end
        if open_cells:
            passed = _rows_between(previous, row) + 1
            open_cells = [(c, left - passed, end) for c, left, end in open_cells if left >= passed]
            reaching[row] = [cell for cell, _, _ in open_cells]
            SPANNED_CELLS.check(repeated := repeated + len(open_cells))
            taken = sorted([(cell.column, end) for cell, _, end in open_cells], reverse=True)
        column = 0
        for cell in cells_of(row):
            while taken and taken[-1][0] <= column:
                column = max(column, taken.pop()[1])
            cell.column = column
            names = cell.element.keys()
            column += colspan(cell.element) if "colspan" in names else 1
            if "rowspan" in names and (height := row_span(cell.element)) > 1:
                open_cells.append((cell, height - 1, column))
        previous = row
    return reaching


def _rows_between(previous: Node | None, row: Node) -> int:
    """Empty rows have no node, but a rowspan counts them."""
    count = 0
    for element in row.element.itersiblings("tr", preceding=True):
        if previous is None or element is previous.element:
            break
        count += 1
    return count


def with_cells(row: Node, cells: list[Node]) -> Node:
    """A copy of `row` that also has `cells`."""
    whole = copy(row)
    whole.children = sorted([*cells_of(row), *cells], key=lambda cell: cell.column)
    return whole


def spread(row: Node, suits: Callable[[Node, int], bool]) -> Node:
    """`row`, with each cell also in the further columns that it spans, if it `suits` them."""
    copies = []
    for cell in cells_of(row):
        for column in range(cell.column + 1, cell.column + colspan(cell.element)):
            if cell.has_text and suits(cell, column):
                copies.append(copy(cell))
                copies[-1].column = column
    return with_cells(row, copies) if copies else row


def turned(table: Node) -> list[list[Node]]:
    """The cells of each column. A row of one cell only heads the rows below it."""
    rows = [row for row in rows_of(table) if len(row.children) > 1]
    reaching = place_cells(rows)
    rows = [with_cells(row, reaching.get(row, [])) for row in rows]
    columns: dict[int, list[Node]] = {cell.column: [] for row in rows for cell in row.children}
    for row in rows:
        whole = spread(row, lambda _, place: place in columns)
        cells = {cell.column: cell for cell in whole.children}
        for place, column in columns.items():
            column.append(cells.get(place) or _blank_cell(row))
    return [cells for _, cells in sorted(columns.items()) if any(c.has_text for c in cells)]


def _blank_cell(row: Node) -> Node:
    cell = copy(row.children[-1])
    cell.children, cell.shape, cell.start, cell.media_start = (), 0, cell.end, cell.media_end
    return cell


def columns_of(rows: Sequence[Node]) -> list[list[Node]]:
    """Placed rows read downwards: the cells of each column that has text."""
    filled = [[cell for cell in cells_of(row) if cell.has_content] for row in rows]
    places = max(([cell.column for cell in cells if cell.has_text] for cells in filled), key=len)
    columns: dict[int, list[Node]] = {}
    for cells in filled:
        # Spacers may span some rows and not others, so a full row goes by order.
        own = places if len(cells) == len(places) else [cell.column for cell in cells]
        for place, cell in zip(own, cells, strict=True):
            columns.setdefault(place, []).append(cell)
    return [cells for _, cells in sorted(columns.items()) if any(cell.has_text for cell in cells)]


def is_band(rows: Sequence[Node]) -> bool:
    """Whether table rows hold records side by side: each row has one field of several records."""
    widths: Counter[int] = Counter()
    has_media = False
    for row in rows:
        if row.tag != "tr":
            return False
        cells = [cell for cell in cells_of(row) if cell.has_text or len(cell.media) > 1]
        alike = sum(likeness(cells[0].shape, cell.shape) >= 0.5 for cell in cells[1:])
        if 2 * alike > len(cells) - 1 > 0:
            widths[len(cells)] += 1
            has_media = has_media or all(cell.media for cell in cells)
    return has_media and max(widths.values()) > 1
