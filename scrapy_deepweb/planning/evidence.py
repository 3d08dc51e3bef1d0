"""What a crawl has asked, found and taken on trust. The probes and the walk add to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from harvest_core.rows.records import Total

from .answers import Answer
from .cell_values import Column
from .counts import Counts
from .fields import Field, Filter, Order, Query, Range, Term
from .listings import Listing, Listings
from .memory import Place, Tree
from .records import Records
from .splitting import Split
from .tasks import Promise


@dataclass
class Findings:
    filters: list[Filter] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    """Fields that cannot split a query, with the reason."""
    leaky: set[str] = field(default_factory=set)
    """Fields in which some records have no value that the form can ask for."""
    effective: set[str] = field(default_factory=set)
    """Choices of which two options were seen to give different lists."""


@dataclass
class Trace:
    """What the walk did."""

    splits: list[tuple[Query, Split]] = field(default_factory=list)
    chosen: dict[Place, Split] = field(default_factory=dict)
    """The latest of those at each place."""
    stuck: dict[Query, Listing] = field(default_factory=dict)
    uncounted: set[str] = field(default_factory=set)
    """Fields whose parts were taken to cover a query with no total to confirm it."""
    trusted_lengths: bool = False
    """Whether a list was taken for whole with no total to confirm it."""
    gave_up: bool = False
    """Whether queries were left, since so many in a row had given no new record."""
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


@dataclass(frozen=True)
class Audit:
    """What came of queries that cut across the tree."""

    records: int
    """How many were seen again, for the field with the fewest."""
    found_new: bool = False


@dataclass
class Evidence:
    fields: Sequence[Field]
    listings: Listings
    records: Records
    counts: Counts
    base: Listing | None = None
    """The fullest of the broadest queries."""
    earlier: Tree = field(default_factory=Tree)
    """The last visit's tree, if it still fits."""
    findings: Findings = field(default_factory=Findings)
    trace: Trace = field(default_factory=Trace)
    covered: bool = False
    strays: int = 0
    """Records that some query gave, but the walk of the tree did not."""
    audits: list[Audit] = field(default_factory=list)
    """The last one of each tree that needed any."""
    unproven_switches: list[str] = field(default_factory=list)
    """Checkboxes that revealed nothing, with no total or whole list to confirm it."""
    lookups: dict[Query, Promise[Answer]] = field(default_factory=dict)
    looked_up: set[str] = field(default_factory=set)
    """Dependent selects for which a lookup has brought options."""
    widened: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def outline(self) -> tuple[str, ...]:
        """Each field's kind, and whether it works and rows show it. Options may come and go."""
        return tuple(
            f"{f.name} {f.period.name if isinstance(f, Range) and f.dates else type(f).__name__}"
            + " dropped" * (f.name in self.findings.dropped)
            + " shown" * (f.name in self.findings.columns)
            for f in sorted(self.fields, key=lambda one: one.name)
        )

    def orders(self, most: int | None = None) -> list[tuple[str, Term]]:
        """The terms that sort a list in another order, at most so many for each control."""
        controls = (control for control in self.fields if isinstance(control, Order))
        return [(order.name, (value,)) for order in controls for value in order.values[:most]]

    @property
    def is_live(self) -> bool:
        """Whether the site was seen to change."""
        return self.counts.is_changing or bool(self.listings.passing)
