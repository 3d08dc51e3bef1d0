"""The typed values within a text: where each stands, and of what kind it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_depta.fields.values.amounts import Amount, amounts_in
from scrapy_depta.fields.values.times import days_in, durations_in, times_in

#: No more of a text is read, so a long one costs no more than a short one.
MAX_READ = 240
MEASURES = frozenset({"length", "weight", "area", "measure"})
RANGE_MARKS = frozenset({"-", "–", "—", "to", "bis", "à", "~", "〜"})
#: What follows a rating.
OUT_OF = re.compile(r" ?(?:/|out of|of|von|sur|de|su|van|z|из) ?(?:5|10|100)(?:[.,]0)?(?![\d/])")

_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"[\d,]+(?:\.\d+)?")
_CLOCK = re.compile(r"\d:\d\d")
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
    def may_be_minutes(self) -> bool:
        """As "45m" may."""
        return bool(self.amount and self.amount.unit == "m" and self.amount.digits.isdecimal())

    @property
    def amount(self) -> Amount | None:
        return self.value if isinstance(self.value, Amount) else None


def spans_in(text: str) -> tuple[Span, ...]:
    """In their order. None overlaps another."""
    if len(text) <= MAX_READ:
        return _spans_in(text)
    return tuple(span for span in _spans_in(text[:MAX_READ]) if span.end < MAX_READ - 20)


def is_range(text: str, spans: Sequence[Span]) -> bool:
    """Whether they are the two ends of one: "5 - 9"."""
    return len(spans) == 2 and text[spans[0].end : spans[1].start].strip() in RANGE_MARKS


@lru_cache(maxsize=4096)
def _spans_in(text: str) -> tuple[Span, ...]:
    if not _DIGITS.search(text) and "@" not in text:
        is_relative = len(text) < 30 and text.lower().endswith(("ago", "day"))
        return tuple(Span("date", *day) for day in days_in(text)) if is_relative else ()
    kept: list[Span] = []
    taken = bytearray(len(text))
    for span in _readings(text, taken):
        _, start, end, _ = span
        if 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            kept.append(span)
    kept.sort(key=lambda span: span.start)
    for number in range(len(kept) - 1, 0, -1):
        first, second = kept[number - 1 : number + 1]
        between = text[first.end : second.start].strip(" \xa0.")
        if between in RANGE_MARKS and sorted((first.kind, second.kind)) == ["number", "price"]:
            kept[number - 1 : number + 1] = _priced_range(text, first, second)
        elif first.kind == second.kind in ("length", "weight") and not between:
            units = [one.value.unit.lower() for one in (first, second) if one.value]
            if [unit in _SUBDIVIDED for unit in units] == [True, False]:
                kept[number - 1 : number + 1] = [first._replace(end=second.end, value=None)]
    return tuple(kept)


def _priced_range(text: str, low: Span, high: Span) -> list[Span]:
    """Both ends of "5 - 9 €" are prices. Those of "$50-70k" mean nothing apart."""
    priced = low.value if low.kind == "price" else high.value
    is_prefixed = not text[priced.start].isdecimal()
    if is_prefixed != (low.kind == "price") or (high.value.unit and text[low.end] == " "):
        return [low, high]  # "Size 4 - $20", "$20 - 3 left"
    if low.value.scale != high.value.scale:
        whole = priced._replace(digits=text[low.start : high.end])
        return [Span("price", low.start, high.end, whole)]
    return [one._replace(kind="price") for one in (low, high)]


def _readings(text: str, taken: bytearray) -> Iterator[Span]:
    """The surer kinds come first, and the search ends once every digit is `taken`."""

    def has_digits_left() -> bool:
        return any(not taken[found.start()] for found in _DIGITS.finditer(text))

    if "@" in text:
        yield from (Span("email", *found.span()) for found in _EMAIL.finditer(text))
    is_stamp = ":" in text and _CLOCK.search(text)
    if is_stamp:
        yield from (Span("date", *day) for day in days_in(text))
        yield from (Span("time", *one) for one in times_in(text))
        if not has_digits_left():
            return
    amounts = list(amounts_in(text))
    yield from [Span("price", one.start, one.end, one) for one in amounts if one.currency]
    if not _NUMBER.fullmatch(text) and has_digits_left():
        if not is_stamp:
            yield from (Span("date", *day) for day in days_in(text))
            if not has_digits_left():
                return
        if len(amounts) > 1 or text.count(".") > 1:
            yield from (Span("phone", *found.span()) for found in _PHONE.finditer(text))
        yield from (Span("duration", *one) for one in durations_in(text))
        if not is_stamp:
            yield from (Span("time", *one) for one in times_in(text))
    for one in amounts:
        if taken[one.start]:
            continue
        if (kind := one.kind) == "number":
            is_year = _YEAR.fullmatch(text, one.start, one.end)
            yield Span("year" if is_year else kind, one.start, one.end, one)
        else:
            yield Span(kind, one.start, one.unit_end, one)
