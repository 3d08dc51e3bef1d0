"""Records of two full table rows, which only their values tell apart.

Counting rows would shift every record at a header or a missing row. So each row is asked which of
the two it is like, and the count decides only where it is like neither.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from harvest_core.page.folding import strict_fold
from harvest_core.page.kinds import DATE, PRICE, PUNCTUATION, WORDS, broad_kind, kind_of
from harvest_core.page.tree import Node, group
from scrapy_depta.records.frames import is_bold, is_header_row, may_be_header, without_frames
from scrapy_depta.records.grid import cells_of, place_cells

_LEAST_PAIRS = 3
_ENOUGH_PAIRS = 5  # with fewer, one column may alternate by chance
_SAMPLE = 40
_NEARLY_ALL = 0.8
_MOST_HEADERS = 2
_FEW_WORDS = 4
_LONG, _SHORT = "long", "short"


class Pairing(NamedTuple):
    """A trait is a column and what its cell holds, as in `2 price`."""

    opening: frozenset[str]
    closing: frozenset[str]
    headers: frozenset[str] = frozenset()  # folded texts of header rows in plain cells

    def lean(self, row: Node) -> int:
        """Above zero for a first row, and below for a second."""
        traits = _traits(row)
        return len(traits & self.opening) - len(traits & self.closing)

    def pairs(self, body: Node) -> list[list[Node]]:
        pairs: list[list[Node]] = []
        full = set(_full_rows(body))
        for row in body.children:
            if row not in full:
                # Below the last record, a sentence may as well be the table's footer.
                is_footer = row is body.children[-1] and all(len(pair) < 3 for pair in pairs)
                if pairs and _is_note(row) and not is_footer:
                    pairs[-1].append(row)
            elif not (self.headers and strict_fold(row.text) in self.headers):
                if not pairs or len(pairs[-1]) > 1 or self.lean(row) > 0:
                    pairs.append([])
                pairs[-1].append(row)
        return pairs


def pairing_of(body: Node) -> Pairing | None:
    """How the table's rows pair up, if what its columns hold changes from each row to the next."""
    if not _may_alternate(body.children):
        return None
    every_row = _full_rows(body)
    others = sum(not _is_note(row) for row in body.children) - _MOST_HEADERS
    if len(every_row) < max(2 * _LEAST_PAIRS, _NEARLY_ALL * others):
        return None
    heads = list(takewhile(may_be_header, every_row[:_MOST_HEADERS]))
    texts = {row.text for row in heads}
    inner = [row for row in every_row[:_SAMPLE] if row.text not in texts]
    if not (sides := _sides(inner)) or not _differ(*sides):
        return None
    pairing = Pairing(_usual_traits(*sides), _usual_traits(*reversed(sides)))
    count = _count_headers(every_row, len(heads), pairing)
    if pairing.lean(every_row[count]) < pairing.lean(every_row[count + 1]):
        pairing = Pairing(pairing.closing, pairing.opening)
    return pairing._replace(headers=frozenset(strict_fold(row.text) for row in heads[:count]))


def _count_headers(rows: Sequence[Node], most: int, pairing: Pairing) -> int:
    """Plain words may be half a record too. Then the last record tells, by how it ends."""

    def is_in_turn(place: int) -> bool:
        traits = _traits(rows[place])
        is_usual = traits >= pairing.opening or traits >= pairing.closing
        return is_usual and pairing.lean(rows[place]) * pairing.lean(rows[place + 1]) < 0

    count = max((place + 1 for place in range(most) if not is_in_turn(place)), default=0)
    last = (without_frames([group([row]) for row in rows]) or [group(rows)])[-1].children[-1]
    has_blanks = sum(cell.has_text for cell in last.children) < len(last.children)
    is_odd = pairing.lean(rows[count]) * pairing.lean(last) > 0 and not has_blanks
    return count + (count < most and is_odd)


def _may_alternate(rows: Sequence[Node]) -> bool:
    """A glance at the middle of the table, which rules out most."""
    if len(rows) < 2 * _LEAST_PAIRS:
        return False
    middle = len(rows) // 2
    looks = [list(map(_holds, row.children)) for row in rows[middle - 2 : middle + 3]]
    return sum(one != other for one, other in pairwise(looks)) > 2


def _full_rows(body: Node) -> list[Node]:
    rows = [row for row in body.children if row.tag == "tr"]
    place_cells(rows)
    return [
        row for row in rows if row.has_text and len(row.children) > 1 and not is_header_row(row)
    ]


def _is_note(row: Node) -> bool:
    is_wide = row.tag == "tr" and len(row.children) == 1
    return is_wide and _LONG in _holds(row.children[0]) and not is_bold(row)


def _holds(cell: Node) -> tuple[str, ...]:
    media = (cell.media[0].tag,) if cell.media else ()
    if not cell.has_text or (kind := broad_kind(kind_of(text := cell.text))) == PUNCTUATION:
        return media
    if kind != WORDS:
        return *media, kind
    return *media, kind, _LONG if text.count(" ") >= _FEW_WORDS else _SHORT


def _traits(row: Node) -> set[str]:
    return {f"{cell.column} {trait}" for cell in cells_of(row) for trait in _holds(cell)}


def _sides(rows: Sequence[Node]) -> tuple[list[Node], list[Node]] | None:
    """The rows with the trait that comes and goes most steadily, and those without."""
    traits = list(map(_traits, rows))
    flips = Counter(chain.from_iterable(sorted(one ^ other) for one, other in pairwise(traits)))
    for trait, count in flips.most_common(1):
        if count >= max(_NEARLY_ALL * (len(rows) - 1), 2 * _LEAST_PAIRS - 1):
            having = {row for row, own in zip(rows, traits, strict=True) if trait in own}
            return [row for row in rows if row in having], [r for r in rows if r not in having]
    return None


def _usual_traits(rows: Sequence[Node], others: Sequence[Node]) -> frozenset[str]:
    own, foreign = (Counter(t for row in side for t in _traits(row)) for side in (rows, others))
    return frozenset(
        trait
        for trait, count in own.items()
        if count >= _NEARLY_ALL * len(rows) and foreign[trait] <= (1 - _NEARLY_ALL) * len(others)
    )


def _differ(rows: Sequence[Node], others: Sequence[Node]) -> bool:
    """Whether they hold different fields. One sign alone may be a state, such as "sold out"."""
    changed = hints = 0
    shares_a_field = False
    for cells, below in _columns(rows, others):
        own, its = _usual_of(cells), _usual_of(below)
        kinds, texts = (own | its) - {_LONG, _SHORT}, [{c.text for c in s} for s in (cells, below)]
        fewer, more = sorted(map(len, texts))
        if not own or not its:
            continue
        if not kinds <= own & its:
            changed += 1
            is_other_kind = bool((own ^ its) & {DATE, PRICE}) and WORDS not in kinds
            hints += is_other_kind and fewer > 2 and len(rows) >= _ENOUGH_PAIRS
        elif WORDS not in own:
            widths = [set(map(len, side)) for side in texts]
            is_wider = min(map(max, widths)) < max(map(min, widths)) and fewer > 2
            hints += is_wider
            shares_a_field |= not is_wider and not kinds <= {"a", "img"}
        elif fewer > 1 and texts[0].isdisjoint(texts[1]):
            hints += {_LONG, _SHORT} <= own | its or 2 * fewer <= more
    hints += _are_marked_as_pairs(rows, others)
    is_long_enough = min(len(rows), len(others)) > _LEAST_PAIRS
    return changed > 1 or (changed + hints > 1 and is_long_enough and not shares_a_field)


def _columns(rows: Sequence[Node], others: Sequence[Node]) -> Iterator[tuple[list[Node], ...]]:
    columns: dict[int, tuple[list[Node], ...]] = {}
    for side, members in enumerate((rows, others)):
        for cell in (cell for row in members for cell in cells_of(row) if _holds(cell)):
            columns.setdefault(cell.column, ([], []))[side].append(cell)
    return (sides for sides in columns.values() if min(map(len, sides)) > 1)


def _usual_of(cells: Sequence[Node]) -> set[str]:
    counts = Counter(chain.from_iterable(map(_holds, cells)))
    return {trait for trait, count in counts.items() if count >= _NEARLY_ALL * len(cells)}


def _are_marked_as_pairs(rows: Sequence[Node], others: Sequence[Node]) -> bool:
    """By stripes that are two rows wide, or by a header of two full rows."""
    are_striped = all(
        one.classes != other.classes for side in (rows, others) for one, other in pairwise(side[:4])
    )
    tops = rows[0].parent.children[:_MOST_HEADERS] if rows[0].parent else ()
    return are_striped or all(
        is_header_row(r) and len(r.children) >= len(rows[0].children) for r in tops
    )
