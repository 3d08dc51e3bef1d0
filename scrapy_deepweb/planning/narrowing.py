"""Narrowing a query for a test, and not to cover it."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

from . import ranges
from .fields import Choice, Filter, Query, Range, Span
from .records import Records

MAX_LETTERS = 3


def aimed_at(number: int, query: Query, records: Records) -> Query:
    """The query, with each choice and range set to what this record shows."""
    for name, options in records.options.items():
        value = next((v for v, found in options.records.items() if found >> number & 1), None)
        if value is not None and not query.fixes(name):
            query = query.where(name, (value,))
    for name, index in records.ranges.items():
        if (point := index.values[number]) is not None:
            query = query.where(name, Span(point, point))
    return query


def blind_parts(query: Query, filters: Sequence[Filter]) -> list[Query]:
    """The parts of the first field that is still open; choices are the surest to work."""
    for field in sorted(filters, key=lambda f: (not isinstance(f, Choice), query.fixes(f.name))):
        name = field.name
        if isinstance(field, Choice):
            if field.options and not query.fixes(name):
                return [query.where(name, (option.value,)) for option in field.options]
        elif isinstance(field, Range):
            if ranges.can_cut(field, span := query.span(field)):
                cut = ranges.cut_at_stops(field, span, 2) if field.stops else None
                # Open-ended data lies above the first cut more often than below it.
                return [query.where(name, s) for s in reversed(cut or ranges.halve(field, span))]
        elif len(typed := query.typed(field)) < MAX_LETTERS:
            return [query.where(name, typed + letter) for letter in ascii_lowercase]
    return []
