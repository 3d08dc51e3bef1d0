"""Which candidates are records of a list, and which only stand among them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, filterfalse, islice

from harvest_core.page.kinds import WORDS, broad_kind, kind_of
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node, group
from harvest_core.page.words import mentions, word_set
from scrapy_depta.records.alignment import Alignment, place
from scrapy_depta.records.grid import cells_of, spread
from scrapy_depta.records.region import Region
from scrapy_depta.records.slots import Slot

_REQUIRED_SHARE = 0.7
_SAMPLE = 8
_PROMOTION_WORDS = word_set("ad ads advert advertisement banner cta newsletter promo")
_LINK_TO_MORE = re.compile(
    r"\W*(?:(?:see|show|view|load) )?(?:more|all|older|next)\b(?: \S+){0,2}\W*", re.IGNORECASE
)


def required_slots(alignment: Alignment) -> tuple[int, ...]:
    """The deepest slots that nearly every record fills. The first is the surest sign of one."""
    enough = _REQUIRED_SHARE * len(alignment.instances[0].rows)
    merits: dict[int, tuple[bool, int]] = {}

    def visit(slot: Slot) -> bool:
        instances = alignment.instances[slot.number]
        support = len(set(instances.rows))
        if support < enough:
            return False
        if not sum(map(visit, slot.children)):
            merits[slot.number] = not instances.nodes[0].has_text, -support
        return True

    visit(alignment.root)
    return tuple(sorted(merits, key=merits.__getitem__))


def members(
    candidates: Sequence[Node], alignment: Alignment, required: Sequence[int], region: Region
) -> list[Node]:
    """Those that have half of what records have, and sparse ones that are plainly records."""
    found = [alignment.instances[number] for number in required if number in alignment.instances]
    having = [set(instances.rows) for instances in found]
    wanted = len(required)
    if sum(map(len, having)) == wanted * len(candidates):
        return list(candidates)
    filled = Counter(chain.from_iterable(having))
    doubtful = {
        row
        for row in range(len(candidates))
        if 2 * filled[row] < wanted + (row in alignment.strays)
    }
    promotions = {
        row
        for row, candidate in enumerate(candidates)
        if 3 * filled[row] <= 2 * wanted and _is_promotion(candidate, candidates)
    }
    doubtful |= promotions
    if not doubtful:
        return list(candidates)
    placed: Counter[int] = Counter()
    with_markup = set()  # bare text fits anywhere
    for instances in found:
        for row, node in zip(instances.rows, instances.nodes, strict=True):
            placed[row] += node.end - node.start
            if node.tag != TEXT:
                with_markup.add(row)
    with_sign = having[0] if required[0] in alignment.instances else set()

    def is_sparse_record(row: int) -> bool:
        nodes = candidates[row].children
        first = nodes[0]
        if row in promotions:
            return False
        if first.tag == "tr":
            cells = alignment.root.children[0].children
            if len(first.children) == len(cells) > 1 and len(nodes) == len(alignment.root.children):
                return first.has_text
            if filled[row] < 2:
                return False
        if filled[row] < 2 and row == len(candidates) - 1 and _LINK_TO_MORE.fullmatch(first.text):
            return False
        if not region.cut.opener.fits(first) and region.cut.opener.class_name:
            return False
        if first.classes and first.tag != "tr":  # markup too particular for a stranger to share
            return row in with_sign or (filled[row] > 1 and 3 * filled[row] >= wanted)
        has_nothing_else = placed[row] >= 0.7 * sum([n.end - n.start for n in nodes]) > 0
        is_marked = filled[row] > 1 and row in with_markup
        return has_nothing_else and (is_marked or (row in with_sign and first.tag == "li"))

    return [c for row, c in enumerate(candidates) if row not in doubtful or is_sparse_record(row)]


def best_fitting(cuts: Sequence[list[Node]], root: Slot, required: Sequence[int]) -> list[Node]:
    """The first, unless another has more candidates with most of what records have."""

    def fitting(candidates: list[Node]) -> int:
        found = place(candidates, root).instances if candidates else {}
        filled = Counter(row for n in required if n in found for row in set(found[n].rows))
        return sum(count >= _REQUIRED_SHARE * len(required) for count in filled.values())

    return max(cuts, key=fitting) if any(cuts[1:]) else cuts[0]


def with_spans_filled(records: list[Node], root: Slot) -> list[Node]:
    """Each cell in all the columns that it spans, unless they hold another kind of value.

    It is for members only: with its spans filled, a pager would pass for a record.
    """
    if len(root.children) != 1 or not root.children[0].alphabet.by_column:
        return records
    columns = {cell.symbol.column for cell in root.children[0].children}
    rows = [record.children[0] for record in records]
    if not (
        short := {row for row in rows if row.tag == "tr" and 1 < len(row.children) < len(columns)}
    ):
        return records
    kinds: dict[int, set[bool]] = {column: set() for column in columns if column is not None}
    for row in islice(filterfalse(short.__contains__, rows), _SAMPLE):
        for cell in cells_of(row):
            if cell.has_text and cell.column in kinds:
                kinds[cell.column].add(broad_kind(kind_of(cell.text)) == WORDS)

    def suits(cell: Node, column: int) -> bool:
        own = {broad_kind(kind_of(cell.text)) == WORDS, *kinds.get(cell.column, ())}
        return column in kinds and (not kinds[column] or not own.isdisjoint(kinds[column]))

    return [
        group([whole]) if row in short and (whole := spread(row, suits)) is not row else record
        for record, row in zip(records, rows, strict=True)
    ]


def _is_promotion(candidate: Node, candidates: Sequence[Node]) -> bool:
    """Whether its classes call it one, unlike those of the list's records."""
    usual = (candidates[0], candidates[len(candidates) // 2], candidates[-1])
    return _is_named_promotion(candidate) and not all(map(_is_named_promotion, usual))


def _is_named_promotion(node: Node) -> bool:
    while len(node.children) == 1:
        node = node.children[0]
        if mentions(node.classes, _PROMOTION_WORDS):
            return True
    return False
