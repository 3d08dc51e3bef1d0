"""What the walk did and took on trust, for the verdict."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal

from harvest_core.rows.records import Total

from .fields import Query
from .listings import Listing
from .splitting import Split


@dataclass
class Trace:
    splits: list[tuple[Query, Split]] = field(default_factory=list)
    stuck: dict[Query, Listing] = field(default_factory=dict)
    uncounted: set[str] = field(default_factory=set)
    """Fields whose parts were taken to cover a query with no total to confirm it."""
    unreached_totals: list[int] = field(default_factory=list)
    swept: set[str] = field(default_factory=set)
    gaps: dict[str, Decimal] = field(default_factory=dict)
    """By range, the widest interval that was taken to hold no value."""
    finer: set[str] = field(default_factory=set)
    """Ranges that turned out to have values finer than their step."""
    counted: set[Total | None] = field(default_factory=set)
    """The totals that were taken as proof that a query is covered."""
    guessed: bool = False
    """Whether values learnt from rows were typed, of which later rows may show more."""
    look_alikes_unsure: bool = False
