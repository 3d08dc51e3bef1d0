"""The headers of a table, which name its columns and tell it from the table beside it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import groupby

from lxml.etree import XPath

from harvest_core.page.folding import strict_fold
from harvest_core.page.tree import Node, group
from scrapy_depta.records.frames import is_header_row, looks_like_header
from scrapy_depta.records.grid import cells_of, colspan, place_cells
from scrapy_depta.records.slots import Slot

_SORT_WORDS = re.compile(r"\b(?:sort(?:ed)?|by|asc(?:ending)?|desc(?:ending)?)\b", re.IGNORECASE)
_HEAD = XPath("thead", regexp=False)
# A header that stays in view while the rows scroll is a table of its own, just before theirs.
_HEAD_APART = XPath(
    "(. | .. | ../..)/preceding-sibling::*[1]/descendant-or-self::table"
    "[count(descendant::tr) = count(thead/tr)]/thead",
    regexp=False,
)
_ARIA_HEADERS = XPath(
    "ancestor::*[@role='grid' or @role='table' or @role='treegrid'][1]//*[@role='columnheader']",
    regexp=False,
)


def header_rows(records: Sequence[Node]) -> list[Node]:
    """The rows that head the first row of `records`."""
    rows = _rows_above(records)
    return rows[:1] if _are_in_step(rows, records[0]) else rows


def _are_in_step(rows: Sequence[Node], record: Node) -> bool:
    """Whether each of a record's two full rows has a header row of its own."""
    widths = {len(row.children) for row in (*rows, *record.children)}
    return len(rows) == len(record.children) == 2 and len(widths) == 1


def _rows_above(records: Sequence[Node]) -> list[Node]:
    first = records[0].children[0]
    body = first.parent
    if first.tag != "tr" or body is None:
        return []
    above = [row for row in body.children if row.tag == "tr" and row.end <= first.start]
    rows = [row for row in above if is_header_row(row)]
    if not rows:
        table = body.element if body.tag == "table" else body.element.getparent()
        for head in [] if table is None else _HEAD(table)[:1] or _HEAD_APART(table)[:1]:
            rows = [row for row in body.tree.build(head).children if row.tag == "tr"]
    if not rows:
        width = len(cells_of(first))
        rows = [
            r for r in above[-2:] if len(cells_of(r)) == width and looks_like_header(r, records)
        ]
    return rows


def header_names(rows: Sequence[Node]) -> dict[int, str]:
    """The header of each column; stacked headers are joined from the top."""
    place_cells(rows)
    stacks: dict[int, list[str]] = {}
    for row in rows:
        cells = cells_of(row)
        if len(cells) == 1 and colspan(cells[0].element) > 1:  # a caption
            continue
        for cell in cells:
            if text := cell.text.replace("\n", " ") or _described(cell):
                for column in range(cell.column, cell.column + colspan(cell.element)):
                    stacks.setdefault(column, []).append(text)
    return {column: " ".join(dict.fromkeys(texts)) for column, texts in stacks.items()}


def _described(cell: Node) -> str:
    """What the icon in a header stands for."""
    texts = (node.element.get(name, "") for node in cell.media for name in ("alt", "title"))
    return next(filter(None, texts), "")


def header_key(text: str) -> str:
    """A header without what only says how the table is sorted."""
    return strict_fold(_SORT_WORDS.sub("", text))


def under_headers(records: list[Node], known: Mapping[int, str] | None = None) -> list[Node]:
    """Of records from several tables, those whose table has the `known` headers, or the longest's.

    A table with the same headers in another order is brought into this order.
    """
    tops = [record.children[0] for record in records[:1] + records[-1:]]
    if not tops or tops[0].tag != "tr" or tops[0].parent is tops[1].parent:
        return records
    tables = [list(rows) for _, rows in groupby(records, lambda r: r.children[0].parent)]
    found = [_keys(header_names(header_rows(rows))) for rows in tables]
    wanted = _keys(known) if known else found[tables.index(max(tables, key=len))]
    if not wanted or (known and wanted not in found):
        return records
    places = {key: column for column, key in wanted.items()}
    kept: list[Node] = []
    for rows, keys in zip(tables, found, strict=True):
        # The first header may name the section.
        if all(wanted.get(column, key) == key for column, key in keys.items() if column):
            kept += rows
        elif 2 * len(places.keys() & keys.values()) > len(keys):
            moves = {c: places.get(key, max(wanted) + 1 + c) for c, key in keys.items()}
            kept += [_rearranged(record, moves) for record in rows]
    return kept


def _keys(headers: Mapping[int, str]) -> dict[int, str]:
    return {column: header_key(text) for column, text in headers.items()}


def _rearranged(record: Node, moves: Mapping[int, int]) -> Node:
    row, *rest = record.children
    cells = [copy(cell) for cell in cells_of(row)]
    for cell in cells:
        cell.column = moves.get(cell.column, cell.column)
    moved = copy(row)
    moved.children = sorted(cells, key=lambda cell: cell.column)
    return group([moved, *rest])


def captions_of(records: Sequence[Node], root: Slot, header: Node | None) -> dict[int, str]:
    """The text above each slot that `header_rows` miss. `header` is marked up like a record."""
    first = records[0].children[0]
    if not root.children:
        return {}
    cells: Sequence[Node]
    if first.tag == "tr":
        if len(root.children) != 2 or not _are_in_step(rows := _rows_above(records), records[0]):
            return {}
        slots, cells = root.children[1].children, rows[1].children
    elif len(root.children) > 1:
        slots, cells = root.children, header.children if header else ()
    else:
        slots = root.children[0].children
        cells = header.children[0].children if header else _aria_headers(first)
    pairs = zip(slots, cells, strict=True) if len(slots) == len(cells) else ()
    return {slot.number: cell.text for slot, cell in pairs}


def _aria_headers(row: Node) -> list[Node]:
    if row.element.get("role") != "row":
        return []
    headers = [row.tree.build(element) for element in _ARIA_HEADERS(row.element)]
    # A column of checkboxes has neither a text above it nor a slot.
    return headers if len(headers) == len(row.children) else [h for h in headers if h.has_text]
