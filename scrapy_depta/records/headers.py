"""Rows of a list that are not records: headers, which name the columns, and totals."""

from __future__ import annotations

import re
from collections.abc import Sequence

from scrapy_depta.page.kinds import DATE, MEASURE, NUMBER, PRICE, fold, kind_of
from scrapy_depta.page.tree import Node
from scrapy_depta.page.words import mentions, word_set
from scrapy_depta.records.grid import cells_of, colspan, place_cells

_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|insgesamt|razem|итого|всего"
    r"|合計|合计|总计)\W*",
    re.IGNORECASE,
)
_HEADER_WORDS = word_set("head header heading headers hdr thead columns")
_TYPED = frozenset((NUMBER, PRICE, DATE, MEASURE))
_LONGEST_HEADER = 60
_SAMPLE = 12


def is_frame(record: Node) -> bool:
    """Whether markup or wording makes a table row a header or a total."""
    row = record.children[0]
    if row.tag != "tr":
        return False
    if row.parent is not None and row.parent.tag in ("thead", "tfoot"):
        return row.parent.tag == "tfoot" or len(row.parent.children) < 4
    if _has_only_header_cells(row):
        return True
    if not _TOTAL.fullmatch(row.first_text):
        return False
    # A company may be called Total, but it would have a link or other words beside it.
    others = [cell.text for cell in cells_of(row) if cell.has_text][1:]
    return not row.media and all(kind_of(text) in _TYPED for text in others)


def _has_only_header_cells(row: Node) -> bool:
    for cell in reversed(row.children):
        if cell.tag != "th" and cell.has_text:
            return False
    return row.has_text


def looks_like_header(first: Node, others: Sequence[Node]) -> bool:
    """Whether `first` holds only a few plain words where the records hold links or numbers."""
    texts = _pieces(first)
    sample = others[:_SAMPLE]
    if len(sample) < 2 or not texts or max(map(len, texts)) > _LONGEST_HEADER:
        return False
    if any(kind_of(text) in _TYPED for text in texts):
        return False
    node = first.children[0] if first.tag != "tr" else first
    own = {name for name in node.classes if all(name not in r.children[0].classes for r in sample)}
    if mentions(own, _HEADER_WORDS):
        return True
    if len(texts) < 2:
        return False
    if all(any(kind_of(text) in _TYPED for text in _pieces(record)) for record in sample):
        return not set(texts) & {text for record in sample for text in _pieces(record)}
    return not first.media and all(record.media for record in sample)


def _pieces(node: Node) -> list[str]:
    pieces = node.tree.pieces
    return [p.strip() for child in node.parts for p in pieces[child.start : child.end]]


def header_rows(records: Sequence[Node]) -> list[Node]:
    """The rows that head the table in which `records` begin."""
    first = records[0].children[0]
    body = first.parent
    if first.tag != "tr" or body is None:
        return []
    above = [row for row in body.children if row.tag == "tr" and row.end <= first.start]
    rows = [row for row in above if _has_only_header_cells(row)]
    if not rows:
        table = body.element if body.tag == "table" else body.element.getparent()
        head = None if table is None else table.find("thead")
        if head is not None:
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


def text_key(record: Node) -> str:
    """What identifies a header on another page."""
    return fold("".join([node.text for node in record.children]))
