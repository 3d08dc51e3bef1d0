"""The typed values within a text: where each stands, and of what kind it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_depta.fields.amounts import Amount, amounts_in
from scrapy_depta.fields.times import days_in, durations_in, times_in

#: No more of a text is read, so a long one costs no more than a short one.
MAX_READ = 240
MEASURES = frozenset({"length", "weight", "area", "measure"})
#: What follows a rating.
OUT_OF = re.compile(r" ?(?:/|out of|of|von|sur|de|su|van|z|из) ?(?:5|10|100)(?:[.,]0)?(?![\d/])")

_DIGIT = re.compile(r"\d")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(
    r"(?<![\w.,/-])(?:\+\d[\d ()./-]{7,18}\d|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{1,4}\)?(?:[ ./-]{1,3}\d{2,8}){1,4}(?<=[\d ()./-]{10}))(?![\w-])"
)
_SUBDIVIDED = frozenset({"ft", "feet", "foot", "'", "′", "lb", "lbs"})  # "6 ft 5 in" is one length
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


class Span(NamedTuple):
    kind: str  # "email", "date", "time", "phone", "duration", "year", or an amount's kind
    start: int
    end: int
    value: Any = None  # a date's readings, a time, a duration or an `Amount`

    @property
    def amount(self) -> Amount | None:
        return self.value if isinstance(self.value, Amount) else None


def spans_in(text: str) -> tuple[Span, ...]:
    """In their order. None overlaps another."""
    if len(text) <= MAX_READ:
        return _spans_in(text)
    return tuple(span for span in _spans_in(text[:MAX_READ]) if span.end < MAX_READ - 20)


@lru_cache(maxsize=4096)
def _spans_in(text: str) -> tuple[Span, ...]:
    kept: list[Span] = []
    for span in _readings(text):
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    kept.sort(key=lambda span: span.start)
    for number in range(len(kept) - 1, 0, -1):
        first, second = kept[number - 1 : number + 1]
        if first.kind == second.kind in ("length", "weight") and second.start - first.end < 3:
            units = [one.value.unit.lower() for one in (first, second) if one.value]
            if [unit in _SUBDIVIDED for unit in units] == [True, False]:
                kept[number - 1 : number + 1] = [first._replace(end=second.end, value=None)]
    return tuple(kept)


def _readings(text: str) -> Iterator[Span]:
    """The surer kinds come first."""
    if "@" in text:
        yield from (Span("email", *found.span()) for found in _EMAIL.finditer(text))
    if not _DIGIT.search(text):
        if len(text) < 30 and text.lower().endswith(("ago", "day")):
            yield from (Span("date", *day) for day in days_in(text))
        return
    amounts = list(amounts_in(text))
    yield from (Span("price", one.start, one.end, one) for one in amounts if one.currency)
    if not amounts or amounts[0].end - amounts[0].start < len(text) or text.count(".") > 1:
        yield from (Span("date", *day) for day in days_in(text))
        if len(amounts) > 1:
            yield from (Span("phone", *found.span()) for found in _PHONE.finditer(text))
        yield from (Span("duration", *one) for one in durations_in(text))
        yield from (Span("time", *one) for one in times_in(text))
    for one in amounts:
        kind = one.kind
        if kind == "number":
            is_year = _YEAR.fullmatch(text, one.start, one.end)
            yield Span("year" if is_year else kind, one.start, one.end, one)
        else:
            yield Span(kind, one.start, one.unit_end, one)
