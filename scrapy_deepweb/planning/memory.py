"""What one visit leaves for the next. It is advice on what to ask, and never evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, TypeAlias

from .fields import Match, Query, Term

#: A query, and the fields that were spent on it.
Place: TypeAlias = tuple[Query, frozenset[str]]

CAP_DRIFT = 0.1  # a site that drops rows from its pages never cuts a list at quite the same length


class Part(NamedTuple):
    term: Term
    size: int


@dataclass(frozen=True)
class Branch:
    """How an overflowing query was split."""

    query: Query
    field: str
    size: int
    parts: tuple[Part, ...]
    spent: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Probed:
    """What the probes found of a field. Two are equal if they make for the same queries."""

    control: str
    """A digest of the field as the form had it."""
    dropped: str | None = None
    column: str | None = None
    notation: str = ""
    multiple: bool = False
    match: Match = Match.PREFIX
    margins: tuple[Decimal, Decimal] | None = None
    step: Decimal = field(default=Decimal(1), compare=False)


@dataclass(frozen=True)
class Tree:
    form: tuple[str, ...] = ()
    """As `Evidence.outline` gives it."""
    first_list: int = 0
    """The length of the broadest list, which changes with the cap."""
    room: int = 0
    """The rows up to which parts are merged."""
    price: float = 0.0
    """The pages for each record, in the visit that planned it."""
    branches: tuple[Branch, ...] = ()
    wide: tuple[Query, ...] = ()
    """Queries for a rare option that stand for several parts further down."""

    @cached_property
    def at(self) -> Mapping[Place, Branch]:
        return {(branch.query, branch.spent): branch for branch in self.branches}

    def fits(self, form: tuple[str, ...], first_list: int) -> bool:
        is_same_cap = abs(first_list - self.first_list) <= CAP_DRIFT * self.first_list
        return is_same_cap and self.form == form


@dataclass(frozen=True)
class Memory:
    tree: Tree = Tree()
    probed: Mapping[str, Probed] = field(default_factory=dict)
    """Only of a visit that a total proved complete, since only such a one can do without probes."""
