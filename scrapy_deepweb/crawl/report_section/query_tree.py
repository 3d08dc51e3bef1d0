"""The queries of a crawl as a tree, rebuilt from the planner's evidence.

A query's children are the parts of its splits that were asked. The steps of a sweep are each the
rest of the one before; they stand side by side here, not in a chain as deep as the sweep is long.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from harvest_core.secrets import is_secret_name
from scrapy_deepweb.planning import Choice, Query, Range, Span, write_end
from scrapy_deepweb.planning.listings import Listing

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy_deepweb.planning.evidence import Evidence
    from scrapy_deepweb.planning.splitting import Split

State: TypeAlias = Literal["split", "answered", "empty", "waiting", "stuck", "failed"]
TROUBLES: tuple[State, ...] = ("stuck", "failed")
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")


@dataclass
class Branch:
    label: str
    state: State
    #: What the site stated, or else what was read; None where neither tells the size.
    rows: int | None = None
    children: list[Branch] = field(default_factory=list)
    #: How many queries are in each state, from this one down.
    states: Counter[State] = field(init=False)

    def __post_init__(self) -> None:
        self.states = Counter([self.state])
        for child in self.children:
            self.states.update(child.states)


class QueryTree:
    """In a crawl that `is_whole`, no query counts as stuck: others gave its records."""

    def __init__(self, evidence: Evidence, *, is_whole: bool) -> None:
        self._evidence = evidence
        self._fields = {control.name: control for control in evidence.fields}
        self._labels = {
            (control.name, option.value): option.label
            for control in evidence.fields
            if isinstance(control, Choice)
            for option in control.options
        }
        self._unplaced = {listing.query: listing for listing in evidence.listings}
        for query, _ in evidence.trace.splits:  # a later visit splits some without asking them
            self._unplaced.setdefault(query, Listing(query))
        self.stuck = {} if is_whole else evidence.trace.stuck
        self.failed = {listing.query: listing for listing in evidence.listings.failed()}
        self._splits: defaultdict[Query, list[Split]] = defaultdict(list)
        for query, split in evidence.trace.splits:
            self._splits[query].append(split)
        self.root = self._grow()

    def describe(self, query: Query) -> str:
        return ", ".join(self._term(query, name) for name, _ in query.terms) or "all records"

    def stated(self, listing: Listing) -> int | None:
        return self._evidence.counts.hint(listing.total)

    def found(self, listing: Listing) -> int:
        """At the least: other queries' records count only where their columns show a match."""
        return (listing.records | self._evidence.records.matching(listing.query)).bit_count()

    def _grow(self) -> Branch:
        """Probes are no part of the tree, unless they are stuck or failed."""
        base = self._evidence.base
        names = dict(base.query.terms).keys() if base else None
        broadest = [query for query in self._unplaced if dict(query.terms).keys() == names]
        roots = [
            self._branch(query, self.describe(query))
            for query in (*broadest, *self._splits, *self.stuck, *self.failed)
            if query in self._unplaced
        ]
        return roots[0] if len(roots) == 1 else Branch("", "split", children=roots)

    def _branch(self, query: Query, label: str) -> Branch:
        listing = self._unplaced.pop(query)
        children = list(self._children(query))
        rows = self.stated(listing)
        if rows is None and listing.pages and not children:
            rows = len(listing.numbers)
        return Branch(label, self._state(listing, bool(children)), rows, children)

    def _children(self, query: Query) -> Iterator[Branch]:
        due = [query]
        for parent in due:
            for split in self._splits.pop(parent, ()):
                name = split.field.name
                for part in (parent.where(name, term) for term, _ in split.parts):
                    if part not in self._unplaced:
                        continue
                    if split.sweep and any(s.sweep for s in self._splits.get(part, ())):
                        due.append(part)
                        listing = self._unplaced.pop(part)
                        state = self._state(listing, is_split=False)
                        yield Branch(self._term(part, name), state, len(listing.numbers))
                    else:
                        yield self._branch(part, self._term(part, name))

    def _state(self, listing: Listing, is_split: bool) -> State:
        if listing.query in self.failed:
            return "failed"
        if listing.query in self.stuck:
            return "stuck"
        if is_split:
            return "split"
        return "answered" if listing.numbers else "empty" if listing.pages else "waiting"

    def _term(self, query: Query, name: str) -> str:
        term, control = dict(query.terms)[name], self._fields.get(name)
        if is_secret_name(name):
            return name
        if isinstance(term, Span):
            assert isinstance(control, Range)
            name = _range_name(name)
            low, high = write_end(control, term.low), write_end(control, term.high)
            if low and high:
                return f"{name}: {low}" if term.is_point else f"{name}: {low} to {high}"
            return f"{name} ≥ {low}" if low else f"{name} ≤ {high}"
        if isinstance(term, str):
            return f"{name}: “{term}”"
        return f"{name}: {' | '.join(self._labels.get((name, value)) or value for value in term)}"


def _range_name(name: str) -> str:
    """What the names of a range's two inputs share: "price" for "min_price..max_price"."""
    low, _, high = name.partition("..")
    shared = [word for word in _WORD.findall(low) if word in _WORD.findall(high)]
    return " ".join(shared) or name
