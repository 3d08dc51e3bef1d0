"""What a form lets us ask: its fields, and the queries made of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import TypeAlias

from harvest_core.forms.widgets import Option

from .periods import Period

#: A choice of so few options may be tabs such as "Open" and "Closed", of which none shows all.
MOST_TABS = 4


@dataclass(frozen=True)
class Choice:
    """A select, a radio group or a checkbox group. `options` leaves out "any".

    With no options it waits for a parent to be chosen, and takes them from `Page.options`.
    """

    name: str
    options: tuple[Option, ...]
    multiple: bool = False
    required: bool = False
    presumed_open: Option | None = field(default=None, compare=False)
    """What is sent when no option is chosen, if only its wording says that it means "any"."""
    may_lead_away: bool = field(default=False, compare=False)
    """Whether its options are links, which may be to other pages than the list's."""
    parent: str = field(default="", compare=False)
    """The field on whose choice its options can be asked for, with no option of its own."""


@dataclass(frozen=True)
class Range:
    """A minimum and a maximum. Dates are numbered by their `period`."""

    name: str
    step: Decimal = Decimal(1)
    dates: bool = False
    stops: tuple[Decimal, ...] = ()
    """For a pair of selects, the values that both offer, rising. No other end is asked for."""
    period: Period = Period.DAY


class Match(str, Enum):
    PREFIX = "prefix"
    ANYWHERE = "substring"
    WORD = "word"
    EXACT = "exact"

    @property
    def needs_values(self) -> bool:
        """Whether only what rows have shown can be typed, and not every next letter."""
        return self in (Match.WORD, Match.EXACT)


@dataclass(frozen=True)
class Text:
    """A text box. Probes find out which column it searches, and how it matches."""

    name: str
    match: Match = Match.PREFIX


@dataclass(frozen=True)
class Switch:
    """A lone checkbox, or another value to try, which may narrow the search or widen it."""

    name: str
    value: str
    ticked: bool = False
    between: str | None = None
    """For a slider, a place between its ends. It shows nothing new if the slider is a bound."""


@dataclass(frozen=True)
class Order:
    """A sort control. `values` leaves out the default order."""

    name: str
    values: tuple[str, ...]
    default: Option | None = field(default=None, compare=False)
    """What is sent otherwise, if only its wording says that the control sorts."""


@dataclass(frozen=True)
class Span:
    """An interval that includes both ends; None leaves an end open."""

    low: Decimal | None = None
    high: Decimal | None = None

    def __contains__(self, value: Decimal) -> bool:
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high


Filter: TypeAlias = Choice | Range | Text
Field: TypeAlias = Filter | Switch | Order
Term: TypeAlias = tuple[str, ...] | Span | str
"""The options chosen, a range's span, or the text typed."""


@dataclass(frozen=True)
class Query:
    """Terms by field name, sorted, so that two paths to one query give equal queries."""

    terms: tuple[tuple[str, Term], ...] = ()

    def where(self, name: str, term: Term) -> Query:
        return Query(tuple(sorted({**dict(self.terms), name: term}.items())))

    def without(self, name: str) -> Query:
        return Query(tuple(pair for pair in self.terms if pair[0] != name))

    def span(self, field: Range) -> Span:
        term = dict(self.terms).get(field.name)
        return term if isinstance(term, Span) else Span()

    def values(self, field: Choice) -> tuple[str, ...]:
        """The options that the query still allows."""
        term = dict(self.terms).get(field.name)
        return term if isinstance(term, tuple) else tuple(option.value for option in field.options)

    def typed(self, field: Text) -> str:
        term = dict(self.terms).get(field.name)
        return term if isinstance(term, str) else ""

    @property
    def wants_options_of(self) -> str | None:
        return next((name for name, term in self.terms if term == ()), None)

    def fixes(self, name: str) -> bool:
        return name in dict(self.terms)


def write_end(field: Range, end: Decimal | None) -> str:
    """One end of a span as text: an ISO date, a plain number, or nothing."""
    if end is None:
        return ""
    return field.period.first_day(end).isoformat() if field.dates else f"{end.normalize():f}"
