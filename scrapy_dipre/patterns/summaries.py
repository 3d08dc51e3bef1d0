"""Rows that sum up the rows around them, and are no items.

A row's figures show it: they are the sum, the mean or the median of the others. One player may be
just average, so for the last two the row must also stand at an end of its list and be set apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from statistics import fmean, median
from typing import NamedTuple

from harvest_core.page.kinds import SUM_LABEL, has_words
from harvest_core.page.text import runs_of
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words

from .patterns import Reading

MIN_ROWS = 3
MAX_AT_AN_END = 4
MIN_SPREAD = 20
"""In units of the last digit. Among closer figures, a row is often the average by chance."""
_FIGURE = re.compile(r"[^\w-]{0,3}(-?\d[\d.,\s]{0,20}?)(?:[.,](\d\d?))?\s?[^\d]{0,4}")
_STATISTIC = any_of(words="totals? averages? avg mean median overall minimum maximum")


class _Figure(NamedTuple):
    value: float
    unit: float


def summaries(readings: Sequence[Reading]) -> set[Reading]:
    """Those among a page's readings, which are in page order."""
    found: set[Reading] = set()
    lists: dict[object, list[Reading]] = {}
    for reading in readings:
        if not reading.whole and any(map(SUM_LABEL.fullmatch, reading.key)):
            found.add(reading)
        else:
            table = next((x for top in reading.elements for x in top.iterancestors("table")), None)
            lists.setdefault(table, []).append(reading)
    for rows in lists.values():
        if len(rows) > MIN_ROWS:
            found.update(_subtotals(rows))
            found.update(_at_the_ends([row for row in rows if row not in found]))
    return found


def _subtotals(rows: list[Reading]) -> Iterator[Reading]:
    """Each lacks a field, and adds up the rows since the last one that did."""
    start = 0
    for place, row in enumerate(rows):
        if not row.whole:
            if _sums_up(row, rows[start:place], may_average=False):
                yield row
            start = place + 1


def _at_the_ends(rows: list[Reading]) -> Iterator[Reading]:
    depth = min(MAX_AT_AN_END, len(rows) - MIN_ROWS)
    for inward in (rows, rows[::-1]) if depth > 0 else ():
        usual = _outline(inward[depth])
        apart = list(takewhile(usual.sets_apart, inward[:depth]))
        for place, row in enumerate(apart or inward[:1]):
            own = _outline(row)
            is_named = any(_STATISTIC.search(to_words(value)) for value in row.values)
            is_marked = is_named or bool(apart)
            has_gap = not row.whole or own.texts < usual.texts
            if own.in_foot > usual.in_foot or (is_named and has_gap and _is_label_and_figures(row)):
                yield row
            elif is_marked or (own.in_table and len(rows) > 2 * MIN_ROWS):
                bodies = (inward[start:] for start in {place + 1, max(len(apart), 1)})
                if any(_sums_up(row, body, may_average=is_marked) for body in bodies):
                    yield row


class _Outline(NamedTuple):
    """Of a table's row. Cards differ too much for theirs to tell anything."""

    in_table: bool = False
    in_foot: bool = False
    texts: int = 0
    tags: frozenset[str] = frozenset()

    def sets_apart(self, row: Reading) -> bool:
        own = _outline(row)
        return not row.whole or own.texts < self.texts or own._replace(texts=self.texts) != self


def _outline(row: Reading) -> _Outline:
    if not (tops := [top for top in row.elements if top.tag == "tr"]):
        return _Outline()
    runs = [run for top in tops for run in runs_of(top) if has_words(run.text)]
    in_foot = any(True for top in tops for _ in top.iterancestors("tfoot"))
    return _Outline(True, in_foot, len(runs), frozenset(str(run.element.tag) for run in runs))


def _is_label_and_figures(row: Reading) -> bool:
    figures = [_figure(value) for value in row.values if value]
    return len(figures) > 1 and figures.count(None) == 1


def _sums_up(row: Reading, others: Sequence[Reading], *, may_average: bool) -> bool:
    """Whether most of its figures do. A rank or a year among them is no sum."""
    verdicts = []
    for field, value in enumerate(row.values):
        if (own := _figure(value)) is None:
            continue
        column = (x.value for other in others if (x := _figure(other.values[field])))
        # Most rows are ruled out by the first few, and a list may be very long.
        figures = list(islice(column, MIN_ROWS))
        if len(figures) < MIN_ROWS or not (may_average or own.value >= sum(figures)):
            verdicts.append(False)
            continue
        figures += column
        is_sum = abs(sum(figures) - own.value) < own.unit / 2 and own.value >= MIN_SPREAD * own.unit
        is_spread = may_average and max(figures) - min(figures) >= MIN_SPREAD * own.unit
        is_middle = any(abs(middle(figures) - own.value) < own.unit for middle in (fmean, median))
        is_middle &= figures.count(own.value) < 2  # many things have the commonest price
        verdicts.append((is_sum and own.value > max(figures)) or (is_spread and is_middle))
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)


def _figure(text: str) -> _Figure | None:
    if not (match := _FIGURE.fullmatch(text)):
        return None
    whole, decimals = re.sub(r"[.,\s]", "", match[1]), match[2] or ""
    return _Figure(float(f"{whole}.{decimals}"), 0.1 ** len(decimals))
