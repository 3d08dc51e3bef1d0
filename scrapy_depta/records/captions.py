"""The names of the columns in a table that is not made of `table` elements."""

from __future__ import annotations

from collections.abc import Sequence

from lxml.etree import XPath

from harvest_core.page.tree import Node
from scrapy_depta.records.slots import Slot

_ARIA_HEADERS = XPath(
    "ancestor::*[@role='grid' or @role='table' or @role='treegrid'][1]//*[@role='columnheader']",
    regexp=False,
)


def captions_of(record: Node, root: Slot, header: Node | None) -> dict[int, str]:
    """By the slot of a cell, the text above it. `header` is marked up like a record."""
    first = record.children[0]
    if first.tag == "tr" or not root.children:
        return {}
    cells: Sequence[Node]
    if len(root.children) > 1:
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
