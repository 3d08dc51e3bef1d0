"""Tables that have their headers down the first column, and a record in each further column.

Only the values show it: each row holds one kind of value, and a column holds several kinds.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from harvest_core.page.kinds import PUNCTUATION, WORDS, broad_kind, kind_of
from harvest_core.page.tree import Node
from scrapy_depta.records.cuts import Extent, Opener
from scrapy_depta.records.grid import rows_of
from scrapy_depta.records.proposals import Proposal
from scrapy_depta.records.ranking import Ranked

_LEAST_ROWS = 3
_MOST_ROWS = 100
_NEARLY_ALL = 0.8


def as_turned(entry: Ranked) -> Proposal | None:
    proposal = entry.sample.proposal
    tables = {_table_of(node) for node in proposal.starts}
    if len(tables) > 1 or (table := tables.pop()) is None or proposal.size > 10 * _MOST_ROWS:
        return None
    rows = [row for row in rows_of(table) if len(row.children) > 2]
    if not _LEAST_ROWS <= len(rows) <= _MOST_ROWS or not _is_turned(rows):
        return None
    return replace(proposal, opener=Opener(), extent=Extent.TURNED, starts={table: [0]}, shape=0)


def _table_of(node: Node | None) -> Node | None:
    while node and node.tag in ("tr", "tbody", "thead"):
        node = node.parent
    return node if node and node.tag == "table" else None


def _is_turned(rows: list[Node]) -> bool:
    kinds: Counter[str] = Counter()
    mixed = 0
    for number, row in enumerate(rows):
        head, *cells = row.children
        found = {broad_kind(kind_of(cell.text)) for cell in cells} - {PUNCTUATION}
        if len(found) > 1:
            mixed += 1
        elif number:  # the top row of any table is words
            kinds.update(found)
        if mixed > (1 - _NEARLY_ALL) * len(rows) or (number and not _may_be_header(head)):
            return False
    is_marked = all(row.children[0].tag == "th" for row in rows[1:])
    if len(kinds) < (2 if is_marked and len(rows[-1].children) > 3 else 3):
        return False
    return max(kinds.values()) <= 0.75 * kinds.total() or kinds.most_common(1)[0][0] == WORDS


def _may_be_header(cell: Node) -> bool:
    return kind_of(cell.text) == WORDS and (cell.tag == "th" or not cell.media)
