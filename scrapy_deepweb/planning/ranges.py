"""Cutting a span into pieces that leave no gap.

Neighbouring pieces share their boundary, so nothing falls between them even if values are finer
than the step, or the site leaves out an end. Only days, once tested, and values common enough to
need a query of their own are cut apart at the step.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import pairwise

from .fields import Range, Span
from .periods import Period

FIRST_DAY_TRIED = date(2019, 12, 20)  # a site that takes its day for a month cannot read it
GROWTH = 4
FINEST_CUT = Decimal("0.000001")
# Past these, the records of an open-ended span are not going to be told apart by this field.
LARGEST_NUMBER = Decimal(10) ** 15
FARTHEST_DAYS = (date(1000, 1, 1), date(3000, 1, 1))


def can_cut(field: Range, span: Span) -> bool:
    limits = Span(-LARGEST_NUMBER, LARGEST_NUMBER)
    if field.dates:
        limits = Span(*map(field.period.number_of, FARTHEST_DAYS))
    ends = [end for end in (span.low, span.high) if end is not None]
    if field.stops:
        return bool(inner_stops(field, span))
    return not span.is_point and (len(ends) == 2 or all(end in limits for end in ends))


def inner_stops(field: Range, span: Span) -> list[Decimal]:
    return [stop for stop in field.stops if stop in span and stop not in (span.low, span.high)]


def cut_at_stops(field: Range, span: Span, wanted: int) -> list[Span]:
    stops = inner_stops(field, span)
    pieces = min(max(wanted, 2), len(stops) + 1)
    cuts = [stops[(len(stops) + 1) * i // pieces - 1] for i in range(1, pieces)]
    return [Span(low, high) for low, high in pairwise([span.low, *cuts, span.high])]


def cut_finer(field: Range, span: Span) -> list[Span]:
    """Halves of a span only one step wide, whose rows were not all at its two ends."""
    if field.dates or field.stops or span.low is None or span.high is None:
        return []
    width = span.high - span.low
    if not FINEST_CUT < width <= field.step:
        return []
    return halve(replace(field, step=Decimal(1).scaleb(width.adjusted() - 1)), span)


def blind_cut(field: Range, span: Span) -> Decimal:
    """Where to cut with no values to go by: the middle, or ever further out towards an open end."""
    origin = field.period.number_of(FIRST_DAY_TRIED) if field.dates else Decimal(0)
    stride = field.period.value if field.dates else 16 * field.step
    if span.low is not None and span.high is not None:
        width = span.high - span.low
        step = min(field.step, Decimal(1).scaleb(width.adjusted()))
        return span.low + width / step // 2 * step
    if span.low is not None:
        return span.low + max(stride, (GROWTH - 1) * abs(span.low - origin))
    if span.high is not None:
        return max(span.high - max(stride, (GROWTH - 1) * abs(span.high - origin)), _floor(field))
    return origin


def _floor(field: Range) -> Decimal:
    return Decimal(1) if field.dates else Decimal("-Infinity")


def halve(field: Range, span: Span) -> list[Span]:
    cut = blind_cut(field, span)
    if cut == span.low:
        return [Span(span.low, span.low), Span(span.high, span.high)]
    return [Span(span.low, cut), Span(cut, span.high)]


def in_order(pieces: Iterable[Span]) -> list[Span]:
    return sorted(pieces, key=lambda s: (s.low is not None, s.low or 0, not s.is_point))


def widest_gap(pieces: Iterable[Span]) -> Decimal | None:
    """Between neighbours that do not share their boundary."""
    spans = in_order(pieces)
    gaps = (b.low - a.high for a, b in pairwise(spans) if a.high is not None and b.low is not None)
    return max(gaps, default=None) or None


def pack(
    field: Range, span: Span, shares: Mapping[Decimal, float], target: float
) -> list[tuple[Span, float]]:
    """Pieces that each hold about `target` of the rows, with their shares."""
    pieces: list[tuple[Span, float]] = []
    low, held, previous = span.low, 0.0, None
    for value in sorted(shares):
        if previous is not None and held + shares[value] > target:
            is_day = field.dates and field.period is Period.DAY
            apart = is_day or max(shares[value], shares[previous]) > target / 4
            high = value - field.step if apart else value
            pieces.append((Span(low, max(high, previous)), held))
            low, held = value, 0.0
        held += shares[value]
        previous = value
    pieces.append((Span(low, span.high), held))
    if len(pieces) > 1 and all(piece != span for piece, _ in pieces):
        return pieces
    if not shares:
        return [(half, 0.5) for half in halve(field, span)]
    return isolate(field, span, max(shares, key=shares.__getitem__))


def isolate(field: Range, span: Span, value: Decimal) -> list[tuple[Span, float]]:
    """One value, which seems to hold every row, and whatever lies on either side of it."""
    pieces = [(Span(value, value), 1.0)]
    if span.low is None or span.low <= value - field.step:
        pieces.append((Span(span.low, value - field.step), 0.0))
    if span.high is None or value + field.step <= span.high:
        pieces.append((Span(value + field.step, span.high), 0.0))
    return pieces
