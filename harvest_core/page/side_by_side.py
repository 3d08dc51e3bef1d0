"""Fields that stand in separate columns and line up as rows become rows.

Columns qualify when each holds one kind of value, they differ from each other, and their cells
start on the same lines. So cards side by side, one list that flows through several columns, and a
menu beside a list all stay as they are.

Each row is a copy of the columns' parent with one cell in each column: the very markup that the
site gives to a page with one record.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

from lxml.html import Element, HtmlElement

from harvest_core.page.boxes import BOX, Box, around, boxed_children
from harvest_core.page.kinds import broad_kind, kind_of
from harvest_core.page.markup import element_key

_MOST = 0.7
_SLACK = 4  # pixels
_FEW_ROWS = 3  # as many lines as the parts of a card may have
_SAMPLE = 20


class _Column(NamedTuple):
    element: HtmlElement
    box: Box
    cells: list[tuple[HtmlElement, Box]]


def join_columns(root: HtmlElement) -> None:
    found = [(e, columns) for e in root.iter("*") if len(e) > 1 and (columns := _columns_in(e))]
    layouts = Counter(_layout(parent, columns) for parent, columns in found)
    for parent, columns in reversed(found):
        longest = max(columns, key=lambda column: len(column.cells))
        is_in_card = layouts[_layout(parent, columns)] > 1 and len(longest.cells) <= _FEW_ROWS
        if len(longest.cells) < 2 or is_in_card or not _are_fields(columns):
            continue
        if rows := _rows(columns, [box for _, box in longest.cells]):
            _rewrite(parent, columns, rows)


def _layout(parent: HtmlElement, columns: list[_Column]) -> tuple[str, ...]:
    return element_key(parent), *(element_key(column.element) for column in columns)


def _columns_in(parent: HtmlElement) -> list[_Column]:
    """The first children that stand side by side, if each is a stack of cells."""
    beside: list[tuple[HtmlElement, Box]] = []
    for one, other in pairwise(boxed_children(parent)):
        if one[1].is_beside(other[1]):
            beside += [other] if beside else [one, other]
        elif beside:
            break
    columns = []
    for element, box in beside:
        cells = boxed_children(element)
        loose_text = (element.text or "") + "".join(child.tail or "" for child in element)
        if loose_text.strip() or any(a[1].centre[1] >= b[1].top for a, b in pairwise(cells)):
            return []
        if cells:
            columns.append(_Column(element, box, cells))
    return columns if len(columns) > 1 else []


def _are_fields(columns: list[_Column]) -> bool:
    contents = []
    for column in columns:
        cells = [cell for cell, _ in column.cells[:_SAMPLE]]
        if len(cells) > 2 or element_key(cells[0]) != element_key(cells[-1]):
            del cells[: len(cells) > 2 or cells[0].tag != cells[-1].tag]  # it may be a header
        filled = [cell for cell in cells if len(cell) or cell.text_content().strip()] or cells
        content, count = Counter(map(_content, filled)).most_common(1)[0]
        if count < _MOST * len(filled):
            return False
        contents.append(content)
    if len(set(contents)) > 1:
        return True
    # Plain cells that look alike are told apart by the names of their columns alone.
    names = {column.element.get("class") for column in columns}
    keys = {element_key(column.element) for column in columns}
    return not contents[0][1] and len(names) == len(columns) and _differ_in_words(names, keys)


def _differ_in_words(names: set[str | None], keys: set[str]) -> bool:
    words = {word for name in names for word in (name or "").replace("-", " ").split()}
    return words.isdisjoint(("left", "right", "first", "last")) and (
        len(keys) > 1 or not any(character.isdigit() for word in words for character in word)
    )


def _content(cell: HtmlElement) -> tuple[str, str, str]:
    """What a cell is, what it starts with, and the kind of its value if it has only one."""
    first = next(cell.iterchildren("*"), None)
    texts = [text for piece in cell.itertext() if (text := piece.strip())]
    kind = kind_of(texts[0]) if len(texts) == 1 else ""
    lead = "" if first is None else element_key(first)
    return element_key(cell), lead, broad_kind(kind)


def _rows(columns: list[_Column], lines: list[Box]) -> list[dict[int, tuple[HtmlElement, Box]]]:
    """For each line, its cells by column. Empty if any cell stands on no line."""
    rows: list[dict[int, tuple[HtmlElement, Box]]] = [{} for _ in lines]
    bottoms = [line.bottom for line in lines]
    for number, column in enumerate(columns):
        for cell, box in column.cells:
            index = min(bisect_left(bottoms, box.centre[1]), len(lines) - 1)
            line = lines[index]
            offset = min(abs(box.top - line.top), abs(box.centre[1] - line.centre[1]))
            if offset > _SLACK or number in rows[index]:
                return []
            rows[index][number] = cell, box
    return rows if 2 * sum(len(row) > 1 for row in rows) > len(rows) else []


def _rewrite(
    parent: HtmlElement, columns: list[_Column], rows: list[dict[int, tuple[HtmlElement, Box]]]
) -> None:
    before = list(columns[0].element.itersiblings(preceding=True))[::-1]
    for column in columns:
        del column.element[:]
        column.element.drop_tree()
        column.element.tail = None
    after = parent[len(before) :]
    del parent[:]
    shell = Element("div") if parent.tag == "body" else deepcopy(parent)
    shell.text = shell.tail = None
    made = []
    for cells in rows:
        made.append(row := deepcopy(shell))
        row.set(BOX, around([box for _, box in cells.values()]).stamp())
        for number, column in enumerate(columns):
            row.append(holder := deepcopy(column.element))
            if number in cells:
                holder.append(cells[number][0])
                holder.set(BOX, cells[number][1].stamp())
    parent.extend([*before, *made, *after])
    if parent.tag != "body":
        parent.drop_tag()
