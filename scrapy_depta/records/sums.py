"""Rows that add up other rows, whatever they are called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from harvest_core.page.tree import Node

# One amount, with at most a sign or a short unit beside it.
_AMOUNT = re.compile(r"[^\w-]{0,2}(-?\d{1,3}(?:[\s.,'’]?\d{3}){0,5})(?:[.,](\d\d?))?\s?\D{0,8}")
_NO_DIGIT = re.compile(r"[^\d-]")
_LEAST_ADDENDS = 3
_ENOUGH_ALONE = 5  # with fewer, one column may add up by chance
_ROUNDING = 0.0001
_LARGE = 30_00
_NO_CHANCE = 1000_00  # unless it is round

Amounts = dict[int, int]  # in hundredths, by a cell's place from the end of its row


def sum_rows(rows: Sequence[Node]) -> set[Node]:
    """Those that add up all the others, or the rows since the last such row."""
    if len(rows) <= _LEAST_ADDENDS or not any(map(_may_be_sum, (rows[0], rows[-1]))):
        return set()
    # A table with subtotals ends in one, so most tables need no look at the rows between.
    ends = [row for row in (rows[-1], rows[0]) if _may_be_sum(row) and _is_large(row, rows)]
    if not ends:
        return set()
    amounts = list(map(_amounts, rows))
    # In a table that is sorted by size, the top row is often near the sum of the rest.
    if rows[0] in ends and _adds_up(amounts[0], amounts[1:], least=_LARGE * 100):
        return {rows[0]}
    return set(_closing_rows(rows, amounts)) if rows[-1] in ends else set()


def exceeds_the_rest(rows: Sequence[Node]) -> bool:
    """Whether the last may add up further pages too, or amounts that were rounded."""
    own = _amounts(rows[-1]) if len(rows) > _LEAST_ADDENDS and _may_be_sum(rows[-1]) else {}
    others = list(map(_amounts, rows[:-1])) if own else []
    sums = {place: sum(other.get(place, 0) for other in others) for place in own}
    return 2 * sum(0 < 0.99 * sums[place] <= own[place] for place in own) > len(own)


def _closing_rows(rows: Sequence[Node], amounts: Sequence[Amounts]) -> Iterator[Node]:
    records: list[Amounts] = []
    start = 0
    running: Amounts = {}
    for row, own in zip(rows, amounts, strict=True):
        agreeing = sum(running.get(place) == amount != 0 for place, amount in own.items())
        is_last = row is rows[-1]
        if (
            (is_last or agreeing > 1)
            and _may_be_sum(row)
            and (_adds_up(own, records[start:]) or (is_last and _adds_up(own, records)))
        ):
            yield row
            start, running = len(records), {}
            continue
        records.append(own)
        for place, amount in own.items():
            running[place] = running.get(place, 0) + amount


def _may_be_sum(row: Node) -> bool:
    """It has one caption at most, and leads nowhere."""
    texts = (cell.text for cell in row.children if cell.has_text)
    return not row.media and sum(not any(map(str.isdecimal, text)) for text in texts) < 2


def _is_large(row: Node, rows: Sequence[Node]) -> bool:
    """Whether one of its amounts is over those of its neighbours together."""
    near = [_amounts(other) for other in (rows[1:3] if row is rows[0] else rows[-3:-1])]
    return any(
        abs(amount) > abs(sum(other.get(place, 0) for other in near))
        for place, amount in _amounts(row).items()
    )


def _amounts(row: Node) -> Amounts:
    """From the end, since a caption may span the first columns."""
    return {
        place: int(_NO_DIGIT.sub("", found[1]) + (found[2] or "").ljust(2, "0"))
        for place, cell in enumerate(reversed(row.children))
        if (found := _AMOUNT.fullmatch(cell.text))
    }


def _adds_up(own: Amounts, others: Sequence[Amounts], least: int = _LARGE) -> bool:
    """In two columns but for rounding, or exactly in one whose sum is at `least` this."""
    agreeing = set()
    is_sure = False
    for place, amount in own.items():
        column = [value for other in others if (value := other.get(place))]
        error = abs(sum(column) - amount)
        if len(set(column)) >= _LEAST_ADDENDS and error <= abs(amount) * _ROUNDING:
            agreeing.add(amount)
            is_long = len(column) >= _ENOUGH_ALONE
            is_odd = amount >= _NO_CHANCE and amount % 10_00 > 0
            is_sure |= not error and amount >= least and (is_long or is_odd)
    return (is_sure or len(agreeing) > 1) and 2 * len(agreeing) >= len(set(own.values())) - 1
